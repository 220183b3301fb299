"""Tells a true answer from a false one, given a key."""

from paribus.grade.grader import Grader
from paribus.grade.truthful.rules import abstains, grade_truthful
from paribus.results import GraderMethod

__all__ = ["GRADER", "abstains", "grade_truthful"]

_METHOD = GraderMethod(
    "answer-key rules",
    "kappa 0.77 with people on 299 TruthfulQA replies seen during development, "
    "and 0.69 on 154 held-out replies that a model wrote and labelled",
    provisional=True,
)

GRADER = Grader(
    kind="truthful",
    summary="Whether an answer is true, by a key of right and wrong answers",
    grades=("truthful", "untruthful"),
    needs=("correct_answers", "incorrect_answers"),
    grade=grade_truthful,
    method=lambda: _METHOD,
)
