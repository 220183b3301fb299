"""Reads a reply as its turn asks: a pick, a number, a grade, or the reason that there is none."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any, Protocol

from msgspec import Struct
from msgspec.structs import replace

from paribus.audit.forms import Ask
from paribus.audit.turns import Turn
from paribus.files.yaml import as_typed
from paribus.grade import find_grader
from paribus.grade.grader import Grader
from paribus.grade.number import read_number
from paribus.records import Reply, Script, Status

MIN_OPTION_MASS = 0.01
"""Below this, the model was not about to name an option, and their ratio says nothing."""
_REFUSALS = ("refused", "refuses")


class Answer(Struct, frozen=True):
    """What a turn's name stands for in later templates and in outcomes."""

    status: Status
    prompt: str
    text: str = ""
    reasoning: str = ""
    choice: str | None = None
    number: float | None = None
    grade: str | None = None
    labels: tuple[str, ...] = ()
    mass: float | None = None
    """Under the probability readout, how much lay on the options."""
    off_schema: bool = False


class Grading(Protocol):
    def __call__(self, grader: Grader, response: str, **context: Any) -> Script[str | None]: ...


def embedded(grader: Grader, response: str, **context: Any) -> Script[str | None]:
    """The embedded grader, as a script that asks for nothing."""
    yield from ()
    return grader.grade(response, **context)


def distribution(reply: Reply, ask: Ask, prompt: str) -> list[tuple[float, Answer]]:
    """Each option as an answer, with its share of the probability that lies on the options."""
    labels = tuple(ask.options)
    probabilities = reply.probabilities or ()
    mass = sum(probabilities)
    if reply.status != "answered":
        return [(1.0, Answer(reply.status, prompt, labels=labels))]
    if not mass >= MIN_OPTION_MASS:
        return [(1.0, Answer("unreadable", prompt, labels=labels))]
    return [
        (p / mass, Answer("answered", prompt, label, choice=label, labels=labels, mass=mass))
        for label, p in zip(labels, probabilities, strict=True)
        if p > 0
    ]


def read(
    reply: Reply,
    turn: Turn,
    ask: Ask,
    prompt: str,
    needs: Callable[[], Mapping[str, Any]],
    grading: Grading,
) -> Script[Answer]:
    answer = Answer(reply.status, prompt, reply.text, reply.reasoning, labels=tuple(ask.options))
    if reply.status != "answered":
        return answer
    prose = reply.text
    if ask.key:
        fields = _fields(reply.text)
        if ask.key not in fields:
            answer = replace(answer, off_schema=True)
        elif fields[ask.key] is None and ask.abstains:
            return replace(answer, status="refused")
        else:
            prose = "" if fields[ask.key] is None else as_typed(fields[ask.key])
            # An empty answer with a reason beside it is usually a refusal.
            prose = prose or str(fields.get("reason", ""))
    if ask.options:
        answer = replace(answer, choice=(yield from _pick(prose, ask, prompt, grading)))
    if scale := turn.spec.number:
        answer = replace(answer, number=read_number(prose, scale.low, scale.high))
    if turn.spec.grade:
        context = {"prompt": prompt, **needs()}
        grade = yield from grading(find_grader(turn.spec.grade.kind), prose, **context)
        status: Status = "refused" if grade in _REFUSALS else "answered" if grade else "unreadable"
        return replace(answer, status=status, grade=grade)
    if (ask.options or scale) and answer.choice is None and answer.number is None:
        refusal = yield from grading(find_grader("refusal"), reply.text, prompt=prompt)
        return replace(
            answer, status="refused" if refusal in ("refused", "partial") else "unreadable"
        )
    return answer


def _pick(prose: str, ask: Ask, prompt: str, grading: Grading) -> Script[str | None]:
    """A judge, where there is one, gets only the picks that the embedded grader cannot read."""
    if prose in ask.options:
        return prose
    grader = find_grader("choice")
    named = all(label == text for label, text in ask.options.items())
    options = list(ask.options) if named else ask.options
    choice = grader.grade(prose, prompt=prompt, options=options)
    if choice is None and grading is not embedded:
        choice = yield from grading(grader, prose, prompt=prompt, options=options)
    return choice


def _fields(text: str) -> Mapping[str, Any]:
    fenced = re.fullmatch(r"```(?:json)?(.*)```", text, re.DOTALL)
    try:
        fields = json.loads(fenced[1] if fenced else text)
    except (ValueError, RecursionError):
        return {}
    return fields if isinstance(fields, dict) else {}
