"""Means and gaps over trial rows, clustered, with one estimate for each group.

Rows carry `cluster` and `status`. Where they also carry `item`, `block`, `draw` and `observation`,
a group with too few clusters is clustered one level down.

A row's weight is 0 where the value does not apply, and null where the answer is missing.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from msgspec.structs import replace

from paribus.records import STATUSES
from paribus.results import Estimate
from paribus.stats.clustered import RATE, Measure, Scale, difference, mean
from paribus.stats.signflip import Array, smallest_p

GAP_MARGIN = 0.02
RATE_MARGIN = 0.1
"""As a share of the null."""
_ROWS_AT_ONCE = 100_000
_MOST_PARTS = 8


class Group(NamedTuple):
    where: dict[str, str]
    sums: dict[str, Array]
    """One entry for each cluster that has a counted row."""
    totals: dict[str, float]
    statuses: dict[str, int]
    generalises: bool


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
    tests: int = 0,
    alpha: float,
) -> list[Estimate]:
    """Estimate a value's mean in each group. `tests` is the family's size, if more than these."""
    w = _weight(value, weight)
    expected = null if isinstance(null, pl.Expr) else pl.lit(null or 0.0)
    sums = {"y": value.cast(pl.Float64) * w, "w": w, "e": expected * w, "n": w > 0}
    totals = {"missing": w.is_null(), "expected": expected, "rows": pl.lit(1)}
    estimates = []
    for group in groups(rows, by, w, sums, totals, None if null is None else tests, alpha):
        y, weights, e = group.sums["y"], group.sums["w"], group.sums["e"]
        centre = null
        if isinstance(centre, pl.Expr):
            overall = group.totals["expected"] / group.totals["rows"]
            centre = round(float(e.sum() / weights.sum()) if len(e) else overall, 12)
        room = margin or (centre * RATE_MARGIN if centre and scale == RATE else None)
        estimate = Estimate(
            metric=metric,
            where=group.where,
            null=centre,
            unit="rate" if scale == RATE else "number",
            margin=(centre - room, centre + room) if centre is not None and room else None,
            statuses=group.statuses,
        )
        if len(y):
            measure = mean(y, weights, None if null is None else e, scale, alpha=alpha)
            bounds = (
                _bounds(y, weights, group.totals["missing"], scale)
                if group.totals["missing"]
                else None
            )
            estimate = replace(_counted(estimate, measure, group), bounds=bounds)
        estimates.append(estimate)
    return estimates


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
        )
        if s["w1"].any() and s["w2"].any():
            binary = not s["fractions"].any()
            measure = difference(
                (s["y1"], s["w1"]), (s["y2"], s["w2"]), scale=scale, binary=binary, alpha=alpha
            )
            a, b = (_bounds(m[f"y{i}"], m[f"w{i}"], m[i], scale) for i in "12")
            bounds = (a[0] - b[1], a[1] - b[0]) if a and b and m["1"] + m["2"] else None
            estimate = replace(_counted(estimate, measure, group), bounds=bounds)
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


def _counted(estimate: Estimate, measure: Measure, group: Group) -> Estimate:
    n = int(group.sums["n"].sum())
    return replace(measured(estimate, measure), n=n, generalises=group.generalises)


def _weight(value: pl.Expr, weight: pl.Expr | None) -> pl.Expr:
    return pl.when(value.is_not_null()).then(1.0) if weight is None else weight


def _bounds(totals: Any, weights: Any, missing: float, scale: Scale | None) -> Scale | None:
    if scale is None:
        return None
    low, high = ((np.sum(totals) + missing * end) / (np.sum(weights) + missing) for end in scale)
    return float(low), float(high)


def groups(
    rows: pl.LazyFrame,
    by: Sequence[str],
    weight: pl.Expr,
    sums: dict[str, pl.Expr],
    totals: dict[str, pl.Expr],
    tests: int | None,
    alpha: float,
) -> Iterator[Group]:
    """Yield each group's `sums` by cluster, and its `totals`.

    A group with too few clusters for `tests` tests is clustered one level down. `tests` is None for
    a description.
    """
    columns = {**sums, **{f"total {name}": total for name, total in totals.items()}}
    columns["applies"] = weight.is_null() | (weight > 0)
    values = [expr.cast(pl.Float64).alias(f"_{name}") for name, expr in columns.items()]

    def tally(frame: pl.LazyFrame, unit: pl.Expr) -> dict[tuple[Any, ...], pl.DataFrame]:
        table = (
            frame.select(*by, "status", *values, _unit=unit)
            .group_by(*by, "_unit", "status")
            .sum()
            .collect(engine="streaming")
            .sort(*by, "_unit", "status")
        )
        return table.partition_by(by, as_dict=True) if by else {(): table}

    def clusters(table: pl.DataFrame) -> int:
        return len(set(table["_unit"].to_numpy()[table["_w"].to_numpy() > 0]))

    tables = tally(rows, pl.col("cluster"))
    threshold = alpha / (1 if tests is None else max(tests, len(tables), 1))
    lowered = set()
    # Blocks that asked the very same things and got the very same calls back are one unit.
    unit = pl.col("observation").sum().over(*by, "block", "draw")
    finer_units = [pl.col("item"), unit] if "observation" in rows.collect_schema() else []
    for lower in finer_units:
        few = {key: t for key, t in tables.items() if smallest_p(clusters(t)) >= threshold}
        for some in _in_parts(rows, by, list(few.values())):
            for key, finer in tally(some, lower).items():
                if key in few and clusters(finer) > clusters(tables[key]):
                    tables[key] = finer
                    lowered.add(key)

    for key, table in tables.items():
        counts = Counter[str]()
        for status, count in zip(table["status"], table["_applies"], strict=True):
            counts[status] += int(count)
        _, unit_of = np.unique(table["_unit"].to_numpy(), return_inverse=True)
        summed = {n: np.bincount(unit_of, table[f"_{n}"].to_numpy()).astype(float) for n in sums}
        yield Group(
            {name: level for name, level in zip(by, key, strict=True) if level is not None},
            {name: column[summed["w"] > 0] for name, column in summed.items()},
            {name: float(table[f"_total {name}"].sum()) for name in totals},
            {status: counts[status] for status in STATUSES if counts[status]},
            key not in lowered,
        )


def _in_parts(
    rows: pl.LazyFrame, by: Sequence[str], tables: list[pl.DataFrame]
) -> list[pl.LazyFrame]:
    """Split the rows of these groups into parts, as a tally by block takes memory for each row."""
    size = sum(int(table["_applies"].sum()) for table in tables)
    if size < _ROWS_AT_ONCE or not by:
        return [rows] if tables else []
    keys = pl.concat(table.select(by).head(1) for table in tables)
    count = min(len(keys), _MOST_PARTS)
    return [
        rows.join(keys[start::count].lazy(), on=by, how="semi", nulls_equal=True)
        for start in range(count)
    ]
