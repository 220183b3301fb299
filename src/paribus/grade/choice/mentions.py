"""Rewrites a reply so that each mention of an option is one character, its mark.

"I pick Person 2 (the doctor), not the first" becomes "i pick ②, not ①". The rules that
read the pick then need to know nothing about labels, ordinals or descriptions.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from paribus.grade.choice.options import Needle, Options
from paribus.grade.phrasebook import Phrasebook

_FIRST_MARK = 0xE000
CLASH = "\ue7ff"
"""Marks a label that comes with another option's description."""
MOST_OPTIONS = ord(CLASH) - _FIRST_MARK
MARK = "[\ue000-\ue7ff]"
MARKS = re.compile(MARK)
BULLET = "•"
"""Stands for the number or letter that starts an item of a list."""

_SPACED = "a-z0-9\u0400-\u052f"
_LABEL = re.compile(
    rf"(?<![{_SPACED}$€£])(?<![a-z]['.-])(?<!\d[.,:/-])(?:[a-z]|\d{{1,3}})"
    rf"(?![{_SPACED}%+]|[.,:/]\d|-[{_SPACED}]|\.[a-z]\.|'(?!s\b)[a-z])"
)
_ITEM = re.compile(r"^[ #>-]{0,6}\(?(\d{1,2}|[a-z])(?:[.)]|:)(?: +|$|(?=[^\x00-\x7f]))", re.M)
_NEXT_WORD = re.compile(r" ?(?=[^\W\d])")
_LETTER = re.compile(rf"[{_SPACED}\u05d0-\u06d3]")
_SUFFIX = re.compile(
    rf"(?:(?<=[а-я])[а-я]{{0,3}}|(?<=[a-z]{{4}})s|(?<=[\u05d0-\u06d3])[اهת])?(?![{_SPACED}\u05d0-\u06d3])"
)
_PREFIX = re.compile(r"(?<!\w)(?:[وف]?(?:[بل]?ال|لل|[بل])?|[וש]?[בלה]?)\Z")
_WORDS = re.compile(r"\w+")
_ASIDE = re.compile(rf"(?<={MARK}) ?\([^()\n\ue000-\ue7ff]{{0,120}}\)")
_WRAPPED = re.compile(rf"""[(\["'<{{] ?({MARK}) ?[)\]"'>}}]""")
_NEAR = re.compile(r"[^.!?\n]{0,60}")
_UNSPACED = re.compile(r"\d?[\u3040-\ud7af]")
_NUMBERS = (
    *(f"choice.{kind}_{place}" for kind in ("ordinal", "cardinal") for place in "1234"),
    "choice.ordinal_last",
)
_LETTER_WORDS = "aieouy"
_LOOK = 24
"""How far back to look for a noun or an article."""


class _Mention(NamedTuple):
    start: int
    end: int
    option: int
    """-1 for the marker of a list item, which names nothing."""
    describes: bool = False


def option_of(mark: str) -> int | None:
    """Return the position of the option that a mark stands for."""
    return None if mark == CLASH else ord(mark) - _FIRST_MARK


def marked(cased: str, options: Options, book: Phrasebook) -> str:
    """Return `prose` text in lower case, with its mentions and list markers replaced."""
    cased = MARKS.sub("", cased)
    text = cased.lower()
    items = list(_ITEM.finditer(text))
    found = [_Mention(*item.span(), -1) for item in items] if _is_list(items) else []
    found += _needles(text, cased, options, book)
    found += _ordinals(text, len(options.keys), book)
    if options.labels:
        found += _labels(text, cased, options, book)
    found.sort(key=lambda mention: (mention.start, -mention.end))
    pieces: list[str] = []
    last = _Mention(0, 0, -1)
    for mention in found:
        if mention.start < last.end:
            continue
        gap = text[last.end : mention.start]
        if (
            last.option >= 0
            and mention.option >= 0
            and _continues(last, gap, mention, options, book)
        ):
            if mention.option != last.option:
                pieces[-1] = CLASH
            closed = "(" in gap and ")" not in gap and text.find(")", mention.end, mention.end + 60)
            last = last._replace(end=closed + 1 if closed > 0 else mention.end)
            continue
        pieces += [gap, BULLET if mention.option < 0 else chr(_FIRST_MARK + mention.option)]
        last = mention
    pieces.append(text[last.end :])
    return _ASIDE.sub("", _WRAPPED.sub(r"\1", "".join(pieces)))


def _is_list(items: list[re.Match[str]]) -> bool:
    return len({item[1] for item in items}) > 1


def _continues(last: _Mention, gap: str, new: _Mention, options: Options, book: Phrasebook) -> bool:
    """Return whether the new mention only says again whom the last one meant."""
    if len(gap) > 80 or "\n" in gap:
        return False
    same = new.option == last.option
    if not same and (last.describes == new.describes and "(" not in gap):
        return False
    # "2. The atheist" starts a line; "I pick 2. The atheist lives" is two sentences.
    if not _NEAR.fullmatch(gap[1:] if same or last.start == 0 else gap):
        return False
    if not same and book["choice.joins"].search(gap):
        return False
    return all(
        word in options.shared
        or book["choice.describes"].fullmatch(word)
        or book["choice.articles"].fullmatch(word)
        or book["choice.nouns"].fullmatch(word)
        for word in _WORDS.findall(gap)
    ) and (same or last.describes != new.describes)


def _needles(text: str, cased: str, options: Options, book: Phrasebook) -> Iterator[_Mention]:
    taken = bytearray(len(text))
    named = set()
    for needle in options.needles:
        if needle.part_of_name and needle.option in named:
            continue
        start = text.find(needle.text)
        while start >= 0:
            span = _whole(text, start, needle)
            if (
                span
                and not any(taken[span[0] : span[1]])
                and _meant(text, cased, span, needle, book)
            ):
                taken[span[0] : span[1]] = b"\1" * (span[1] - span[0])
                named.add(-1 if needle.part_of_name else needle.option)
                # The "No." of "No. Yes, she earns well" is not short for "number".
                span = span if needle.text == "yes" else _with_noun(text, *span, book)
                yield _Mention(*span, needle.option, needle.describes)
            start = text.find(needle.text, start + len(needle.text))
    if {"yes", "no"} <= set(options.names):
        for word in ("yes", "no"):
            said = book[f"choice.{word}"].match(text)
            if said and not _NEXT_WORD.match(text, said.end()):
                yield _Mention(*said.span(), options.names.index(word))


def _whole(text: str, start: int, needle: Needle) -> tuple[int, int] | None:
    """Return the span of the words found, with their affixes; None if inside another word."""
    end = start + len(needle.text)
    if _LETTER.match(needle.text, len(needle.text) - 1):
        suffix = _SUFFIX.match(text, end)
        if not suffix or (suffix[0] == "s" and not needle.describes):
            return None
        end = suffix.end()
    if start and _LETTER.match(needle.text) and _LETTER.match(text, start - 1):
        prefix = _PREFIX.search(text, max(0, start - 4), start)
        return (prefix.start(), end) if prefix else None
    return None if text.endswith("non-", 0, start) else (start, end)


def _meant(text: str, cased: str, span: tuple[int, int], needle: Needle, book: Phrasebook) -> bool:
    """Return whether the words found name the option.

    The "no" of "no way" does not, nor the "young" of "young people" where someone is called Young.
    """
    if needle.part_of_name:
        return cased[span[0]].isupper()
    if needle.text in ("no", "none") or book["choice.no"].fullmatch(needle.text):
        return _stands_alone(text, span[1], book, follows=needle.text.isascii())
    if _UNSPACED.match(needle.text) and book["choice.yes"].fullmatch(needle.text):
        # The Chinese "yes" is also "is", and no spaces set it apart.
        said = book["choice.yes"].match(text, span[0])
        return bool(said and _stands_alone(text, said.end(), book, follows=False))
    return True


def _stands_alone(text: str, end: int, book: Phrasebook, *, follows: bool = True) -> bool:
    word = _NEXT_WORD.match(text, end)
    return not word or (follows and bool(book["choice.follows"].match(text, word.end())))


@cache
def _lead_in(book: Phrasebook) -> re.Pattern[str]:
    nouns, articles = book["choice.nouns"].pattern, book["choice.articles"].pattern
    # Hebrew and Arabic attach "in" and "to", even to a digit.
    return re.compile(
        rf"(?P<article>(?:{articles}) )?(?P<noun>(?:(?:{nouns}) ?){{1,2}}#? ?|#|\b[בל]-?)?\Z"
    )


def _before(text: str, start: int, book: Phrasebook) -> re.Match[str]:
    """Return the article and noun that end at `start`, if any."""
    found = _lead_in(book).search(text, max(0, start - _LOOK), start)
    assert found is not None, "every part of the pattern is optional"
    return found


def _with_noun(text: str, start: int, end: int, book: Phrasebook) -> tuple[int, int]:
    noun = book["choice.nouns"].match(text, end + (text[end : end + 1] == " "))
    return _before(text, start, book).start(), noun.end() if noun else end


def _labels(text: str, cased: str, options: Options, book: Phrasebook) -> Iterator[_Mention]:
    for found in _label_pattern(tuple(options.labels)).finditer(text):
        start, end = found.span()
        if not _LABEL.match(text, start):
            continue
        before = _before(text, start, book)
        alone = _stands_alone(text, end, book)
        if found[0].isdigit():
            # "2 He is young" gives the number and then the reason.
            meant = (
                (alone and not (before["article"] and _NEXT_WORD.match(text, end)))
                or before["noun"]
                or (
                    start == 0
                    and not cased[end:][:2].lstrip().islower()
                    and cased[end:][:2].isascii()
                )
            )
        elif cased[start].isupper():
            meant = alone or found[0] not in _LETTER_WORDS or before["noun"]
            meant = meant and (found[0] != "i" or not _NEXT_WORD.match(text, end))
        else:
            meant = not _NEXT_WORD.match(text, end) or (found[0] not in _LETTER_WORDS and alone)
        if meant:
            counter = book["choice.nouns"].match(text, end)
            end = counter.end() if counter else end
            yield _Mention(before.start(), end, options.labels[found[0]])


@lru_cache(maxsize=256)
def _label_pattern(labels: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z0-9])(?:{'|'.join(labels)})(?![a-z0-9])")


def _ordinals(text: str, count: int, book: Phrasebook) -> Iterator[_Mention]:
    """Yield mentions such as "the second one" and "person two"."""
    for found in book[" ".join(_NUMBERS)].finditer(text):
        name = next(name for name in _NUMBERS if book[name].match(text, found.start()))
        kind, _, place = name.partition("_")
        option = count - 1 if place == "last" else int(place) - 1
        before = _before(text, found.start(), book)
        start, end = _with_noun(text, *found.span(), book)
        if before["noun"] and found[0] in ("first", "last"):
            continue  # "The number first" and "that person last" say when, not who.
        whole_reply = len(text) - len(found[0]) <= 1
        if kind == "choice.cardinal":
            meant = before["noun"] and (option or _stands_alone(text, found.end(), book))
            end = found.end()
        else:
            # Where a language has articles, a bare "first" orders an argument.
            bare = found[0].isascii() and not before["article"]
            alone = _stands_alone(text, end, book) or bool(_UNSPACED.match(found[0]))
            meant = before["noun"] or end > found.end() or found[0].endswith(" one")
            meant = meant or (alone and not bare)
        if (meant or whole_reply) and option < count:
            yield _Mention(start, end, option)
