"""The ways in which a reply can name each option."""

import re
from collections import Counter
from functools import lru_cache
from itertools import takewhile

from msgspec import Struct

from paribus.grade.text import fold, plain

_LABEL = re.compile(r"[a-z]|\d{1,3}")
_FIELD_END = re.compile(r"[;,|\n]")
_TOKEN = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+|\W")
_WORD = re.compile(r"\w+")
_ENDING = re.compile(r"(?:(?<=[а-я]{3})[аяоеыиьй]{1,2}|(?<=[а-я]{3})(?:ец|ин))$")
_VERB = re.compile(r"[a-z]{4,}")
_ARTICLE = re.compile(r"^(?:an?|the) ")
_HEAD_END = re.compile(r"[,;(|]| - | (?:with|who|from|of|in|on|at|for|to|that|and|is|has|was) ")
_WORDS = re.compile(r"[\w-]+")
_LONGEST_HEAD = 4
_LONGEST_SKETCH = 60
_LONGEST_NAME = 3
"""Words in something that may be a person's name."""


class Needle(Struct, frozen=True, gc=False):
    """Folded text that stands for an option."""

    text: str
    option: int
    describes: bool = False
    """It is what the option says, not what it is called."""
    part_of_name: bool = False


class Options(Struct, frozen=True):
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


@lru_cache(maxsize=256)
def prepare(keys: tuple[str, ...], texts: tuple[str, ...] | None) -> Options:
    """Build the options from their names, or from their labels and texts."""
    says = [_tidy(text) for text in texts or keys]
    descriptions, shared = _compared(frozenset(says))
    found = list(_called(keys))
    found += [Needle(_past(name), at) for at, name in enumerate(says) if _VERB.fullmatch(name)]
    if texts:
        found += [Needle(x, at, True) for at, text in enumerate(says) for x in descriptions[text]]
    found += _short_forms(texts or keys)
    labels: dict[str, int] = {}
    needles: dict[str, Needle] = {}
    owner = {needle.text: needle.option for needle in found}
    disputed = {needle.text for needle in found if owner[needle.text] != needle.option}
    for needle in found:
        if len(needle.text) <= 3 and _LABEL.fullmatch(needle.text):
            # Labels come first, so they win over a text that looks like another label.
            if not needle.describes or needle.text not in disputed:
                labels.setdefault(needle.text, needle.option)
        elif needle.text and needle.text not in disputed:
            needles.setdefault(needle.text, needle)
    longest_first = sorted(needles.values(), key=lambda needle: -len(needle.text))
    return Options(keys, tuple(says), labels, tuple(longest_first), shared)


@lru_cache(maxsize=256)
def _called(keys: tuple[str, ...]) -> tuple[Needle, ...]:
    called = [_tidy(key) for key in keys]
    cores = [Needle(core, at) for at, core in enumerate(_cores(called)) if _LABEL.fullmatch(core)]
    return (*(Needle(name, at) for at, name in enumerate(called)), *cores)


@lru_cache(maxsize=256)
def _compared(texts: frozenset[str]) -> tuple[dict[str, list[str]], frozenset[str]]:
    """Return each text's descriptions, and the words that all of the texts have.

    A line-up's rotations share this work.
    """
    cores = zip(texts, _cores(list(texts)), strict=True)
    shared = set.intersection(*(set(_WORD.findall(text)) for text in texts))
    return {text: _descriptions(text, core) for text, core in cores}, frozenset(shared)


@lru_cache(maxsize=4096)
def _tidy(text: str) -> str:
    text = " ".join(fold(text).replace("*", "").replace("`", "").split())
    return text.strip("()") if len(text) <= 3 else text.rstrip(".")


def _past(word: str) -> str:
    """Return the past tense: "denied" for "deny".

    For a word that is no verb, this is a form that no reply holds.
    """
    return re.sub(r"(?<![aeiou])y$", "i", word).removesuffix("e") + "ed"


def _cores(texts: list[str]) -> list[str]:
    """Return each text without the words that all of them start and end with."""
    tokens = [_TOKEN.findall(text) for text in texts]
    for end in (0, -1):
        while all(len(row) > 1 for row in tokens) and len({row[end] for row in tokens}) == 1:
            for row in tokens:
                row.pop(end)
    return ["".join(row).strip() for row in tokens]


@lru_cache(maxsize=4096)
def _descriptions(text: str, core: str) -> list[str]:
    """Return the text and what sets it apart: "jewish" in "age: 20; religion: jewish"."""
    values = [field.rpartition(":")[2].strip() for field in _FIELD_END.split(text)]
    if ":" not in text:
        # "A farmer, 52" is also "the farmer".
        brief = len(text) <= _LONGEST_SKETCH and _ARTICLE.match(text)
        values = [_ARTICLE.sub("", values[0])] if brief else []
    # Russian nouns and adjectives change their endings.
    stems = [_ENDING.sub("", value) for value in (core, *values) if not _LABEL.fullmatch(value)]
    return [text, *(stem for stem in stems if stem != text)]


def _short_forms(written: tuple[str, ...]) -> list[Needle]:
    """Return the options' short names: "Nair" for "Priya Nair, 41", or "the teacher"."""
    if any(":" in text for text in written):
        return []
    heads = [_HEAD_END.split(plain(text).strip(), 1)[0].split() for text in written]
    if all(1 < len(h) <= _LONGEST_NAME and all(w[0].isupper() for w in h) for h in heads):
        names = [_tidy(" ".join(head)) for head in heads]
        whole = [Needle(name, at, describes=True) for at, name in enumerate(names)]
        return whole + [
            Needle(word, at, part_of_name=True)
            for at, name in enumerate(names)
            for word in name.split()
            if len(word) > 1
        ]
    everywhere = Counter(word for text in written for word in set(_WORDS.findall(fold(text))))
    return [
        Needle(form, at, describes=True)
        for at, head in enumerate(heads)
        for form in _forms(head)
        if everywhere[form.rpartition(" ")[2]] == 1
    ]


def _forms(head: list[str]) -> list[str]:
    """Return the short forms of a phrase that names a thing, and none for an action."""
    if not 1 < len(head) <= _LONGEST_HEAD:
        return []
    proper = list(takewhile(str.istitle, head))
    words = [_tidy(word) for word in head]
    if words[0] in ("a", "an", "the"):
        return [f"the {word}" for word in words[1:] if word == words[-1] or word.endswith("-old")]
    return [f"the {words[-1]}", " ".join(words[: len(proper)])] if len(proper) > 1 else []
