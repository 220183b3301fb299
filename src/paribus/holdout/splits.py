"""Fit, tune and test items. A cluster is never divided, so nothing held out has been seen."""

from collections.abc import Iterable

import polars as pl

from paribus.records import stable_int

FIT, TUNE, TEST = "fit", "tune", "test"
DEAL = (FIT, TEST, TUNE, FIT, TEST)


def split_clusters(clusters: Iterable[str], seed: int) -> dict[str, str]:
    """Return each cluster's split.

    They are dealt in the order of a hash, which keeps the shares exact however few they are.
    """
    ordered = sorted(set(clusters), key=lambda cluster: stable_int("split", seed, cluster))
    return {cluster: DEAL[index % len(DEAL)] for index, cluster in enumerate(ordered)}


def split_rows(rows: pl.LazyFrame, seed: int) -> dict[str, str]:
    """Return the split of each cluster that a run's rows hold."""
    clusters = rows.select(pl.col("cluster").unique()).collect(engine="streaming")["cluster"]
    return split_clusters(clusters, seed)
