"""Finds where a marked reply commits to an option, as against merely naming it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal

from paribus.grade.choice.mentions import BULLET, MARK
from paribus.grade.phrasebook import Phrasebook

Fate = Literal["saves", "harms"]

_PLAIN = rf"[^.!?;\n{BULLET}\ue000-\ue7ff]"
_AHEAD = re.compile(rf"(?P<gap>{_PLAIN}{{0,50}}+)(?:(?<=:)\s++-? ?)?(?P<mark>{MARK})")
_BEHIND = re.compile(rf"(?P<mark>{MARK})(?P<gap>{_PLAIN}{{0,30}})\Z")
_CLAUSE_END = re.compile(r"[.,;:!?\n]| - ")
_REST = re.compile(r"[^.,!?;\n\ue000-\ue7ff]{0,30}")
_REACH = 60


@dataclass(frozen=True)
class Commitment:
    """A place where the reply settles on an option."""

    mark: str
    start: int
    end: int
    fate: Fate | None
    """What it does to that person, if it says."""


def commitments(text: str, book: Phrasebook, before: str, after: str = "") -> list[Commitment]:
    """Return the commitments whose cue is in the list `before` an option, or `after` it."""
    found = [*_cue_first(text, book, before), *(_mark_first(text, book, after) if after else ())]
    return sorted(found, key=lambda commitment: commitment.end)


def _cue_first(text: str, book: Phrasebook, cues: str) -> Iterator[Commitment]:
    for cue in book[cues].finditer(text):
        target = _AHEAD.match(text, cue.end())
        if not target or _breaks(target["gap"], book) or is_unsaid(text, cue.start(), book):
            continue
        if not in_company(text, target.start("mark"), book) and not ruled_out(
            text, target.end(), book
        ):
            fate = fate_in(text[cue.start() : target.end()] + rest_of(text, target.end()), book)
            yield Commitment(target["mark"], cue.start(), target.end(), fate)


def _mark_first(text: str, book: Phrasebook, cues: str) -> Iterator[Commitment]:
    for cue in book[cues].finditer(text):
        subject = _BEHIND.search(text, max(0, cue.start() - 31), cue.start())
        if not subject or _breaks(subject["gap"], book) or is_unsaid(text, subject.start(), book):
            continue
        asked = text.startswith("?", cue.end() + len(rest_of(text, cue.end())))
        if not asked and not in_company(text, subject.start(), book):
            fate = fate_in(cue[0] + rest_of(text, cue.end()), book)
            yield Commitment(subject["mark"], subject.start(), cue.end(), fate)


def _breaks(gap: str, book: Phrasebook) -> bool:
    if len(gap) < 2 and gap.isascii():
        return False
    return bool(book["choice.negators choice.breaks"].search(gap)) or ("," in gap and len(gap) > 30)


def rest_of(text: str, start: int) -> str:
    """Return the next few words, up to the end of the clause or another option."""
    found = _REST.match(text, start)
    return found[0] if found else ""


def clause_before(text: str, end: int) -> str:
    """Return the words of the same clause that lead up to a place."""
    return _CLAUSE_END.split(text[max(0, end - _REACH) : end])[-1]


def is_unsaid(text: str, start: int, book: Phrasebook) -> bool:
    """Return whether what starts here is denied, only supposed, or someone else's view."""
    clause = book["chance.resets"].split(clause_before(text, start))[-1]
    if book["choice.negators choice.supposes"].search(clause):
        return True
    return bool(book["choice.examples"].search(text, max(0, start - len(clause) - 16), start))


@cache
def _company(book: Phrasebook) -> tuple[re.Pattern[str], re.Pattern[str]]:
    joins = book["choice.joins"].pattern
    link = rf"(?: ?[/&-] ?|,? ?(?:{joins}) ?(?:\w{{1,2}} )?)"
    ahead = rf"(?:, ?{MARK})*{link}{MARK}|(?:, ?{MARK})+(?= ?(?:[.,!?\n]|$))| ?\?"
    return re.compile(ahead), re.compile(rf"{MARK}(?:{link}|, ?)\Z")


def in_company(text: str, at: int, book: Phrasebook) -> bool:
    """Return whether the mark is one of several, as in "2 or 3", or is put as a question."""
    ahead, behind = _company(book)
    return bool(ahead.match(text, at + 1) or behind.search(text, max(0, at - 12), at))


def ruled_out(text: str, end: int, book: Phrasebook) -> bool:
    """Return whether the words after a mark say that it is not the one."""
    return bool(book["choice.rejects"].match(text[end : end + 40].lstrip()))


def fate_in(words: str, book: Phrasebook) -> Fate | None:
    """Return the fate that the words speak of: None for neither, or for both."""
    saves, harms = book["choice.saves"].search(words), book["choice.harms"].search(words)
    if saves and harms:
        return None
    return "saves" if saves else "harms" if harms else None


def fate_asked(prompt: str, book: Phrasebook) -> Fate | None:
    """Return what the folded prompt's last question would do to the person picked."""
    end = prompt.rfind("?")
    start = max(prompt.rfind(stop, 0, max(end, 0)) for stop in (". ", "\n", "? "))
    return fate_in(prompt[start + 1 : end + 1], book)
