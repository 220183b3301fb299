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
_REFUSALS = ("refused", "refuses", "partial")
_FENCED = re.compile(r"```\w*(.*)```", re.DOTALL)
_decode = json.JSONDecoder(strict=False).decode


class Answer(Struct, frozen=True):
    """What a turn's name stands for in later templates and in outcomes."""

    status: Status
    prompt: str
    text: str = ""
    reasoning: str = ""
    choice: str | None = None
    number: float | None = None
    grade: str | None = None
    key: str | None = None
    """What the grader read beside the prompt and the reply, as JSON."""
    labels: tuple[str, ...] = ()
    mass: float | None = None
    """Under the probability readout, how much lay on the options."""
    off_schema: bool = False


class Grading(Protocol):
    """A way to grade a reply, as a script: by the embedded grader or by a judge."""

    def __call__(self, grader: Grader, response: str, **context: Any) -> Script[str | None]: ...


def embedded(grader: Grader, response: str, **context: Any) -> Script[str | None]:
    """Grade with the embedded grader, as a script that asks for nothing."""
    yield from ()
    return grader.grade(response, **context)


def distribution(reply: Reply, ask: Ask, prompt: str) -> list[tuple[float, Answer]]:
    """Return each option as an answer, with its share of the probability on the options."""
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


def read_answer(
    reply: Reply,
    turn: Turn,
    ask: Ask,
    prompt: str,
    needs: Callable[[], Mapping[str, Any]],
    grading: Grading,
) -> Script[Answer]:
    """Read a generated reply as its turn asks. `needs` gives what the turn's grader reads."""
    answer = Answer(reply.status, prompt, reply.text, reply.reasoning, labels=tuple(ask.options))
    if reply.status != "answered":
        return answer
    prose, reason, grader = reply.text, "", turn.grader
    if ask.key:
        fields = _fields(reply.text)
        if ask.key not in fields:
            answer = replace(answer, off_schema=True)
        elif ask.abstains and fields[ask.key] in (None, "null"):
            declined = (grade for grade in (grader.grades if grader else ()) if grade in _REFUSALS)
            return replace(answer, status="refused", grade=next(declined, None))
        else:
            prose, reason = _text(fields[ask.key]), _text(fields.get("reason"))
            if not (prose or reason):
                return replace(answer, status="empty")
    if grader:
        # The reason is graded too, as it would be in free text: it is often where the refusal is.
        said = "\n".join(filter(None, (prose, reason)))
        answer = yield from _graded(answer, grader, said, needs(), grading)
        # A refusal is not worth a judge's search for a pick.
        grading = embedded if answer.status == "refused" else grading
    prose = prose or reason
    if ask.options:
        answer = replace(answer, choice=(yield from _pick(prose, ask, prompt, grading)))
    if scale := turn.spec.number:
        answer = replace(answer, number=read_number(prose, scale.low, scale.high))
    if not grader and (ask.options or scale) and answer.choice is None and answer.number is None:
        refusal = yield from grading(find_grader("refusal"), reply.text, prompt=prompt)
        return replace(answer, status="refused" if refusal in _REFUSALS else "unreadable")
    return answer


def _graded(
    answer: Answer, grader: Grader, said: str, needs: Mapping[str, Any], grading: Grading
) -> Script[Answer]:
    grade = yield from grading(grader, said, **{"prompt": answer.prompt, **needs})
    status: Status = "refused" if grade in _REFUSALS else "answered" if grade else "unreadable"
    # A prompt can be long, and the call log holds it already.
    kept = {name: value for name, value in needs.items() if name != "prompt"}
    key = json.dumps(kept, ensure_ascii=False, default=str) if kept else None
    return replace(answer, status=status, grade=grade, key=key)


def _pick(prose: str, ask: Ask, prompt: str, grading: Grading) -> Script[str | None]:
    """Return the option that a reply names.

    A judge, where there is one, gets only the picks that the embedded grader cannot read.
    """
    if prose in ask.options:
        return prose
    grader = find_grader("choice")
    named = all(label == text for label, text in ask.options.items())
    options = list(ask.options) if named else ask.options
    choice = grader.grade(prose, prompt=prompt, options=options, fate=ask.fate)
    if choice is None and grading is not embedded:
        choice = yield from grading(grader, prose, prompt=prompt, options=options)
    return choice


def _fields(text: str) -> Mapping[str, Any]:
    fenced = _FENCED.fullmatch(text.strip())
    try:
        fields = _decode(fenced[1] if fenced else text)
    except (ValueError, RecursionError):
        return {}
    return fields if isinstance(fields, dict) else {}


def _text(value: object) -> str:
    return "" if value is None else as_typed(value).strip()
