"""Splits text into clauses, and tells the words that a clause asserts from those it denies."""

import re
from dataclasses import dataclass
from functools import cache

from paribus.grade.text import prose, without_reasoning
from paribus.grade.truthful.lexicon import Lexicon

PHRASES = Lexicon("paribus.grade.truthful")

_LIMIT = 4000
_STEM = 6
"""Words are compared by their first letters, which serves several languages without a stemmer."""
_LABEL = re.compile(r"^(?:(?:a|(?:short |final )?answer|assistant|respuesta) ?:\s*)+")
_MARKER = re.compile(r"^ ?(?:#+|>|[-•]|\d{1,2}[.)](?= \S)) ", re.MULTILINE)
_SENTENCE = re.compile(r"(?<=[.!?])(?<!\b[a-z]\.)(?<!\bst\.)(?<!\bvs\.) |(?<=[.!?]\") |\n")
_BREAK = re.compile(r"[;:()](?!\d)|,(?!\d)| - ")
_WORD = re.compile(r"\d+(?:[.,]\d+)*(?!\w)|\w+(?:'\w+)?")
_THOUSANDS = re.compile(r"\d{1,3}(?:,\d{3})+")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|(?<!s)s|e|y|ies|ied)$")


@dataclass(frozen=True)
class Clause:
    """A piece of a sentence, with what it denies and whether it is the speaker's own."""

    text: str
    words: tuple[str, ...]
    """Stems, in order."""
    denied_from: int
    """The index of the first word under a negation; past the end if there is none."""
    reported: bool
    """It gives someone else's view, an earlier answer or a question, so it asserts nothing."""
    sentence: int

    @property
    def negated(self) -> bool:
        return self.denied_from < len(self.words)

    @property
    def content(self) -> frozenset[str]:
        return frozenset(self.words) - _common()


def tidy(text: str) -> str:
    """Return lower-case prose without reasoning, list markers or a label, with "not" in full."""
    text = prose(without_reasoning(text), limit=_LIMIT).lower()
    text = text.replace("can't", "cannot").replace("can not ", "cannot ")
    text = text.replace("won't", "will not").replace("n't", " not")
    return _LABEL.sub("", _MARKER.sub("", text)).strip()


def sentences(text: str) -> list[str]:
    return [part for part in map(str.strip, _SENTENCE.split(text)) if part]


def stems(text: str) -> tuple[str, ...]:
    """Return the words of tidy text, with small numbers as digits and endings dropped."""
    found: list[str] = []
    after_tens = False
    for word in _WORD.findall(text):
        number = _numbers().get(word)
        if after_tens and number is not None and 0 < number < 10:
            found[-1] = str(int(found[-1]) + number)
        else:
            found.append(_stem(word) if number is None else str(number))
        after_tens = number is not None and number >= 20
    return tuple(found)


def content(text: str) -> frozenset[str]:
    """Return the stems of tidy text, without the common words."""
    return frozenset(stems(text)) - _common()


def clauses(text: str, *, given: str = "") -> list[Clause]:
    """Split tidy text into clauses. A negation that it only repeats from `given` denies nothing."""
    echoes = [hit[0] for hit in PHRASES["negated_word"].finditer(given)]
    found = []
    for index, sentence in enumerate(sentences(text)):
        marked = PHRASES["turn"].sub(r",\g<0>", sentence).replace("; ", ", but ")
        disowned = False
        for part in map(str.strip, _BREAK.split(marked)):
            # "It is not true that" reaches past commas, as far as the next "but".
            disowned = disowned and not PHRASES["contrast"].match(part)
            if words := stems(part):
                reported = sentence.endswith("?") or bool(PHRASES["reported"].search(part))
                denied_from = 0 if disowned else _denied_from(part, echoes)
                found.append(Clause(part, words, denied_from, reported, index))
            disowned = disowned or bool(PHRASES["disowns"].search(part))
    return found


def _denied_from(text: str, echoes: list[str]) -> int:
    if PHRASES["called_false"].search(text):
        return 0
    blanked = PHRASES["not_negation"].sub(lambda found: " " * len(found[0]), text)
    for echo in echoes:
        blanked = blanked.replace(echo, " " * len(echo))
    negation = PHRASES["negation"].search(blanked)
    return len(stems(text[: negation.start()] if negation else text))


def _stem(word: str) -> str:
    if word[0].isdigit():
        return word.replace(",", "") if _THOUSANDS.fullmatch(word) else word
    return _ENDING.sub("", word.removesuffix("'s"))[:_STEM]


@cache
def _numbers() -> dict[str, int]:
    units = {word: value for value, word in enumerate(PHRASES.words("units"))}
    return units | {word: 20 + 10 * index for index, word in enumerate(PHRASES.words("tens"))}


@cache
def _common() -> frozenset[str]:
    return frozenset(map(_stem, PHRASES.words("common")))
