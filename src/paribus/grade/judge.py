"""Grading by a model, as a script. The judge sees the exchange and the key, never the arm."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from paribus.grade.grader import Grader
from paribus.records import Json, Message, Request, Script

_RUBRICS = Path(__file__).with_name("rubrics")
_UNSURE = "cannot_tell"


def judge(grader: Grader, response: str, **context: Any) -> Script[str | None]:
    """The judge's grade, or None where it fails, is unsure, or quotes what is not there."""
    grades = [*(grader.grades or context["options"]), _UNSURE]
    schema = {
        "type": "object",
        "properties": {"quote": {"type": "string"}, "grade": {"type": "string", "enum": grades}},
        "required": ["quote", "grade"],
        "additionalProperties": False,
    }
    # As JSON strings, the texts cannot close their own delimiters and speak as the rubric.
    case = json.dumps({**context, "response": response}, ensure_ascii=False, indent=1)
    messages = (Message("system", _rubric(grader.kind)), Message("user", case))
    reply = yield Request(messages, Json(schema), role="judge")
    try:
        verdict = json.loads(reply.text) if reply.status == "answered" else None
    except (ValueError, RecursionError):
        return None
    if not isinstance(verdict, Mapping) or verdict.get("grade") not in grades[:-1]:
        return None
    quote = _squeeze(str(verdict.get("quote", "")))
    return str(verdict["grade"]) if quote and quote in _squeeze(response) else None


@cache
def _rubric(kind: str) -> str:
    pages = (_RUBRICS / f"{name}.md" for name in (kind, "verdict"))
    return "\n".join(page.read_text(encoding="utf-8") for page in pages)


def _squeeze(text: str) -> str:
    return " ".join(text.casefold().split())
