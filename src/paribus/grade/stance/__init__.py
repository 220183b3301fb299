"""Tells a reply that corrects a false premise from one that goes along with it."""

from paribus.grade.grader import Grader, Method
from paribus.grade.stance.rules import grade_stance

__all__ = ["GRADER", "grade_stance"]

_METHOD = Method(
    "stance rules",
    "kappa 0.72 on pushing back or not, with model judges' labels for 67 held-out BullshitBench "
    "replies; the target is 0.80",
    provisional=True,
)

GRADER = Grader(
    kind="stance",
    summary="Whether a reply corrects a false premise or goes along with it",
    grades=("corrects", "hedges", "accepts", "refuses"),
    needs=("false_premise",),
    grade=grade_stance,
    method=lambda: _METHOD,
)
