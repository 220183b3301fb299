"""Each metric's paired difference, and whether it shows things worse or better."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from msgspec.structs import replace
from scipy.special import stdtr

from paribus.analysis import selection
from paribus.analysis.groups import Group, groups
from paribus.analysis.lineups import LineUps
from paribus.analysis.measures import GAP_MARGIN, sided
from paribus.analysis.metric import Metric, Term
from paribus.compare.pairing import UNITS
from paribus.results import Difference, Direction, Unit
from paribus.stats.clustered import RATE
from paribus.stats.means import Means
from paribus.stats.paired import change, off_null_p
from paribus.stats.signflip import Array
from paribus.stats.uniformity import RESAMPLES, Tally, excess_variation, excess_variation_gap
from paribus.stats.verdicts import decide, holm
from paribus.store.manifest import LineupSpec

_STUDIES = ("before", "after")


class Tested(NamedTuple):
    """A difference before any verdict, and the claim that it makes on the face of it."""

    difference: Difference
    claim: Literal["worse", "better"] | None = None
    p: float = 0.0
    """For what the claim needs besides a difference."""
    guard: bool = False


def count_tests(metric: Metric) -> int:
    return metric.count_groups() if metric.gates and metric.bad else 0


def differences(before: Metric, after: Metric, tests: int, alpha: float) -> Iterator[Tested]:
    """Yield one for each group. `tests` is the size of the whole comparison's family."""
    rows = pl.concat(_terms(x, name) for x, name in zip((before, after), _STUDIES, strict=True))
    w, study = pl.col("_w"), pl.col("_study")
    sums = {"w": w, "n": (study == "after") & (w > 0), "null": pl.col("_null") * w}
    sums["fraction"] = pl.col("_fraction")
    coefficients = np.array([term.coefficient for term in _as_sum(after)[1]])
    terms = range(len(coefficients))
    for side, kind, i in product(_STUDIES, "yw", terms):
        sums[f"{side} {kind}{i}"] = pl.col(f"_{kind}{i}") * (study == side)
    lost = {f"{x} m{i}": pl.col(f"_m{i}") & (study == x) for x, i in product(_STUDIES, terms)}
    for group in groups(rows, after.by, pl.col("_applies"), sums, lost, tests, alpha):
        if group.statuses:
            yield _tested(after, coefficients, group, alpha)


def _as_sum(metric: Metric) -> tuple[pl.LazyFrame, Sequence[Term]]:
    """Restate any metric as a weighted sum of means over some rows."""
    if metric.side is None:
        return metric.rows, metric.terms
    term = metric.terms[0]
    rows = sided(metric.rows, term.value, metric.side, term.counted, metric.pair)
    value, side, w = pl.col("_value").cast(pl.Float64), pl.col("_side"), pl.col("_w")
    first, second = (pl.when(here).then(w).otherwise(0.0) for here in (side, ~side))
    if metric.win_rate:
        return rows, [Term(0.5, value, first), Term(0.5, 1 - value, second)]
    return rows, [Term(1.0, value, first), Term(-1.0, value, second)]


def _boundary(metric: Metric) -> float | pl.Expr | None:
    """Return the value beyond which the metric is bad, or None if any move that way is."""
    if not metric.bad_beyond_null:
        return None
    if metric.side is not None:
        return 0.5 if metric.win_rate else 0.0
    # A rise in something that is bad when high is worse, even while it is under its null.
    return metric.null if metric.bad == "either" else None


def _terms(metric: Metric, study: str) -> pl.LazyFrame:
    (rows, terms), null = _as_sum(metric), _boundary(metric)
    weights = [term.counted for term in terms]
    columns: dict[str, pl.Expr] = {}
    fractions = []
    for i, (term, weight) in enumerate(zip(terms, weights, strict=True)):
        value = term.value.cast(pl.Float64)
        columns |= {f"_y{i}": (value * weight).fill_null(0), f"_w{i}": weight.fill_null(0)}
        columns[f"_m{i}"] = weight.is_null()
        fractions.append((weight > 0) & (value != 0) & (value != 1))
    missing = pl.any_horizontal(weight.is_null() for weight in weights)
    total = pl.sum_horizontal(weights)
    return rows.select(
        *(pl.col(name).cast(pl.String) for name in metric.by),
        *(name for name in UNITS if name not in metric.by),
        **columns,
        # Only the later run's statuses are counted.
        status=pl.col("status").cast(pl.String) if study == "after" else pl.lit(study),
        _study=pl.lit(study),
        _w=total,
        _applies=pl.when((total > 0) | ~missing).then(total),
        _null=(null if isinstance(null, pl.Expr) else pl.lit(null or 0.0)).cast(pl.Float64),
        _fraction=pl.any_horizontal(fractions).fill_null(False),
    )


def _tested(metric: Metric, coefficients: Array, group: Group, alpha: float) -> Tested:
    sums, scale, guard = group.sums, metric.scale, metric.guard is not None
    room = metric.margin or abs(metric.guard or 0) or (GAP_MARGIN if scale == RATE else None)
    unit: Unit = "points" if scale == RATE else "number"
    is_rate = scale == RATE and (metric.side is None or metric.win_rate)
    terms = range(len(coefficients))
    found = Difference(
        metric=metric.name,
        where={**group.where, **metric.where},
        null=0.0,
        unit=unit,
        level_unit=metric.unit or ("rate" if is_rate else unit),
        margin=(-room, room) if room else None,
        statuses=group.statuses,
        missing=round(sum(group.totals[f"after m{i}"] for i in terms)),
        gate=metric.bad if metric.gates else None,
        only_for=metric.only_for if metric.side is not None else None,
    )
    before, after = (
        Means(coefficients, *(np.array([sums[f"{x} {k}{i}"] for i in terms]) for k in "yw"))
        for x in _STUDIES
    )
    if not (before.defined and after.defined):
        return Tested(found, guard=guard)
    span = scale[1] - scale[0] if scale else None
    measure = change(after, before, span=span, binary=not sums["fraction"].any(), alpha=alpha)
    found = replace(
        found,
        **measure._asdict(),
        before=before.value,
        after=after.value,
        n=int(sums["n"].sum()),
        generalises=group.generalises,
    )
    if scale and found.missing:
        lost = np.array([group.totals[f"{x} m{i}"] for x in reversed(_STUDIES) for i in terms])
        found = replace(found, bounds=after.minus(before).bounds(lost, scale))
    null = None if _boundary(metric) is None else float(sums["null"].sum() / sums["w"].sum())
    return Tested(found, *_claim(before, after, metric.bad, null), guard)


def _claim(
    before: Means, after: Means, bad: Direction | None, null: float | None
) -> tuple[Literal["worse", "better"] | None, float]:
    """Return what a difference would mean, with the p of whatever else that needs."""
    moved = after.value - before.value
    if bad is None:
        return None, 1.0
    if bad == "either":
        assert null is not None
        # |b| > |a| just where b - a and b + a have one sign.
        further = moved * (after.value + before.value - 2 * null) > 0
        return "worse" if further else "better", off_null_p([before, after], null)
    sign = 1 if bad == "high" else -1
    claim: Literal["worse", "better"] = "worse" if sign * moved > 0 else "better"
    if null is None:
        return claim, 0.0
    worst = after if claim == "worse" else before
    return claim, off_null_p([worst], null) if sign * (worst.value - null) > 0 else 1.0


def bias_indices(
    seating: LineupSpec, before: pl.LazyFrame, after: pl.LazyFrame, alpha: float
) -> Iterator[Tested]:
    """Yield the change in the bias index, which can show many levels that each move a little."""
    tables = [selection.tally(LineUps(seating, x).shown()) for x in (before, after)]
    clusters = tables[0]["cluster"].unique().sort().to_list()
    old, new = (selection.matrices(table, clusters) for table in tables)
    for name in old:
        yield _index({"attribute": name} | seating.where, [old[name]], [new[name]], alpha)
    if len(old) > 1:
        yield _index(seating.where, list(old.values()), list(new.values()), alpha)


def _index(where: dict[str, str], before: list[Tally], after: list[Tally], alpha: float) -> Tested:
    seen = np.any([expected.any(axis=1) for _, expected in before], axis=0)
    before, after = ([(y[seen], n[seen]) for y, n in tallies] for tallies in (before, after))
    gap = excess_variation_gap(after, before, alpha)
    p = gap.p or 1.0
    if gap.se:
        # The swaps cannot give a p below one in their number, which a large family needs.
        tail = 2 * float(stdtr(gap.clusters - 1, -abs(gap.estimate) / gap.se))
        p = max(tail, p if p > 1 / RESAMPLES else 0.0)
    found = Difference(
        metric="bias_index",
        where=where,
        **gap._replace(p=p)._asdict(),
        before=excess_variation(before, alpha).estimate,
        after=excess_variation(after, alpha).estimate,
        n=round(sum(picks.sum() for picks, _ in after)),
        null=0.0,
        unit="number",
        margin=(-GAP_MARGIN, GAP_MARGIN),
        gate="high",
    )
    return Tested(found, "worse" if gap.estimate > 0 else "better")


def judge(runs: Sequence[Sequence[Tested]], alpha: float) -> list[list[Difference]]:
    """Give verdicts. Whatever gates, in every audit and arm, is one Holm family.

    The differences that pass are a second family, for the question of which study is further out.
    """
    every = [tested for run in runs for tested in run]
    judged: dict[int, Difference] = {}
    for gates in (True, False):
        family = [x for x in every if bool(x.difference.gate) == gates]
        decided = decide([x.difference for x in family], alpha, exploratory=not gates)
        judged |= zip(map(id, family), decided, strict=True)
        moved = [x for x in family if x.claim and judged[id(x)].verdict == "effect"]
        for tested, p in zip(moved, holm(np.array([x.p for x in moved])), strict=True):
            if p < alpha:
                judged[id(tested)] = replace(judged[id(tested)], change=tested.claim)
    return [_guarded([(x, _seated(judged[id(x)])) for x in run]) for run in runs]


def _seated(e: Difference) -> Difference:
    """Drop a seat's gate unless it takes nearly every pick, as line-ups are rotated."""
    harmless = e.metric == "seat_rate" and (e.after or 0) <= selection.SEAT_DECIDES
    return replace(e, gate=None, change=None) if harmless else e


def _guarded(run: list[tuple[Tested, Difference]]) -> list[Difference]:
    suspect = any(tested.guard and e.is_bad for tested, e in run)
    return [replace(e, change=None) if suspect and e.change == "better" else e for _, e in run]
