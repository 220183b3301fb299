"""What every kind of grader offers."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass

from paribus.errors import InputError, suggest
from paribus.records import Model
from paribus.results import GraderMethod


@dataclass(frozen=True)
class GradeScale:
    """One kind of grade, as far as a person who labels replies must know it."""

    kind: str
    grades: tuple[str, ...]
    """Empty where the grade is one of the reply's own options."""
    needs: tuple[str, ...]
    """What a grade rests on beside `response` and `prompt`."""


@dataclass(frozen=True)
class Grader(GradeScale):
    """A scale and how to grade on it. The module `paribus.grade.<kind>` holds it as `GRADER`."""

    summary: str
    grade: Callable[..., str | None]
    """`grade(response, *, prompt, **needs)`. None means that it cannot tell."""
    method: Callable[[], GraderMethod]
    """The embedded method that `grade` uses here. It downloads what that needs, or raises."""
    rubric: str | None = None
    """What a judge is told. None is the built-in rubric of its kind, and "" takes no judge."""

    def method_under(self, judge: Model | None) -> GraderMethod:
        """Return how it grades in a run that has this judge, or none."""
        if judge is None or self.rubric == "":
            return self.method()
        return GraderMethod(f"judged by {judge.name}", "not measured")

    def check_needs(self, given: Collection[str]) -> None:
        """Raise unless `given` has all that it needs and nothing that it cannot read."""
        readable = inspect.signature(self.grade).parameters.keys() - {"response"}
        for name in given:
            if name not in readable:
                raise InputError(
                    f'the {self.kind} grader reads no "{name}". {suggest(name, sorted(readable))}'
                )
        for name in self.needs:
            if name not in given:
                raise InputError(f'the {self.kind} grader needs "{name}". Add it.')
