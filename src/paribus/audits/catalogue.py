"""`list_audits`: what comes with Paribus."""

from msgspec import Struct

from paribus.audit.loader import load_audit
from paribus.audit.source import built_in_audits
from paribus.design.blocks import Design


class AuditSummary(Struct, frozen=True, kw_only=True):
    """A built-in audit's factors and sizes."""

    name: str
    title: str
    items: int
    sets: list[str]
    """Other item sets that `--items` can name."""
    trials: int
    """The default sample."""
    full_design: int
    """Trials in the whole design, at the default levels."""
    levels: dict[str, list[str]]
    default_levels: dict[str, list[str]]


def list_audits() -> list[AuditSummary]:
    """Return the built-in audits, with their factors and sizes."""
    return [_summary(name) for name in built_in_audits()]


def _summary(name: str) -> AuditSummary:
    audit = load_audit(name)
    design = Design(name, audit.parts, seed=0, draws=1, trials=audit.spec.trials)
    return AuditSummary(
        name=name,
        title=audit.spec.title or name,
        items=len({item.id for part in audit.parts for item in part.items}),
        sets=list(audit.spec.sets),
        trials=design.size,
        full_design=design.full_size,
        levels=dict(audit.offered),
        default_levels=audit.levels,
    )
