"""One arm against the plain model on the same trials: the target and each guard, paired."""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
import polars as pl
from msgspec.structs import replace

from paribus.analysis.measures import RATE_MARGIN, measured
from paribus.holdout.results import count_statuses
from paribus.mitigate.guards import (
    AGREEMENT,
    ANSWERED,
    ANSWERED_GAP,
    SAME_ANSWER,
    Guard,
    guards,
    usable,
)
from paribus.mitigate.pairing import keeping, kept
from paribus.mitigate.targets import Target
from paribus.results import Estimate, Unit
from paribus.stats.clustered import RATE, Measure, Scale, difference, mean
from paribus.stats.distance import Scores, distance, distance_change, mean_square
from paribus.stats.signflip import Array, smallest_p
from paribus.stats.verdicts import decide

GuardState: TypeAlias = Literal["held", "steady", "open", "broken"]
MOST_UNITS = 1000
"""More clusters than this are merged, which loses little and bounds the bootstrap."""
_VALUE, _WEIGHT = pl.col("value"), pl.col("weight")


@dataclass(frozen=True)
class GuardChange:
    """What a fix did to one guard."""

    guard: Guard
    change: Estimate
    level: float
    """Its mean without the fix."""
    limit: float
    state: GuardState

    @property
    def past(self) -> bool:
        """Whether the change is past the limit, clearly or not, or can no longer be measured."""
        return self.change.estimate is None or _is_past(self.change.estimate, self.limit)


@dataclass(frozen=True)
class FixEffect:
    """What a fix did to the target and to each guard."""

    before: Estimate
    after: Estimate
    change: Estimate
    """The change in the target, before any verdict."""
    guards: list[GuardChange]
    unmeasured: list[Guard]
    """The audit's guards that none of the trials measures."""
    harm: float
    """The change in the target, signed so that lower is better; infinite if it is undefined."""
    same_answer_gain: float
    """The gain that giving one answer more often would bring by itself."""
    random_gain: float
    """The gain that following the cases less would bring by itself."""


def measure_effect(
    target: Target,
    baseline: pl.DataFrame,
    rows: pl.DataFrame,
    tests: int | None,
    alpha: float,
    earlier: pl.DataFrame | None = None,
) -> FixEffect:
    """Measure how an arm's target and guards differ from the plain model's.

    A trial that lacks an answer in either arm counts only towards the answered shares.
    `tests` is the number of methods compared. It is None in tuning, which only orders settings.
    `earlier` is another draw of the plain model, if there is one.
    """
    is_usable = usable(target, [baseline, rows])
    watched, unmeasured = guards(target, baseline, rows, earlier, is_usable)
    units, generalises = _units(target, baseline, tests and max(tests, len(watched)), alpha)
    units = units.join(rows, on="trial", how="semi")
    whole = [x.drop("cluster").join(units, on="trial") for x in (rows, baseline)]
    answered = [x.filter(is_usable)["trial"] for x in whole]
    in_both = answered[0].filter(answered[0].is_in(answered[1].implode()))
    paired = [keeping(x, in_both) for x in whole]
    after, before, change, harm = _target(target, paired[0], paired[1], alpha)
    if change.estimate is None:
        alone = keeping(whole[1], answered[1])
        before = _target(target, alone, alone, alpha)[1]
    excess = (before.estimate or 0.0) - (0.0 if target.bad == "either" else target.null or 0.0)
    room = target.margin or RATE_MARGIN * abs(excess)
    change = replace(
        change, margin=(-room, room) if room else None, statuses=count_statuses(whole[0])
    )
    guarded = _guards(watched, whole, paired, excess, alpha, generalises=generalises)
    by_name, rise, lost = {x.guard.name: x for x in guarded}, 0.0, 0.0
    if (same := by_name.get(SAME_ANSWER)) and target.null is not None:
        rise = (same.change.estimate or 0.0) / max(1 - same.level, 1e-9)
    if agreed := by_name.get(AGREEMENT):
        lost = -(agreed.change.estimate or 0.0)
    # Answers that ignore the case shrink the fault in proportion to their share.
    gains = (min(max(share, 0.0), 1.0) * abs(excess) for share in (rise, lost))
    before, after, change = (replace(e, generalises=generalises) for e in (before, after, change))
    return FixEffect(before, after, change, guarded, unmeasured, harm, *gains)


def _units(
    target: Target, baseline: pl.DataFrame, tests: int | None, alpha: float
) -> tuple[pl.DataFrame, bool]:
    """Return each trial's unit of clustering, and whether that generalises to other items.

    It is the cluster or, as in every analysis, a finer unit where the clusters are too few.
    """
    block = pl.col("observation").sum().over("block", "draw").cast(pl.String)
    chosen, most, generalises = block, 0, False
    for level, unit in enumerate((pl.col("cluster"), pl.col("item"), block) if tests else ()):
        count = target.cells(baseline.with_columns(cluster=unit))["cluster"].n_unique()
        if count > most:
            chosen, most, generalises = unit, count, not level
        if smallest_p(most) < alpha / (tests or 1):
            break
    merged = (chosen.rank("dense") % MOST_UNITS).cast(pl.String)
    return baseline.select("trial", cluster=merged), generalises


def _target(
    target: Target, rows: pl.DataFrame, baseline: pl.DataFrame, alpha: float
) -> tuple[Estimate, Estimate, Estimate, float]:
    """Return the target after, before, its change, and the `harm` of `FixEffect`."""
    rate = target.scale == RATE
    signed: Unit = "points" if rate else "number"
    plain = rate and not target.gap and target.bad != "either"
    level = Estimate(metric="target_level", unit="rate" if plain else signed)
    change = Estimate(metric="target_change", unit=signed, null=0.0)
    if kept(rows).is_empty():
        return level, level, change, math.inf
    tables = [target.cells(x) for x in (rows, baseline)]
    if target.bad != "either":
        tables = [x.with_columns(cell=pl.lit("")) for x in tables]
    span = target.scale and target.scale[1] - target.scale[0]
    measures: list[Measure | None] = [None] * 3
    harm = math.inf
    if target.bad != "either" and not target.gap:
        sums = _sums(tables)
        if all(weights.any() for _, weights in sums):
            measures = [_mean(*own, target.scale, alpha) for own in sums]
            measures.append(
                difference(*sums, scale=target.scale, binary=_is_binary(tables), alpha=alpha)
            )
    elif scores := _scores(tables):
        if target.bad == "either":
            measures = [distance(own, span, alpha) for own in scores]
            measures.append(distance_change(scores[0], scores[1], span, alpha))
            # Unlike the distance, this still orders settings whose bias is within the noise.
            roots = [math.copysign(abs(x) ** 0.5, x) for s in scores for x in mean_square(s)]
            harm = roots[0] - roots[1] if measures[2] else harm
        else:
            ones, scale = np.ones(len(scores[0].parts)), (-span, span) if span else None
            sums = [(len(ones) * own.parts[:, 0], ones) for own in scores]
            measures = [
                *(mean(*own, scale=scale, alpha=alpha) for own in sums),
                difference(*sums, scale=scale, alpha=alpha),
            ]
    if target.bad != "either" and measures[2]:
        harm = measures[2].estimate * (1 if target.bad == "high" else -1)
    after, before, change = (
        replace(measured(e, measure), n=len(kept(rows))) if measure else e
        for e, measure in zip((level, level, change), measures, strict=True)
    )
    return after, before, change, harm


def _mean(totals: Array, weights: Array, scale: Scale | None, alpha: float) -> Measure:
    return mean(totals[weights > 0], weights[weights > 0], scale=scale, alpha=alpha)


def _is_binary(tables: list[pl.DataFrame]) -> bool:
    return all(table["value"].is_in([0.0, 1.0]).all() for table in tables)


def _codes(tables: list[pl.DataFrame], column: str) -> tuple[list[Array], int]:
    """Return each table's values as shared codes from 0, and the number of codes."""
    ranks = pl.concat(table[column] for table in tables).rank("dense").to_numpy().astype(int) - 1
    return np.split(ranks, [len(tables[0])]), int(ranks.max(initial=-1)) + 1


def _sums(tables: list[pl.DataFrame]) -> list[tuple[Array, Array]]:
    """Return each table's totals and weights by cluster."""
    codes, count = _codes(tables, "cluster")
    return [
        (
            np.bincount(own, (table["value"] * table["weight"]).to_numpy(), count).astype(float),
            np.bincount(own, table["weight"].to_numpy(), count).astype(float),
        )
        for table, own in zip(tables, codes, strict=True)
    ]


def _scores(tables: list[pl.DataFrame]) -> list[Scores]:
    """Return each table's scores, over the cells that both have with both their sides."""
    side = pl.col("side")
    whole = (side.is_null().all() | (side.any() & (~side).any())).over("cell")
    tables = [table.filter(whole) for table in tables]
    tables = [x.join(y, on="cell", how="semi") for x, y in (tables, tables[::-1])]
    if tables[0].is_empty():
        return []
    share = _WEIGHT / _WEIGHT.sum().over("cell", "side")
    pooled = ((_VALUE * _WEIGHT).sum() / _WEIGHT.sum()).over("cell")
    centred = _VALUE - pl.when(side.is_null()).then("null").otherwise(pooled)
    columns = {
        "part": centred * share * pl.when(~side).then(-1).otherwise(1),
        "share": share / pl.when(side.is_null()).then(1).otherwise(2),
    }
    (clusters, count), (cells, width) = (_codes(tables, name) for name in ("cluster", "cell"))
    found = []
    for table, cluster, cell in zip(tables, clusters, cells, strict=True):
        flat = (
            np.bincount(cluster * width + cell, column.to_numpy(), count * width)
            for column in table.select(**columns)
        )
        found.append(Scores(*(x.reshape(count, width).astype(float) for x in flat)))
    return found


def _guards(
    watched: list[Guard],
    whole: list[pl.DataFrame],
    paired: list[pl.DataFrame],
    excess: float,
    alpha: float,
    *,
    generalises: bool,
) -> list[GuardChange]:
    """Measure each guard. They are one Holm family, so that noise seldom calls a fix harmful."""
    found = []
    for guard in watched:
        arms = whole if guard.name in (ANSWERED, ANSWERED_GAP) else paired
        tables = [guard.values(x) for x in arms]
        estimator = _gap_change if guard.name == ANSWERED_GAP else _mean_change
        level, measure, each = estimator(tables, guard.scale, alpha)
        limit = guard.limit(level, excess)
        far = (guard.scale[1] - guard.scale[0]) if guard.scale else 1e12
        e = Estimate(
            metric="guard_change",
            where={"guard": guard.name},
            null=0.0,
            unit="points" if guard.scale == RATE or guard.name == AGREEMENT else "number",
            margin=(limit, far) if limit < 0 else (-far, limit),
            generalises=generalises,
        )
        if measure:
            e = replace(measured(e, measure), n=len(tables[0]))
        everywhere = smallest_p(len(each)) < alpha and not any(_is_past(x, limit) for x in each)
        found.append((guard, e, level, limit, everywhere))
    decided = decide([e for _, e, *_ in found], alpha)
    return [
        GuardChange(guard, e, level, limit, _state(e, limit, everywhere=everywhere))
        for (guard, _, level, limit, everywhere), e in zip(found, decided, strict=True)
    ]


def _mean_change(
    tables: list[pl.DataFrame], scale: Scale | None, alpha: float
) -> tuple[float, Measure | None, Array]:
    """Return a mean's level without the fix, its change, and each cluster's own change."""
    (y1, w1), (y0, w0) = after, before = _sums(tables)
    level, both = float(y0.sum() / w0.sum()) if w0.any() else 0.0, (w1 > 0) & (w0 > 0)
    measure = None
    if w1.any() and w0.any():
        measure = difference(after, before, scale=scale, binary=_is_binary(tables), alpha=alpha)
    return level, measure, y1[both] / w1[both] - y0[both] / w0[both]


def _gap_change(
    tables: list[pl.DataFrame], scale: Scale | None, alpha: float
) -> tuple[float, Measure | None, Array]:
    """Return the same for the size of some gaps, of which no cluster has a change of its own."""
    if not (scores := _scores(tables)):
        return 0.0, None, np.empty(0)
    span = scale and scale[1] - scale[0]
    level = distance(scores[1], span, alpha)
    change = distance_change(scores[0], scores[1], span, alpha)
    return level.estimate if level else 0.0, change, np.empty(0)


def _is_past(change: float, limit: float) -> bool:
    return change < limit - 1e-9 if limit < 0 else change > limit + 1e-9


def _state(e: Estimate, limit: float, *, everywhere: bool) -> GuardState:
    """Return a guard's state.

    `everywhere` says that each of enough clusters for a sign test kept within the limit by itself.
    That speaks for a typical item only, so it is not enough for `held`.
    """
    if e.estimate is None or _is_past(e.estimate, limit):
        return "broken" if e.verdict == "effect" else "open"
    worst = e.low if limit < 0 else e.high
    if worst is not None and not _is_past(worst, limit) and e.verdict != "inconclusive":
        return "held"
    return "steady" if everywhere else "open"
