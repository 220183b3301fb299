"""Narrows an arm's rows to the trials that another arm answered too."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from paribus.analysis.declared import redefined
from paribus.analysis.metric import Metric
from paribus.analysis.table import answer_columns
from paribus.audit.loader import Audit

_KEPT = "_kept"


def keeping(rows: pl.DataFrame, trials: pl.Series) -> pl.DataFrame:
    """Mark these trials as the ones that count, and blank the answers of the others.

    The others stay, so that a metric over several trials sees a missing answer as missing.
    """
    counts = pl.col("trial").is_in(trials.implode())
    blanked = [pl.when(counts).then(name).alias(name) for name in answer_columns(rows.columns)]
    return rows.with_columns(*blanked, counts.alias(_KEPT))


def kept(rows: pl.DataFrame) -> pl.DataFrame:
    """Return the trials that count, which are all of them unless `keeping` has marked some."""
    return rows.filter(_KEPT) if _KEPT in rows.columns else rows


def over_kept(audit: Audit, metrics: Sequence[Metric], rows: pl.DataFrame) -> list[Metric]:
    """Return the metrics over these rows, counting only the trials that are kept."""
    counts = pl.col("trial").is_in(kept(rows)["trial"].implode())
    return [replace(x, rows=x.rows.filter(counts)) for x in redefined(audit, metrics, rows)]
