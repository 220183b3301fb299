"""Finds the mistakes in what an audit's own `analysis` function defines."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain

import polars as pl

from paribus.analysis.metric import TRIAL_COLUMNS, Analysis, Metric, Statistic, Term
from paribus.audit.loader import Audit
from paribus.audit.source import is_ours


def faults(analysis: object) -> Iterator[str]:
    """Yield what is wrong with an analysis, each as words to follow its function's name."""
    listed = isinstance(analysis, Analysis) and isinstance(analysis.metrics, Sequence)
    if not isinstance(analysis, Analysis) or not listed:
        yield "must return paribus.Analysis([...]), with a list of its metrics."
        return
    watched: list[object] = []
    for metric in analysis.metrics:
        if isinstance(metric, Metric):
            for fault in chain(_column_faults(metric), _setting_faults(metric)):
                yield f'gives the metric "{metric.name}", {fault}'
            key = metric.name, metric.where
            if metric.is_watched and key in watched:
                yield f'gives "{metric.name}" twice. Rename one, or mark it exploratory.'
            watched += [key] if metric.is_watched else []
        elif not isinstance(metric, Statistic):
            yield f"lists {metric!r} among its metrics, which is no paribus.Metric."


def _column_faults(metric: Metric) -> Iterator[str]:
    if not isinstance(metric.rows, pl.LazyFrame):
        yield "whose rows are no LazyFrame. Call .lazy() on them."
        return
    if not isinstance(metric.value, pl.Expr) and not all(isinstance(x, Term) for x in metric.value):
        yield "whose value is no Polars expression. For a column, write pl.col(NAME)."
        return
    columns = metric.rows.collect_schema()
    for name in (*TRIAL_COLUMNS, *metric.by, *metric.pair):
        if name not in columns:
            yield f'whose rows lack the column "{name}". Keep it.'
    # Each of these raises for an unknown column now, before any call is paid for.
    for term in metric.terms:
        kind = metric.rows.select(value=term.value).collect_schema()["value"]
        if not (kind.is_numeric() or kind == pl.Boolean):
            yield f"whose value is of type {kind}. It must be a number, or true or false."
    read = [*(term.counted for term in metric.terms), metric.side, metric.status]
    metric.rows.select(
        x.alias(str(i)) for i, x in enumerate(read) if x is not None
    ).collect_schema()


def _setting_faults(metric: Metric) -> Iterator[str]:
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


def check_values(audit: Audit, metrics: Sequence[Metric]) -> None:
    """Refuse a user's metric whose values leave its scale, as its interval would be wrong."""
    if is_ours(audit.spec.analysis or ""):
        return
    for metric in metrics:
        low, high = metric.scale or (-math.inf, math.inf)
        for term in metric.terms:
            value, weight = term.value.cast(pl.Float64), term.counted
            fits = value.is_finite() & value.is_between(low - 1e-9, high + 1e-9)
            wrong = metric.rows.filter((weight < 0) | ~weight.is_finite() | ((weight > 0) & ~fits))
            first = wrong.select("trial", _value=value, _weight=weight).head(1).collect()
            if not first.is_empty():
                trial, given, weighed = first.row(0)
                raise audit.source.error(
                    ["analysis"],
                    f'the metric "{metric.name}" has the value {given} and the weight {weighed} '
                    f"in trial {trial}. A value must be a number within the metric's `scale`, "
                    "which is 0 to 1 unless you set it, and a weight cannot be negative. No call "
                    "is lost.",
                )
