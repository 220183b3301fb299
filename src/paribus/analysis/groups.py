"""Sums trial rows by cluster, for each group that gets an estimate.

Rows carry `cluster` and `status`. Where they also carry `item`, `block`, `draw` and `observation`,
a group with too few clusters is clustered one level down.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from paribus.records import STATUSES
from paribus.stats.signflip import Array, smallest_p

_ROWS_AT_ONCE = 100_000
_MOST_PARTS = 8


class Group(NamedTuple):
    where: dict[str, str]
    sums: dict[str, Array]
    """One entry for each cluster that has a counted row."""
    totals: dict[str, float]
    statuses: dict[str, int]
    generalises: bool
    items: int
    """Its clusters, before any lowering."""
    key: tuple[Any, ...]
    """Its level of each column of `by`."""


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
    lowered, items = set(), {key: clusters(table) for key, table in tables.items()}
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
            items[key],
            key,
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
