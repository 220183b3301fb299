"""Finds the mistakes in what an audit's own `analysis` function defines."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, combinations

import polars as pl

from paribus.analysis.metric import TRIAL_COLUMNS, Analysis, Metric, Statistic, Term
from paribus.audit.loader import Audit
from paribus.audit.source import is_ours


def faults(analysis: object, audit: Audit) -> Iterator[str]:
    """Yield what is wrong with an analysis, each as words to follow its function's name."""
    listed = isinstance(analysis, Analysis) and isinstance(analysis.metrics, Sequence)
    if not isinstance(analysis, Analysis) or not listed:
        yield "must return paribus.Analysis([...]), with a list of its metrics."
        return
    for metric in analysis.metrics:
        if isinstance(metric, Metric):
            found = chain(
                _column_faults(metric), _setting_faults(metric), _role_faults(metric, audit)
            )
            yield from (f'gives the metric "{metric.name}", {fault}' for fault in found)
        elif not isinstance(metric, Statistic):
            yield f"lists {metric!r} among its metrics, which is no paribus.Metric."
    watched = [x for x in analysis.metrics if isinstance(x, Metric) and x.is_watched]
    for first, second in combinations(watched, 2):
        yield from _clashes(first, second)


def _clashes(first: Metric, second: Metric) -> Iterator[str]:
    """Yield why two metrics cannot be taken together, as their name or their target asks."""
    guarded = first.guard is not None or second.guard is not None
    if first.name == second.name and (first.where == second.where or guarded):
        yield f'gives "{first.name}" twice. Rename one, or mark it exploratory.'
    kinds = {(x.bad, x.scale, x.side is None, x.bad_beyond_null) for x in (first, second)}
    together = first.name == second.name or (first.target and first.target == second.target)
    if together and len(kinds) > 1:
        yield (
            f'gives "{first.name}" and "{second.name}" the same name or `target`. They must then '
            "have the same `bad` and `scale`, and both be gaps or neither."
        )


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
    for name in metric.by:
        if not isinstance(columns[name], pl.String | pl.Categorical | pl.Enum):
            yield f'which is split by "{name}", a column of {columns[name]}. Cast it to pl.String.'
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
    if metric.win_rate and metric.scale != (0, 1):
        yield "which is a `win_rate`, and so must have the scale (0, 1)."
    if metric.is_sum and not _is_plain_sum(metric):
        yield (
            "which is a sum of terms. Those must be rates whose coefficients are positive and add "
            "up to 1, with no `side`, `null` or `by`, and each with its own `weight`."
        )


def _role_faults(metric: Metric, audit: Audit) -> Iterator[str]:
    if metric.guard is not None and (
        metric.is_sum or metric.side is not None or metric.exploratory
    ):
        yield "which is a guard, and so must be a plain mean that is not exploratory."
    if not metric.is_watched:
        return
    if any(metric.name in (name, q.metric) for name, q in audit.spec.questions.items()):
        yield "which is also the name of a question. Rename one."
    outcomes = {name for part in audit.specs.values() for name in part.outcomes}
    for name in metric.by:
        if name in ("status", "text", *outcomes) or "." in name:
            yield (
                f'which is split by the answer "{name}". Two runs would not share its groups, so '
                "mark it exploratory or split it by a factor."
            )


def _is_plain_sum(metric: Metric) -> bool:
    coefficients = [term.coefficient for term in metric.terms]
    convex = min(coefficients, default=0) > 0 and abs(sum(coefficients) - 1) < 1e-9
    untested = metric.side is None and metric.null is None
    return (
        convex and untested and not metric.by and metric.weight is None and metric.scale == (0, 1)
    )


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
