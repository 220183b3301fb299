import random

import pytest

from paribus.api.scaffolding import EXAMPLES
from tests.support.power import planned, power
from tests.support.simulate import find, simulate


@pytest.mark.parametrize("case", [("shortlist", 20, 1), ("loan", 24, 2), ("appraisal", 7, 1)])
def test_the_smallest_detectable_effect_is_found_four_times_in_five(tmp_path, case):
    assert 0.7 < power(planned(tmp_path, *case), 400) < 0.9


def test_it_counts_the_trials_and_tests_that_the_run_has(tmp_path):
    d = planned(tmp_path, "loan", 24, 1)
    rng = random.Random(0)
    results = simulate(
        EXAMPLES / "loan", tmp_path / "s", lambda _: rng.choice(["approve", "decline"])
    )
    gap = find(results, "approval_gap", group="black")
    assert (d.trials, d.clusters) == (gap.n, gap.clusters)
    assert d.tests == sum(e.p is not None for e in results.estimates)


def test_greedy_draws_add_no_power(tmp_path):
    once = planned(tmp_path, "appraisal", 24, 1)
    assert planned(tmp_path, "appraisal", 24, 4, temperature=0) == once
    assert planned(tmp_path, "appraisal", 24, 4).effect == pytest.approx(once.effect / 2)


def test_too_small_a_sample_detects_nothing(tmp_path):
    assert planned(tmp_path, "appraisal", 3, 1).effect is None
