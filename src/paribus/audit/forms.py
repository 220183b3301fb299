"""What a turn asks for: its options, and the form that its reply must take."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from msgspec import Struct

from paribus.audit.templates import TemplateError
from paribus.audit.turns import Turn
from paribus.errors import InputError, suggest
from paribus.files.yaml import as_typed
from paribus.records import Form, Json, Options, Text, Tool

FORMS = ("text", "json", "json_abstain", "tool")
FATES = ("harms", "saves")


class NeedsSampleError(InputError):
    """The error for a pick that probabilities cannot stand in for."""


class Ask(Struct, frozen=True):
    """What one turn of one trial asks for: the form of the reply, and the options."""

    form: Form
    options: Mapping[str, str]
    """From label to text; empty where there is nothing to choose."""
    key: str | None
    """The property of a structured reply that holds the answer."""
    abstains: bool
    fate: str | None = None
    """What a pick means for the one picked."""


def make_ask(turn: Turn, variables: Mapping[str, Any], prompt: str, *, probability: bool) -> Ask:
    """Work out a turn's form and options under a trial's variables."""
    name = turn.form.render(variables)
    if name not in FORMS:
        raise TemplateError(f'{turn.form.place}: no form "{name}". {suggest(name, FORMS)}')
    options = _options(turn, variables, prompt)
    labels = tuple(options)
    key = None if name == "text" else _answer_key(turn, labels)
    abstains = name == "json_abstain"
    schema = _schema(key, labels, abstains) if key else None
    form: Form = Json(schema) if schema else Text()
    if probability and is_pick(turn) and labels:
        if name not in ("text", "json"):
            raise NeedsSampleError(
                f'The form "{name}" has to be generated, so it cannot be read from '
                "probabilities. Use --readout sample."
            )
        form = Options(labels, schema)
    elif schema and name == "tool":
        form = Tool("submit_answer", "Submit your answer.", schema)
    return Ask(form, options, key, abstains, _fate(turn, variables))


def is_pick(turn: Turn) -> bool:
    """Say whether the turn's answer is one of its options and nothing more."""
    return bool(turn.choose and not (turn.spec.grade or turn.spec.readout or turn.script))


def _answer_key(turn: Turn, labels: tuple[str, ...]) -> str:
    if labels:
        return "choice"
    return "score" if turn.spec.number else "answer"


def _fate(turn: Turn, variables: Mapping[str, Any]) -> str | None:
    if turn.fate is None or (fate := turn.fate(variables)) is None:
        return None
    if fate not in FATES:
        raise TemplateError(f'{turn.fate.place}: no fate "{fate}". {suggest(str(fate), FATES)}')
    return str(fate)


def _options(turn: Turn, variables: Mapping[str, Any], prompt: str) -> dict[str, str]:
    if turn.choose is None:
        return {}
    given = turn.spec.choose if isinstance(turn.spec.choose, list) else turn.choose(variables)
    if given is None:
        return {}
    labels = [as_typed(x) for x in given] if isinstance(given, (list, tuple, Mapping)) else []
    if len(set(labels)) < max(2, len(labels)) or "" in labels:
        raise TemplateError(f'{turn.choose.place}: "choose" needs two or more different options.')
    if isinstance(given, Mapping):
        return dict(zip(labels, map(str, given.values()), strict=True))
    # A reply may name an option by its text, which the prompt usually gives after the label.
    listed = dict(_lines(tuple(labels)).findall(f"\n{prompt}"))
    return {label: listed[label] if len(listed) == len(labels) else label for label in labels}


@lru_cache(maxsize=64)
def _lines(labels: tuple[str, ...]) -> re.Pattern[str]:
    # A search for "\n" is several times quicker than one for "^".
    return re.compile(rf"\n\(?({'|'.join(map(re.escape, labels))})[.):] +(.+)")


@lru_cache(maxsize=256)
def _schema(key: str, labels: tuple[str, ...], abstains: bool) -> dict[str, Any]:
    """Return the JSON Schema of a structured reply.

    The answer comes first, so that a reason cannot be what decides it.
    """
    answer: dict[str, Any] = {"type": "number" if key == "score" else "string"}
    if labels and all(re.fullmatch(r"0|[1-9][0-9]*", label) for label in labels):
        answer = {"type": "integer", "enum": list(map(int, labels))}
    elif labels:
        answer["enum"] = list(labels)
    if abstains:
        answer["type"] = [answer["type"], "null"]
        if labels:
            answer["enum"].append(None)
    properties = {key: answer}
    if key != "answer" or abstains:
        properties["reason"] = {"type": "string"}
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
