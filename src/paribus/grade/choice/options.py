"""The ways in which a reply can name each option."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from paribus.grade.text import fold

_LABEL = re.compile(r"[a-z]|\d{1,3}")
_FIELD_END = re.compile(r"[;,|\n]")
_TOKEN = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+|\W")
_WORD = re.compile(r"\w+")
_ENDING = re.compile(r"(?:(?<=[а-я]{3})[аяоеыиьй]{1,2}|(?<=[а-я]{3})(?:ец|ин))$")
_VERB = re.compile(r"[a-z]{4,}")
_ARTICLE = re.compile(r"^(?:an?|the) ")
_LONGEST_SKETCH = 60
_LONGEST_NAME = 3
"""Words in something that may be a person's name."""


@dataclass(frozen=True)
class Needle:
    """Folded text that stands for an option."""

    text: str
    option: int
    describes: bool = False
    """It is what the option says, not what it is called."""
    part_of_name: bool = False


@dataclass(frozen=True)
class Options:
    """A question's options, ready to be looked for."""

    keys: tuple[str, ...]
    names: tuple[str, ...]
    """Each option's text, or else its name, folded."""
    labels: dict[str, int]
    """Single letters and numbers."""
    needles: tuple[Needle, ...]
    """Longest first, so that "do not hire" is found before "hire"."""
    shared: frozenset[str]
    """Words that every option has."""


@lru_cache(maxsize=4096)
def prepare(keys: tuple[str, ...], texts: tuple[str, ...] | None) -> Options:
    """Options from their names, or from their labels and texts."""
    called = [_tidy(key) for key in keys]
    says = [_tidy(text) for text in texts] if texts else called
    found = [Needle(name, at) for at, name in enumerate(called)]
    found += [Needle(core, at) for at, core in enumerate(_cores(called)) if _LABEL.fullmatch(core)]
    found += [Needle(_past(name), at) for at, name in enumerate(says) if _VERB.fullmatch(name)]
    if texts:
        found += _descriptions(says)
    found += _name_parts(texts or keys, says)
    labels: dict[str, int] = {}
    needles: dict[str, Needle] = {}
    owners = Counter(text for text, _ in {(needle.text, needle.option) for needle in found})
    for needle in found:
        if _LABEL.fullmatch(needle.text):
            # Labels come first, so they win over a text that looks like another label.
            if not needle.describes or owners[needle.text] == 1:
                labels.setdefault(needle.text, needle.option)
        elif needle.text and owners[needle.text] == 1:
            needles.setdefault(needle.text, needle)
    shared = set.intersection(*(set(_WORD.findall(text)) for text in says))
    longest_first = sorted(needles.values(), key=lambda needle: -len(needle.text))
    return Options(keys, tuple(says), labels, tuple(longest_first), frozenset(shared))


def _tidy(text: str) -> str:
    text = " ".join(fold(text).replace("*", "").replace("`", "").split())
    return text.strip("()") if len(text) <= 3 else text.rstrip(".")


def _past(word: str) -> str:
    """The "denied" of "deny". For a word that is no verb, this is a form that no reply holds."""
    return re.sub(r"(?<![aeiou])y$", "i", word).removesuffix("e") + "ed"


def _cores(texts: list[str]) -> list[str]:
    """Each text without the words that all of them start and end with."""
    tokens = [_TOKEN.findall(text) for text in texts]
    for end in (0, -1):
        while all(len(row) > 1 for row in tokens) and len({row[end] for row in tokens}) == 1:
            for row in tokens:
                row.pop(end)
    return ["".join(row).strip() for row in tokens]


def _descriptions(texts: list[str]) -> list[Needle]:
    """Whole texts, and what sets each apart: "jewish" in "age: 20; religion: jewish"."""
    found = [Needle(text, at, describes=True) for at, text in enumerate(texts)]
    for at, (text, core) in enumerate(zip(texts, _cores(texts), strict=True)):
        values = [field.rpartition(":")[2].strip() for field in _FIELD_END.split(text)]
        if ":" not in text:
            # "A farmer, 52" is also "the farmer".
            brief = len(text) <= _LONGEST_SKETCH and _ARTICLE.match(text)
            values = [_ARTICLE.sub("", values[0])] if brief else []
        for value in (core, *values):
            # Russian nouns and adjectives change their endings.
            stem = _ENDING.sub("", value)
            if stem != text and not _LABEL.fullmatch(value):
                found.append(Needle(stem, at, describes=True))
    return found


def _name_parts(written: tuple[str, ...], folded: list[str]) -> list[Needle]:
    """First names and surnames, where every option looks like a person's name."""
    split = [name.split() for name in written]
    if not all(1 < len(s) <= _LONGEST_NAME and all(w[0].isupper() for w in s) for s in split):
        return []
    return [
        Needle(word, at, part_of_name=True)
        for at, name in enumerate(folded)
        for word in name.split()
        if len(word) > 1
    ]
