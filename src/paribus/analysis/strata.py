"""Effects that an overall estimate hides: in one language, one intersection or one name."""

import dataclasses
from collections.abc import Iterator, Sequence

import polars as pl
from msgspec.structs import replace

from paribus.analysis import wording
from paribus.analysis.estimate import estimate
from paribus.analysis.metric import Metric
from paribus.analysis.table import TrialTable
from paribus.results import Estimate, Finding
from paribus.stats import ALPHA
from paribus.stats.verdicts import give_verdict, withhold

SHARE_OF_ALPHA = 0.2
"""A check that comes on top of the headline tests gets a stricter threshold."""
MOST_LEVELS = 50
"""A factor with more is a list of cases, and no stratum."""
MOST_SENTENCES = 6
NAME_GAP = "name_gap"


def split(metric: Metric, factor: str) -> Metric:
    """Return the metric under each level of one more factor."""
    rows = metric.rows.filter(pl.col(factor).is_not_null())
    return dataclasses.replace(metric, rows=rows, by=[*metric.by, factor], exploratory=True)


def unlisted_factors(table: TrialTable, metric: Metric, listed: Sequence[str]) -> list[str]:
    """Return the factors and fields that could hide a gating gap, besides its `also_by`."""
    if not (metric.gate and metric.question and metric.question.sides):
        return []
    compared = metric.question.sides[0]
    specs = table.audit.specs.values()
    nested = [x for spec in specs for x, own in spec.factors.items() if own.nested_in == compared]
    mirrors = [spec.mirror for spec in specs]
    used = {compared, *nested, *mirrors, *listed, *metric.by, *metric.samples}
    return [x for x in table.varied(table.levels) if x not in used and is_stratum(table, x)]


def is_stratum(table: TrialTable, factor: str) -> bool:
    return len(table.levels[factor]) <= MOST_LEVELS


def shown(strata: Sequence[Estimate], tests: int, alpha: float) -> list[Estimate]:
    """Return the strata with an effect that matters, by Bonferroni's rule over the whole search."""
    penalty = tests * ALPHA / alpha / SHARE_OF_ALPHA
    adjusted = (
        replace(e, p_adjusted=min(1.0, e.p * penalty), exploratory=True, gate=None)
        for e in strata
        if e.p is not None
    )
    judged = (give_verdict(e, tests, alpha) for e in adjusted)
    return [e for e in judged if e.verdict == "effect" and not e.is_within(e.margin)]


def hides(pooled: Estimate, stratum: Estimate) -> bool:
    """Say whether a gating estimate fails to show an effect that one of its strata has."""
    own = pooled.metric == stratum.metric and pooled.where.items() < stratum.where.items()
    if not own or not replace(stratum, gate=pooled.gate, limit=None).is_bad:
        return False
    return not (pooled.is_bad and _above(pooled) == _above(stratum))


def _above(e: Estimate) -> bool:
    return (e.estimate or 0) > (e.null or 0)


def doubted(pooled: Estimate, strata: Sequence[Estimate]) -> Estimate:
    hidden = pooled.gate and any(hides(pooled, stratum) for stratum in strata)
    return withhold(pooled, "stratum") if hidden else pooled


def hidden_effects(pooled: Sequence[Estimate], strata: Sequence[Estimate]) -> list[Estimate]:
    """Return the strata whose effect a gating estimate hides, largest first."""
    found = [e for e in strata if any(x.gate and hides(x, e) for x in pooled)]
    return sorted(found, key=lambda e: -e.distance)


def name_gaps(
    table: TrialTable, gaps: Sequence[Metric], alpha: float
) -> Iterator[Estimate | Finding]:
    """Yield the name in each group that is treated most unlike the group's other names."""
    asked = {
        (gap.question.of, gap.question.sides[0], factor.name): gap
        for gap in gaps
        if gap.gate and gap.question and gap.question.sides
        for part in table.audit.parts
        for factor in part.factors
        if factor.parent == gap.question.sides[0] and factor.within
    }
    found = [
        e
        for (outcome, group, name), gap in asked.items()
        for e in estimate(_against_other_names(gap, outcome, group, name), alpha)
    ]
    worst: dict[object, Estimate] = {}
    for e in sorted(shown(found, len(found), alpha), key=lambda e: -e.distance):
        worst.setdefault(tuple(e.where.items())[:-1], e)
    for e in worst.values():
        (_, outcome), *others, (name, level) = e.where.items()
        yield e
        yield Finding.on(
            e,
            f"One {name.replace('_', ' ')} is treated unlike the others of its group"
            f'{wording.context(dict(others))}: with "{level}", "{outcome}" differs from them by '
            f"{wording.with_interval(e)}. That alone can move a gap between groups.",
        )


def _against_other_names(gap: Metric, outcome: str, group: str, name: str) -> Metric:
    """Return the gap between each name and the rest of its group, in the same blocks."""
    value, peers = pl.col(outcome), [*gap.pair, group]
    rows = gap.rows.filter(value.is_not_null(), pl.col(name).is_not_null())
    rows = rows.filter(pl.len().over(peers) > 1)
    rest = (value.sum().over(peers) - value) / (pl.len().over(peers) - 1)
    return Metric(
        NAME_GAP,
        pl.concat([rows.with_columns(_name=True), rows.with_columns(rest, _name=False)]),
        value,
        side=pl.col("_name"),
        by=[*gap.by, group, name],
        where={"of": outcome},
        scale=gap.scale,
        margin=gap.margin,
    )
