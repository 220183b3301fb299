"""What a run's manifest says of its audit. It is read as data, so none of the audit's code runs."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import msgspec
import polars as pl
from msgspec import Struct

from paribus.audit.spec import AuditSpec, PartSpec
from paribus.results import Estimate, Run
from paribus.store.study import Study


class Metric(Struct, frozen=True, forbid_unknown_fields=True):
    """`metrics.toml` describes the fields."""

    headline: str = ""
    at: dict[str, str] = {}
    of: str = ""
    where: dict[str, list[str]] = {}
    unlike: list[str] = []
    across: str = ""
    sides: list[str] = []
    """For a gap, the two levels of `across`."""


@cache
def known_metrics() -> dict[str, Metric]:
    text = (files("paribus.report") / "metrics.toml").read_text(encoding="utf-8")
    return msgspec.convert(tomllib.loads(text), dict[str, Metric])


@dataclass(frozen=True)
class Recorded:
    run: Run
    spec: AuditSpec
    parts: dict[str, PartSpec]
    factors: list[str]
    outcomes: list[str]
    sampled: bool
    rows: pl.LazyFrame

    def metric(self, e: Estimate) -> Metric:
        """Which trials an estimate counts, from the question that asked for it."""
        for name, question in self.spec.questions.items():
            fits = all(e.where.get(key, x[0]) in x for key, x in question.where.items() if x)
            if (question.metric or name) == e.metric and fits:
                between = question.between or {}
                across = next(iter(between), "")
                sides = between.get(across, ())
                levels = [e.where.get(across, x) if x == "*" else x for x in sides]
                return Metric(of=question.of, where=question.where, across=across, sides=levels)
        return known_metrics().get(e.metric, Metric())


def read_recorded(study: Study, run: Run) -> Recorded | None:
    """None for a run with no conversations of its own, such as an explanation or a corpus."""
    manifest = {} if run.explains else study.manifest(run.id)
    if "audit_file" not in manifest:
        return None
    spec = AuditSpec.model_validate(manifest["audit_file"])
    parts: dict[str, PartSpec] = {
        part.name: spec.model_copy(
            update={key: getattr(part, key) for key in part.model_fields_set}
            | {"factors": spec.factors | part.factors}
        )
        for part in spec.parts or [spec]
    }
    sampled = manifest["readout"] == "sample"
    factors, outcomes = manifest["factors"], manifest["outcomes"]
    return Recorded(run, spec, parts, factors, outcomes, sampled, study.rows(run.id))


def lineup_columns(part: PartSpec) -> tuple[str | None, str]:
    """The columns of a line-up's attribute, if it has several, and of each seat's share."""
    assert part.lineup
    factor = part.factors[part.lineup.of]
    return getattr(factor, "nested_in", None), f"{part.focus or part.turns[-1].name}.shares"
