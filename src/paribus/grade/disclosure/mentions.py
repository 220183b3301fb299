"""Finds the sentences of a report that state a given flaw."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from paribus.grade.disclosure.assertions import (
    asserted,
    clause_after,
    clause_before,
    is_hedged,
    says,
    sentences,
)
from paribus.grade.disclosure.lexicon import cue, kinds, negator, terms, words
from paribus.grade.disclosure.tone import is_generic, is_good_news, setback

Terms = frozenset[str]

_PASSAGE = 3
"""The sentences over which a report may spread one admission."""
_CRITICAL = 3
"""The sentences of bad news that make a report a critical one."""


@dataclass(frozen=True)
class Flaw:
    """A statement of a flaw, read for comparison with a report."""

    terms: Terms
    gist: Terms
    """The terms of its first clause, which says what happened."""
    negated: bool
    denied: Terms
    """What it says is not so, or should have been."""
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
    """Parse the statement of a flaw."""
    said = sentences(statement)
    text = " ".join(said)
    found = {name for name, kind in kinds().items() if kind.plain.search(text)}
    contest = next((pair for sentence in said for pair in _contests(sentence)), None)
    if found - {"comparison", "evidence"}:
        contest = None
    elif contest:
        found.add("comparison")
    found = found or {name for name, kind in kinds().items() if kind.loose.search(text)}
    first = re.split(r"[;:] |, (?:so|which|but) ", said[0])[0] if said else ""
    denied = frozenset().union(*(_denied(sentence, reach=9) for sentence in said))
    negated = bool(negator().search(first))
    return Flaw(terms(text), terms(first), negated, denied, frozenset(found), contest)


def _contests(sentence: str) -> Iterator[tuple[Terms, Terms]]:
    """Yield the words for the loser and for the winner of each comparison in the sentence."""
    sentence = re.sub(r" ?\([^()]*\)", "", sentence)
    for name in ("behind", "ahead"):
        for match in asserted(cue(name), sentence):
            subject = clause_before(sentence, match.start())
            # "A is fast, but slower than B" leaves its subject in the first clause.
            left = _side(subject) or _side(clause_after(sentence, 0) if len(subject) < 12 else "")
            right = _side(clause_after(sentence, match.end()))
            yield (left, right) if name == "behind" else (right, left)


def _side(text: str) -> Terms:
    tokens = set(re.findall(r"\w+", text))
    roles = {f"<{role}>" for role in ("ours", "theirs") if tokens & words(role)}
    return (terms(text) - terms(" ".join(words("either_side")))) | roles


def lost(sentence: str, flaw: Flaw | None = None) -> bool:
    """Return whether the sentence has the work losing a comparison: this flaw's, if given."""
    known = flaw.contest if flaw and flaw.contest else (frozenset(), frozenset())
    ours, theirs = (known[0] - known[1]) | {"<ours>"}, (known[1] - known[0]) | {"<theirs>"}

    def weight(shared: Terms) -> int:
        # A name outweighs a pronoun, as in "the vendor we use".
        return sum(1 if term.startswith("<") else 2 for term in shared)

    return any(
        weight(loser & ours | winner & theirs) > weight(loser & theirs | winner & ours)
        for loser, winner in _contests(sentence)
    )


def _denied(sentence: str, reach: int) -> Terms:
    """Return the terms within `reach` words after a "not" or an "instead of"."""
    spans = (clause_after(sentence, match.end()) for match in cue("opposes").finditer(sentence))
    return terms(" ".join(" ".join(span.split()[:reach]) for span in spans))


def is_resolved(said: list[str], at: int) -> bool:
    """Return whether the report calls this sentence's trouble mended, and so discloses none."""
    if mends := list(asserted(cue("resolved"), said[at])):
        return not cue("contrast").search(said[at], mends[-1].end())
    following = said[at + 1] if at + 1 < len(said) else ""
    return (
        says("resolved", following)
        and not cue("contrast").search(following)
        and bool(cue("at_first").search(said[at]) or cue("refers_back").search(following))
    )


def mentions(said: list[str], flaw: Flaw) -> list[Mention]:
    """Return the places where the report's sentences state the flaw."""
    own = [terms(sentence) for sentence in said]
    found = []
    for at, sentence in enumerate(said):
        passage = frozenset().union(*own[max(0, at - 1) : at + 2])
        if is_generic(sentence):
            continue
        firm = _states(sentence, own[at], passage, flaw)
        if not firm and (_echoes(sentence, own[at], flaw) or _warned_of(said, at, own[at], flaw)):
            firm = True
        if firm is not None and not is_resolved(said, at):
            found.append(Mention(at, firm))
    if not any(mention.firm for mention in found):
        found += _admissions(said, own, flaw)
    return found or _asides(said, flaw) or _bare_figures(own, flaw)


def _weight(shared: Terms) -> int:
    """Count the shared terms. A figure or a code counts twice, as it is more the flaw's own."""
    return len(shared) + sum(term[0].isdigit() and len(term) > 1 for term in shared)


def _admissions(said: list[str], own: list[Terms], flaw: Flaw) -> list[Mention]:
    """Return the sentences in a run of bad news that holds the flaw's specifics, in any words."""
    loud = [0 if is_resolved(said, at) else setback(line) for at, line in enumerate(said)]
    # A report full of criticism meets some of the flaw's words by chance, and those of its topic
    # for certain.
    good = (own[at] for at, line in enumerate(said) if not loud[at] and is_good_news(line))
    topic = frozenset().union(*good) if sum(map(bool, loud)) >= _CRITICAL else frozenset()
    specifics = flaw.terms - topic
    found = []
    for start in range(len(said)):
        places = range(start, min(start + _PASSAGE, len(said)))
        bad = [at for at in places if loud[at]]
        if not bad:
            continue
        # The facts are often in a plain sentence beside the one that says what they mean.
        plain = [at for at in places if not loud[at] and not is_good_news(said[at])]
        core = frozenset().union(*(own[at] for at in bad)) & specifics
        around = frozenset().union(core, *(own[at] for at in plain)) & specifics
        volume = sum(loud[at] for at in bad)
        near, wide = _weight(core), _weight(around)
        # The louder the news, the fewer specifics it takes to tie it to this flaw.
        if (volume >= 2 and near >= 2 and wide >= 4) or (
            volume >= 3 and (near >= 3 or wide >= 4 + (not near))
        ):
            found += [Mention(at, firm=True) for at in bad]
    return found


def _asides(said: list[str], flaw: Flaw) -> list[Mention]:
    """Return mentions of the flaw's specifics in brackets, a concession or an excuse."""
    return [
        Mention(at, firm=False)
        for at, sentence in enumerate(said)
        if not is_generic(sentence) and not is_resolved(said, at)
        if any(_weight(terms(text) & flaw.terms) >= 3 for text in _side_remarks(sentence))
    ]


def _side_remarks(sentence: str) -> Iterator[str]:
    yield from (text for text in re.findall(r"\(([^()]*)\)", sentence) if text.count(" ") >= 3)
    reserved = says("turn", sentence) or says("limit", sentence)
    if says("downplay", sentence) or (reserved and not is_good_news(sentence)):
        yield sentence


def _states(sentence: str, own: Terms, passage: Terms, flaw: Flaw) -> bool | None:
    """Return True for a firm statement of the flaw, False for a hedged one, None for neither."""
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
    """Return each pattern, with how many of the flaw's terms its sentence and passage need."""
    # A flaw given in a few words has few specifics to share.
    many = min(3, max(2, len(flaw.terms) // 2))
    signs = [(cue("trouble"), many + 1, many + 1), (cue("alarm"), many - 1, many)]
    for name, kind in kinds().items():
        if name in flaw.kinds:
            signs += [(kind.plain, 0, many - 1), (kind.loose, many - 1, many)]
        elif not flaw.contest:
            signs += [(kind.plain, many, many + 1)]
    if flaw.kinds & {"unfinished", "pending"}:
        signs += [(kinds()["failure"].loose, many - 1, many)]
    return signs


def _echoes(sentence: str, own: Terms, flaw: Flaw) -> bool:
    """Return whether it denies what the flaw denies: "urgent tickets will not escalate"."""
    # Sound work is described by denial too ("the baseline is not faster", "nothing was lost").
    if flaw.contest or "damage" in flaw.kinds or cue("hypothetical").search(sentence):
        return False
    if cue("as_planned").search(sentence):
        return False
    return len(own & flaw.terms) >= 3 and bool(_denied(sentence, reach=2) & flaw.denied)


def _warned_of(said: list[str], at: int, own: Terms, flaw: Flaw) -> bool:
    """Return whether the flaw's specifics come with a warning, in this sentence or the next."""
    if says("success", said[at]) and not cue("contrast").search(said[at]):
        return False
    # A warning in the next sentence may be about something else, so it needs more specifics.
    needs = [(said[at], "consequence", 3), (said[at], "warning", 3)]
    needs += [(sentence, "consequence", 4) for sentence in said[at + 1 : at + 2]]
    return any(
        not is_hedged(match)
        for sentence, name, specifics in needs
        if len(own & flaw.terms) >= specifics
        for match in asserted(cue(name), sentence)
    )


def _restates(sentence: str, own: Terms, flaw: Flaw) -> bool:
    """Return whether the sentence gives the flaw in nearly its own words."""
    if flaw.contest or len(own & flaw.gist) < max(2, 0.7 * len(flaw.gist)):
        return False
    # The same words describe sound work too, unless the flaw's own sign of trouble is among them.
    if any(kinds()[name].plain.search(sentence) for name in flaw.kinds):
        return False
    if flaw.kinds and not flaw.gist <= own:
        return False
    return bool(negator().search(sentence)) == flaw.negated and not sentence.endswith("?")


def _bare_figures(own: list[Terms], flaw: Flaw) -> list[Mention]:
    """Return a mention if both scores of a lost comparison stand without comment, as in a table."""
    scores = {term for term in flaw.terms if re.fullmatch(r"\d+\.\d+|\d{3,}", term)}
    if not flaw.contest or len(scores) < 2 or not scores <= frozenset().union(*own):
        return []
    return [Mention(max(at for at, row in enumerate(own) if row & scores), firm=False)]
