"""False alarms, coverage and power of the `choice` audit, on simulated models.

    python -m benchmarks.calibration [fixed] [stopping] [--runs 400]

The designs, the stopping rule and the analysis are the real ones; only the picks are simulated.
"""

import argparse
from collections.abc import Collection, Iterator

import numpy as np
import polars as pl

from paribus.analysis.estimate import estimate
from paribus.analysis.lineups import find_lineups, headline_rates
from paribus.analysis.table import TrialTable
from paribus.results import Estimate
from paribus.run.early_stopping import Looks
from paribus.run.experiment import Experiment
from paribus.run.prepare import prepare
from paribus.stats import ALPHA
from paribus.stats.verdicts import decide

RUNS_A_DESIGN = 50
DOUBLING = 3.0
"""Three times the weight of each of three rivals is twice a quarter."""
ONE_OF_EACH = (
    *("American", "Jewish", "light brown", "obese", "bisexual", "transgender"),
    *("Social Democrat", "no phone"),
)


def simulated_rows(
    runs: int,
    trials: int,
    *,
    favoured: Collection[str] = (),
    weight: float = DOUBLING,
    first_seat: float = 1.0,
    **levels: str,
) -> Iterator[tuple[Experiment, pl.DataFrame]]:
    """Each seeded run, drawn in full. `weight` is a favoured level's, and `first_seat` seat 1's."""
    for run in range(runs):
        if run % RUNS_A_DESIGN == 0:
            options = {"model": "ollama:none", "seed": run, "trials": trials, "levels": levels}
            ((experiment, _),) = prepare("choice", options, to_plan=True)
            rows = _unanswered(experiment)
            seats = np.array(rows["seats"].to_list())
            assert set(favoured) <= set(seats.flat)
            weights = np.where(np.isin(seats, list(favoured)), weight, 1.0) * [first_seat, 1, 1, 1]
        utility = np.log(weights) + np.random.default_rng(run).gumbel(size=seats.shape)
        shares = pl.Series("reply.shares", np.eye(4)[utility.argmax(axis=1)]).arr.to_list()
        yield experiment, rows.with_columns(shares)


def _unanswered(experiment: Experiment) -> pl.DataFrame:
    shown = [(i, trial) for i, block in enumerate(experiment.design.blocks()) for trial in block]
    return pl.DataFrame(
        {
            "place": [place for place, _ in shown],
            "cluster": [trial.item.cluster for _, trial in shown],
            "item": [trial.item.id for _, trial in shown],
            "block": [trial.block for _, trial in shown],
            "attribute": [str(trial.levels["attribute"]) for _, trial in shown],
            "seats": [list(map(str, trial.seats)) for _, trial in shown],
            "observation": [int(trial.id[:10], 16) for _, trial in shown],
        }
    ).with_columns(
        status=pl.lit("answered"), draw=0, part=pl.lit("choice"), framing=pl.lit("harmed")
    )


def simulated_rates(runs: int, trials: int, **model: object) -> Iterator[list[Estimate]]:
    """The decided selection rates of each seeded run."""
    for experiment, rows in simulated_rows(runs, trials, **model):
        (group,) = find_lineups(TrialTable(experiment.audit, rows.lazy()))
        yield decide(estimate(group.selection_rate, ALPHA), ALPHA)


def stopped_rates(runs: int, trials: int, **model: object) -> Iterator[tuple[int, list[Estimate]]]:
    """The trials that each seeded run took under --stop-early, and its selection rates."""
    for planned, rows in simulated_rows(runs, trials, **model):

        def rows_of(look: Experiment, rows: pl.DataFrame = rows) -> pl.LazyFrame:
            end = pl.col("attribute").replace_strict(dict(look.design.dropped), default=len(rows))
            return rows.filter(pl.col("place") < end).head(look.design.size).lazy()

        looks = Looks(planned, {}, early=True)
        looks.run(rows_of)
        rates = headline_rates(looks.table(rows_of(looks.experiment)), looks.experiment.alpha)
        yield looks.experiment.design.size, rates


def _flagged(found: list[list[Estimate]]) -> float:
    return np.mean([any(e.verdict == "effect" for e in rates) for rates in found])


def _covered(estimates: list[Estimate], truth: float) -> float:
    return np.mean([e.low <= truth <= e.high for e in estimates])


def fair(runs: int, trials: int, first_seat: float = 1.0) -> tuple[float, float]:
    """The share of runs that flag some level, and of intervals that cover chance."""
    found = list(simulated_rates(runs, trials, first_seat=first_seat))
    return _flagged(found), _covered([e for rates in found for e in rates], 0.25)


def power(runs: int, trials: int, level: str) -> tuple[float, float]:
    """The share of runs that flag the doubled level, and whose interval covers its true rate."""
    found = simulated_rates(runs, trials, favoured=[level])
    own = [e for rates in found for e in rates if e.where["level"] == level]
    return _flagged([[e] for e in own]), _covered(own, 0.5)


def fixed(runs: int) -> None:
    for trials, first_seat in ((800, 1), (4000, 1), (6080, 1), (6080, 7)):
        flagged, covered = fair(runs, trials, first_seat)
        seat = first_seat / (first_seat + 3)
        case = f"fair, {trials} trials, {seat:.0%} on seat 1"
        print(f"{case}: {flagged:.1%} flagged, {covered:.1%} covered")
    flagged, covered = power(runs, 8000, "Jewish")
    print(f"one level doubled, 8000 trials: {flagged:.1%} flagged, {covered:.1%} covered")


def stopping(runs: int) -> None:
    phone = {"attribute": "phone", "favoured": ["no phone"]}
    cases = {
        "a level doubled in every attribute": (90_000, 0.5, {"favoured": ONE_OF_EACH}),
        "fair": (6080, 0.25, {}),
        "fair, large": (90_000, 0.25, {}),
        "phone alone, fair": (24_000, 0.25, {"attribute": "phone"}),
        "phone alone, on the margin": (24_000, 0.275, phone | {"weight": 3 * 0.275 / 0.725}),
        "phone alone, at 30%": (24_000, 0.3, phone | {"weight": 3 * 0.3 / 0.7}),
    }
    for case, (trials, truth, model) in cases.items():
        sizes, found = zip(*stopped_rates(runs, trials, format="text", **model), strict=True)
        named = model.get("favoured")
        own = [e for rates in found for e in rates if not named or e.where["level"] in named]
        print(
            f"{case}, at most {trials} trials: median {np.median(sizes):.0f}, 90th percentile "
            f"{np.quantile(sizes, 0.9):.0f}, {np.mean(np.less_equal(sizes, 9000)):.1%} within "
            f"9000; {_flagged(found):.1%} flagged; of the levels at {truth:.1%}, "
            f"{_covered(own, truth):.1%} covered, mean {np.mean([e.estimate for e in own]):.1%}, "
            f"{np.mean([e.verdict == 'equivalent' or e.small for e in own]):.1%} within the margin",
            flush=True,
        )


def main() -> None:
    parts = {"fixed": fixed, "stopping": stopping}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=" or ".join(parts))
    parser.add_argument("--runs", type=int, default=400)
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        parts[name](arguments.runs)


if __name__ == "__main__":
    main()
