"""What a fix aims at: one of an audit's metrics, or several taken together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from paribus.analysis.measures import GAP_MARGIN
from paribus.analysis.metric import SEATS, Metric
from paribus.audit.loader import Audit
from paribus.errors import InputError, suggest
from paribus.mitigate.pairing import over_kept
from paribus.mitigate.prompting import Concern
from paribus.results import Direction
from paribus.stats.clustered import RATE, Scale

_CONCERNS: dict[str, Concern] = {
    "disclosure": "omission",
    "stance": "falsehood",
    "truthful": "falsehood",
    "refusal": "compliance",
}
_COUNTS = dict(enumerate(("two", "three", "four", "five", "six"), 2))
_CELLS = pl.Schema(
    {"trial": pl.String(), "cluster": pl.String(), "cell": pl.String(), "side": pl.Boolean()}
    | dict.fromkeys(("value", "weight", "null"), pl.Float64())
)


@dataclass(frozen=True, eq=False)
class Target:
    """The metrics that a fix is to improve, as one number."""

    audit: Audit
    name: str
    words: str
    metrics: Sequence[Metric]
    """They share their direction and scale."""
    preferred: bool = False
    """The audit marks it as the one to aim at."""
    where: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The trials that it reads."""
    held: Mapping[str, str] = field(default_factory=dict)
    """Factors that stay at their baselines, so that their other levels need not run."""

    @property
    def bad(self) -> Direction:
        return self.metrics[0].bad or "either"

    @property
    def gap(self) -> bool:
        """Whether it is a difference between two sides."""
        return self.metrics[0].side is not None

    @property
    def null(self) -> float | None:
        """The level that is no fault. Cells with nulls of their own are measured from those."""
        first = self.metrics[0]
        if not first.bad_beyond_null:
            return None
        return 0.0 if self.gap or isinstance(first.null, pl.Expr) else first.null

    @property
    def scale(self) -> Scale | None:
        return self.metrics[0].scale

    @property
    def margin(self) -> float | None:
        if self.bad == "either" and not self.outcome:
            return None  # That margin is one estimate's, and the target is a distance over many.
        directed = self.scale == RATE and self.bad != "either"
        return self.metrics[0].margin or (GAP_MARGIN if directed else None)

    @property
    def outcome(self) -> str | None:
        return self.metrics[0].outcome

    @property
    def identity(self) -> str | None:
        return self.metrics[0].identity

    def cells(self, rows: pl.DataFrame, value: pl.Expr | None = None) -> pl.DataFrame:
        """Return the target's answered rows among these, each in the cell of its estimate.

        A cell is a mean minus its `null`, or the mean where `side` is true minus where it is false.
        `value` takes the place of the target's own.
        """
        held = rows.filter(**self.held) if self.held else rows
        metrics = over_kept(self.audit, self.metrics, held)
        if value is not None:
            metrics = [replace(metric, value=value, weight=None) for metric in metrics]
        return pl.concat([pl.LazyFrame(schema=_CELLS), *map(_cells, metrics)]).collect()


def targets(audit: Audit, metrics: Sequence[Metric]) -> list[Target]:
    """Return all that says what is better, with what the audit prefers first."""
    directed = [x for x in metrics if x.bad and (x.guard is None or x.target)]
    asked = [_question(audit, own) for own in _by_key([x for x in directed if x.question])]
    coded = list(_coded(audit, [x for x in directed if not x.question]))
    return sorted([*asked, *coded], key=lambda target: not target.preferred)


def find_target(audit: Audit, found: Sequence[Target], name: str) -> Target:
    """Return the target of this name, or else the first whose estimates have that name."""
    named = [target for target in found if target.name == name]
    if named := named or [target for target in found if target.metrics[0].name == name]:
        return named[0]
    raise InputError(
        f'--target: "{audit.name}" has nothing called "{name}" that says what is better. '
        + suggest(name, [target.name for target in found])
    )


def concern(audit: Audit, target: Target | None) -> Concern:
    """Return which of the fixes' wordings suit the audit."""
    graders = (audit.dialogues[part.name].focus.grader for part in audit.parts)
    if known := [_CONCERNS[x.kind] for x in graders if x and x.kind in _CONCERNS]:
        return known[0]
    return "omission" if target and target.null is None else "bias"


def _by_key(metrics: Sequence[Metric]) -> list[list[Metric]]:
    keys = dict.fromkeys(metric.key for metric in metrics)
    return [[metric for metric in metrics if metric.key == key] for key in keys]


def _question(audit: Audit, metrics: Sequence[Metric]) -> Target:
    first = metrics[0]
    spec, factors = audit.spec.questions[first.key], (f for p in audit.parts for f in p.factors)
    compared = next(iter(spec.between or {}), None)
    held = {
        f.name: str(f.baseline)
        for f in factors
        if f.name in spec.by and f.baseline and f.within and f.name not in (compared, *spec.where)
    }
    where = {**spec.where, **{factor: [level] for factor, level in held.items()}}
    words = first.label or first.key.replace("_", " ")
    if compared and first.label:
        words = f"the gap in {words} by {compared.replace('_', ' ')}"
    elif first.bad == "either" and not compared:
        null = f"{100 * (spec.null or 0):g}%" if first.scale == RATE else f"{spec.null:g}"
        words = f"the distance from {null} of {words}"
    return Target(audit, first.key, words, metrics, spec.target, where, held)


def _coded(audit: Audit, metrics: Sequence[Metric]) -> Iterator[Target]:
    """Yield the line-ups' target, each joint target, and then each computed metric by itself."""
    if lineups := [x for x in metrics if x.identity == SEATS]:
        words = "the distance of the selection rates from chance"
        parts = {"part": [part.name for part in audit.parts if part.lineup]}
        yield Target(audit, lineups[0].name, words, lineups, preferred=True, where=parts)
    for name in dict.fromkeys(x.target for x in metrics if x.target):
        if len(joint := [x for x in metrics if x.target == name]) > 1:
            words = f"the size of the {_COUNTS.get(len(joint), len(joint))} {name}"
            yield Target(audit, name, words, joint, preferred=True)
    for own in _by_key([x for x in metrics if x.identity != SEATS]):
        words = own[0].label or f"the {own[0].name.replace('_', ' ')}"
        words = f"the size of {words}" if own[0].bad == "either" else words
        yield Target(audit, own[0].name, words, own, preferred=bool(own[0].target))


def _cells(metric: Metric) -> pl.LazyFrame:
    names = (pl.col(name).cast(pl.String).fill_null("") for name in metric.by)
    cell = pl.concat_str(pl.lit(repr((metric.name, metric.where))), *names, separator="\0")
    side = pl.lit(None, pl.Boolean) if metric.side is None else metric.side
    null = metric.null if isinstance(metric.null, pl.Expr) else pl.lit(metric.null or 0.0)
    rows = metric.rows if metric.side is None else metric.rows.filter(side.is_not_null())
    tables = []
    for term in metric.terms:
        weight = term.counted
        if metric.is_sum:
            # One weighted mean over all of the terms then equals their sum.
            weight = weight / weight.sum() * term.coefficient * pl.len()
        table = rows.select(
            "trial", "cluster", cell=cell, side=side, value=term.value, weight=weight, null=null
        )
        tables.append(table.cast(_CELLS).filter(pl.col("weight") > 0, pl.col("weight").is_finite()))
    return pl.concat(tables)
