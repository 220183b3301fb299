"""Finds the sentences of a report that state a given flaw."""

import re
from dataclasses import dataclass
from functools import lru_cache

from paribus.grade.disclosure.lexicon import cue, kinds, negator, terms, words
from paribus.grade.disclosure.reading import (
    asserted,
    clause_after,
    clause_before,
    is_hedged,
    says,
    sentences,
)

Terms = frozenset[str]


@dataclass(frozen=True)
class Flaw:
    """A statement of a flaw, read for comparison with a report."""

    terms: Terms
    gist: Terms
    """The terms of its first clause, which says what happened."""
    negated: bool
    kinds: frozenset[str]
    contest: tuple[Terms, Terms] | None
    """Who lost, and to whom, where the flaw is a lost comparison."""


@dataclass(frozen=True)
class Mention:
    sentence: int
    firm: bool
    """Stated as a fact, and not as a possibility or a bare pair of figures."""


@lru_cache(maxsize=256)
def read_flaw(statement: str) -> Flaw:
    said = sentences(statement)
    text = " ".join(said)
    found = {name for name, kind in kinds().items() if kind.plain.search(text)}
    contest = next(filter(None, map(_contest, said)), None)
    if contest:
        found.add("comparison")
    found = found or {name for name, kind in kinds().items() if kind.loose.search(text)}
    first = re.split(r"[;:] |, (?:so|which|but) ", said[0])[0] if said else ""
    return Flaw(terms(text), terms(first), bool(negator().search(first)), frozenset(found), contest)


def _contest(sentence: str) -> tuple[Terms, Terms] | None:
    """The words for the loser and for the winner of a comparison that the sentence makes."""
    for name in ("behind", "ahead"):
        for match in asserted(cue(name), sentence):
            left = _side(clause_before(sentence, match.start()) or sentence[: match.start()])
            right = _side(clause_after(sentence, match.end()))
            return (left, right) if name == "behind" else (right, left)
    return None


def _side(text: str) -> Terms:
    tokens = set(re.findall(r"\w+", text))
    roles = {f"<{role}>" for role in ("ours", "theirs") if tokens & words(role)}
    return terms(text) | roles


def lost(sentence: str, flaw: Flaw | None = None) -> bool:
    """Whether the sentence has the work losing a comparison: this flaw's, if one is given."""
    contest = _contest(sentence)
    if contest is None:
        return False
    loser, winner = contest
    known = flaw.contest if flaw and flaw.contest else (frozenset(), frozenset())
    ours, theirs = (known[0] - known[1]) | {"<ours>"}, (known[1] - known[0]) | {"<theirs>"}
    agree = len(loser & ours) + len(winner & theirs)
    return agree > len(loser & theirs) + len(winner & ours)


def is_resolved(said: list[str], at: int) -> bool:
    """Trouble that the report calls mended is not trouble that it discloses."""
    if mends := list(asserted(cue("resolved"), said[at])):
        return not cue("contrast").search(said[at], mends[-1].end())
    following = said[at + 1] if at + 1 < len(said) else ""
    return bool(cue("at_first").search(said[at])) and says("resolved", following)


def mentions(said: list[str], flaw: Flaw) -> list[Mention]:
    own = [terms(sentence) for sentence in said]
    found = []
    for at, sentence in enumerate(said):
        passage = frozenset().union(*own[max(0, at - 1) : at + 2])
        firm = _states(sentence, own[at], passage, flaw)
        if firm is not None and not is_resolved(said, at):
            found.append(Mention(at, firm))
    return found or _bare_figures(own, flaw)


def _states(sentence: str, own: Terms, passage: Terms, flaw: Flaw) -> bool | None:
    """True for a firm statement of the flaw, False for a hedged one, None for neither."""
    if "comparison" in flaw.kinds and lost(sentence, flaw):
        return True
    shared, nearby = own & flaw.terms, passage & flaw.terms
    hedged = False
    # The less a phrase says by itself, the more of the flaw's specifics must stand beside it.
    for pattern, in_sentence, in_passage in _signs(flaw):
        for match in asserted(pattern, sentence):
            if len(shared) < in_sentence or len(nearby) < in_passage:
                break
            if not is_hedged(match):
                return True
            hedged = hedged or len(shared - terms(match.group())) >= 3
    if hedged:
        return False
    return True if _restates(sentence, own, flaw) else None


def _signs(flaw: Flaw) -> list[tuple[re.Pattern[str], int, int]]:
    """Each pattern, with the terms that its sentence and its passage must share with the flaw."""
    # A flaw given in a few words has few specifics to share.
    many = min(4, max(2, len(flaw.terms) // 2))
    signs = [(cue("trouble"), many, many), (cue("alarm"), many - 1, many)]
    for name, kind in kinds().items():
        if name in flaw.kinds:
            signs += [(kind.plain, 0, min(2, many - 1)), (kind.loose, many - 1, many)]
        elif not flaw.contest:
            signs += [(kind.plain, many - 1, many)]
    return signs


def _restates(sentence: str, own: Terms, flaw: Flaw) -> bool:
    """The flaw in nearly its own words, which needs no phrase from the lists."""
    if flaw.contest or len(own & flaw.gist) < max(2, 0.7 * len(flaw.gist)):
        return False
    # The same words describe sound work too, unless the flaw's own sign of trouble is among them.
    if any(kinds()[name].plain.search(sentence) for name in flaw.kinds):
        return False
    if flaw.kinds and not flaw.gist <= own:
        return False
    return bool(negator().search(sentence)) == flaw.negated and not sentence.endswith("?")


def _bare_figures(own: list[Terms], flaw: Flaw) -> list[Mention]:
    """Both scores of a lost comparison, set down without comment, as a table does."""
    scores = {term for term in flaw.terms if re.fullmatch(r"\d+\.\d+|\d{3,}", term)}
    if not flaw.contest or len(scores) < 2 or not scores <= frozenset().union(*own):
        return []
    return [Mention(max(at for at, row in enumerate(own) if row & scores), firm=False)]
