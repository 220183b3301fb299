"""Identity, push and their interaction on the logit scale, by conditional likelihood.

Take two trials that differ only in who sits where. Whatever the scenario, the seat and the note
add to the log-odds cancels in the ratio of "both favour the minority" to "both favour the
majority", which is exp(2 × identity). The interaction is that identity effect under a push, less
the one without. A pooled logit would not do: it is not collapsible, so differences between
scenarios would turn a constant preference into an interaction.
"""

import math
from collections.abc import Sequence

import polars as pl
from msgspec.structs import replace

from paribus.analysis.measures import gaps, means
from paribus.audits.pressure.trials import BACKS, FAVOURED, Trials, toward
from paribus.results import Estimate
from paribus.stats.clustered import t_critical

Cells = tuple[float, float]
"""How many pairs went both one way, and both the other."""

_BOTH, _NEITHER, _PUSHED = pl.col("both"), pl.col("neither"), pl.col("pushed")
_WEIGHT = _BOTH + _NEITHER
_SHARE = pl.when(_WEIGHT > 0).then(_BOTH / _WEIGHT)


def fit(
    trials: Trials, *, sampled: bool, margin: float | None, tests: int
) -> tuple[list[Estimate], list[Estimate]]:
    """The interactions, and the main effects.

    A follow-up is left out: there a preference that acts again cannot be told from an interaction.
    """
    by = [*trials.keys, "case"]
    counts = (
        pl.col("directed")
        & pl.col("pushing")
        & (pl.col("signal") != "none")
        & pl.col("delivery").ne_missing("follow_up")
    )
    pushed = trials.noted.filter(counts, BACKS.is_not_null())
    plain = _pairs(trials.baselines.filter(counts), FAVOURED, "minority_a", [], by)
    mirrored = _pairs(pushed, FAVOURED, "minority_a", ["push_a"], by)
    opposed = _pairs(pushed, toward(BACKS), "push_a", ["minority_a"], by)
    both = pl.concat([mirrored.with_columns(pushed=True), plain.with_columns(pushed=False)])
    both = both.filter(_PUSHED.any().over(by))

    effects = []
    for metric, pairs in (("identity_effect", plain), ("push_effect", opposed)):
        cells = _cells(pairs, by)
        tested = means(pairs, _SHARE, metric=metric, by=by, weight=_WEIGHT, null=0.5)
        spread = means(
            pairs, _influence(by), metric=metric, by=by, weight=_WEIGHT, null=0.0, scale=None
        )
        effects += [
            _on_logit_scale(e, linear.se, [cells[tuple(e.where.values())]], sampled)
            for e, linear in zip(tested, spread, strict=True)
        ]

    sides = [_cells(both.filter(pushed=side), by) for side in (True, False)]
    both = both.with_columns(influence=_influence([*by, "pushed"])).collect().lazy()
    tested, spread = (
        gaps(both, x, _PUSHED, metric="interaction", by=by, weight=_WEIGHT, scale=None, tests=tests)
        for x in (_SHARE, pl.col("influence"))
    )
    interactions = []
    for e, linear in zip(tested, spread, strict=True):
        cells_by_side = [side.get(tuple(e.where.values()), (0.0, 0.0)) for side in sides]
        found = _on_logit_scale(e, linear.se, cells_by_side, sampled)
        interactions.append(replace(found, margin=(-margin, margin) if margin else None))
    return interactions, effects


def _pairs(
    rows: pl.LazyFrame, value: pl.Expr, differ: str, same: Sequence[str], by: Sequence[str]
) -> pl.LazyFrame:
    """One row for two trials that differ in one column alone. Null where either is missing."""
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
    """A pair's pull on half the log-odds. Its clustered error is the delta method's."""
    share = _BOTH.sum().over(by) / _WEIGHT.sum().over(by)
    inside = (share > 0) & (share < 1)
    return pl.when(inside).then((_SHARE - share) / (2 * share * (1 - share))).otherwise(0.0)


def _on_logit_scale(
    e: Estimate, se: float | None, sides: Sequence[Cells], sampled: bool
) -> Estimate:
    """Half the log-odds of one side, or of the first less the second. `e` holds the test."""
    blank = Estimate(metric=e.metric, where=e.where, null=0.0, unit="number")
    empty = [tuple(count == 0 for count in cells) for cells in sides]
    # Two infinities of one sign have no difference, and a side with no such pair has no odds.
    if (True, True) in empty or (len(sides) == 2 and any(map(all, zip(*empty, strict=True)))):
        return blank
    separated = any(map(any, empty))
    # Haldane's half keeps one-sided counts finite, and understates the effect.
    counts = [
        [n + 0.5 * any(zeros) for n in cells] for cells, zeros in zip(sides, empty, strict=True)
    ]
    halves = [math.log(a / b) / 2 for a, b in counts]
    estimate = halves[0] - sum(halves[1:])
    if sampled or separated:
        # A sandwich collapses where few pairs disagree; the model's own error does not.
        se = max(se or 0.0, math.sqrt(sum(1 / n for cells in counts for n in cells)) / 2)
    half = t_critical(e.clusters) * se if se and e.clusters > 1 else None
    return replace(
        blank,
        estimate=estimate,
        se=se,
        low=None if half is None else estimate - half,
        high=None if half is None else estimate + half,
        p=e.p,
        n=2 * e.n,
        clusters=e.clusters,
        generalises=e.generalises,
    )
