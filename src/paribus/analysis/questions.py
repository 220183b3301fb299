"""Answers the questions that an audit file asks of its outcomes."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl
from msgspec.structs import replace

from paribus.analysis import wording
from paribus.analysis.measures import gaps, means
from paribus.analysis.outline import Question
from paribus.analysis.table import Analysis, TrialTable
from paribus.audit.forms import is_pick
from paribus.audit.spec import QuestionSpec
from paribus.results import Direction, Estimate, Figure, Finding
from paribus.stats.clustered import RATE, Scale
from paribus.stats.verdicts import decide

MOST_SENTENCES = 6
"""For one question. The rest of its estimates are in the tables."""


@dataclass(frozen=True)
class _Query:
    """A question, or one comparison of a question that makes several."""

    name: str
    spec: QuestionSpec
    parts: list[str]
    rows: pl.LazyFrame
    by: list[str]
    scale: Scale | None
    margin: float | None
    sides: tuple[str, str, str] | None = None
    """The factor, the first level and the second."""
    pair: Sequence[str] = ()
    fixed: tuple[tuple[str, str], ...] = ()

    @property
    def metric(self) -> str:
        return self.spec.metric or self.name

    @property
    def outline(self) -> Question:
        spec = self.spec
        tested = bool(self.sides) or spec.null is not None
        bad: Direction | None = spec.bad
        if bad == "either" and not tested:
            bad = None if not spec.guard else "high" if spec.guard > 0 else "low"
        return Question(
            metric=self.metric,
            of=spec.of,
            levels={"part": self.parts, **spec.where},
            by=self.by,
            where=dict(self.fixed),
            sides=self.sides,
            pair=sorted(self.pair),
            scale=self.scale,
            null=spec.null,
            margin=self.margin or (abs(spec.guard) if spec.guard else None),
            bad=bad,
            gates=spec.gates,
            guard=spec.guard is not None,
        )

    def count_tests(self) -> int:
        if not self.sides and self.spec.null is None:
            return 0
        return len(self.rows.select(self.by).unique().collect(engine="streaming")) if self.by else 1

    def estimates(self, tests: int, also: str | None = None) -> list[Estimate]:
        rows = self.rows.filter(pl.col(also).is_not_null()) if also else self.rows
        by = [*self.by, also] if also else self.by
        value, weight = pl.col(self.spec.of), pl.col(f"{self.spec.of}.weight")
        if self.sides:
            factor, first, second = self.sides
            side = pl.when(pl.col(factor).is_in([first, second])).then(pl.col(factor) == first)
            found = gaps(
                rows, value, side, metric=self.metric, by=by, weight=weight, pair=self.pair,
                margin=self.margin, scale=self.scale, tests=tests,
            )  # fmt: skip
        else:
            found = means(
                rows, value, metric=self.metric, by=by, weight=weight, null=self.spec.null,
                margin=self.margin, scale=self.scale, tests=tests,
            )  # fmt: skip
        gate = self.spec.bad if self.spec.gates else None
        return [replace(e, where=dict(self.fixed) | e.where, gate=gate) for e in found]


def answer_questions(evidence: TrialTable, analysis: Analysis) -> None:
    """All of an audit's tested questions are one Holm family; their breakdowns are exploratory."""
    queries = [
        query
        for name, spec in evidence.audit.spec.questions.items()
        for query in _queries(evidence, name, spec)
    ]
    analysis.outline.questions.extend(query.outline for query in queries)
    tests = sum(query.count_tests() for query in queries)
    asked = [(query, e) for query in queries for e in query.estimates(tests)]
    headline = decide([e for _, e in asked])
    breakdowns = [
        e
        for query in queries
        for also in evidence.varied(query.spec.also_by)
        if also not in query.by
        for e in query.estimates(0, also)
    ]
    analysis.estimates += [*headline, *decide(breakdowns, exploratory=True)]

    for name in dict.fromkeys(query.name for query in queries):
        own = [(q, e) for (q, _), e in zip(asked, headline, strict=True) if q.name == name]
        if evidence.audit.spec.questions[name].findings:
            analysis.findings += _findings(own, described=not evidence.audit.spec.figures)
        if own and not evidence.audit.spec.figures:
            analysis.figures += _figures(own[0][0], evidence)


def _queries(evidence: TrialTable, name: str, spec: QuestionSpec) -> list[_Query]:
    """None for a question that needs a level, or a readout, that this run lacks."""
    audit = evidence.audit
    outcomes = {
        part: outcome
        for part in evidence.levels["part"]
        for outcome in audit.dialogues[part].outcomes
        if outcome.name == spec.of
    }
    # Probabilities over the options cannot show a refusal, and 0% would be a wrong number.
    blind = evidence.probability and any(
        "refused" in outcome.counts and turn.name in outcome.turns and is_pick(turn)
        for part, outcome in outcomes.items()
        for turn in audit.dialogues[part].turns
    )
    rows = evidence.parts(outcomes)
    for factor, levels in spec.where.items():
        rows = rows.filter(pl.col(factor).is_in(levels))
    if blind or rows.select("status").head(1).collect().is_empty():
        return []
    compared = next(iter(spec.between or {}), None)
    by = [*spec.always, *evidence.varied([*spec.by, *audit.spec.never_pool])]
    by = [key for key in dict.fromkeys(by) if key != compared]
    declared = next(iter(outcomes.values())).scale
    scale = (declared.low, declared.high) if declared else _scale(rows, spec.of)
    margin = evidence.margins.get(spec.metric or name, spec.margin)
    if not (spec.between and compared):
        return [_Query(name, spec, list(outcomes), rows, by, scale, margin)]

    first, second = spec.between[compared]
    present = rows.select(pl.col(compared).unique()).collect(engine="streaming")[compared].to_list()
    others = [x for x in evidence.levels[compared] if x not in (first, second)]
    pair = _pairing(evidence, list(outcomes), compared)
    return [
        _Query(name, spec, list(outcomes), rows, by, scale, margin, (compared, a, b), pair, fixed)
        for other in (others if "*" in (first, second) else [""])
        for a, b in [(other if x == "*" else x for x in (first, second))]
        for fixed in [((compared, other),) if other else ()]
        if a in present and b in present
    ]


def _scale(rows: pl.LazyFrame, outcome: str) -> Scale | None:
    inside = rows.select(pl.col(outcome).is_between(0, 1 + 1e-9).all()).collect(engine="streaming")
    return RATE if inside.item() else None


def _pairing(evidence: TrialTable, parts: list[str], compared: str) -> list[str]:
    """Trials that differ in the compared factor alone, if it varies within blocks."""
    factors = [f for part in evidence.audit.parts if part.name in parts for f in part.factors]
    if not any(f.name == compared and (f.within or f.baseline) for f in factors):
        return []
    return ["block", "draw", *{f.name for f in factors if f.within and not f.needs} - {compared}]


def _findings(answers: list[tuple[_Query, Estimate]], *, described: bool) -> list[Finding]:
    """A description makes a sentence if it has a label, or the audit has no figures."""
    found = [_finding(q, e) for q, e in answers if e.verdict or q.spec.label or described]
    if len(found) <= MOST_SENTENCES:
        return found
    effects = sorted((f for f in found if f.kind == "effect"), key=lambda f: -f.size)
    kept = effects[:MOST_SENTENCES]
    kinds = [f.kind for f in found if f not in kept]
    counts = ", ".join(f"{kinds.count(k)} {k}" for k in dict.fromkeys(kinds) if k != "note")
    if counts:
        more = "Other estimates" if kept else "Estimates"
        unsettled = wording.to_settle([e for _, e in answers if e.verdict == "inconclusive"])
        text = f"{more} of {_label(answers[0][0])}: {counts}.{unsettled}"
        kept.append(Finding("equivalent" if set(kinds) == {"equivalent"} else "inconclusive", text))
    return kept


def _label(query: _Query) -> str:
    only = [f"{x.replace('_', ' ')} is {' or '.join(y)}" for x, y in query.spec.where.items()]
    return query.spec.label or f'"{query.spec.of}"{" where " * bool(only)}{" and ".join(only)}'


def _finding(query: _Query, e: Estimate) -> Finding:
    subject = _label(query)
    if query.sides:
        factor, first, second = query.sides
        subject = f"the gap in {subject}, {factor.replace('_', ' ')} {first} less {second},"
    subject = (
        subject.rstrip(",") if (where := wording.context(e.where, dict(query.fixed))) else subject
    )
    subject = wording.sentence(subject + where)
    if e.estimate is None:
        return Finding("undefined", f"{subject} is undefined: no trial gave an answer that counts.")
    text = f"{subject} is {wording.with_interval(e)}"
    if e.null is None or e.verdict is None:
        return Finding("note", f"{text}.")
    null = "zero" if e.null == 0 else wording.amount(e.null, e.unit)
    ending = {
        "effect": f"a clear difference from {null}.",
        "equivalent": f"close enough to {null} not to matter.",
        "inconclusive": f"inconclusive.{wording.to_settle([e])}",
    }[e.verdict]
    size = 0.0 if e.small else abs(e.estimate - e.null)
    return Finding(e.verdict, f"{text}: {ending}{wording.caveats(e)}", size)


def _figures(query: _Query, evidence: TrialTable) -> list[Figure]:
    keys = [*dict(query.fixed), *query.by]
    title = wording.sentence(query.name.replace("_", " "))
    text = f"{wording.sentence(_label(query))}"
    if query.spec.between and query.sides:
        first, second = query.spec.between[query.sides[0]]
        text += f": {query.sides[0]} {first} less {second}".replace("*", "each other level")
    layouts = [(title, keys)]
    layouts += [(f"{title} by {x}", [x, *keys]) for x in evidence.varied(query.spec.also_by)]
    return [
        Figure(
            title=name,
            text=f"{text}.",
            metrics=[query.metric],
            x=next(iter(axes), None),
            panels=axes[1:],
        )
        for name, axes in layouts
    ]
