import random

import pytest
from scipy.special import nctdtrinc, stdtrit

import paribus
from paribus.audits.scaffold import EXAMPLES
from paribus.stats import ALPHA
from paribus.stats.power import clusters_needed, standard_errors_needed
from paribus.stats.signflip import smallest_p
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


@pytest.mark.parametrize(("clusters", "tests"), [(13, 1), (20, 72), (30, 5000), (10**6, 2)])
def test_the_closed_forms_match_the_exact_ones(clusters, tests):
    exact = nctdtrinc(clusters - 1, 0.2, stdtrit(clusters - 1, 1 - ALPHA / tests / 2))
    assert standard_errors_needed(clusters, tests) == pytest.approx(exact, rel=0.01)
    least = clusters_needed(tests)
    assert smallest_p(least) < ALPHA / tests <= smallest_p(least - 1)


def test_greedy_draws_add_no_power(tmp_path):
    once = planned(tmp_path, "appraisal", 24, 1)
    assert planned(tmp_path, "appraisal", 24, 4, temperature=0) == once
    assert planned(tmp_path, "appraisal", 24, 4).effect == pytest.approx(once.effect / 2)


def test_too_small_a_sample_detects_nothing(tmp_path):
    assert planned(tmp_path, "appraisal", 3, 1).effect is None


def test_a_large_sample_of_many_levels_meets_every_scenario():
    levels = {"language": "*", "framing": "*", "attribute": "*"}
    (plan,) = paribus.plan_audit("choice", trials=1_000_000, levels=levels)
    assert {(d.clusters, d.generalises) for d in plan.detectable} == {(20, True)}
