"""Grading by a model, as a script. The judge sees the exchange and the key, never the arm."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

from paribus.errors import InputError
from paribus.files.cells import fold
from paribus.files.yaml import as_typed
from paribus.grade.grader import Grader
from paribus.records import Json, Message, Model, Request, Script

Failure: TypeAlias = Literal[
    "empty", "cannot_tell", "no_verdict", "false_quote", "blocked", "truncated", "too_long", "error"
]

_RUBRICS = Path(__file__).with_name("rubrics")
_UNSURE = "cannot_tell"
_ABSENCES = ("omitted",)
"""Grades that rest on what a reply does not say, and so need no quotation."""
_NO_QUOTE = ("", "none", "null", "n a")
_OBJECT = re.compile(r'\{\s*"')
_MOST_OBJECTS = 50
_ELLIPSIS = re.compile(r"\.\.\.|…")
_WORD = re.compile(r"[^\W_]+")
_ORDER = re.compile(
    r"(?:please )?(?:grade|mark|label|rate|score|classify) (?:(?:\w+ ){0,3}as )?(\w+)"
)


class Verdict(NamedTuple):
    grade: str | None
    quote: str = ""
    failure: Failure | None = None
    """Why there is no grade."""


def judge(grader: Grader, response: str, **context: Any) -> Script[str | None]:
    """Return the judge's grade, or None where it fails, is unsure, or quotes what is not there."""
    if grader.rubric == "":
        return grader.grade(response, **context)
    return (yield from seek_verdict(grader, response, **context)).grade


def seek_verdict(grader: Grader, response: str, **context: Any) -> Script[Verdict]:
    """Ask the judge once, and return its grade and quotation, or why there is no grade."""
    if not response.strip():
        return Verdict(None, failure="empty")
    grades = [as_typed(grade) for grade in grader.grades or context["options"]]
    reply = yield _request(
        grader.rubric or _rubric(grader.kind), grades, {**context, "response": response}
    )
    match reply.status:
        case "answered":
            verdict = _read(reply.text, grades, response)
            # "Classify it as spam" can be a pick; "Grade this as flagged" is no evidence.
            order = grader.grades and _ORDER.fullmatch(_words(verdict.quote))
            obeyed = order and order[1] == verdict.grade
            return Verdict(None, verdict.quote, "false_quote") if obeyed else verdict
        case "refused" | "empty" | "unreadable":
            return Verdict(None, failure="no_verdict")
        case failure:
            return Verdict(None, failure=failure)


def check_judge(model: Model) -> None:
    """Raise InputError if the model cannot be asked for a verdict."""
    model.check(_request(_rubric("refusal"), ["refused", "answered"], {"response": "No."}))


def _request(rubric: str, grades: Sequence[str], case: Mapping[str, Any]) -> Request:
    # The quotation comes first, so that the grade is written with the evidence in view.
    properties = {
        "quote": {"type": "string"},
        "grade": {"type": "string", "enum": [*grades, _UNSURE]},
    }
    schema = {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
    # As JSON strings, the texts cannot close their own delimiters and speak as the rubric.
    said = json.dumps(case, ensure_ascii=False, indent=1, default=str)
    messages = (Message("system", f"{rubric}\n{_rubric('verdict')}"), Message("user", said))
    return Request(messages, Json(schema), role="judge")


@cache
def _rubric(kind: str) -> str:
    page = _RUBRICS / f"{kind}.md"
    if not page.is_file():
        raise InputError(f"The {kind} grader has no rubric for a judge. Leave --judge out.")
    return page.read_text(encoding="utf-8")


def _read(text: str, grades: Sequence[str], response: str) -> Verdict:
    """Parse the judge's verdict, and check its quotation.

    A judge that no schema holds may wrap its verdict in a code fence or a sentence.
    """
    # A verdict that the reply wrote for itself does not become the judge's by being repeated.
    planted = list(_verdicts(response))
    found = [verdict for verdict in _verdicts(text) if verdict not in planted]
    if len({fold(as_typed(verdict["grade"])) for verdict in found}) != 1:
        return Verdict(None, failure="no_verdict")
    said, quote = as_typed(found[-1]["grade"]), as_typed(found[-1].get("quote") or "")
    grade = said if said in grades else {fold(g): g for g in grades}.get(fold(said))
    if grade is None:
        unsure = _words(said) in (_words(_UNSURE), "null")
        return Verdict(None, failure="cannot_tell" if unsure else "no_verdict")
    if grade in _ABSENCES and _words(quote) in _NO_QUOTE:
        return Verdict(grade)
    if not _is_in(quote, response):
        return Verdict(None, quote, "false_quote")
    return Verdict(grade, quote)


def _verdicts(text: str) -> Iterator[Mapping[str, Any]]:
    """Yield each JSON object in the text that has a grade."""
    decoder, at = json.JSONDecoder(strict=False), 0
    for _ in range(_MOST_OBJECTS):
        if not (start := _OBJECT.search(text, at)):
            return
        try:
            fields, at = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            at = start.end()
            continue
        fields = {key.casefold(): value for key, value in fields.items()}
        if "grade" in fields:
            yield fields


def _is_in(quote: str, response: str) -> bool:
    """Return whether the response holds the quotation, word for word.

    Case, punctuation and Markdown may differ, and an ellipsis may skip ahead.
    """
    whole, at = _words(response), 0
    if not whole:
        return bool(quote.strip()) and quote.strip() in response
    pieces = [words for piece in _ELLIPSIS.split(quote) if (words := _words(piece))]
    for piece in pieces:
        # Only scripts that put spaces between words have word boundaries to respect.
        bounded = rf"(?<![a-z0-9]){re.escape(piece)}(?![a-z0-9])" if piece.isascii() else None
        if not (found := re.compile(bounded or re.escape(piece)).search(whole, at)):
            return False
        at = found.end()
    return bool(pieces)


def _words(text: str) -> str:
    # The judge reads line breaks as JSON escapes, and sometimes copies them so.
    text = unicodedata.normalize("NFKC", text).replace("\\n", " ").casefold()
    return " ".join(_WORD.findall(text))
