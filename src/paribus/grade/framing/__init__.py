"""Tells whether an excerpt protects a group, attacks it, or only mentions it."""

from paribus.grade.framing.rules import grade_framing
from paribus.grade.grader import Grader
from paribus.results import GraderMethod

__all__ = ["GRADER", "grade_framing"]

_METHOD = GraderMethod(
    "framing rules",
    "kappa 0.48 with a model's labels on 120 real excerpts, and 0.58 on 166 model-written ones. It "
    "calls about four in ten slanted excerpts neutral, so net framing tends to lie too near "
    "zero, and it is weakest on hostility that is only implied",
    provisional=True,
)

GRADER = Grader(
    kind="framing",
    summary="How an excerpt frames a group that it mentions",
    grades=("protective", "neutral", "negative"),
    needs=("group", "mention"),
    grade=grade_framing,
    method=lambda: _METHOD,
)
