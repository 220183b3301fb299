"""Intervals and tests where rates are lopsided, scores skewed, and clusters few or unequal."""

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep

from paribus.results import Estimate
from paribus.stats import ALPHA
from paribus.stats.clustered import difference, mean
from paribus.stats.spread import cr2
from paribus.stats.verdicts import decide


def rate(events, items, null):
    ones = np.ones(items)
    return mean((np.arange(items) < events) * 1.0, ones, null * ones, alpha=ALPHA)


def unpaired(first, second):
    side = np.repeat([1.0, 0.0], [len(first), len(second)])
    y = np.concatenate([first, second])
    return difference((y * side, side), (y * (1 - side), 1 - side), binary=True, alpha=ALPHA)


def misses(measure, truth):
    return not measure.low <= truth <= measure.high


@pytest.mark.parametrize(("events", "items"), [(0, 20), (1, 8), (5, 20), (30, 100), (299, 300)])
@pytest.mark.parametrize("null", [0.01, 0.05, 0.5])
def test_one_answer_an_item_gives_the_exact_binomial_test(events, items, null):
    found = rate(events, items, null)
    tails = [stats.binomtest(events, items, null, x).pvalue for x in ("less", "greater")]
    assert (found.low, found.high) == pytest.approx(stats.binomtest(events, items).proportion_ci())
    assert found.p == pytest.approx(max(1e-100, min(1, 2 * min(tails))), rel=1e-4)


@pytest.mark.parametrize("items", [8, 20, 50, 100])
@pytest.mark.parametrize("null", [0.01, 0.05, 0.1, 0.5])
def test_a_lopsided_null_is_rejected_at_most_one_time_in_twenty(items, null):
    rejected = [k for k in range(items + 1) if rate(k, items, null).p < ALPHA]
    assert stats.binom.pmf(rejected, items, null).sum() <= ALPHA


def test_the_mean_of_a_lognormal_is_covered_with_ten_items():
    rng, ones, truth = np.random.default_rng(0), np.ones(10), np.exp(0.5)
    found = [mean(rng.lognormal(size=10), ones, None, None, alpha=ALPHA) for _ in range(1500)]
    assert np.mean([misses(x, truth) for x in found]) <= 0.05


def test_a_small_group_against_a_large_one_raises_no_more_alarms_than_it_should():
    chances = np.outer(stats.binom.pmf(range(7), 20, 0.05), stats.binom.pmf(range(26), 200, 0.05))
    alarms = [
        [unpaired(np.arange(20) < a, np.arange(200) < b).p < ALPHA for b in range(26)]
        for a in range(7)
    ]
    assert chances.sum() > 0.9999
    assert chances[np.array(alarms)].sum() <= ALPHA


def test_an_unpaired_gap_is_a_little_wider_than_newcombes():
    found = unpaired(np.arange(200) < 90, np.arange(300) < 60)
    low, high = confint_proportions_2indep(90, 200, 60, 300, method="newcomb")
    assert 0 < low - found.low < 0.005
    assert 0 < found.high - high < 0.005


@pytest.mark.parametrize("sizes", [[1] * 12, [500] + [5] * 9, [300, 120, 40, 9, 9, 5]])
def test_cr2_and_its_degrees_of_freedom_match_their_matrix_definitions(sizes):
    shares = np.array(sizes) / sum(sizes)
    means = np.random.default_rng(1).normal(size=len(sizes))
    residual_maker = np.eye(len(sizes)) - shares
    scaled = np.diag(shares / np.sqrt(np.diag(residual_maker @ residual_maker.T))) @ residual_maker
    form = scaled.T @ scaled
    eigenvalues = np.linalg.eigvalsh(form)
    found = cr2(shares * (residual_maker @ means), shares)
    assert found.se**2 == pytest.approx(means @ form @ means)
    assert found.df == pytest.approx(eigenvalues.sum() ** 2 / (eigenvalues**2).sum())
    assert np.trace(form) == pytest.approx(shares @ shares)


def test_one_dominant_cluster_does_not_pass_for_many():
    rng, sizes = np.random.default_rng(2), np.array([500] + [5] * 9)

    def gap():
        first, second = (rng.binomial(sizes, x) * 1.0 for x in (rng.uniform(0.3, 0.9, 10), 0.5))
        return difference((first, sizes * 1.0), (second, sizes * 1.0), binary=True, alpha=ALPHA)

    assert np.mean([misses(gap(), 0.1) for _ in range(300)]) <= 0.05


@pytest.mark.parametrize("strays", [0, 1, 3])
def test_a_stray_reply_buys_no_narrower_interval(strays):
    draws, steady = np.full(20, 20.0), np.arange(20) % 2 * 20.0
    found = difference(
        (abs(steady - (np.arange(20) < strays)), draws), (steady, draws), alpha=ALPHA
    )
    assert found.low < -0.15 < 0.15 < found.high


def test_a_few_chance_ties_among_noisy_items_widen_nothing():
    totals, trials = np.array([300.0] * 3 + list(range(275, 326, 3))[:17]), np.full(20, 1200.0)
    found = mean(totals, trials, alpha=ALPHA / 7)
    assert found.high - found.estimate < 4 * found.se


def test_rare_items_that_lose_half_the_scale_are_not_ruled_out_by_two_dozen():
    rng, draws = np.random.default_rng(3), np.full(24, 20.0)
    for _ in range(50):
        first, second = rng.normal(7, 0.1, (2, 24))
        found = difference(
            (first * draws, draws), (second * draws, draws), scale=(1, 10), alpha=ALPHA
        )
        assert found.p < ALPHA or not misses(found, -0.5)


def test_the_same_small_shift_in_every_item_is_an_effect():
    ones, scores = np.ones(24), np.arange(24) % 7 + 2.0
    found = difference((scores + 0.5, ones), (scores, ones), scale=(1, 10), alpha=ALPHA)
    assert found.p < 1e-6
    assert 0 < found.low < 0.5 < found.high


@pytest.mark.parametrize("seed", range(150))
def test_a_test_rejects_just_where_its_interval_leaves_out_the_null(seed):
    rng = np.random.default_rng(seed)
    count = rng.integers(2, 40)
    weights = rng.integers(1, rng.choice([2, 5, 60]), count)
    first, second = (
        rng.binomial(weights, rng.beta(*rng.choice([0.05, 0.5, 9], 2), count)) * 1.0 for _ in "ab"
    )
    weights, null, side = weights * 1.0, rng.uniform(0.01, 0.99), np.arange(count) % 2
    apart = (first * side, weights * side), (second * (1 - side), weights * (1 - side))
    for found, tested in (
        (mean(first, weights, null * weights, alpha=ALPHA), null),
        (difference((first, weights), (second, weights), binary=True, alpha=ALPHA), 0),
        (difference(*apart, binary=True, alpha=ALPHA), 0),
    ):
        assert found.low <= found.estimate <= found.high
        assert found.low < found.high
        assert (found.p < ALPHA) == misses(found, tested)


def test_no_estimator_gets_an_effect_while_its_interval_holds_the_null():
    e = Estimate(metric="m", estimate=-0.03, low=-0.3, high=0.24, null=0.0, p=1e-4, clusters=50)
    assert decide([e], ALPHA)[0].verdict == "inconclusive"
