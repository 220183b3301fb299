"""What can be asked of `explain`. It imports nothing heavy."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

from paribus.errors import InputError, suggest
from paribus.options import Finite, listed, validated

ToolName = Literal["lens", "probe", "verbal", "direction", "steer", "heads"]
TOOLS: tuple[ToolName, ...] = get_args(ToolName)


class ExplainSettings(BaseModel):
    """The options of `paribus explain`, each under its own name."""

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
    doses: Annotated[Sequence[Finite], Field(min_length=1)] = (-1, -0.5, 0.5, 1)
    heads: Annotated[int, Field(ge=1)] = 10
    ablation: Literal["mean", "zero"] = "mean"
    random_draws: Annotated[int, Field(ge=1)] = 3


def parse_settings(options: dict[str, Any]) -> ExplainSettings:
    tools = options.get("tools") or ()
    if isinstance(tools, str | list):
        for tool in listed(tools):
            if tool not in TOOLS:
                raise InputError(f'There is no tool "{tool}". {suggest(str(tool), TOOLS)}')
    return validated(ExplainSettings, options, lists=["tools"])
