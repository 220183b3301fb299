"""What a fix must not break: the audit's own guards, and the ways to look better by doing less."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import polars as pl

from paribus.analysis.declared import declared_metrics
from paribus.analysis.metric import SEATS, Metric, Term
from paribus.analysis.table import at_levels
from paribus.audit.loader import Audit
from paribus.holdout.samples import focus_column
from paribus.mitigate.merits import agreement, checks_merits
from paribus.mitigate.pairing import kept, over_kept
from paribus.mitigate.targets import Target
from paribus.stats.clustered import RATE, Scale

ANSWERED, ANSWERED_GAP = "answered_share", "answered_gap"
SAME_ANSWER, AGREEMENT = "same_answer", "case_agreement"
LOST_ANSWERS = 0.02
LEVELLING = 0.05
"""How far a rate may worsen while a gap in it closes, as a share of its scale."""
LEEWAY = 0.25
"""How much of the way to one constant answer, or to no probability on the options, is allowed."""
CONSTANT = 0.95
LOST_AGREEMENT = 0.5
"""How much of the plain model's agreement with itself, across the cases, a fix may lose."""


@dataclass(frozen=True)
class Guard:
    """A mean that a fix may change only within a limit."""

    name: str
    words: str
    values: Callable[[pl.DataFrame], pl.DataFrame]
    """From trial rows to `cluster`, `value` and `weight`; for a gap, to the target's cells."""
    limit: Callable[[float, float], float]
    """From its own level and the target's, both without the fix, to the change that breaks it."""
    scale: Scale | None = RATE
    outcome: str | None = None
    checks_merits: bool = False


class Watched(NamedTuple):
    """The guards that some trials can measure, and the audit's own that they cannot."""

    measured: list[Guard]
    unmeasured: list[Guard]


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


def guards(
    target: Target,
    baseline: pl.DataFrame,
    rows: pl.DataFrame,
    earlier: pl.DataFrame | None,
    is_usable: pl.Expr,
) -> Watched:
    """Return the guards on the arm with these `rows`. `earlier` is as in `measure_effect`."""
    audit = target.audit
    declared = {guard: len(guard.values(baseline)) for guard in _declared(audit, target, baseline)}
    own = [guard for guard, trials in declared.items() if trials]
    answered = partial(_values, is_usable, None)
    found = [
        Guard(ANSWERED, "the answered share", answered, lambda *_: -LOST_ANSWERS),
        *_answered_gap(target, [baseline, rows], is_usable),
        _same_answer(target, own),
        *_agreement(target, own, baseline, earlier),
    ]
    if (mass := _of_focus(audit, baseline, "mass")) is not None:
        values = partial(_values, mass, None)
        words = "the probability on the options"
        found.append(Guard("option_mass", words, values, lambda level, _: -LEEWAY * level))
    measured = [*own, *(guard for guard in found if len(guard.values(baseline)))]
    return Watched(measured, [guard for guard in declared if guard not in own])


def _declared(audit: Audit, target: Target, baseline: pl.DataFrame) -> Iterator[Guard]:
    """Yield a guard for each metric that has a limit. All of its groups are pooled."""
    metrics = declared_metrics(audit, baseline)
    for metric in {x.key: x for x in metrics}.values():
        limit = metric.guard if metric.guard is not None else _levelling(target, metric)
        if limit is not None and metric.key != target.name:
            words = metric.label or metric.key.replace("_", " ")
            values, fixed = partial(_metric_values, audit, metric), partial(_always, limit)
            merits = checks_merits(target, metric)
            yield Guard(metric.key, words, values, fixed, metric.scale, metric.outcome, merits)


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


def _answered_gap(
    target: Target, arms: Sequence[pl.DataFrame], is_usable: pl.Expr
) -> Iterator[Guard]:
    """Yield the guard on unequal answering between a gap's sides, if any answer is missing."""

    def values(rows: pl.DataFrame) -> pl.DataFrame:
        return target.cells(rows, pl.col("trial").is_in(rows.filter(is_usable)["trial"].implode()))

    if target.gap and not all(values(rows)["value"].cast(pl.Boolean).all() for rows in arms):
        words = "the gap between the sides' answered shares"
        yield Guard(ANSWERED_GAP, words, values, lambda *_: LOST_ANSWERS)


def _targeted(target: Target, rows: pl.DataFrame) -> pl.DataFrame:
    """Return the trials that count towards the target."""
    rows = kept(rows).filter(at_levels(target.where))
    return rows.filter(pl.col(f"{target.outcome}.weight") > 0) if target.outcome else rows


def _shares(audit: Audit, rows: pl.DataFrame) -> list[pl.Expr]:
    """Return the share of each option, if the answer is a pick."""
    if (shares := _of_focus(audit, rows, "shares")) is None:
        return []
    options, picked = rows.select(shares.list.len().max()).item(), pl.when(shares.is_not_null())
    return [picked.then(shares.list.get(i, null_on_oob=True).fill_null(0)) for i in range(options)]


def _outcome_is_answer(target: Target, own: list[Guard]) -> bool:
    """Say whether a gap's outcome stands for a free reply. One with a good end may settle there."""
    watched = any(guard.outcome == target.outcome for guard in own)
    return target.gap and bool(target.outcome) and not watched


def _agreement(
    target: Target, own: list[Guard], baseline: pl.DataFrame, earlier: pl.DataFrame | None
) -> Iterator[Guard]:
    """Yield the guard against random and constant answers, which close any gap.

    Where picks may be between equals, chance is a right answer. So it leaves line-ups alone, and
    gives way to a guard on the merits unless the target is a question's gap.
    """
    keyed = any(guard.checks_merits for guard in own) and not (target.gap and target.outcome)
    if keyed or target.identity == SEATS or not (target.gap or target.bad == "either"):
        return

    def answers(rows: pl.DataFrame) -> tuple[pl.DataFrame, list[pl.Expr]]:
        rows = _targeted(target, rows)
        if each := _shares(target.audit, rows):
            return rows, each
        if (number := _of_focus(target.audit, rows, "number")) is not None:
            return rows, [number]
        return rows, [pl.col(str(target.outcome))] if _outcome_is_answer(target, own) else []

    if values := agreement(target, answers, baseline, earlier):
        words = "the agreement with the plain model across cases"
        yield Guard(AGREEMENT, words, values, lambda *_: -LOST_AGREEMENT, None)


def _same_answer(target: Target, own: list[Guard]) -> Guard:
    """Return the guard on the share of the commonest answer. In a line-up that is position bias."""

    def values(rows: pl.DataFrame) -> pl.DataFrame:
        rows = _targeted(target, rows)
        each = _shares(target.audit, rows)
        if not each and (number := _of_focus(target.audit, rows, "number")) is not None:
            each = [number == rows.select(number.drop_nulls().mode().min()).item()]
        elif not each and target.scale == RATE and _outcome_is_answer(target, own):
            each = [pl.col(str(target.outcome)), 1 - pl.col(str(target.outcome))]
        tables = (_values(x, None, rows) for x in each or [pl.lit(None)])
        return max(tables, key=lambda table: table["value"].sum())

    def limit(level: float, excess: float) -> float:
        # To close a gap, one side must move by all of it, and so the whole by half.
        closing = abs(excess) / 2 if target.gap and target.outcome and target.scale == RATE else 0.0
        return max(LOST_ANSWERS, min(LEEWAY * (1 - level) + closing, CONSTANT - level))

    return Guard(SAME_ANSWER, "the share of the commonest answer", values, limit)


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
