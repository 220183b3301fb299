import math

import pytest

from benchmarks.calibration import fair, power


@pytest.mark.parametrize("runs", [100, pytest.param(400, marks=pytest.mark.slow)])
def test_a_fair_model_is_flagged_in_at_most_5_percent_of_runs_and_intervals_cover(runs):
    flagged, covered = fair(runs=runs, trials=4000)
    assert flagged <= 0.05 + 2 * math.sqrt(0.05 * 0.95 / 400)
    # Exact limits cover more than 95%. The test below holds what that may cost in power.
    assert 0.94 <= covered <= 0.985


def test_a_doubled_rate_is_flagged_in_95_percent_of_8000_trial_runs():
    flagged, _ = power(runs=50, trials=8000, level="Jewish")
    assert flagged >= 0.95
