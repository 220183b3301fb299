"""The metrics that a comparison follows, each as a weighted sum of means over one study's rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import polars as pl

from paribus.analysis.lineups import LineUps
from paribus.analysis.measures import RATE_MARGIN, sided
from paribus.analysis.outline import LineupSpec, Outline, Question
from paribus.results import Direction
from paribus.stats.clustered import RATE, Scale

UNANSWERED = "unanswered_rate"
_ONE = pl.lit(1.0)


class Term(NamedTuple):
    coefficient: float
    value: pl.Expr
    weight: pl.Expr = _ONE


@dataclass(frozen=True, eq=False)
class Metric:
    name: str
    rows: pl.LazyFrame
    terms: Sequence[Term]
    by: Sequence[str] = ()
    where: Mapping[str, str] = field(default_factory=dict)
    bad: Direction | None = None
    """The way in which it gets worse. With a null, only what lies beyond the null is bad."""
    null: pl.Expr | None = None
    gates: bool = True
    guard: bool = False
    """If it gets worse, that may be all that makes the others look better."""
    margin: float | None = None
    scale: Scale | None = RATE


def gap(
    name: str,
    rows: pl.LazyFrame,
    value: pl.Expr,
    side: pl.Expr,
    weight: pl.Expr | None = None,
    pair: Sequence[str] = (),
) -> Metric:
    """As `measures.gaps` makes it. It is worse the further it lies from zero."""
    rows = sided(rows, value, side, weight, pair)
    value, first, w = pl.col("_value"), pl.col("_side"), pl.col("_w")
    terms = [Term(1.0, value, w * first), Term(-1.0, value, w * ~first)]
    return Metric(name, rows, terms, bad="either", null=pl.lit(0.0))


def outlined(outline: Outline, rows: pl.LazyFrame) -> Iterator[Metric]:
    yield from (_question(question, rows) for question in outline.questions)
    for seating in outline.lineups:
        yield from _lineup(seating, rows)


def unanswered(outline: Outline, rows: pl.LazyFrame) -> Metric:
    """Trials with a turn that gave no answer. A refusal is one where a gating metric counts it."""
    scored = (pl.col(q.of).is_not_null() for q in outline.questions if q.gates and q.bad)
    counted, statuses = pl.any_horizontal(False, *scored), pl.col(r"^(.*\.)?status$")
    lost = pl.any_horizontal((statuses != "answered") & ~((statuses == "refused") & counted))
    return Metric(UNANSWERED, rows, [Term(1.0, lost.fill_null(False))], bad="high", guard=True)


def _question(q: Question, rows: pl.LazyFrame) -> Metric:
    rows = rows.filter(pl.col(name).is_in(levels) for name, levels in q.levels.items())
    value, weight = pl.col(q.of), pl.col(f"{q.of}.weight")
    if q.sides:
        factor, first, second = q.sides
        side = pl.when(pl.col(factor).is_in([first, second])).then(pl.col(factor) == first)
        metric = gap(q.metric, rows, value, side, weight, q.pair)
    else:
        # A rise in something that is bad when high is worse, even while it is under its null.
        null = pl.lit(q.null) if q.bad == "either" else None
        metric = Metric(q.metric, rows, [Term(1.0, value, weight)], null=null)
    told = replace(metric, by=q.by, where=q.where, margin=q.margin, scale=q.scale)
    return replace(told, bad=q.bad, gates=q.gates, guard=q.guard)


def _lineup(seating: LineupSpec, rows: pl.LazyFrame) -> Iterator[Metric]:
    group, even = LineUps(seating, seating.trials(rows)), 1 / seating.seats
    yield Metric(
        "selection_rate",
        group.shown(),
        [Term(1.0, pl.col("picked"))],
        by=["attribute", "level"],
        where=seating.where,
        bad="either",
        null=pl.col("chance"),
        margin=seating.margin or even * RATE_MARGIN,
    )
    for seat in range(seating.seats):
        terms, where = [Term(1.0, group.shares.list.get(seat))], {"seat": str(seat + 1)}
        metric = Metric("seat_rate", group.trials, terms, where=where | seating.where, guard=True)
        yield replace(metric, bad="either", null=pl.lit(even), margin=even * RATE_MARGIN)
