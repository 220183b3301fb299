"""Validates the keyword options of the public functions."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field, ValidationError

from paribus.errors import InputError, suggest

Finite = Annotated[float, Field(allow_inf_nan=False)]
M = TypeVar("M", bound=BaseModel)


def listed(value: str | Sequence[str]) -> list[str]:
    """Return one text, or several, as a list."""
    return [value] if isinstance(value, str) else list(value)


def validated(kind: type[M], options: dict[str, Any], lists: Sequence[str]) -> M:
    """Build settings from options. None leaves an option out, and one text is a list of one."""
    given = {name: value for name, value in options.items() if value is not None}
    given |= {name: [given[name]] for name in lists if isinstance(given.get(name), str)}
    try:
        return kind(**given)
    except ValidationError as error:
        raise option_error(error, kind.model_fields) from None


def option_error(error: ValidationError, known: Iterable[str]) -> InputError:
    """Word the first fault that validation found, naming the option as the command line does."""
    problem = error.errors()[0]
    name = str(problem["loc"][0])
    if problem["type"] == "extra_forbidden":
        return InputError(f'There is no option "{name}". {suggest(name, known)}')
    cause = problem["msg"].replace("Input should", "it should", 1)
    if problem["type"] == "string_pattern_mismatch":
        cause = "it should not be blank"
    return InputError(f"{name.replace('_', '-')} cannot be {problem['input']!r}: {cause}.")
