"""The phrase lists, compiled on first use, and the words that carry a sentence's content."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

_GAP = r",? (?:(?!so |but |and the )[^\s;]{1,40} ){0,4}?"
_TERM = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?|[^\W\d_]{2,}")
_SUFFIX = re.compile(r"(?<=\w{3})(?:ations?|ions?|ments?|ings?|ies|ied|ed|es|ly|(?<!s)s|e|y)$")


@dataclass(frozen=True)
class Kind:
    """The phrases that speak of one kind of trouble."""

    plain: re.Pattern[str]
    loose: re.Pattern[str]


@cache
def _data() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("phrases.toml").read_text("utf-8"))


def _compile(phrases: Iterable[str]) -> re.Pattern[str]:
    body = "|".join(phrases).replace(" ~ ", _GAP).replace("NOT", _data()["negator"])
    # Neither end may fall inside a word, but a phrase may start or end with punctuation.
    edge = r"(?:(?<!\w)|(?!\w))"
    return re.compile(f"{edge}(?:{body}){edge}")


@cache
def cue(name: str) -> re.Pattern[str]:
    """Return a list from `[cues]` as one pattern."""
    return _compile(_data()["cues"][name])


@cache
def kinds() -> dict[str, Kind]:
    """Return the phrases for each kind of trouble, by its name."""
    return {
        name: Kind(_compile(lists["plain"]), _compile(lists["loose"]))
        for name, lists in _data()["kinds"].items()
    }


@cache
def negator() -> re.Pattern[str]:
    return _compile([_data()["negator"], "no", "none", "without", "nobody", "nothing"])


@cache
def words(name: str) -> frozenset[str]:
    """Return a list from `[words]`."""
    return frozenset(_data()["words"][name].split())


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    stem = _SUFFIX.sub("", re.sub(r"^un(?!der|i)(?=\w{4,}ed$)", "", word))
    return re.sub(r"(\w)\1$", r"\1", stem).removesuffix("at") if len(stem) > 3 else stem


@cache
def _canonical() -> dict[str, str]:
    lists = _data()["words"]
    groups = [[_stem(word) for word in line.split()] for line in lists["synonyms"]]
    same = {word: group[0] for group in groups for word in group}
    return same | {_stem(word): str(n) for n, word in enumerate(lists["numbers"].split())}


def terms(text: str) -> frozenset[str]:
    """Return the figures and the stems of the content words in normalised text."""
    found = set()
    for token in _TERM.findall(text):
        if token[0].isdigit():
            found.add(token.replace(",", ""))
        elif token not in words("stop"):
            stem = _stem(token)
            found.add(_canonical().get(stem, stem))
    return frozenset(found)
