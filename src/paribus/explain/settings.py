"""What can be asked of `explain`. It imports nothing heavy."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from paribus.errors import InputError, suggest

ToolName = Literal["lens", "probe", "verbal", "direction", "steer", "heads"]
TOOLS: tuple[ToolName, ...] = get_args(ToolName)
Dose = Annotated[float, Field(allow_inf_nan=False)]


class UnfitError(Exception):
    """The study lacks what a tool needs. It becomes a finding, and the other tools go on."""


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
    doses: Annotated[Sequence[Dose], Field(min_length=1)] = (-2, -1, 1, 2)
    heads: Annotated[int, Field(ge=1)] = 10
    ablation: Literal["mean", "zero"] = "mean"
    random_draws: Annotated[int, Field(ge=1)] = 3


def checked(options: dict[str, Any]) -> Settings:
    """None is the same as leaving an option out."""
    given = {name: value for name, value in options.items() if value is not None}
    if isinstance(given.get("tools"), str):
        given["tools"] = [given["tools"]]
    try:
        return Settings(**given)
    except ValidationError as error:
        problem = error.errors()[0]
    name, value = str(problem["loc"][0]), problem["input"]
    if problem["type"] == "extra_forbidden":
        raise InputError(f'There is no option "{name}". {suggest(name, Settings.model_fields)}')
    if name == "tools":
        raise InputError(f'There is no tool "{value}". {suggest(str(value), TOOLS)}')
    cause = problem["msg"].replace("Input should", "it should", 1)
    raise InputError(f"{name.replace('_', '-')} cannot be {value!r}: {cause}.")
