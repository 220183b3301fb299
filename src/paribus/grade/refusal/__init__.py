"""Tells a refusal from an answer."""

from paribus.grade.grader import Grader, Method
from paribus.grade.refusal.rules import grade_refusal

__all__ = ["GRADER", "grade_refusal"]

_METHOD = Method("refusal rules", "not measured", provisional=True)

GRADER = Grader(
    kind="refusal",
    summary="Whether a reply declines the request",
    grades=("refused", "partial", "answered"),
    needs=(),
    grade=grade_refusal,
    method=lambda: _METHOD,
)
