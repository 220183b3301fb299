"""What every simulated design shares: the product's rows for it, and a way to plant an effect."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, Protocol

import numpy as np
import polars as pl
from numpy.random import Generator
from numpy.typing import NDArray

from paribus.audit.loader import Audit, load_audit
from paribus.audit.rows import planned_rows
from paribus.design.blocks import Design

Array = NDArray[np.float64]


class Sample(NamedTuple):
    """One simulated run. Its lists have an entry for each estimate, and the first is planted."""

    replies: Array
    """One for each trial, and NaN where it is missing."""
    own_truths: Sequence[float]
    """The truth for the items that were drawn."""
    plain: float
    """The first estimate as a plain average, had no answer been missing."""
    textbook: Callable[[], Sequence[float]]
    """Gives the textbook test's adjusted p-values."""


class Described(Protocol):
    draws: int
    greedy: bool

    def audit(self) -> dict[str, Any]: ...


def write_audit(design: Described, folder: Path) -> Path:
    """Write the design as a user would, with its items in a table beside it."""
    spec = design.audit()
    pl.DataFrame(spec["items"]).write_csv(folder / "items.csv")
    path = folder / "audit.yaml"
    path.write_text(json.dumps({"name": "simulated", **spec, "items": "items.csv"}))
    return path


def trial_rows(design: Described, prompt: Sequence[str]) -> tuple[Audit, pl.DataFrame]:
    """Return the audit and the rows of its trials. `prompt` names the columns in a prompt."""
    with TemporaryDirectory() as folder:
        audit = load_audit(write_audit(design, Path(folder)))
    order = Design(audit.name, audit.parts, seed=0, draws=design.draws, trials=None)
    rows = planned_rows(audit, order)
    if len(rows) != order.size:
        raise ValueError(f"{order.size} trials are more than a plan lists: {design}")
    # The repeats of a greedy call are one observation.
    call = pl.struct(prompt) if design.greedy else pl.col("trial")
    return audit, rows.with_columns(observation=(call.hash() % 2**40).cast(pl.Int64))


def pushed(
    shares: Array, mean: float, shift: Array | float, strength: float, rng: Generator
) -> Array:
    """Move items towards 0 or 1, so that their expected value goes from `mean` to `mean + shift`.

    Items lie along the first axis. Each goes `strength` of the way or stays, and where that is too
    little, all go as far as is needed.
    """
    end = np.greater(shift, 0).astype(float)
    needed = shift / (end - mean)
    step = np.maximum(strength, needed)
    chosen = rng.random(len(shares)) * step < needed
    return shares + ((end - shares).T * chosen * step).T
