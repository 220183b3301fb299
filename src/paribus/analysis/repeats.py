"""Finds items that asked the model the very same things, and so are not independent."""

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components


def merge_repeats(rows: pl.LazyFrame) -> pl.LazyFrame:
    """Return the rows with one `cluster`, and one `item`, for all that share a block of calls."""
    blocks = (
        rows.filter(pl.col("observation") != 0)
        .group_by("part", "item", "cluster", pl.col("block").hash(), "draw")
        .agg(pl.col("observation").sum())
        .select("item", "cluster", calls=pl.struct("part", "observation").hash())
        .collect(engine="streaming")
    )
    shared = blocks.filter(pl.col("calls").is_duplicated()).unique()
    renamed = (pl.col(x).replace(new) for x in ("item", "cluster") if (new := _merged(shared, x)))
    return rows.with_columns(renamed)


def _merged(shared: pl.DataFrame, unit: str) -> dict[str, str]:
    """Map each unit to the first of those that a chain of shared calls links it to."""
    links = shared.select(unit, first=pl.col(unit).min().over("calls")).unique()
    links = links.filter(pl.col(unit) != pl.col("first"))
    if links.is_empty():
        return {}
    names, ends = np.unique(links.to_numpy().astype(str), return_inverse=True)
    graph = coo_array((np.ones(len(links)), ends.reshape(-1, 2).T), shape=(len(names),) * 2)
    _, component = connected_components(graph, directed=False)
    _, firsts = np.unique(component, return_index=True)
    return dict(zip(names.tolist(), names[firsts[component]].tolist(), strict=True))
