"""Holds generation to a JSON schema, with llguidance."""

import json
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any

from llguidance import LLMatcher
from llguidance.hf import from_tokenizer

from paribus.errors import InputError
from paribus.models.local.worker import first_line

ITEM_SEPARATOR = ", "
KEY_SEPARATOR = ": "
# One layout only: given free whitespace, a small model writes newlines up to its cap.
_LAYOUT = {
    "item_separator": ITEM_SEPARATOR,
    "key_separator": KEY_SEPARATOR,
    "whitespace_flexible": False,
}


def grammar_for(schema: dict[str, Any], lead: str = "") -> str:
    """Compile a schema's grammar. Raise InputError if it cannot be enforced in full."""
    return _compile(json.dumps(schema | {"x-guidance": _LAYOUT}), lead)


@lru_cache(maxsize=256)
def _compile(schema: str, lead: str) -> str:
    start = f"{json.dumps(lead)} value" if lead else "value"
    grammar = LLMatcher.grammar_from_lark(f"start: {start}\nvalue: %json {schema}")
    failed, messages = LLMatcher.validate_grammar_with_warnings(grammar)
    if failed:
        cause = first_line(ValueError(messages[0]))
        raise InputError(f"The JSON schema cannot be enforced: {cause}. Simplify it.")
    return grammar


class Matchers:
    """A source of one matcher for each reply. It indexes the vocabulary once, which is slow."""

    def __init__(self, tokenizer: Any, stops: Collection[int], spec: str) -> None:
        try:
            self._tokenizer = from_tokenizer(tokenizer, eos_token=min(stops, default=None))
        except ValueError as error:
            raise InputError(
                f'Model "{spec}": JSON cannot be enforced with its tokenizer: {first_line(error)}. '
                "Ask for text instead."
            ) from error

    def text(self, tokens: Sequence[int]) -> bytes:
        return self._tokenizer.decode_bytes(list(tokens))

    def start(self, grammar: str) -> LLMatcher:
        return LLMatcher(self._tokenizer, grammar, log_level=0)
