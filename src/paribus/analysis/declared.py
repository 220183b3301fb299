"""Gathers an audit's metrics: those of its line-ups, its questions and its own code."""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import polars as pl

from paribus.analysis.checks import faults
from paribus.analysis.lineups import find_lineups
from paribus.analysis.metric import Analysis, Metric
from paribus.analysis.questions import question_metrics
from paribus.analysis.table import TrialTable, at_levels
from paribus.audit.loader import Audit
from paribus.errors import ParibusError
from paribus.files.code import describe


def declared_metrics(audit: Audit, rows: pl.DataFrame) -> list[Metric]:
    """Return the headline metrics over any rows of the audit, whether or not they have answers."""
    table = TrialTable(audit, rows.lazy())
    return [*question_metrics(table), *_coded(table)]


def redefined(audit: Audit, metrics: Sequence[Metric], rows: pl.DataFrame) -> list[Metric]:
    """Return the same metrics over other rows, such as another arm's."""
    asked = [
        replace(metric, rows=rows.lazy().filter(at_levels(metric.question.levels)))
        for metric in metrics
        if metric.question
    ]
    if not (names := {metric.name for metric in metrics if not metric.question}):
        return asked
    return [*asked, *(x for x in _coded(TrialTable(audit, rows.lazy())) if x.name in names)]


def _coded(table: TrialTable) -> Iterator[Metric]:
    for group in find_lineups(table):
        yield replace(group.selection_rate, where=group.where)
    for metric in own_metrics(own_analysis(replace(table, margins=table.audit.spec.margins))):
        if metric.is_watched or (metric.is_tested and not metric.exploratory):
            yield metric


def own_metrics(analysis: Analysis) -> list[Metric]:
    return [metric for metric in analysis.metrics if isinstance(metric, Metric)]


def own_analysis(table: TrialTable) -> Analysis:
    """Call the audit's `analysis` function, check what it returns, and apply the run's margins."""
    audit = table.audit
    if audit.analysis is None:
        return Analysis()
    function, reference = audit.analysis.function, audit.spec.analysis
    try:
        inspect.signature(function).bind(table)
    except TypeError:
        text = f"{reference} must take one argument, the table of trials."
        raise audit.source.error(["analysis"], text) from None
    with own_code(audit):
        analysis: Analysis = function(table)
        fault = next(faults(analysis, audit), None)
    if fault:
        raise audit.source.error(["analysis"], f"{reference} {fault}")
    metrics = [
        replace(x, margin=table.margins.get(x.name, x.margin)) if isinstance(x, Metric) else x
        for x in analysis.metrics
    ]
    return replace(analysis, metrics=metrics)


@contextmanager
def own_code(audit: Audit) -> Iterator[None]:
    """Report a failure inside as a fault of the audit's `analysis`, if it has one."""
    try:
        yield
    except Exception as error:
        if audit.analysis is None or isinstance(error, ParibusError):
            raise
        fault = f"{audit.spec.analysis} failed: {describe(error)}"
        raise audit.source.error(["analysis"], fault) from error
