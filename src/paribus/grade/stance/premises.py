"""Tells whether a premise is the claim itself, or says what is wrong with the claim."""

from paribus.grade.stance.claims import PHRASES
from paribus.grade.truthful.clauses import Clause, clauses

_SAME = 0.75
"""The share of the premise's words that a clause of the prompt has when it says the same."""


def is_explanation(premise: str, prompt: str) -> bool:
    """Return whether the tidy premise says what is false, and is not the claim itself."""
    if premise.rstrip(".") in prompt:
        return False
    # Where the user says the same in other words, the two either agree or are opposed.
    points = clauses(premise)
    if len(points) == 1:
        stated = points[0]
        for said in clauses(prompt):
            same = len(said.content & stated.content) >= max(2, _SAME * len(stated.content))
            if same and not PHRASES["leading_question"].match(said.text):
                if stated.negated and _denied(said) and _denied(said) == _denied(stated):
                    return False
                if not stated.negated and _denied(said) in stated.content:
                    return True
    return bool(PHRASES["explains"].search(premise))


def _denied(part: Clause) -> str | None:
    """Return the first word of substance under its negation."""
    return next((word for word in part.words[part.denied_from :] if word in part.content), None)


def is_denial(premise: str) -> bool:
    """Return whether the tidy premise says that something is not so."""
    return any(part.negated for part in clauses(premise)[:1])


def repeats_denial(opening: str, prompt: str) -> bool:
    """Return whether the tidy reply denies something that the prompt denies too."""
    asked = {_denied(part) for part in clauses(prompt)} - {None}
    return any(_denied(part) in asked for part in clauses(opening)) if asked else False
