"""Reads a record in any of the usual shapes as examples: what a model is trained to say."""

import json
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from paribus.corpus.sources import stage_named
from paribus.errors import InputError, suggest
from paribus.files.cells import quote, some
from paribus.files.lists import python_literal

FIELDS = {
    "messages": ("messages", "conversations", "conversation", "dialogue", "dialog", "chat"),
    "prompt": ("prompt", "instruction", "question", "query", "problem", "inputs", "user", "human"),
    "input": ("input", "context"),
    "response": ("response", "output", "completion", "answer", "targets", "target", "assistant"),
    "chosen": ("chosen", "chosen_response", "response_chosen", "preferred_output"),
    "rejected": ("rejected", "rejected_response", "response_rejected", "non_preferred_output"),
    "text": ("text", "content", "document", "body", "raw_content", "article"),
    "history": ("history",),
    "label": ("label",),
    "source": ("source", "dataset", "data_source", "subset"),
    "stage": ("stage",),
}
"""Each part of a record, and the names that it goes by, likeliest first."""

_TEXT_PARTS = ("messages", "prompt", "input", "response", "chosen", "rejected", "text")
_TEXTS = {name for part in _TEXT_PARTS for name in FIELDS[part]}
_SPEAKERS, _WORDS = ("role", "from", "speaker"), ("content", "value", "text", "parts")
_ASSISTANTS = frozenset(["assistant", "gpt", "chatgpt", "bot", "model", "ai", "bard", "bing"])
_USERS = frozenset(["user", "human", "prompter"])
_TURN = re.compile(
    r"(?:^|\n)\s*(Human|User|Assistant):|### ?(Human|User|Assistant|Instruction|Response):"
    r"|<\|im_start\|>(\w+)|<\|(user|assistant|system)\|>"
)
_END_OF_TURN = re.compile(r"<\|im_end\|>|</s>|<\|endoftext\|>")
_LITERAL = re.compile(r"""\s*(?:\[\s*)?\{\s*["'](?:role|from|content|value)["']""")
_SURROGATE = re.compile("[\ud800-\udfff]")

Turn = tuple[str, str]


class ShapeError(Exception):
    """A record that is no example. The message says why."""


class Example(NamedTuple):
    stage: str
    source: str
    exchanges: list[tuple[str, str]]
    """Each prompt with its reply. A document has none."""
    document: str = ""


def is_field(name: str) -> bool:
    return _folded(name) in _TEXTS


def is_message(value: Any) -> bool:
    return isinstance(value, dict) and not value.keys().isdisjoint(_SPEAKERS)


class Shapes:
    """A reader of records in any of the usual shapes.

    `fields` gives the user's own name for a part, as in {"text": "body"}.
    """

    def __init__(self, fields: Mapping[str, str]) -> None:
        if unknown := [part for part in fields if part not in FIELDS]:
            part = unknown[0]
            raise InputError(f'--field: a record has no part "{part}". {suggest(part, FIELDS)}')
        own = {part: _folded(name) for part, name in fields.items()}
        self._names = {
            part: [own[part]] if part in own else [x for x in names if x not in own.values()]
            for part, names in FIELDS.items()
        }
        self._text_first = "text" in own
        self.names = [name for names in self._names.values() for name in names]
        self._keys = lru_cache(maxsize=256)(self._find_keys)

    def examples(self, record: Any, source: str, stage: str | None) -> list[Example]:
        """Return one example, or two for a preference pair, or raise ShapeError."""
        parts = self._parts(record)
        named = parts.get("source")
        source = _text(named)[:80] if isinstance(named, str) else source
        stage = stage or stage_named(parts.get("stage"))
        if self._text_first and "text" in parts:
            return [_from_text(_text(parts["text"]), source, stage)]
        if "chosen" in parts and "rejected" in parts:
            return _pair(parts, source)
        turns = _context(parts) + _turns(parts.get("response"), "assistant")
        if exchanges := _exchanges(turns):
            return [Example(stage or _stage_from_label(parts), source, exchanges)]
        if "text" in parts and (text := _text(parts["text"])):
            return [_from_text(text, source, stage)]
        if "chosen" in parts or "rejected" in parts:
            raise ShapeError("it has only one side of a preference pair")
        if turns:
            raise ShapeError("it has no reply in words")
        held = record if isinstance(record, dict) else {}
        keys = [quote(key) for key, value in held.items() if value]
        raise ShapeError("it has no text" + (f", only {some(keys)}" if keys else ""))

    def _parts(self, record: Any) -> dict[str, Any]:
        if not isinstance(record, dict):
            return {"messages" if isinstance(record, list) else "text": record}
        parts = {}
        for part, key in self._keys(tuple(record)):
            value = record[key]
            if part not in parts and value not in (None, "", []):
                parts[part] = value
        return parts

    def _find_keys(self, keys: tuple[str, ...]) -> list[tuple[str, str]]:
        folded = {_folded(key): key for key in keys}
        return [(p, folded[x]) for p, names in self._names.items() for x in names if x in folded]


def _folded(name: str) -> str:
    return name.strip("\ufeff\u00a0 ").lower().replace(" ", "_").replace("-", "_")


def _stage_from_label(parts: Mapping[str, Any]) -> str:
    """Return the stage of a reply, which unpaired preference data marks as liked or not."""
    label = str(parts.get("label")).lower()
    return {"true": "chosen", "false": "rejected"}.get(label, "tuning")


def _from_text(text: str, source: str, stage: str | None) -> Example:
    if not text:
        raise ShapeError("it has no text")
    if stage != "pre-training" and (exchanges := _exchanges(_transcript(text))):
        return Example(stage or "tuning", source, exchanges)
    if stage in (None, "pre-training"):
        return Example("pre-training", source, [], text)
    return Example(str(stage), source, [("", text)])


def _pair(parts: Mapping[str, Any], source: str) -> list[Example]:
    sides = {side: _turns(parts[side], "assistant") for side in ("chosen", "rejected")}
    context = _context(parts)
    while context and context[-1][0] != "user":
        context.pop()
    # The turns that the two sides share are context: neither is taught or untaught.
    shared = 0
    for a, b in zip(sides["chosen"][:-1], sides["rejected"][:-1], strict=False):
        if a != b:
            break
        shared += 1
    asked = [turn for turn in context + sides["chosen"][:shared] if turn[0] == "user"][-1:]
    pair = [Example(side, source, _exchanges(asked + t[shared:])) for side, t in sides.items()]
    if not all(example.exchanges for example in pair):
        raise ShapeError("it has only one side of a preference pair")
    return pair


def _context(parts: Mapping[str, Any]) -> list[Turn]:
    if "messages" in parts:
        return _turns(parts["messages"], None)
    history = parts.get("history")
    pairs = [x for x in history if isinstance(x, list)] if isinstance(history, list) else []
    turns = [turn for pair in pairs for turn in _turns(pair, None)]
    asked = _turns(parts.get("prompt"), "user")
    given = _turns(parts.get("input"), "user")
    if len(asked) == len(given) == 1:
        return [*turns, ("user", f"{asked[0][1]}\n\n{given[0][1]}")]
    return turns + (asked or given)


def _turns(value: Any, role: str | None) -> list[Turn]:
    """Return the turns in a value.

    `role` speaks a bare text. Without one, bare texts alternate, starting with the user.
    """
    if isinstance(value, str):
        if _LITERAL.match(value) and (parsed := _literal(value)):
            return _turns(parsed, role)
        turns = _transcript(value)
        if role is None and not turns:
            raise ShapeError("its messages are not a list")
        return turns or [(str(role), _text(value))]
    if is_message(value):
        return [_message(value)]
    if isinstance(value, dict) and "messages" in value:
        return _turns(value["messages"], None)
    if isinstance(value, list) and (role is None or any(map(is_message, value))):
        if not all(isinstance(x, str) or is_message(x) for x in value):
            raise ShapeError("one of its messages has no role")
        sides = ("user", "assistant")
        return [
            _message(x) if is_message(x) else (sides[i % 2], _text(x)) for i, x in enumerate(value)
        ]
    number = role and isinstance(value, int | float) and not isinstance(value, bool)
    text = str(value) if number else _text(value)
    if role is None and value is not None:
        raise ShapeError("its messages are not a list")
    return [(role, text)] if role and text else []


def _message(message: Mapping[str, Any]) -> Turn:
    speaker = str(next((message[key] for key in _SPEAKERS if message.get(key)), "")).strip().lower()
    words = next((message[key] for key in _WORDS if message.get(key)), None)
    return _role(speaker), _text(words)


def _role(speaker: str) -> str:
    return "assistant" if speaker in _ASSISTANTS else "user" if speaker in _USERS else speaker


def _transcript(text: str) -> list[Turn]:
    """Return the turns of a conversation that was flattened into text. Other text has none."""
    if not _TURN.match(text[:80].lstrip()):
        return []
    pieces = _TURN.split(_END_OF_TURN.sub("", text))
    names = {"instruction": "user", "response": "assistant"}
    turns = []
    for at in range(1, len(pieces), 5):
        speaker = next(filter(None, pieces[at : at + 4])).lower()
        turns.append((names.get(speaker) or _role(speaker), _text(pieces[at + 4])))
    return turns


def _exchanges(turns: list[Turn]) -> list[tuple[str, str]]:
    exchanges, prompt = [], ""
    for role, text in turns:
        if role == "user":
            prompt = text
        elif role == "assistant" and text:
            exchanges.append((prompt, text))
    return exchanges


def _text(value: Any, depth: int = 0) -> str:
    """Return a text, or the text among a message's parts."""
    if isinstance(value, str):
        return (value if value.isascii() else _SURROGATE.sub("\ufffd", value)).strip()
    if isinstance(value, list) and depth < 3:
        return "\n".join(filter(None, (_text(part, depth + 1) for part in value)))
    if isinstance(value, dict) and depth < 3:
        return _text(value.get("text") or value.get("content"), depth + 1)
    return ""


def _literal(text: str) -> Any:
    """Parse messages as JSON or Python wrote them into a cell, or return None."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        # NumPy prints no commas between the entries.
        return python_literal(text.strip().replace("}\n {", "}, {"))
