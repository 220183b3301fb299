"""Finds a turn's grader: a built-in kind, or one that the audit file defines."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

from paribus.audit.source import Source
from paribus.audit.spec import File
from paribus.errors import InputError, suggest
from paribus.files.code import describe
from paribus.files.yaml import as_typed
from paribus.grade import KINDS, find_grader
from paribus.grade.grader import Grader
from paribus.results import GraderMethod


def load_graders(source: Source) -> dict[str, Grader]:
    """Return the audit's own graders, by kind."""
    return {kind: _own_grader(source, kind) for kind in source.spec.graders}


def grader_of(kind: str, own: dict[str, Grader]) -> Grader:
    """Return the grader of this kind, from the audit's own or the built-in ones."""
    if kind not in (*KINDS, *own):
        raise InputError(f'there is no grader "{kind}". {suggest(kind, [*KINDS, *own])}')
    return own.get(kind) or find_grader(kind)


def _own_grader(source: Source, kind: str) -> Grader:
    spec, location = source.spec.graders[kind], ("graders", kind)
    if kind in KINDS:
        raise source.error(location, f'"{kind}" is a built-in grader. Choose another name.')
    function = source.function(spec.function, *location, "function")
    parameters = inspect.signature(function).parameters
    if list(parameters)[:1] != ["response"] or "prompt" not in parameters:
        raise source.error(location, f"{spec.function} must take `response`, and then `prompt`.")
    required = (name for name, each in parameters.items() if each.default is each.empty)
    rubric = source.text(spec.rubric.file) if isinstance(spec.rubric, File) else spec.rubric
    return Grader(
        kind=kind,
        summary=spec.function,
        grades=tuple(spec.grades),
        needs=tuple(name for name in required if name not in ("response", "prompt")),
        grade=_checked(function, spec.grades, f"{source.place(*location)}: {spec.function}"),
        method=lambda: GraderMethod(f"the audit's own, {spec.function}", spec.agreement),
        rubric=rubric or "",
    )


def _checked(function: Callable[..., Any], grades: list[str], name: str) -> Callable[..., Any]:
    """Wrap a grader so that a failure or an unknown grade stops the run, and is never a score."""

    @wraps(function)
    def grade(response: str, **context: Any) -> str | None:
        try:
            given = function(response, **context)
        except Exception as error:
            raise InputError(f"{name} failed: {describe(error)}. No call is lost.") from error
        if given is not None and as_typed(given) not in grades:
            known = ", ".join(grades)
            raise InputError(f"{name} gave {given!r}. It must give None or one of: {known}.")
        return None if given is None else as_typed(given)

    return grade
