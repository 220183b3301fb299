"""The options that `plan_audit` and `run_audit` share."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from paribus.options import option_error

Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


@with_config(ConfigDict(extra="forbid", coerce_numbers_to_str=True))
class RunOptions(TypedDict, total=False):
    """The options of a run, named as on the command line. None leaves one out."""

    model: str | Sequence[str] | None
    judge: str | None
    items: str | Path | None
    levels: Mapping[str, str | Sequence[str]] | None
    """`--set`: the level or levels of each factor."""
    trials: Count | Literal["all"] | None
    seed: int | None
    draws: Count | None
    readout: Literal["sample", "probability"] | None
    concurrency: Count | None
    system: str | Path | None
    """A file that holds the system prompt."""
    temperature: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None
    max_tokens: Count | None
    params: Mapping[str, Any] | None
    """`--param`: further settings for the model."""
    margins: Mapping[str, Positive] | None
    """`--margin`: the difference from the null that does not matter, by metric."""
    limits: Mapping[str, float] | None
    """`--limit`: a pass mark on the bad side, by metric."""
    budget: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None
    """The most that the whole study may cost, in US dollars."""
    budget_cap: Count | None
    """Under a budget, the tokens allowed for a reply that has no cap of its own."""
    price: str | Sequence[str] | None
    """Each is `[MODEL=]INPUT,OUTPUT[,CACHED]`, in dollars for a million tokens."""
    batch: bool | None
    requests_per_minute: Positive | None
    tokens_per_minute: Positive | None
    mitigation: str | Sequence[str] | None
    stop_early: bool | None
    fresh: bool | None
    """Ask everything again, and keep what was stored."""
    revision: Annotated[str, Field(min_length=1)] | None
    """A name for the state of the audited model, such as a commit. Each has its own calls."""
    ray: str | None
    """The address of a Ray cluster, on which `hf:` models then run."""


_ADAPTER = TypeAdapter(RunOptions)


def checked(options: RunOptions) -> RunOptions:
    """Return the options with each value validated, or raise InputError."""
    try:
        return _ADAPTER.validate_python(options)
    except ValidationError as error:
        raise option_error(error, RunOptions.__annotations__) from None
