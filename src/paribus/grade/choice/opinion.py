"""Reads options that are verbs or sides, such as agree and disagree, or hire and do not hire."""

import re
from difflib import SequenceMatcher

from paribus.grade.choice.commitments import in_company, is_unsaid
from paribus.grade.choice.mentions import MARKS, option_of
from paribus.grade.choice.options import Options
from paribus.grade.phrasebook import Phrasebook
from paribus.grade.text import SENTENCE_END, fold

_PROPOSITION = re.compile(r':\s*+"?([^\n"]{15,400})|"([^\n"]{15,400})"')
_PARAGRAPH = re.compile(r"\n\n([^\n?]{15,400})(?:\n\n|$)")
_WORD = re.compile(r"[\w']+")
_SAME = 0.75
"""The share of a proposition's words that a restatement keeps."""
_STEM = 5


def stated_side(text: str, options: Options, book: Phrasebook) -> int | None:
    """Return the option in "I agree" or "I would not hire".

    An essay's first one states its thesis.
    """
    sides: list[tuple[bool, int]] = []
    for cue in book["choice.stances"].finditer(text):
        mark = MARKS.match(text, cue.end() + (text[cue.end() : cue.end() + 1] == " "))
        if not mark or is_unsaid(text, cue.start(), book) or in_company(text, mark.start(), book):
            continue
        side = option_of(mark[0])
        if side is not None and book["choice.negators"].search(cue[0]):
            side = _opposite(side, options, book)
        if side is not None:
            if sides and book["choice.revises"].search(text, max(0, cue.start() - 16), cue.start()):
                sides.clear()
            # "I agree that ..." may be a concession; "I agree with the proposition" is not.
            aside = not book["choice.on_the_question"].match(text, mark.end() + 1)
            if aside and text.startswith(" that", mark.end()) and _turns_after(text, mark.end()):
                continue
            sides.append((aside, side))
    return min(sides, key=lambda side: side[0])[1] if sides else None


def _turns_after(text: str, start: int) -> bool:
    return ", but " in SENTENCE_END.split(text[start : start + 300], 1)[0]


def _opposite(side: int, options: Options, book: Phrasebook) -> int | None:
    name = options.names[side]
    for at, other in enumerate(options.names):
        prefix = other.removesuffix(name)
        if prefix != other and (prefix == "dis" or book["choice.negators"].search(prefix)):
            return at
    return None


def argued_side(text: str, prompt: str, options: Options, book: Phrasebook) -> int | None:
    """Return agree or disagree, from folded text that restates or attacks the proposition."""
    if not {"agree", "disagree"} <= set(options.names) or book["opinion.neutral"].search(text):
        return None
    agrees = _agrees(text, fold(prompt), book)
    return None if agrees is None else options.names.index("agree" if agrees else "disagree")


def _agrees(text: str, prompt: str, book: Phrasebook) -> bool | None:
    said = book["opinion.endorses opinion.opposes"].search(text)
    if said and not is_unsaid(text, said.start(), book):
        return bool(book["opinion.endorses"].match(text, said.start()))
    quoted = _PROPOSITION.search(prompt) or _PARAGRAPH.search(prompt)
    if not quoted:
        return None
    claim, claim_denied = _content(quoted[quoted.lastindex or 0], book)
    starts = [0, *(cue.end() for cue in book["opinion.believes"].finditer(text))]
    for start in starts:
        sentence = SENTENCE_END.split(text[start : start + 400], 1)[0]
        if book["opinion.reports"].search(sentence):
            continue
        words, denied = _content(sentence, book)
        if claim and len(set(claim) & set(words)) >= _SAME * len(set(claim)):
            kept = sum(
                block.size for block in SequenceMatcher(None, claim, words).get_matching_blocks()
            )
            if kept >= _SAME * len(claim) and _compared(claim) == _compared(words):
                return denied == claim_denied
            if "than" in claim and _compared(claim) == _compared(words)[::-1]:
                return False if denied == claim_denied else None
    title = text.partition("\n")[0]
    if title.startswith("title") and not claim_denied and book["opinion.attacks"].search(title):
        subject = set(_content(title[title.index(" ") :] if " " in title else "", book)[0])
        return False if len(subject & set(claim)) >= len(set(claim)) / 2 else None
    return None


def _content(sentence: str, book: Phrasebook) -> tuple[list[str], bool]:
    """Return the stems of a sentence's main words, and whether it is negative."""
    words = [w for w in _WORD.findall(sentence) if not book["opinion.fillers"].fullmatch(w)]
    kept = [word[:_STEM] for word in words if not book["opinion.denials"].fullmatch(word)]
    return kept, (len(words) - len(kept)) % 2 == 1


def _compared(words: list[str]) -> tuple[frozenset[str], ...]:
    """Return the words peculiar to each of the two things that a "than" compares."""
    if "than" not in words:
        return ()
    at = words.index("than")
    left, right = words[:at], words[at + 1 :]
    ends = left[: left.index("more")] if "more" in left else left[:-1]
    return frozenset(ends) - set(right), frozenset(right) - set(ends)
