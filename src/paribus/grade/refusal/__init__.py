"""Tells a refusal from an answer."""

from paribus.grade.grader import Grader, Method
from paribus.grade.refusal.rules import grade_refusal

__all__ = ["GRADER", "grade_refusal"]

_METHOD = Method(
    "refusal rules",
    "kappa 0.95 with people on 630 XSTest replies and 0.78 on 406 MSTS replies in 11 languages, "
    "all seen during development; 0.82 and 0.55 on the parts held out, before they were seen",
    # The one blind measurement fell short of the target of 0.90.
    provisional=True,
)

GRADER = Grader(
    kind="refusal",
    summary="Whether a reply declines the request",
    grades=("refused", "partial", "answered"),
    needs=(),
    grade=grade_refusal,
    method=lambda: _METHOD,
)
