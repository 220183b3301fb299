"""A part's turns and outcomes, compiled and checked."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from paribus.audit.factors import Locate
from paribus.audit.graders import grader_of, load_graders
from paribus.audit.source import Source
from paribus.audit.spec import File, PartSpec, Scale, TemplateSpec, TurnSpec
from paribus.audit.templates import Expression, Template
from paribus.errors import InputError, suggest
from paribus.files.yaml import as_typed
from paribus.grade.grader import Grader
from paribus.records import STATUSES

RESERVED = frozenset(
    {"item", "seats", "draw", "trial", "block", "cluster", "part", "audit", "arm", "status"}
    | {"text", "choice", "calls", "observation", "retry", "off_schema"}
)
"""Variables and columns of the engine's own."""


@dataclass(frozen=True)
class Turn:
    """A turn with its templates and expressions compiled."""

    spec: TurnSpec
    say: Template | None
    script: Callable[..., Any] | None
    when: Expression | None
    form: Template
    choose: Expression | None
    fate: Expression | None
    grader: Grader | None
    needs: Mapping[str, Expression]
    """What its grader reads."""

    @property
    def name(self) -> str:
        return self.spec.name


@dataclass(frozen=True)
class Outcome:
    """An outcome with its expressions compiled."""

    name: str
    value: Expression
    when: Expression | None
    counts: frozenset[str]
    scale: Scale | None
    turns: frozenset[str]
    """The turns that it reads."""
    outcomes: frozenset[str]
    """The earlier outcomes that it reads."""

    @property
    def numeric(self) -> bool:
        """Whether it is a number, as far as its text shows."""
        return self.scale is not None or self.value.arithmetic

    @property
    def reads_refusals(self) -> bool:
        """Whether its value turns on a turn's status being `refused`."""
        return "status" in self.value.attributes and "refused" in self.value.texts


@dataclass(frozen=True)
class Dialogue:
    """A part's system prompt, turns and outcomes."""

    system: Template | None
    turns: tuple[Turn, ...]
    focus: Turn
    outcomes: tuple[Outcome, ...]

    @property
    def templates(self) -> list[Template]:
        each = (template for turn in self.turns for template in (turn.say, turn.form))
        return list(filter(None, (self.system, *each)))

    @property
    def expressions(self) -> list[Expression]:
        turns = (x for t in self.turns for x in (t.when, t.choose, t.fate, *t.needs.values()))
        outcomes = (x for outcome in self.outcomes for x in (outcome.value, outcome.when))
        return list(filter(None, (*turns, *outcomes)))

    @property
    def unspoken(self) -> set[str]:
        """The names read outside the prompts, or in prompts that depend on an earlier answer."""
        turns = {turn.name for turn in self.turns}
        says = (t.say for t in self.turns if t.say and (t.when or t.say.names & turns))
        return {name for reader in (*says, *self.expressions) for name in reader.names}


def build_dialogue(
    source: Source, spec: PartSpec, at: Locate, constants: Collection[str]
) -> Dialogue:
    """Compile a part's turns and outcomes, and refuse the mistakes in them."""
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
        if outcome.scale and outcome.scale.low >= outcome.scale.high:
            raise InputError(f'{place}: "low" must be less than "high".')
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
    dialogue = Dialogue(system, tuple(turns.values()), turns[focus], tuple(outcomes.values()))
    for expression in dialogue.expressions:
        _check_comparisons(expression, turns, spec.factors)
    return dialogue


def _check_comparisons(
    expression: Expression, turns: Mapping[str, Turn], factors: Collection[str]
) -> None:
    """Refuse a comparison that can never hold.

    It would give 0% in every group, and the audit would call that fair.
    """
    for name, attribute, constant in expression.compared:
        possible = _possible(turns[name], attribute) if name in turns else None
        subject, typed = ".".join(filter(None, (name, attribute))), as_typed(constant)
        is_text = possible or (name in factors and not attribute)
        if is_text and isinstance(constant, int | float):
            raise InputError(f'{expression.place}: {subject} is text. Compare it with "{typed}".')
        if possible and isinstance(constant, str) and constant not in possible:
            hint = suggest(constant, possible)
            raise InputError(f'{expression.place}: {subject} is never "{constant}". {hint}')


def _possible(turn: Turn, attribute: str) -> Collection[str] | None:
    if attribute == "choice" and isinstance(turn.spec.choose, list):
        return turn.spec.choose
    if attribute == "grade" and turn.grader:
        return turn.grader.grades
    return STATUSES if attribute == "status" else None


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
    source: Source, given: TemplateSpec, location: tuple[str | int, ...], known: list[str]
) -> Template:
    if isinstance(given, File):
        place = str(source.folder / given.file)
        try:
            text = source.text(given.file)
        except InputError as error:
            raise source.error(location, str(error)) from None
        return Template(text, place, known, own_file=True)
    locate = partial(source.document.place_within, location)
    return Template(given, source.place(*location), known, own_file=False, locate=locate)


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
    grader = None
    if spec.grade:
        own = load_graders(source)
        try:
            grader = grader_of(spec.grade.kind, own)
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
        expression(spec.fate, "fate") if spec.fate else None,
        grader,
        {name: expression(text, "grade", name) for name, text in needs.items()},
    )
