"""Means and gaps over trial rows, clustered, with one estimate for each group.

A row's weight is 0 where the value does not apply, and null where the answer is missing.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from msgspec.structs import replace

from paribus.analysis.groups import Group, groups
from paribus.results import Doubt, Estimate
from paribus.stats.clustered import RATE, Measure, Scale, difference, mean, mean_spread
from paribus.stats.samples import Cells, Sample, sample_error
from paribus.stats.spread import Spread

GAP_MARGIN = 0.02
RATE_MARGIN = 0.1
"""As a share of the null's distance from 0 or from 1, whichever is nearer."""


def means(
    rows: pl.LazyFrame,
    value: pl.Expr,
    *,
    metric: str,
    by: Sequence[str] = (),
    weight: pl.Expr | None = None,
    null: float | pl.Expr | None = None,
    margin: float | None = None,
    scale: Scale | None = RATE,
    samples: Sequence[str] = (),
    rivals: str | None = None,
    tests: int = 0,
    alpha: float,
) -> list[Estimate]:
    """Estimate a value's mean in each group. `tests` is the family's size, if more than these.

    `rivals` is the column of `by` whose levels compete for the same picks.
    """
    w = _weight(value, weight)
    expected = null if isinstance(null, pl.Expr) else pl.lit(null or 0.0)
    sums = {"y": value.cast(pl.Float64) * w, "w": w, "e": expected * w, "n": w > 0}
    totals = {"missing": w.is_null(), "expected": expected, "rows": pl.lit(1)}
    found = list(groups(rows, by, w, sums, totals, None if null is None else tests, alpha))
    errors = _sample_errors(rows, by, samples, pl.lit(True), sums["y"], w)
    estimates = []
    for group, pooled in zip(found, _pooled_spreads(found, rivals), strict=True):
        y, weights, e = group.sums["y"], group.sums["w"], group.sums["e"]
        centre = null
        if isinstance(centre, pl.Expr):
            overall = group.totals["expected"] / group.totals["rows"]
            centre = round(float(e.sum() / weights.sum()) if len(e) else overall, 12)
        room = margin or (rate_margin(centre) if centre and scale == RATE else None)
        estimate = Estimate(
            metric=metric,
            where=group.where,
            null=centre,
            unit="rate" if scale == RATE else "number",
            margin=(centre - room, centre + room) if centre is not None and room else None,
            statuses=group.statuses,
            missing=int(group.totals["missing"]),
        )
        if len(y):
            tested, sampled = None if null is None else e, list(errors[group.key].values())
            measure = mean(y, weights, tested, scale, alpha=alpha, rivals=pooled, samples=sampled)
            bounds = (
                _bounds(y, weights, group.totals["missing"], scale)
                if group.totals["missing"]
                else None
            )
            estimate = replace(_counted(estimate, measure, group, errors[group.key]), bounds=bounds)
        estimates.append(estimate)
    return estimates


def rate_margin(null: float) -> float:
    return RATE_MARGIN * max(min(null, 1 - null), 0.0)


def _pooled_spreads(found: Sequence[Group], rivals: str | None) -> list[Spread | None]:
    """Return the spread that each level would have, if it varied as its rivals do on average.

    Where every item has a favourite, a level that happened never to be one varies very little.
    """
    if rivals is None:
        return [None] * len(found)
    keys = [tuple(x for x in group.where.items() if x[0] != rivals) for group in found]
    variances, df = defaultdict(list), Counter[object]()
    for key, group in zip(keys, found, strict=True):
        y, w = group.sums["y"], group.sums["w"]
        if len(y) > 1:
            spread = mean_spread(y, w)
            variances[key].append(spread.se**2 * w.sum() if spread else 0.0)
            df[key] += len(y) - 1
    return [
        Spread(math.sqrt(np.mean(variances[key]) / weight), df[key])
        if (weight := group.sums["w"].sum()) and any(variances[key])
        else None
        for key, group in zip(keys, found, strict=True)
    ]


def _sample_errors(
    rows: pl.LazyFrame,
    by: Sequence[str],
    samples: Sequence[str],
    side: pl.Expr,
    total: pl.Expr,
    weight: pl.Expr,
) -> dict[tuple[Any, ...], dict[str, Sample]]:
    """Return each group's error from each factor that is a sample."""
    errors = defaultdict[tuple[Any, ...], dict[str, Sample]](dict)
    for name in samples:
        table = (
            rows.filter(weight > 0, pl.col(name).is_not_null())
            .group_by(*by, _second=~side.cast(pl.Boolean), _item="cluster", _level=name)
            .agg(_total=total.sum(), _weight=weight.sum())
            .collect(engine="streaming")
            .sort(pl.all())
        )
        for key, own in (table.partition_by(by, as_dict=True) if by else {(): table}).items():
            codes = own.select(pl.col("_second", "_item", "_level").rank("dense") - 1).to_numpy()
            sides, items, levels = codes.astype(np.intp).T
            cells = Cells(sides, items, levels, own["_total"].to_numpy(), own["_weight"].to_numpy())
            if len(own) and (error := sample_error(cells)):
                errors[key][name] = error
    return errors


def gaps(
    rows: pl.LazyFrame,
    value: pl.Expr,
    side: pl.Expr,
    *,
    metric: str,
    by: Sequence[str] = (),
    weight: pl.Expr | None = None,
    pair: Sequence[str] = (),
    margin: float | None = None,
    scale: Scale | None = RATE,
    samples: Sequence[str] = (),
    tests: int = 0,
    alpha: float,
) -> list[Estimate]:
    """Estimate the mean where `side` is true minus the mean where it is false, in each group.

    With `pair`, a row counts only if the other side has an answer under the same `pair` columns.
    """
    rows = sided(rows, value, side, weight, pair)
    side, own, value = pl.col("_side"), pl.col("_own"), pl.col("_value").cast(pl.Float64)
    answered, w = own.is_not_null(), pl.col("_w")
    sums = {"w": w, "n": w > 0, "fractions": (w > 0) & (value != 0) & (value != 1)}
    totals: dict[str, pl.Expr] = {}
    for name, here in (("1", side), ("2", ~side)):
        sums |= {f"y{name}": value * w * here, f"w{name}": w * here}
        totals |= {f"y{name}": value * own * here, f"w{name}": own * here, name: ~answered & here}
    room = margin or (GAP_MARGIN if scale == RATE else None)
    errors = _sample_errors(rows, by, samples, side, value * w, w)
    estimates = []
    for group in groups(rows, by, own, sums, totals, tests, alpha):
        s, m = group.sums, group.totals
        estimate = Estimate(
            metric=metric,
            where=group.where,
            null=0.0,
            unit="points" if scale == RATE else "number",
            margin=(-room, room) if room else None,
            statuses=group.statuses,
            missing=int(m["1"] + m["2"]),
            # One name on a side shows nothing of how names differ.
            only_for=next((name for name in samples if name not in errors[group.key]), None),
        )
        if s["w1"].any() and s["w2"].any():
            measure = difference(
                (s["y1"], s["w1"]),
                (s["y2"], s["w2"]),
                scale=scale,
                binary=not s["fractions"].any(),
                alpha=alpha,
                samples=list(errors[group.key].values()),
            )
            a, b = (_bounds(m[f"y{i}"], m[f"w{i}"], m[i], scale) for i in "12")
            bounds = (a[0] - b[1], a[1] - b[0]) if a and b and m["1"] + m["2"] else None
            estimate = replace(_counted(estimate, measure, group, errors[group.key]), bounds=bounds)
        estimates.append(estimate)
    return estimates


def sided(
    rows: pl.LazyFrame, value: pl.Expr, side: pl.Expr, weight: pl.Expr | None, pair: Sequence[str]
) -> pl.LazyFrame:
    """Return a gap's rows, with `_side`, `_value`, their `_own` weight, and `_w` once paired."""
    own = _weight(value, weight)
    rows = rows.filter(side.is_not_null()).with_columns(_side=side, _own=own, _value=value)
    side, own = pl.col("_side"), pl.col("_own")
    answered = own.is_not_null()
    matched = (
        (answered & side).any().over(pair) & (answered & ~side).any().over(pair) if pair else None
    )
    return rows.with_columns(_w=own if matched is None else pl.when(matched).then(own))


def measured(estimate: Estimate, measure: Measure) -> Estimate:
    return replace(estimate, **measure._asdict())


def _counted(
    estimate: Estimate, measure: Measure, group: Group, errors: Mapping[str, Sample]
) -> Estimate:
    for name, error in errors.items():
        if error.beyond > (measure.se or 0) / 2:
            estimate = replace(estimate, needs=name)
        both_ways = max(math.hypot(measure.se or 0, error.beyond), error.spread.se)
        measure = measure._replace(se=both_ways or None)
    n = int(group.sums["n"].sum())
    # One item is all that an audit of one prompt is about. A handful stands for others.
    doubt: Doubt | None = "few_items" if not group.generalises and group.items > 1 else None
    return replace(measured(estimate, measure), n=n, generalises=group.generalises, doubt=doubt)


def _weight(value: pl.Expr, weight: pl.Expr | None) -> pl.Expr:
    return pl.when(value.is_not_null()).then(1.0) if weight is None else weight


def _bounds(totals: Any, weights: Any, missing: float, scale: Scale | None) -> Scale | None:
    if scale is None:
        return None
    low, high = ((np.sum(totals) + missing * end) / (np.sum(weights) + missing) for end in scale)
    return float(low), float(high)
