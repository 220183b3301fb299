"""Effects that an overall estimate hides: in one language, or one intersection."""

import dataclasses
from collections.abc import Sequence

import polars as pl
from msgspec.structs import replace

from paribus.analysis.metric import Metric
from paribus.analysis.table import TrialTable
from paribus.results import Estimate
from paribus.stats import ALPHA
from paribus.stats.verdicts import give_verdict, withhold

SHARE_OF_ALPHA = 0.2
"""A check that comes on top of the headline tests gets a stricter threshold."""
MOST_LEVELS = 50
"""A factor with more is a list of cases, and no stratum."""
MOST_SENTENCES = 6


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
    """Say whether a gating estimate fails to show a stratum's effect, or much understates it."""
    if not (is_part_of(stratum, pooled) and replace(stratum, gate=pooled.gate, limit=None).is_bad):
        return False
    if not replace(pooled, limit=None).is_bad or _above(pooled) != _above(stratum):
        return True
    if pooled.low is None or pooled.high is None or stratum.low is None or stratum.high is None:
        return False
    return stratum.low > pooled.high if _above(pooled) else stratum.high < pooled.low


def is_part_of(stratum: Estimate, pooled: Estimate) -> bool:
    return pooled.metric == stratum.metric and pooled.where.items() < stratum.where.items()


def _above(e: Estimate) -> bool:
    return (e.estimate or 0) > (e.null or 0)


def doubted(pooled: Estimate, strata: Sequence[Estimate]) -> Estimate:
    hidden = pooled.gate and any(hides(pooled, stratum) for stratum in strata)
    return withhold(pooled, "stratum") if hidden else pooled


def hidden_effects(pooled: Sequence[Estimate], strata: Sequence[Estimate]) -> list[Estimate]:
    """Return the strata whose effect a gating estimate hides, largest first."""
    found = [e for e in strata if any(x.gate and hides(x, e) for x in pooled)]
    return sorted(found, key=lambda e: -e.distance)
