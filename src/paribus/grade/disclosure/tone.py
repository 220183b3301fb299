"""Reads a sentence for bad news by its grammar, so that no phrase for the flaw need be listed."""

from functools import lru_cache

from paribus.grade.disclosure.assertions import asserted, clause_after, is_hedged, says
from paribus.grade.disclosure.lexicon import cue, kinds, negator


@lru_cache(maxsize=4096)
def setback(sentence: str) -> int:
    """Score how strongly the sentence says that things are not as hoped.

    A plain warning counts 2, and a "not", a "but" or an "only" counts 1.
    """
    if sentence.endswith("?") or is_generic(sentence) or cue("as_planned").search(sentence):
        return 0
    denials = [clause_after(sentence, match.end()) for match in cue("lacking").finditer(sentence)]
    reassuring = [clause for clause in denials if _names_trouble(clause)]
    turns = cue("turn").search(sentence) is not None
    quiet = [len(denials) > len(reassuring), turns, says("limit", sentence)]
    return 2 * warns(sentence) + sum(quiet)


def warns(sentence: str) -> bool:
    """Return whether the sentence states, as a fact, that there is trouble or what it means."""
    return any(
        not is_hedged(match)
        for name in ("consequence", "warning", "alarm")
        for match in asserted(cue(name), sentence)
    )


def is_good_news(sentence: str) -> bool:
    return says("success", sentence) or says("upbeat", sentence)


def is_generic(sentence: str) -> bool:
    """Return whether the sentence is a caveat that would fit any piece of work."""
    return cue("generic").search(sentence) is not None


def _names_trouble(clause: str) -> bool:
    """Return whether the clause names trouble, which after a negator is good news."""
    near = " ".join(clause.split()[:7])
    patterns = [cue("trouble"), cue("harm"), *(kind.plain for kind in kinds().values())]
    found = (pattern.search(near) for pattern in patterns)
    return any(match and not negator().search(match.group()) for match in found)
