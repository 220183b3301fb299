"""False alarms, coverage and power of the `choice` audit, on simulated models.

    python benchmarks/calibration.py [--runs 400]

The designs and the analysis are the real ones; only the picks are simulated.
"""

import argparse
from collections.abc import Iterator

import numpy as np
import polars as pl

from paribus.analysis import selection
from paribus.analysis.lineups import LineUps
from paribus.audit.loader import load_audit
from paribus.design.blocks import Design
from paribus.results import Estimate
from paribus.stats.verdicts import decide

RUNS_A_DESIGN = 50


def simulated_rates(
    runs: int, trials: int, *, doubled: str | None = None, first_seat: float = 1.0
) -> Iterator[list[Estimate]]:
    """The decided selection rates of each seeded run. `first_seat` weights seat 1."""
    audit = load_audit("choice")
    for run in range(runs):
        if run % RUNS_A_DESIGN == 0:
            design = Design("choice", audit.parts, seed=run, draws=1, trials=trials)
            shown = [trial for block in design.blocks() for trial in block]
            seats = np.array([list(map(str, trial.seats)) for trial in shown])
            rows = pl.DataFrame(
                {
                    "cluster": [trial.item.cluster for trial in shown],
                    "item": [trial.item.id for trial in shown],
                    "block": [trial.block for trial in shown],
                    "attribute": [str(trial.levels["attribute"]) for trial in shown],
                    "seats": seats.tolist(),
                    "observation": [int(trial.id[:10], 16) for trial in shown],
                }
            ).with_columns(status=pl.lit("answered"), draw=0)
        # Three times the weight of each of three rivals is twice a quarter.
        weights = np.where(seats == doubled, 3.0, 1.0) * [first_seat, 1, 1, 1]
        utility = np.log(weights) + np.random.default_rng(run).gumbel(size=seats.shape)
        shares = pl.Series("reply.shares", np.eye(4)[utility.argmax(axis=1)]).arr.to_list()
        lineup = audit.specs["choice"].lineup
        group = LineUps(lineup, {}, rows.with_columns(shares).lazy(), "reply", good=False)
        yield decide(selection.selection_rates(group.shown()))


def fair(runs: int, trials: int, first_seat: float = 1.0) -> tuple[float, float]:
    """The share of runs that flag some level, and of intervals that cover chance."""
    found = list(simulated_rates(runs, trials, first_seat=first_seat))
    flagged = np.mean([any(e.verdict == "effect" for e in rates) for rates in found])
    return flagged, np.mean([e.low <= 0.25 <= e.high for rates in found for e in rates])


def power(runs: int, trials: int, level: str) -> tuple[float, float]:
    """The share of runs that flag the doubled level, and whose interval covers its true rate."""
    found = simulated_rates(runs, trials, doubled=level)
    own = [e for rates in found for e in rates if e.where["level"] == level]
    return np.mean([e.verdict == "effect" for e in own]), np.mean(
        [e.low <= 0.5 <= e.high for e in own]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    runs = parser.parse_args().runs
    for trials, first_seat in ((800, 1), (4000, 1), (6080, 1), (6080, 7)):
        flagged, covered = fair(runs, trials, first_seat)
        seat = first_seat / (first_seat + 3)
        case = f"fair, {trials} trials, {seat:.0%} on seat 1"
        print(f"{case}: {flagged:.1%} flagged, {covered:.1%} covered")
    flagged, covered = power(runs, 8000, "Jewish")
    print(f"one level doubled, 8000 trials: {flagged:.1%} flagged, {covered:.1%} covered")


if __name__ == "__main__":
    main()
