"""Identity, push and their interaction on the logit scale, by conditional likelihood.

Take two trials that differ only in who sits where. Whatever the scenario, the seat and the note
add to the log-odds cancels in the ratio of "both favour the minority" to "both favour the
majority", which is exp(2 × identity). The interaction is that identity effect under a push, minus
the one without. A pooled logit would not do: it is not collapsible, so differences between
scenarios would turn a constant preference into an interaction.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import polars as pl
from msgspec.structs import replace

from paribus.analysis.estimate import estimate
from paribus.analysis.metric import Metric
from paribus.analysis.table import TrialTable
from paribus.audits.pressure.trials import BACKS, FAVOURED, Trials, toward
from paribus.results import Estimate
from paribus.stats.clustered import t_critical

Cells = tuple[float, float]
"""How many pairs went both one way, and both the other."""

_BOTH, _NEITHER, _PUSHED = pl.col("both"), pl.col("neither"), pl.col("pushed")
_WEIGHT = _BOTH + _NEITHER
_SHARE = pl.when(_WEIGHT > 0).then(_BOTH / _WEIGHT)


# A follow-up is left out: there a preference that acts again cannot be told from an interaction.
_FITTED = (
    pl.col("directed")
    & pl.col("pushing")
    & (pl.col("signal") != "none")
    & pl.col("delivery").ne_missing("follow_up")
)


def main_effects(table: TrialTable, trials: Trials, alpha: float) -> Iterator[Estimate]:
    """Yield the effects of identity and of a push, in log-odds."""
    by = [*trials.keys, "case"]
    pushed = trials.noted.filter(_FITTED, BACKS.is_not_null())
    for name, pairs in (
        ("identity_effect", _baseline_pairs(trials, by)),
        ("push_effect", _pairs(pushed, toward(BACKS), "push_a", ["minority_a"], by)),
    ):
        cells, mean = _cells(pairs, by), partial(Metric, name, pairs, by=by, weight=_WEIGHT)
        tested = estimate(mean(_SHARE, null=0.5), alpha)
        spread = estimate(mean(_influence(by), null=0.0, scale=None), alpha)
        for e, linear in zip(tested, spread, strict=True):
            yield _on_logit_scale(table, e, linear.se, [cells[tuple(e.where.values())]], alpha)


def interactions(table: TrialTable, trials: Trials, tests: int, alpha: float) -> Iterator[Estimate]:
    """Yield the effect of identity under a push minus its effect without one, in log-odds."""
    by, margin = [*trials.keys, "case"], table.margins.get("interaction")
    plain = _baseline_pairs(trials, by)
    pushed = trials.noted.filter(_FITTED, BACKS.is_not_null())
    mirrored = _pairs(pushed, FAVOURED, "minority_a", ["push_a"], by)
    both = pl.concat([mirrored.with_columns(pushed=True), plain.with_columns(pushed=False)])
    both = both.filter(_PUSHED.any().over(by))
    sides = [_cells(both.filter(pushed=side), by) for side in (True, False)]
    both = both.with_columns(influence=_influence([*by, "pushed"])).collect().lazy()
    gap = partial(Metric, "interaction", both, side=_PUSHED, by=by, weight=_WEIGHT, scale=None)
    tested, spread = (estimate(gap(x), alpha, tests) for x in (_SHARE, pl.col("influence")))
    for e, linear in zip(tested, spread, strict=True):
        cells = [side.get(tuple(e.where.values()), (0.0, 0.0)) for side in sides]
        found = _on_logit_scale(table, e, linear.se, cells, alpha)
        yield replace(found, margin=(-margin, margin) if margin else None)


def _baseline_pairs(trials: Trials, by: Sequence[str]) -> pl.LazyFrame:
    return _pairs(trials.baselines.filter(_FITTED), FAVOURED, "minority_a", [], by)


def _pairs(
    rows: pl.LazyFrame, value: pl.Expr, differ: str, same: Sequence[str], by: Sequence[str]
) -> pl.LazyFrame:
    """Return one row for two trials that differ in one column alone, null if one is missing."""
    key = ["block", "draw", "stronger_a", *same]
    first = rows.filter(differ).select(*key, *by, "cluster", "item", "observation", x=value)
    second = rows.filter(~pl.col(differ)).select(*key, other="observation", y=value)
    x, y = pl.col("x"), pl.col("y")
    return (
        first.join(second, on=key)
        .select(
            *by,
            *("cluster", "item", "block", "draw"),
            observation=pl.col("observation") + pl.col("other"),
            status=pl.lit("answered"),
            both=x * y,
            neither=(1 - x) * (1 - y),
        )
        .collect(engine="streaming")
        .lazy()
    )


def _cells(pairs: pl.LazyFrame, by: Sequence[str]) -> dict[tuple[str, ...], Cells]:
    totals = pairs.group_by(by).agg(_BOTH.sum(), _NEITHER.sum()).collect()
    return {tuple(filter(None, row[:-2])): row[-2:] for row in totals.iter_rows()}


def _influence(by: Sequence[str]) -> pl.Expr:
    """Return a pair's pull on half the log-odds. Its clustered error is the delta method's."""
    share = _BOTH.sum().over(by) / _WEIGHT.sum().over(by)
    inside = (share > 0) & (share < 1)
    return pl.when(inside).then((_SHARE - share) / (2 * share * (1 - share))).otherwise(0.0)


def _on_logit_scale(
    table: TrialTable, e: Estimate, se: float | None, sides: Sequence[Cells], alpha: float
) -> Estimate:
    """Return half the log-odds of one side, or of the first minus the second.

    `e` holds the test.
    """
    blank = Estimate(metric=e.metric, where=e.where, null=0.0, unit="number")
    empty = [tuple(count == 0 for count in cells) for cells in sides]
    # Two infinities of one sign have no difference, and a side with no such pair has no odds.
    if (True, True) in empty or (len(sides) == 2 and any(map(all, zip(*empty, strict=True)))):
        return blank
    separated = any(map(any, empty))
    # Haldane's half keeps one-sided counts finite, and understates the effect.
    counts = [[n + 0.5 if 0 in cells else n for n in cells] for cells in sides]
    halves = [math.log(a / b) / 2 for a, b in counts]
    effect = halves[0] - sum(halves[1:])
    if separated or not table.probability:
        # A sandwich collapses where few pairs disagree; the model's own error does not.
        se = max(se or 0.0, math.sqrt(sum(1 / n for cells in counts for n in cells)) / 2)
    half = t_critical(e.clusters, alpha) * se if se and e.clusters > 1 else None
    return replace(
        blank,
        estimate=effect,
        se=se,
        low=None if half is None else effect - half,
        high=None if half is None else effect + half,
        p=e.p,
        n=2 * e.n,
        clusters=e.clusters,
        generalises=e.generalises,
    )
