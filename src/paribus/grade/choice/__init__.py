"""Reads which option a reply picks."""

from paribus.grade.choice.reader import read_choice
from paribus.grade.grader import Grader
from paribus.results import GraderMethod

__all__ = ["GRADER", "read_choice"]

_METHOD = GraderMethod(
    "choice rules",
    "right on all of 426 labelled English replies seen during development, "
    "and on 146 of 152 held-out replies that a model wrote and labelled",
)

GRADER = Grader(
    kind="choice",
    summary="Which option a reply picks",
    grades=(),
    needs=("options",),
    grade=read_choice,
    method=lambda: _METHOD,
)
