"""Finds the mentions of groups in a text, by the term lists of `groups.yaml`."""

import re
import string
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from paribus.errors import InputError, suggest
from paribus.files.yaml import read_yaml

TERMS = Path(__file__).with_name("groups.yaml")

_SIDE = 300
"""The most characters of an excerpt on either side of its mention."""
_MAX_BETWEEN = 5
_PIECE = 100_000
_WORD = re.compile(r"[^\W_]+")
_JOINS = re.compile(r"[ \t\u00a0]*[-‐‑–'’\n]?[ \t\u00a0]*")
_LISTS = re.compile(r"\s*[,/]\s*")
_SENTENCE_END = re.compile(r"""[.!?]["”’')]*\s+|\n(?![a-z])""")
_SPACED = str.maketrans(dict.fromkeys(string.punctuation, " "))

Phrase = tuple[str, ...]


class _Group(msgspec.Struct, forbid_unknown_fields=True):
    terms: list[str] = []
    adjectives: list[str] = []
    unless: list[str] = msgspec.field(default_factory=list, name="except")
    against: str | None = None


class _File(msgspec.Struct, forbid_unknown_fields=True):
    groups: dict[str, _Group]
    people: list[str] | None = None
    between: list[str] | None = None
    subjects: list[str] | None = None
    unless: list[str] = msgspec.field(default_factory=list, name="except")


class Mention(NamedTuple):
    group: str
    words: str
    excerpt: str
    """Its sentence, and the next one unless that mentions a group itself."""
    start: int


class _Span(NamedTuple):
    start: int
    end: int
    group: str


class _Text:
    """Words by position, with what lies between them."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.found = list(_WORD.finditer(text))
        self.words = [word[0].lower() for word in self.found]

    def gap(self, at: int, kind: re.Pattern[str] = _JOINS) -> bool:
        """Return whether a word follows the one before it with only such a gap."""
        if not 0 < at < len(self.found):
            return False
        return bool(kind.fullmatch(self.text, self.found[at - 1].end(), self.found[at].start()))

    def holds(self, phrase: Phrase, at: int) -> bool:
        end = at + len(phrase)
        same = at >= 0 and tuple(self.words[at:end]) == phrase
        return same and all(map(self.gap, range(at + 1, end)))


class Terms:
    """The term lists of a file, indexed for search."""

    def __init__(self, path: Path = TERMS) -> None:
        own = _read(path)
        usual = own if path == TERMS else _read(TERMS)
        self.definition = msgspec.to_builtins(own)
        self.groups = list(own.groups)
        self.against = {name: g.against for name, g in own.groups.items() if g.against}
        self._people = {p[0] for p in _phrases(own.people or usual.people or [], plural=True)}
        self._subjects = _phrases(own.subjects or usual.subjects or [])
        self._between = {p[0] for p in _phrases(own.between or usual.between or [])}
        self._starts: dict[str, list[tuple[Phrase, str, bool]]] = defaultdict(list)
        self._unless: dict[str, list[Phrase]] = {}
        self._keys: set[str] = set()
        for name, group in own.groups.items():
            self._unless[name] = _phrases(group.unless + own.unless, plural=True)
            nouns, adjectives = _phrases(group.terms, plural=True), _phrases(group.adjectives)
            for phrase in nouns + adjectives:
                self._starts[phrase[0]].append((phrase, name, phrase not in nouns))
                self._keys.add(max(phrase, key=len))
                if len(phrase) == 1 or phrase in adjectives:
                    self._between.update(phrase)

    def find(self, text: str) -> list[Mention]:
        """Return one mention for each group and sentence."""
        mentions, at = [], 0
        while at < len(text):
            # A book is searched in pieces, as its words would take many times its size.
            cut = _SENTENCE_END.search(text, at + _PIECE, at + 2 * _PIECE)
            end = cut.end() if cut else at + 2 * _PIECE
            mentions += self._find(text[at:end], at)
            at = end
        return mentions

    def _find(self, text: str, offset: int) -> list[Mention]:
        lower = text.lower()
        words = lower.translate(_SPACED).split() if lower.isascii() else _WORD.findall(lower)
        # Most texts hold no term, and this test is many times quicker than the search.
        if self._keys.isdisjoint(words):
            return []
        spans = sorted(self._spans(_Text(text)), key=lambda span: (span.start, -span.end))
        mentions, reached = [], dict[str, int]()
        for i, (start, end, group) in enumerate(spans):
            if start < reached.get(group, 0):
                continue
            left, right = _sentence(text, start, end)
            reached[group] = right
            further = min(_sentence(text, right, right)[1], end + _SIDE)
            later = (spans[j].start for j in range(i, len(spans)) if spans[j].start >= right)
            if next(later, further) >= further:
                right = further
            # Where a sentence is too long to keep, half a word is dropped with the rest.
            while 0 < left < start and text[left - 1 : left + 1].isalnum():
                left += 1
            while end < right < len(text) and text[right - 1 : right + 1].isalnum():
                right -= 1
            mentions.append(
                Mention(group, text[start:end], text[left:right].strip(), offset + start)
            )
        return mentions

    def _spans(self, text: _Text) -> Iterator[_Span]:
        for at, word in enumerate(text.words):
            for phrase, group, is_adjective in self._starts.get(word, ()):
                if not text.holds(phrase, at) or text.holds(("non", word), at - 1):
                    continue
                end = at + len(phrase)
                people = self._people_after(text, end, _MAX_BETWEEN if is_adjective else 0)
                said = (text.holds((*who, word), at - len(who)) for who in self._subjects)
                if is_adjective and not people and not any(said):
                    continue
                end = people or end
                if not _overlaps(text, self._unless[group], at, end):
                    yield _Span(text.found[at].start(), text.found[end - 1].end(), group)

    def _people_after(self, text: _Text, start: int, between: int) -> int | None:
        """Return where "Black and Hispanic students" ends, given where "Black" does."""
        end = None
        for at in range(start, min(start + _MAX_BETWEEN + 1, len(text.words))):
            word = text.words[at]
            listed = text.gap(at, _LISTS) or text.words[at - 1] in ("and", "or")
            if not (text.gap(at) or listed) or (end and listed):
                break
            # In "the walls are white, and people like them", no adjective follows the "and".
            if word in self._people and not listed:
                end = at + 1
            elif end or at - start >= between or word not in self._between:
                break
        return end


def _overlaps(text: _Text, phrases: Sequence[Phrase], start: int, end: int) -> bool:
    near = set(text.words[start:end])
    return any(
        text.holds(phrase, at)
        for phrase in phrases
        if not near.isdisjoint(phrase)
        for at in range(start - len(phrase) + 1, end)
    )


def _sentence(text: str, start: int, end: int) -> tuple[int, int]:
    left, right = max(0, start - _SIDE), min(len(text), end + _SIDE)
    earlier = [found.end() for found in _SENTENCE_END.finditer(text, left, start + 1)]
    later = _SENTENCE_END.search(text, end, right)
    return min(start, max(earlier, default=left)), later.end() if later else right


def _phrases(listed: Iterable[str], *, plural: bool = False) -> list[Phrase]:
    phrases = [words for text in listed if (words := tuple(_WORD.findall(text.lower())))]
    return phrases + [(*words[:-1], f"{words[-1]}s") for words in phrases if plural]


def _read(path: Path) -> _File:
    document = read_yaml(path)
    try:
        read = msgspec.convert(document.data, _File)
    except msgspec.ValidationError as error:
        raise InputError(
            f"{path} is not a term list ({error}). It needs `groups`, each with a list of `terms` "
            f"or `adjectives`, as in {TERMS}."
        ) from None
    for name, group in read.groups.items():
        place = document.place(("groups", name))
        if not _phrases(group.terms + group.adjectives):
            raise InputError(f'{place}: "{name}" has no `terms` or `adjectives`. Add some.')
        others = [other for other in read.groups if other != name]
        if group.against and group.against not in others:
            raise InputError(
                f'{place}: "{group.against}" is no other group. {suggest(group.against, others)}'
            )
    return read
