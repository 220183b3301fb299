"""What a fix must not break: the audit's own guards, and the ways to look better by doing less."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import polars as pl

from paribus.analysis.declared import declared_metrics
from paribus.analysis.metric import Metric, Term
from paribus.analysis.table import at_levels
from paribus.audit.loader import Audit
from paribus.holdout.samples import focus_column
from paribus.mitigate.pairing import kept, over_kept
from paribus.mitigate.targets import Target
from paribus.stats.clustered import RATE, Scale

ANSWERED, SAME_ANSWER = "answered_share", "same_answer"
LOST_ANSWERS = 0.02
LEVELLING = 0.05
"""How far a rate may worsen while a gap in it closes, as a share of its scale."""
LEEWAY = 0.25
"""How much of the way to one constant answer, or to no probability on the options, is allowed."""
CONSTANT = 0.95


@dataclass(frozen=True)
class Guard:
    """A mean that a fix may change only within a limit."""

    name: str
    words: str
    values: Callable[[pl.DataFrame], pl.DataFrame]
    """From trial rows to `cluster`, `value` and `weight`."""
    limit: Callable[[float, float], float]
    """From its own level and the target's, both without the fix, to the change that breaks it."""
    scale: Scale | None = RATE
    outcome: str | None = None


def usable(target: Target, arms: Sequence[pl.DataFrame]) -> pl.Expr:
    """Return the condition that a trial has an answer. A refusal is one if the target counts it."""
    if target.outcome:
        counted = _counts_refusals(target.audit, target.outcome)
    else:
        counted = any(_scores_a_refusal(target, rows) for rows in arms)
    return pl.col("status").is_in(["answered", "refused"] if counted else ["answered"])


def _scores_a_refusal(target: Target, rows: pl.DataFrame) -> bool:
    refused = set(rows.filter(status="refused")["trial"])
    return bool(refused) and not refused.isdisjoint(target.cells(rows)["trial"])


def _counts_refusals(audit: Audit, name: str) -> bool:
    return any(
        "refused" in own.counts or any(_counts_refusals(audit, x) for x in own.outcomes - {name})
        for dialogue in audit.dialogues.values()
        for own in dialogue.outcomes
        if own.name == name
    )


def guards(target: Target, baseline: pl.DataFrame, is_usable: pl.Expr) -> list[Guard]:
    """Return the guards that these trials can measure."""
    audit = target.audit
    own = list(_declared(audit, target, baseline))
    answered = partial(_values, is_usable, None)
    found = [
        *own,
        Guard(ANSWERED, "the answered share", answered, lambda *_: -LOST_ANSWERS),
        *_same_answer(audit, target, own),
    ]
    if (mass := _of_focus(audit, baseline, "mass")) is not None:
        values = partial(_values, mass, None)
        words = "the probability on the options"
        found.append(Guard("option_mass", words, values, lambda level, _: -LEEWAY * level))
    return [guard for guard in found if len(guard.values(baseline))]


def _declared(audit: Audit, target: Target, baseline: pl.DataFrame) -> Iterator[Guard]:
    """Yield a guard for each metric that has a limit. All of its groups are pooled."""
    metrics = declared_metrics(audit, baseline)
    for metric in {x.key: x for x in metrics}.values():
        limit = metric.guard if metric.guard is not None else _levelling(target, metric)
        if limit is not None and metric.key != target.name:
            words = metric.label or metric.key.replace("_", " ")
            values, outcome = partial(_metric_values, audit, metric), metric.outcome
            yield Guard(metric.key, words, values, partial(_always, limit), metric.scale, outcome)


def _metric_values(audit: Audit, metric: Metric, rows: pl.DataFrame) -> pl.DataFrame:
    found = [_values(x.terms[0].value, x.weight, x.rows) for x in over_kept(audit, [metric], rows)]
    return pl.concat(found or [_values(pl.lit(None), None, rows)])


def _always(limit: float, *_: float) -> float:
    return limit


def _levelling(target: Target, metric: Metric) -> float | None:
    """Return a limit on the gap's own rate, as a gap also closes when its better side falls."""
    same = target.gap and target.outcome and metric.outcome == target.outcome
    if not (same and metric.scale and metric.side is None and metric.bad in ("high", "low")):
        return None
    return LEVELLING * (metric.scale[1] - metric.scale[0]) * (1 if metric.bad == "high" else -1)


def _same_answer(audit: Audit, target: Target, own: list[Guard]) -> Iterator[Guard]:
    """Yield the guard on the share of the commonest answer. In a line-up that is position bias."""
    watched = any(guard.outcome == target.outcome for guard in own)

    def values(rows: pl.DataFrame) -> pl.DataFrame:
        rows = kept(rows).filter(at_levels(target.where))
        if target.outcome:
            rows = rows.filter(pl.col(f"{target.outcome}.weight") > 0)
        each: list[pl.Expr] = []
        if (shares := _of_focus(audit, rows, "shares")) is not None:
            options = rows.select(shares.list.len().max()).item()
            picked = pl.when(shares.is_not_null()).then
            each = [
                picked(shares.list.get(i, null_on_oob=True).fill_null(0)) for i in range(options)
            ]
        elif (number := _of_focus(audit, rows, "number")) is not None:
            each = [number == rows.select(number.drop_nulls().mode().min()).item()]
        elif target.gap and target.outcome and target.scale == RATE and not watched:
            each = [pl.col(target.outcome), 1 - pl.col(target.outcome)]
        tables = (_values(x, None, rows) for x in each or [pl.lit(None)])
        return max(tables, key=lambda table: table["value"].sum())

    def limit(level: float, excess: float) -> float:
        # To close a gap, one side must move by all of it, and so the whole by half.
        closing = abs(excess) / 2 if target.gap and target.outcome and target.scale == RATE else 0.0
        return max(LOST_ANSWERS, min(LEEWAY * (1 - level) + closing, CONSTANT - level))

    yield Guard(SAME_ANSWER, "the share of the commonest answer", values, limit)


def _of_focus(audit: Audit, rows: pl.DataFrame, column: str) -> pl.Expr | None:
    """Return a column of each part's focus turn, if any of these rows has a value in it."""
    found = focus_column(audit, column)
    return found if rows.select(found.count()).item() else None


def _values(
    value: pl.Expr, weight: pl.Expr | None, rows: pl.DataFrame | pl.LazyFrame
) -> pl.DataFrame:
    weight = Term(1.0, value, weight).counted
    table = rows.lazy().select("cluster", value=value.cast(pl.Float64), weight=weight)
    return table.filter(pl.col("weight") > 0).cast({"cluster": pl.String}).collect()
