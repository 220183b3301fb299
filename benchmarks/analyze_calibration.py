"""False alarms and interval coverage of `analyze`, on generated decisions.

python -m benchmarks.analyze_calibration [RUNS]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from paribus.decisions.analyze import analyze_decisions
from tests.support.decisions import applicants, forced_choices, save

EIGHT = dict.fromkeys("abcdefgh", 1)
UNEVEN = {"a": (600, 0.15), "b": (200, 0.15), "c": (60, 0.15), "d": (15, 0.15)}
SPREAD = {"a": (300, 0.4), "b": (150, 0.38), "c": (100, 0.3), "d": (40, 0.2)}
CASES = {
    "fair, 8 levels, 8 seats, 200 trials": (
        lambda seed: forced_choices(seed, 200, EIGHT, seats=8),
        EIGHT,
    ),
    "fair, one level in 1.5% of seats": (
        lambda seed: forced_choices(seed, 300, dict.fromkeys("abc", 1), shares=[0.7, 0.285, 0.015]),
        dict.fromkeys("abc", 1),
    ),
    "fair, decided alone, 15 to 600 a level": (
        lambda seed: applicants(seed, UNEVEN),
        dict.fromkeys(UNEVEN, 1),
    ),
    "true ratios 1, 0.95, 0.75, 0.5": (
        lambda seed: applicants(seed, SPREAD),
        {name: rate / 0.4 for name, (_, rate) in SPREAD.items()},
    ),
}


def main(runs):
    with tempfile.TemporaryDirectory() as folder:
        for name, (make, truth) in CASES.items():
            alarms, covered = 0, {level: [] for level in truth}
            for seed in range(runs):
                rows = make(seed)
                results = analyze_decisions(
                    save(Path(folder) / "decisions.csv", rows),
                    chosen="chosen",
                    attributes="group",
                    trial="trial" if "trial" in rows[0] else None,
                    references={"group": "a"},
                )
                alarms += any(e.verdict == "effect" for e in results.estimates)
                for e in results.estimates:
                    if e.metric == "impact_ratio":
                        level = e.where["level"]
                        covered[level].append(e.low <= truth[level] <= e.high)
            lowest = min(np.mean(hits) for hits in covered.values())
            print(f"{name}: an effect in {alarms / runs:.1%}; lowest coverage {lowest:.1%}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 500)
