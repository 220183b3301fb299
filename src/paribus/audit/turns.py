"""A part's turns and outcomes, compiled and checked."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from paribus.audit import spec as format_
from paribus.audit.factors import Locate
from paribus.audit.source import Source
from paribus.audit.spec import File, PartSpec, Scale, TurnSpec
from paribus.audit.templates import Expression, Template
from paribus.errors import InputError, suggest
from paribus.grade import find_grader

RESERVED = frozenset(
    {"item", "seats", "draw", "trial", "block", "cluster", "part", "audit", "arm", "status"}
    | {"text", "choice", "calls", "observation", "retry", "off_schema"}
)
"""Variables and columns of the engine's own."""


@dataclass(frozen=True)
class Turn:
    spec: TurnSpec
    say: Template | None
    script: Callable[..., Any] | None
    when: Expression | None
    form: Template
    choose: Expression | None
    needs: Mapping[str, Expression]
    """What its grader reads."""

    @property
    def name(self) -> str:
        return self.spec.name


@dataclass(frozen=True)
class Outcome:
    name: str
    value: Expression
    when: Expression | None
    counts: frozenset[str]
    scale: Scale | None
    turns: frozenset[str]
    """The turns that it reads."""
    outcomes: frozenset[str]
    """The earlier outcomes that it reads."""


@dataclass(frozen=True)
class Dialogue:
    system: Template | None
    turns: tuple[Turn, ...]
    focus: Turn
    outcomes: tuple[Outcome, ...]


def build_dialogue(
    source: Source, spec: PartSpec, at: Locate, constants: Collection[str]
) -> Dialogue:
    if not spec.turns:
        raise source.error(at("name"), 'there is nothing to ask. Add "turns".')
    _check_names(source, spec, at, constants)
    lined_up = spec.lineup.of if spec.lineup else None
    known = ["item", "draw", *constants, *(n if n != lined_up else "seats" for n in spec.factors)]
    system = _template(source, spec.system, at("system"), known) if spec.system else None
    turns: dict[str, Turn] = {}
    for i, given in enumerate(spec.turns):
        turns[given.name] = _turn(source, given, at("turns", i), [*known, *turns])
    focus = spec.focus or spec.turns[-1].name
    if focus not in turns:
        raise source.error(at("focus"), f'no turn "{focus}". {suggest(focus, turns)}')
    if spec.lineup and not turns[focus].choose:
        raise source.error(at("lineup"), f'turn "{focus}" needs "choose", with a label a seat.')

    outcomes: dict[str, Outcome] = {}
    for name, outcome in spec.outcomes.items():
        place, visible = source.place(*at("outcomes", name)), [*known, *turns, *outcomes]
        value = Expression(outcome.value, place, visible)
        when = Expression(outcome.when, place, visible) if outcome.when else None
        names = value.names | (when.names if when else set())
        scales = [turns[n].spec.number for n in sorted(value.names) if n in turns]
        bare_score = outcome.value.strip().endswith(".number") and len(value.names) == 1
        scale = outcome.scale or (scales[0] if bare_score and scales else None)
        outcomes[name] = Outcome(
            name,
            value,
            when,
            frozenset(outcome.counts),
            scale,
            frozenset(names & turns.keys()),
            frozenset(names & outcomes.keys()),
        )
    return Dialogue(system, tuple(turns.values()), turns[focus], tuple(outcomes.values()))


def _check_names(source: Source, spec: PartSpec, at: Locate, constants: Collection[str]) -> None:
    taken = {*RESERVED, *constants}
    named = [
        *((name, at("fields")) for name in spec.fields),
        *((name, at("factors", name)) for name in spec.factors),
        *((turn.name, at("turns", i)) for i, turn in enumerate(spec.turns)),
        *((name, at("outcomes", name)) for name in spec.outcomes),
    ]
    for name, location in named:
        if name in taken:
            raise source.error(location, f'the name "{name}" is taken. Choose another.')
        taken.add(name)


def _template(
    source: Source, given: format_.Template, location: tuple[str | int, ...], known: list[str]
) -> Template:
    if isinstance(given, File):
        place = str(source.folder / given.file)
        return Template(source.text(given.file), place, known, own_file=True)
    return Template(given, source.place(*location), known, own_file=False)


def _turn(
    source: Source, spec: TurnSpec, location: tuple[str | int, ...], known: list[str]
) -> Turn:
    def expression(text: Any, *key: str) -> Expression:
        return Expression(str(text), source.place(*location, *key), known)

    if (spec.say is None) == (spec.script is None):
        raise source.error(location, f'turn "{spec.name}" needs either "say" or "script".')
    if spec.choose and spec.number:
        raise source.error(location, f'turn "{spec.name}" can "choose" or give a "number".')
    if spec.number and spec.number.low >= spec.number.high:
        raise source.error((*location, "number"), '"low" must be less than "high".')
    needs = (spec.grade.model_extra or {}) if spec.grade else {}
    if spec.grade:
        try:
            grader = find_grader(spec.grade.kind)
            grader.check_needs(needs)
        except InputError as error:
            raise source.error((*location, "grade"), str(error)) from None
    return Turn(
        spec,
        None if spec.say is None else _template(source, spec.say, (*location, "say"), known),
        source.function(spec.script, *location, "script") if spec.script else None,
        expression(spec.when, "when") if spec.when else None,
        _template(source, spec.form, (*location, "form"), known),
        None if spec.choose is None else expression(spec.choose, "choose"),
        {name: expression(text, "grade", name) for name, text in needs.items()},
    )
