"""What can be asked of `mitigate`. It imports nothing heavy."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from paribus.mitigate.methods import find_method
from paribus.options import Finite, validated


class MitigateSettings(BaseModel):
    """The options of `paribus mitigate`, each under its own name."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    methods: Sequence[str] = ()
    target: str | None = None
    instructions: Sequence[Annotated[str, Field(pattern=r"\S")]] = ()
    trials: Annotated[int, Field(ge=1)] | None = None
    seed: Annotated[int, Field(ge=0)] = 0
    layer: Annotated[int, Field(ge=0)] | None = None
    doses: Annotated[Sequence[Finite], Field(min_length=1)] = (0.25, -0.25, 0.5, -0.5)
    steps: Annotated[int, Field(ge=1)] | None = None


def parse_settings(options: dict[str, Any]) -> MitigateSettings:
    settings = validated(MitigateSettings, options, lists=("methods", "instructions"))
    for name in settings.methods:
        find_method(name, "--method")
    return settings
