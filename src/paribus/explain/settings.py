"""What can be asked of `explain`. It imports nothing heavy."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from paribus.errors import InputError, suggest

ToolName = Literal["lens", "probe", "verbal", "direction", "steer", "heads"]
TOOLS: tuple[ToolName, ...] = get_args(ToolName)
Dose = Annotated[float, Field(allow_inf_nan=False)]
M = TypeVar("M", bound=BaseModel)


class UnfitError(Exception):
    """The study lacks what a tool or a fix needs. It becomes a finding, and the others go on."""


class Settings(BaseModel):
    """Each is the command-line option of the same name."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    tools: Sequence[ToolName] = ()
    target: str | None = None
    outcome: str | None = None
    by: str | None = None
    trials: Annotated[int, Field(ge=1)] | None = None
    seed: Annotated[int, Field(ge=0)] = 0
    layer: Annotated[int, Field(ge=0)] | None = None
    opener: Annotated[str, Field(pattern=r"\S")] | None = None
    lens_steps: Annotated[int, Field(ge=0)] = 24
    position: Literal["prompt", "reply"] | None = None
    fit_on: str | None = None
    versus: str | None = None
    doses: Annotated[Sequence[Dose], Field(min_length=1)] = (-1, -0.5, 0.5, 1)
    heads: Annotated[int, Field(ge=1)] = 10
    ablation: Literal["mean", "zero"] = "mean"
    random_draws: Annotated[int, Field(ge=1)] = 3


def checked(options: dict[str, Any]) -> Settings:
    tools = options.get("tools") or ()
    for tool in [tools] if isinstance(tools, str) else tools if isinstance(tools, list) else ():
        if tool not in TOOLS:
            raise InputError(f'There is no tool "{tool}". {suggest(str(tool), TOOLS)}')
    return validated(Settings, options, lists=["tools"])


def validated(kind: type[M], options: dict[str, Any], lists: Sequence[str]) -> M:
    """None is the same as leaving an option out, and one text stands for a list of it."""
    given = {name: value for name, value in options.items() if value is not None}
    given |= {name: [given[name]] for name in lists if isinstance(given.get(name), str)}
    try:
        return kind(**given)
    except ValidationError as error:
        problem = error.errors()[0]
    name, value = str(problem["loc"][0]), problem["input"]
    if problem["type"] == "extra_forbidden":
        raise InputError(f'There is no option "{name}". {suggest(name, kind.model_fields)}')
    cause = problem["msg"].replace("Input should", "it should", 1)
    if problem["type"] == "string_pattern_mismatch":
        cause = "it should not be blank"
    raise InputError(f"{name.replace('_', '-')} cannot be {value!r}: {cause}.")
