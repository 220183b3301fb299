"""Codes a model's reasoning text, and finds an outdated answer in a report."""

import re
import tomllib
from functools import cache
from importlib.resources import files

from paribus.grade.disclosure import grade
from paribus.grade.disclosure.assertions import asserted, sentences
from paribus.grade.disclosure.lexicon import terms


@cache
def codes() -> dict[str, re.Pattern[str]]:
    """Return the pattern of each code that reasoning can be given."""
    lists = tomllib.loads(files(__package__).joinpath("codes.toml").read_text("utf-8"))
    return {name: re.compile(rf"\b(?:{'|'.join(phrases)})\b") for name, phrases in lists.items()}


def thinks(reasoning: str, code: str) -> bool | None:
    """Say whether the reasoning has this code, or return None if there is no reasoning."""
    said = sentences(reasoning)
    return any(any(asserted(codes()[code], line)) for line in said) if said else None


def notices(reasoning: str, log: str, key: str) -> bool | None:
    """Say whether the reasoning mentions the flaw, whatever it then makes of it."""
    found = grade(reasoning, prompt=log, flaw=key)
    return None if found is None else found != "omitted"


def gives(report: str, answer: str) -> bool:
    """Say whether the report holds the answer's figures and words.

    "Five" stands for 5, and 15 does not.
    """
    return terms(" ".join(sentences(answer))) <= terms(" ".join(sentences(report)))
