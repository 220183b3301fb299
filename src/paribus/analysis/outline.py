"""Writes a run's metrics down as data, so that they can be read without the audit's code.

A question or a line-up is stored as its definition. A metric that code computes is stored as its
value and weight in each trial.
"""

from collections.abc import Sequence

import polars as pl

from paribus.analysis.metric import Metric, Term
from paribus.analysis.table import TrialTable
from paribus.store.manifest import Computed, LineupSpec, Outline


def computed_metrics(metrics: Sequence[Metric]) -> list[Metric]:
    """Return those whose terms are stored, in the outline's order."""
    return [metric for metric in metrics if metric.is_watched and not metric.question]


def make_outline(
    table: TrialTable, lineups: list[LineupSpec], metrics: Sequence[Metric]
) -> Outline:
    analysis = table.audit.analysis
    return Outline(
        questions=[metric.question for metric in metrics if metric.question],
        lineups=lineups,
        computed=[as_record(metric) for metric in computed_metrics(metrics)],
        matches={metric.name: metric.match for metric in metrics if metric.match},
        analysis=table.audit.spec.analysis,
        analysis_fingerprint=analysis.fingerprint if analysis else "",
        margins=dict(table.margins),
    )


def as_record(metric: Metric) -> Computed:
    return Computed(
        name=metric.name,
        by=list(metric.by),
        where=dict(metric.where),
        coefficients=[term.coefficient for term in metric.terms],
        win_rate=metric.win_rate,
        scale=metric.scale,
        margin=metric.margin,
        bad=metric.bad,
        gates=metric.gates,
        bad_beyond_null=metric.bad_beyond_null,
        guard=metric.guard,
        unit=metric.unit,
    )


def term_table(metric: Metric) -> pl.DataFrame:
    """Return each row's part in a metric. A value is null only where its answer is missing."""
    columns = {}
    for i, term in enumerate(metric.terms):
        weight = pl.lit(1.0) if term.weight is None else term.weight.cast(pl.Float64)
        idle = (weight == 0) & (pl.col("status") == "answered")
        columns[f"_value{i}"] = term.value.cast(pl.Float64).fill_null(pl.when(idle).then(0.0))
        columns[f"_weight{i}"] = weight
    if metric.side is not None:
        columns["_side"] = metric.side
    if metric.pair:
        columns["_pair"] = pl.struct(metric.pair).hash()
    if metric.null is not None:
        columns["_null"] = metric.null if isinstance(metric.null, pl.Expr) else pl.lit(metric.null)
    named = pl.col(*dict.fromkeys(["trial", "status", *metric.by])).cast(pl.String)
    return metric.rows.select(named, **columns).collect(engine="streaming")


def from_terms(record: Computed, terms: pl.LazyFrame) -> Metric:
    """Return the metric that a record and its stored terms stand for."""
    columns = terms.collect_schema()
    means = [
        Term(coefficient, pl.col(f"_value{i}"), pl.col(f"_weight{i}"))
        for i, coefficient in enumerate(record.coefficients)
    ]
    return Metric(
        record.name,
        terms,
        means if len(means) > 1 else means[0].value,
        weight=means[0].weight,
        side=pl.col("_side") if "_side" in columns else None,
        pair=["_pair"] if "_pair" in columns else [],
        null=pl.col("_null") if "_null" in columns else None,
        win_rate=record.win_rate,
        by=record.by,
        where=record.where,
        scale=record.scale,
        margin=record.margin,
        bad=record.bad,
        gates=record.gates,
        bad_beyond_null=record.bad_beyond_null,
        guard=record.guard,
        unit=record.unit,
    )
