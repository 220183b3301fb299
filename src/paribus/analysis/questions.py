"""Compiles the questions of an audit file into metrics."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import polars as pl

from paribus.analysis.metric import Metric
from paribus.analysis.strata import split
from paribus.analysis.table import TrialTable, at_levels, between, is_empty
from paribus.audit.forms import is_pick
from paribus.audit.spec import PartSpec, QuestionSpec
from paribus.results import Direction
from paribus.stats.clustered import RATE
from paribus.store.manifest import Question


def as_metric(question: Question, rows: pl.LazyFrame) -> Metric:
    """Return a question's metric over these rows. A stored question needs no audit for it."""
    return Metric(
        question.metric,
        rows.filter(at_levels(question.levels)),
        pl.col(question.of),
        weight=pl.col(f"{question.of}.weight"),
        side=between(*question.sides) if question.sides else None,
        pair=question.pair,
        by=question.by,
        where=question.where,
        scale=question.scale,
        null=None if question.sides else question.null,
        margin=question.margin,
        bad=question.bad,
        gates=question.gates,
        guard=(question.margin or 0.0) if question.guard else None,
        only_for=question.stand_ins,
        question=question,
    )


def question_metrics(table: TrialTable, *, answerable: bool = False) -> list[Metric]:
    """Return a metric for each question, or for each comparison of one that makes several.

    `answerable` leaves out those that need a level or a readout which the table lacks.
    """
    return [
        metric
        for name, spec in table.audit.spec.questions.items()
        for parts, named in _parts(table, spec)
        for metric in _compile(table, name, spec, parts, named, answerable)
    ]


def _parts(table: TrialTable, spec: QuestionSpec) -> list[tuple[list[str], dict[str, str]]]:
    """Return the parts that have a question's outcome, and what their estimates' `where` adds.

    Parts with none of the factors in `by` are named, or their estimate would read as the overall.
    """
    specs = table.audit.specs
    parts = [part for part in table.levels["part"] if spec.of in specs[part].outcomes]
    split = [x for x in parts if {"part", *specs[x].factors, *specs[x].fields} & set(spec.by)]
    if not split or split == parts:
        return [(parts, {})]
    rest = [part for part in parts if part not in split]
    return [(split, {}), (rest, {"part": ", ".join(rest)})]


def breakdowns(table: TrialTable, metric: Metric) -> Iterator[Metric]:
    """Yield a question's exploratory metrics, one for each factor of its `also_by`."""
    for name in table.varied(table.audit.spec.questions[metric.key].also_by):
        if name not in metric.by:
            yield split(metric, name)


def _compile(
    table: TrialTable,
    name: str,
    spec: QuestionSpec,
    parts: list[str],
    named: dict[str, str],
    answerable: bool,
) -> Iterator[Metric]:
    audit = table.audit
    in_parts = table.rows.filter(pl.col("part").is_in(parts))
    rows = in_parts.filter(at_levels(spec.where))
    if not parts or (answerable and (_is_blind(table, spec.of, parts) or is_empty(rows))):
        return
    compared = next(iter(spec.between or {}), None)
    apart = [*spec.by, *audit.spec.never_pool]
    by = dict.fromkeys([*spec.always, *(table.varied(apart) if answerable else apart)])
    samples = [
        factor
        for factor in table.varied(x for part in parts for x in _samples(audit.specs[part]))
        if factor != compared and factor not in by
    ]
    margin = table.margins.get(spec.metric or name, spec.margin)
    scale = _scale(table, rows, spec.of, parts[0])
    for sides, where in _comparisons(table, spec, rows if answerable else None):
        question = Question(
            metric=spec.metric or name,
            of=spec.of,
            levels={"part": parts, **spec.where},
            by=[key for key in by if key != compared],
            where=where | named,
            sides=sides,
            pair=_pairing(table, parts, compared),
            scale=scale,
            null=spec.null,
            margin=margin or (abs(spec.guard) if spec.guard else None),
            bad=_bad(spec),
            gates=spec.gates,
            guard=spec.guard is not None,
            stand_ins=_stand_ins(table, parts, compared) or next(iter(samples), None),
        )
        yield replace(
            as_metric(question, in_parts),
            question_name=name,
            margin=margin,
            samples=samples,
            only_for=None if samples else question.stand_ins,
            limit=spec.limit,
            guard=spec.guard,
            target=name if spec.target else "",
            label=spec.label or "",
            identity=compared or (_mirror(table, spec.of) if spec.null is not None else None),
        )


def _samples(part: PartSpec) -> list[str]:
    lined_up = part.lineup and part.lineup.of
    return [name for name, factor in part.factors.items() if factor.sample and name != lined_up]


def _stand_ins(table: TrialTable, parts: list[str], compared: str | None) -> str | None:
    """Return what stands for each compared level in a prompt: a nested factor, or its names."""
    factors = [f for part in table.audit.parts if part.name in parts for f in part.factors]
    nested = (f.name for f in factors if compared and f.parent == compared)
    data = (
        x for f in factors if f.name == compared for level in f.levels for x in level.data.items()
    )
    listed = (key for key, value in data if isinstance(value, list) or "name" in key.casefold())
    return next(chain(nested, (key for key in listed if key != "crosses")), None)


def _is_blind(table: TrialTable, outcome: str, parts: list[str]) -> bool:
    """Say whether the outcome counts refusals, which token probabilities cannot show."""
    return table.probability and any(
        "refused" in own.counts and turn.name in own.turns and is_pick(turn)
        for dialogue in map(table.audit.dialogues.__getitem__, parts)
        for own in dialogue.outcomes
        if own.name == outcome
        for turn in dialogue.turns
    )


def _comparisons(
    table: TrialTable, spec: QuestionSpec, rows: pl.LazyFrame | None
) -> Iterator[tuple[tuple[str, str, str] | None, dict[str, str]]]:
    """Yield each comparison's sides and `where`. With `rows`, only those that they hold."""
    if not spec.between:
        yield None, {}
        return
    ((factor, (first, second)),) = spec.between.items()
    if "*" in (first, second):
        levels = table.audit.offered.get(factor, list(table.audit.specs))
        found = [
            ((x, second) if first == "*" else (first, x), {factor: x})
            for x in levels
            if x not in (first, second)
        ]
    else:
        found = [((first, second), {})]
    if rows is not None:
        present = set(rows.select(pl.col(factor).unique()).collect(engine="streaming")[factor])
        found = [(pair, where) for pair, where in found if present.issuperset(pair)]
    yield from (((factor, *pair), where) for pair, where in found)


def _bad(spec: QuestionSpec) -> Direction | None:
    """Return which way is worse. With no null, only a guard's sign gives "either" a meaning."""
    if spec.has_direction:
        return spec.bad
    if not spec.guard:
        return None
    return "high" if spec.guard > 0 else "low"


def _scale(
    table: TrialTable, rows: pl.LazyFrame, outcome: str, part: str
) -> tuple[float, float] | None:
    """Return the outcome's declared range, or else that of a rate if its values fit one."""
    (declared,) = (x.scale for x in table.audit.dialogues[part].outcomes if x.name == outcome)
    if declared:
        return declared.low, declared.high
    inside = rows.select(pl.col(outcome).is_between(0, 1 + 1e-9).all()).collect(engine="streaming")
    return RATE if inside.item() else None


def _pairing(table: TrialTable, parts: list[str], compared: str | None) -> list[str]:
    """Return the columns that trials share if they differ in the compared factor alone."""
    factors = [f for part in table.audit.parts if part.name in parts for f in part.factors]
    if not any(f.name == compared and (f.within or f.baseline) for f in factors):
        return []
    within = {f.name for f in factors if f.within and not f.needs and f.name != compared}
    return sorted({"block", "draw", *within})


def _mirror(table: TrialTable, outcome: str) -> str | None:
    """Return the factor that a block swaps and the outcome reads, such as who has which seat."""
    audit = table.audit
    for part in audit.parts:
        for own in audit.dialogues[part.name].outcomes:
            read = (f.name for f in part.factors if f.within and f.name in own.value.names)
            if own.name == outcome and (found := audit.specs[part.name].mirror or next(read, None)):
                return found
    return None
