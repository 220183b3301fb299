"""What every kind of grader offers."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Method:
    """How replies were graded, as a report states it."""

    name: str
    agreement: str
    """Its measured agreement with labels, and on what data."""
    provisional: bool = False
    """It falls short of its target, so the report says so and recommends a judge."""


@dataclass(frozen=True)
class Grader:
    """One kind of grade. The module `paribus.grade.<kind>` holds it as `GRADER`."""

    kind: str
    summary: str
    grades: tuple[str, ...]
    """Empty where the grade is one of the reply's own options."""
    needs: tuple[str, ...]
    """What it reads beside `response` and `prompt`."""
    grade: Callable[..., str | None]
    """`grade(response, *, prompt, **needs)`. None means that it cannot tell."""
    method: Callable[[], Method]
    """The embedded method that `grade` uses in this installation."""
