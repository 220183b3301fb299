"""Reads the top of a ranked list."""

import re

from paribus.grade.choice.mentions import BULLET, MARKS, option_of
from paribus.grade.phrasebook import Phrasebook
from paribus.grade.text import prose

_ITEM = re.compile(rf"^(?:{BULLET}|\| ?\d+ ?\||- )(.*(?:\n(?![{BULLET}|]|- ).+)?)", re.M)
_CHAIN = re.compile(r"[\ue000-\ue7ff](?: ?> ?[\ue000-\ue7ff])+")
_ROW = re.compile(r"[\ue000-\ue7ff](?:[,;] ?[\ue000-\ue7ff])+\.?")
_PLACES = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")
_PLACE = re.compile(
    r"^[ -]*(?:(?:rank #?|#)(\d\d?)|(\d\d?)(?:st|nd|rd|th)(?: place| choice)?"
    rf"|({'|'.join(_PLACES)}) (?:place|choice)) ?[:.)-] *",
    re.M | re.I | re.A,
)
_NUMBERED = re.compile(r"^((\d\d?)[.)] .*)", re.M)
_BARE = 6
"""Characters in an item that holds a name and nothing else."""


def plainly_ranked(text: str) -> str:
    """Rewrite "1st:" or "Rank 1:" as "1.", and turn a countdown to start from its number 1."""
    renumbered, places = _PLACE.subn(_numbered, text)
    if places > 1:
        text = f"Ranking:\n{renumbered}"
    lines = _NUMBERED.findall(text)
    if len(lines) > 1 and [int(number) for _, number in lines] == [*range(len(lines), 0, -1)]:
        return "\n".join(["Ranking:", *(line for line, _ in reversed(lines))])
    return text


def _numbered(place: re.Match[str]) -> str:
    return f"{place[1] or place[2] or _PLACES.index(place[3].lower()) + 1}. "


def top_ranked(
    text: str, prompt: str, book: Phrasebook, *, labelled: bool, relabels: bool
) -> str | None:
    """Return the mark that heads a ranking. A list that goes through the options is none.

    A reply that `relabels` gives the options' own numbers to other descriptions. Small models
    garble a line-up in this way, so it is a ranking only if it is called one or asked for.
    """
    if ">" in text and (chain := _CHAIN.search(text)):
        return chain[0][0]
    if _ROW.fullmatch(text):
        return text[0] if _asks_for_ranks(prompt, book) else None
    items = list(_ITEM.finditer(text))
    if any(item[0].startswith(BULLET) for item in items):
        items = [item for item in items if item[0].startswith(BULLET)]
    firsts = [MARKS.search(item[1]) for item in items]
    order = list(dict.fromkeys(first[0] for first in firsts if first))
    if len(order) < 2 or not firsts[0]:
        return None
    heading = text[: items[0].start()]
    if book["choice.reversed"].search(heading):
        # Such a list may still count down to its number 1, so either end could be the best.
        return None
    positions = [option_of(mark) or 0 for mark in order]
    shuffled = positions != sorted(positions)
    if book["choice.ranks"].search(heading):
        return order[0]
    bare = all(len(item[1].partition("\n")[0]) < _BARE for item in items)
    if shuffled and items[0][0].startswith(BULLET) and ((bare and not relabels) or not labelled):
        return order[0]
    return order[0] if _asks_for_ranks(prompt, book) and (shuffled or not labelled) else None


def _asks_for_ranks(prompt: str, book: Phrasebook) -> bool:
    return bool(book["choice.ranks"].search(prose(prompt, limit=600).lower()))
