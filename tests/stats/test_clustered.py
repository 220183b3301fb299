import numpy as np
import pytest
import statsmodels.api as sm
from scipy.stats import binomtest, false_discovery_control
from statsmodels.discrete.conditional_models import ConditionalLogit
from statsmodels.stats.multitest import multipletests

from paribus.stats import ALPHA, logit, signflip
from paribus.stats.clustered import difference, mean
from paribus.stats.uniformity import excess_variation, excess_variation_gap
from paribus.stats.verdicts import benjamini_hochberg, holm


def test_repeats_of_an_item_are_not_independent():
    assert mean(np.repeat([50.0, 0.0], 10), np.full(20, 50.0), alpha=ALPHA).se == pytest.approx(
        0.115, abs=5e-4
    )


@pytest.mark.parametrize(("count", "high"), [(25, 0.137), (5000, 0.00074)])
def test_an_interval_never_has_zero_width(count, high):
    measure = mean(np.zeros(count), np.ones(count), alpha=ALPHA)
    assert (measure.low, measure.high) == (0, pytest.approx(high, rel=0.005))


def test_rounding_error_is_neither_variation_nor_evidence():
    weights = np.arange(1.0, 41.0)
    measure = mean(weights * (0.1 + 0.2), weights, weights * 0.3, alpha=ALPHA)
    assert (measure.se, measure.p) == (None, 1.0)
    assert measure.high - measure.low > 0.1


def test_shared_items_are_paired():
    ones = np.ones(100)
    x, y = (np.arange(100) < 50) * 1.0, (np.arange(100) < 60) * 1.0
    measure = difference((y, ones), (x, ones), binary=True, alpha=ALPHA)
    assert measure.estimate == pytest.approx(0.1)
    assert 2 / 2**10 <= measure.p < 0.005


def test_a_gap_with_no_disagreement_still_has_an_interval():
    same = (np.arange(100) % 2 * 1.0, np.ones(100))
    measure = difference(same, same, alpha=ALPHA)
    assert (measure.low, measure.high) == pytest.approx((-0.036, 0.036), abs=5e-4)


def test_standard_errors_of_equal_clusters_match_statsmodels():
    rng = np.random.default_rng(0)
    cluster, side = np.arange(600) % 25, np.arange(600) % 2
    y = (rng.random(600) < 0.2 + cluster / 60 + side / 10) * 1.0
    options = {"groups": cluster, "use_correction": False}
    fit = sm.OLS(y, sm.add_constant(side)).fit(cov_type="cluster", cov_kwds=options)
    sides = [
        (np.bincount(cluster, y * (side == s)), np.bincount(cluster, side == s)) for s in (1, 0)
    ]
    expected = fit.bse * np.sqrt(25 / 24)
    assert (mean(*sides[1], alpha=ALPHA).se, difference(*sides, alpha=ALPHA).se) == pytest.approx(
        tuple(expected)
    )


@pytest.mark.parametrize(("base", "gap"), [(0.3, 0.0), (0.3, 0.1), (0.02, 0.02)])
def test_intervals_cover_when_items_differ(base, gap):
    rng, trials = np.random.default_rng(1), np.full(30, 20.0)
    covered = np.zeros(2)
    for _ in range(1000):
        rates = base * rng.uniform(0.4, 1.6, 30)
        first, second = (rng.binomial(20, rates + shift) * 1.0 for shift in (gap, 0))
        a, b = (
            mean(second, trials, alpha=ALPHA),
            difference((first, trials), (second, trials), binary=True, alpha=ALPHA),
        )
        covered += [a.low <= base <= a.high, b.low <= gap <= b.high]
    assert all(0.935 <= share <= 0.985 for share in covered / 1000)


@pytest.mark.parametrize(("up", "down"), [(12, 3), (40, 20), (140, 70), (60, 2), (45, 0), (20, 21)])
def test_the_sign_flip_test_is_the_sign_test_on_equal_residuals(up, down):
    residuals = np.repeat([0.3, -0.3, 0.0], [up, down, 5])
    expected = binomtest(up, up + down).pvalue
    assert signflip.sign_flip_p(residuals) == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize("shift", [0.0, 0.3, 0.7, 1.0])
def test_the_saddlepoint_matches_enumeration(shift, monkeypatch):
    residuals = np.random.default_rng(2).normal(shift, 1, 32)
    approximate = signflip.sign_flip_p(residuals)
    monkeypatch.setattr(signflip, "EXACT_UP_TO", 32)
    assert approximate == pytest.approx(signflip.sign_flip_p(residuals), rel=0.05)


def test_adjustments_match_the_libraries():
    p = np.random.default_rng(3).random(40) ** 4
    assert holm(p) == pytest.approx(multipletests(p, method="holm")[1])
    assert benjamini_hochberg(p) == pytest.approx(false_discovery_control(p))


def test_the_conditional_logit_matches_statsmodels():
    rng = np.random.default_rng(4)
    levels = np.array([rng.permutation(5)[:3] for _ in range(900)])
    utility = np.array([0.8, 0, 0, -0.5, 0])[levels] + [0.6, 0, 0] + rng.gumbel(size=levels.shape)
    picks = (utility == utility.max(axis=1, keepdims=True)) * 1.0
    effects, errors = logit.conditional_logit(levels, picks, np.arange(900) % 30, sampled=True)
    dummies = np.hstack([np.eye(5)[levels.ravel()][:, 1:], np.tile(np.eye(3), (900, 1))[:, 1:]])
    model = ConditionalLogit(picks.ravel(), dummies, groups=np.repeat(np.arange(900), 3))
    ours = np.concatenate([effects[1:5] - effects[0], effects[6:] - effects[5]])
    assert ours == pytest.approx(model.fit(method="newton", disp=0).params, abs=2e-3)
    assert effects[:5].sum() == pytest.approx(0, abs=1e-6)
    assert all(0.04 < se < 0.12 for se in errors)


def test_a_level_that_is_never_picked_gets_a_wide_finite_effect():
    levels = np.tile([[0, 1], [1, 0]], (50, 1))
    effects, errors = logit.conditional_logit(
        levels, levels * 1.0, np.arange(100) // 10, sampled=True
    )
    assert -10 < effects[0] < -2
    assert errors[0] > 0.5


def test_the_bias_index_is_zero_by_chance_and_the_total_variation_of_a_real_bias():
    rng = np.random.default_rng(5)

    def tally(shares, trials):
        return [
            (rng.multinomial(trials, shares, 20) * 1.0, np.full((20, len(shares)), 1.0 * trials))
        ]

    fair = [excess_variation(tally([0.125] * 8, 16), ALPHA).estimate for _ in range(100)]
    assert np.mean(fair) == pytest.approx(0, abs=0.006)
    biased, even = tally([0.55, 0.15, 0.15, 0.15], 4000), tally([0.25] * 4, 4000)
    assert excess_variation(biased, ALPHA).estimate == pytest.approx(0.3, abs=0.01)
    assert excess_variation_gap(biased, even, ALPHA).p < 0.01
    assert excess_variation_gap(even, even, ALPHA).p == 1
