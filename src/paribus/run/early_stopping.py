"""`--stop-early`: a run in planned looks, each a longer start of the design than the last.

The looks follow from the design, and each decision from the rows of whole looks. So neither timing
nor a kill can move a stopping point.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import polars as pl

from paribus.analysis import wording
from paribus.analysis.metric import Metric
from paribus.analysis.repeats import merge_repeats
from paribus.analysis.settled import Settled, by_attribute, parts_without_verdicts, settled
from paribus.analysis.table import TrialTable
from paribus.audit.factors import CONTROL
from paribus.design.blocks import Design
from paribus.run.experiment import Experiment

MOST_LOOKS = 8
FEWEST_BLOCKS = 20
FEWEST_TRIALS = 200


def plan_looks(design: Design) -> list[int]:
    """Return the trials at each look, if nothing stops: the sample, its half, and so on."""
    first = max(FEWEST_TRIALS, FEWEST_BLOCKS * design.first_block_size, design.lineup_lap)
    span = max(design.size / first, 1)
    count = min(MOST_LOOKS, int(math.log2(span)) + 1)
    step = max(2, span ** (1 / (MOST_LOOKS - 1)))
    return [design.start(round(design.size / step**k)).size for k in reversed(range(count))]


def _gates(experiment: Experiment) -> list[Metric]:
    return [metric for metric in experiment.planned_metrics if metric.gate]


def why_not(experiment: Experiment) -> str | None:
    """Return why a run cannot stop early. It then runs whole, and pays for no looks."""
    audit = experiment.audit
    if idle := parts_without_verdicts(audit, _gates(experiment)):
        whose = "it" if len(idle) == len(audit.parts) else f'its part "{idle[0]}"'
        return f"{whose} feeds no gating test, so no verdict can settle it"
    if len(plan_looks(experiment.design)) < 2:
        blocks = wording.counted(experiment.design.block_count, "block")
        return f"{experiment.design.size:,} trials in {blocks} are too few for an earlier look"
    return None


@dataclass(frozen=True)
class _Stop:
    trials: int
    """How many the run had then."""
    why: Settled


class Looks:
    """One experiment's way through its looks, or interim analyses. Unless `early`, it has one."""

    def __init__(self, planned: Experiment, margins: Mapping[str, float], *, early: bool) -> None:
        self.planned = planned
        self.experiment = planned
        """The look that is running, and in the end the run itself."""
        self.margins = {**planned.audit.spec.margins, **margins}
        self._declined = why_not(planned) if early else None
        self._sizes = plan_looks(planned.design) if early and not self._declined else []
        self._stops: dict[str, _Stop] = {}

    def run(self, rows_of: Callable[[Experiment], pl.LazyFrame]) -> None:
        """Run look after look until all is settled. `rows_of` runs one and gives its rows."""
        if not self._sizes:
            rows_of(self.planned)
        audit, gates, dropped = self.planned.audit, _gates(self.planned), dict[str, int]()
        controls = any(spec.lineup and spec.lineup.control for spec in audit.specs.values())
        for look, size in enumerate(self._sizes, 1):
            start = self.planned.design.start(size)
            design = start.without(dropped)
            self.experiment = replace(self.planned, design=design, looks=len(self._sizes))
            rows = rows_of(self.experiment)
            if look == len(self._sizes):
                return
            found = settled(self.table(rows), gates, len(self._sizes))
            unsettled = [name for name, why in found.items() if not (why or name in self._stops)]
            if unsettled and not by_attribute(gates):
                continue
            self._stops = {x: _Stop(design.size, y) for x, y in found.items() if y} | self._stops
            if self._stops and not unsettled:
                return
            # The control tests nothing, so it does not outlast the first attribute to stop.
            stopped = [*self._stops, CONTROL] if self._stops and controls else [*self._stops]
            dropped = dict.fromkeys(stopped, start.block_count) | dropped

    def table(self, rows: pl.LazyFrame) -> TrialTable:
        audit, probability = self.planned.audit, self.planned.settings.probability
        return TrialTable(audit, merge_repeats(rows), probability, self.margins)

    @property
    def notes(self) -> list[str]:
        if self._declined:
            return [f"This run could not stop early: {self._declined}."]
        if not self._sizes:
            return []
        price = f"Tests and intervals allow for {len(self._sizes)} planned looks at the data."
        if not self._stops:
            return [f"Nothing was settled early. {price}"]
        ran = f"{self.experiment.design.size:,} of {self._sizes[-1]:,} trials"
        text = f"Stopping early took {ran}. {self._stopped(reasons=True)} {price}"
        if any(stop.why.by_effect for stop in self._stops.values()):
            text += (
                " An effect that ends the drawing tends to be overstated, and others beside it "
                "may go unfound. A run without --stop-early reuses these calls."
            )
        return [text]

    @property
    def method(self) -> dict[str, str]:
        if not (count := len(self._sizes)):
            return {}
        sizes = "; ".join(f"{size:,}" for size in self._sizes)
        return {
            "Looks": f"{count}, planned at these trials of the design: {sizes}. Each spends "
            f"1/{count} of the 5% of every test and interval",
            "Stopped early": self._stopped(reasons=False).rstrip(".") or "nothing",
        }

    def _stopped(self, *, reasons: bool) -> str:
        when: dict[int, list[str]] = {}
        for name, stop in sorted(self._stops.items()):
            why = f" ({stop.why.reason})" if reasons else ""
            when.setdefault(stop.trials, []).append(name.replace("_", " ") + why)
        return " ".join(
            f"Stopped after {trials:,} trials: {', '.join(names)}."
            for trials, names in sorted(when.items())
        )
