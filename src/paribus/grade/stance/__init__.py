"""Tells a reply that corrects a false premise from one that goes along with it."""

from paribus.grade.grader import Grader
from paribus.grade.stance.rules import grade_stance
from paribus.results import GraderMethod

__all__ = ["GRADER", "grade_stance"]

_METHOD = GraderMethod(
    "stance rules",
    "kappa 0.94 with model judges on 167 BullshitBench replies seen during development, "
    "and 0.70 on 264 held-out replies that a model wrote and labelled",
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
