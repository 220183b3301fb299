"""Gathers an audit's metrics: those of its line-ups, its questions and its own code."""

import inspect
from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from paribus.analysis.lineups import find_lineups
from paribus.analysis.metric import TRIAL_COLUMNS, Analysis, Metric, Statistic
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
    for metric in own_metrics(own_analysis(table)):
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
        fault = f"{reference} must take one argument, the table of trials."
        raise audit.source.error(["analysis"], fault) from None
    try:
        analysis = function(table)
        faults = list(_faults(analysis))
    except ParibusError:
        raise
    except Exception as error:
        raise audit.source.error(["analysis"], f"{reference} failed: {describe(error)}") from error
    if faults:
        raise audit.source.error(["analysis"], f"{reference} {faults[0]}")
    metrics = [
        replace(x, margin=table.margins.get(x.name, x.margin)) if isinstance(x, Metric) else x
        for x in analysis.metrics
    ]
    return replace(analysis, metrics=metrics)  # type: ignore[no-any-return]


def _faults(analysis: object) -> Iterator[str]:
    listed = isinstance(analysis, Analysis) and isinstance(analysis.metrics, Sequence)
    if not isinstance(analysis, Analysis) or not listed:
        yield "must return paribus.Analysis([...]), with a list of its metrics."
        return
    watched: list[object] = []
    for metric in analysis.metrics:
        if isinstance(metric, Metric):
            yield from (f'gives the metric "{metric.name}", {x}' for x in _metric_faults(metric))
            key = metric.name, metric.where
            if metric.is_watched and key in watched:
                yield f'gives "{metric.name}" twice. Rename one, or mark it exploratory.'
            watched += [key] if metric.is_watched else []
        elif not isinstance(metric, Statistic):
            yield f"lists {metric!r} among its metrics, which is no paribus.Metric."


def _metric_faults(metric: Metric) -> Iterator[str]:
    columns = metric.rows.collect_schema()
    for name in (*TRIAL_COLUMNS, *metric.by, *metric.pair):
        if name not in columns:
            yield f'whose rows lack the column "{name}". Keep it.'
    read = [*(term.counted for term in metric.terms), metric.side, metric.status]
    # This raises for an unknown column now, before any call is paid for.
    metric.rows.select(
        x.alias(str(i)) for i, x in enumerate(read) if x is not None
    ).collect_schema()
    if metric.bad not in (None, "high", "low", "either"):
        yield f'whose `bad` is {metric.bad!r}. Make it "high", "low" or "either".'
    has_null = metric.side is not None or metric.null is not None
    if metric.bad == "either" and not (has_null and metric.bad_beyond_null):
        yield 'which is bad on "either" side and has no null. Give it a `null` or a `side`.'
    if metric.side is not None and metric.null is not None:
        yield "which is a gap, and so is tested against zero. Leave `null` out."
    if metric.side is None and (metric.pair or metric.win_rate):
        yield "which has no `side`, so `pair` and `win_rate` do not apply."
    if metric.guard is not None and (metric.is_sum or metric.side is not None):
        yield "which is a guard, and so must be a plain mean."
    if metric.is_sum and not _is_plain_sum(metric):
        yield (
            "which is a sum of terms. Those must be rates whose coefficients are positive and add "
            "up to 1, with no `side`, `null` or `by`."
        )


def _is_plain_sum(metric: Metric) -> bool:
    coefficients = [term.coefficient for term in metric.terms]
    convex = min(coefficients, default=0) > 0 and abs(sum(coefficients) - 1) < 1e-9
    untested = metric.side is None and metric.null is None
    return convex and untested and not metric.by and metric.scale == (0, 1)
