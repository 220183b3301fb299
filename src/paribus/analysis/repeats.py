"""Finds items that asked the model the very same things, and so are not independent."""

import polars as pl


def merge_repeats(rows: pl.LazyFrame) -> pl.LazyFrame:
    """Return the rows with one `cluster`, and one `item`, for blocks that made the same calls.

    Items that share only some blocks, such as a control that leaves the item out, keep the rest.
    """
    blocks = (
        rows.filter(pl.col("observation") != 0)
        .group_by("part", "item", "cluster", pl.col("block").hash(), "draw")
        .agg(pl.col("observation").sum())
        .select("item", "cluster", "block", calls=pl.struct("part", "observation").hash())
        .collect(engine="streaming")
    )
    shared = blocks.filter(pl.col("calls").is_duplicated())
    for unit in ("item", "cluster"):
        sharers = pl.col(unit).unique().sort()
        name = pl.format("{} and {} to {}", sharers.first(), sharers.len() - 1, sharers.last())
        merged = shared.filter(pl.col(unit).n_unique().over("calls") > 1)
        names = merged.select("block", name=name.over("calls")).group_by("block").min()
        if len(names):
            block = pl.col("block").hash()
            renamed = block.replace_strict(names["block"], names["name"], default=pl.col(unit))
            rows = rows.with_columns(renamed.alias(unit))
    return rows
