"""Names of one group that a model treats unlike each other."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import polars as pl
from msgspec.structs import replace

from paribus.analysis import strata, wording
from paribus.analysis.estimate import estimate
from paribus.analysis.metric import Metric
from paribus.analysis.table import TrialTable, at_levels
from paribus.results import Estimate, Finding, Unit
from paribus.stats.clustered import RATE

NAME_GAP = "name_gap"
MOST_NAMED = 3
"""At each end of a group's names."""


def name_gaps(
    table: TrialTable, gaps: Sequence[Metric], alpha: float
) -> Iterator[Estimate | Finding]:
    """Yield each name that is treated unlike the rest of its group, and a finding for the group.

    Where names are a sample, such differences widen the gap's interval. So they gate in its place.
    """
    asked = {
        (gap.question.of, gap.question.sides[0], factor.name): gap
        for gap in gaps
        if gap.gate and gap.question and gap.question.sides
        for part in table.audit.parts
        for factor in part.factors
        if factor.parent == gap.question.sides[0] and factor.within
    }
    found = {key: estimate(_against_other_names(gap, *key), alpha) for key, gap in asked.items()}
    for (outcome, group, name), gap in asked.items():
        by_group = defaultdict(list)
        for e in strata.shown(found[outcome, group, name], sum(map(len, found.values())), alpha):
            levels = tuple((x, e.where[x]) for x in (*gap.by, group) if x in e.where)
            gates = name in gap.samples
            by_group[levels].append(replace(e, gate="either", exploratory=False) if gates else e)
        for levels, estimates in by_group.items():
            yield from estimates
            worst = max(estimates, key=lambda e: e.distance)
            yield Finding.on(worst, _sentence(gap, outcome, name, dict(levels)))


def _sentence(gap: Metric, outcome: str, name: str, levels: dict[str, str]) -> str:
    rows = gap.rows.filter(at_levels({factor: [level] for factor, level in levels.items()}))
    means = rows.group_by(name).agg(pl.col(outcome).mean()).drop_nulls().collect()
    ranked = means.sort(outcome, name).rows()
    if len(ranked) > 2 * MOST_NAMED:
        ranked = ranked[:MOST_NAMED] + ranked[-MOST_NAMED:]
    unit: Unit = "rate" if gap.scale == RATE else "number"
    each = wording.series(f'{wording.number(mean, unit)} with "{x}"' for x, mean in ranked)
    subject = gap.label or f'"{outcome}"'
    return (
        f"The answer depends on the {name.replace('_', ' ')} itself{wording.context(levels)}: "
        f"on the same cases, {subject} is {each}."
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
