import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.sparse import csr_array
from statsmodels.stats.proportion import confint_proportions_2indep

from paribus.stats import ALPHA
from paribus.stats.least_squares import Regression


def effect(x, chosen, cluster, trial=None, weights=None):
    sides = {1: (x[:, 1] == 1, x[:, 1] == 0)}
    return Regression(csr_array(x), chosen, trial, weights).effects(cluster, sides, ALPHA)[1]


@pytest.mark.parametrize("fixed", [False, True])
def test_the_interval_is_the_jackknife_of_refitted_regressions(fixed):
    rng = np.random.default_rng(0)
    trial = np.repeat(np.arange(40), 10)
    cluster = np.repeat(np.arange(10), [140, 60, 40, 40, 30, 30, 20, 20, 10, 10])
    x = np.column_stack([np.ones(400), rng.random((400, 2)) < 0.5])
    chosen = (rng.random(400) < 0.3 + 0.3 * x[:, 1]).astype(float)
    design = np.column_stack([x, np.eye(40)[trial]]) if fixed else x
    # Each row gives a refitted coefficient as weights on the outcomes.
    whole, refits = np.linalg.pinv(design)[1], np.zeros((10, 400))
    for g in range(10):
        refits[g, cluster != g] = np.linalg.pinv(design[cluster != g])[1]
    shifts = (refits - whole) @ (refits - whole).T
    freedom = np.trace(shifts) ** 2 / np.sum(shifts**2)
    error = np.linalg.norm((refits - whole) @ chosen) / np.sqrt(np.trace(shifts) / (whole @ whole))

    found = effect(x, chosen, cluster, trial if fixed else None)
    assert found.estimate == pytest.approx(np.linalg.lstsq(design, chosen)[0][1])
    assert found.high - found.estimate == pytest.approx(stats.t.isf(0.025, freedom) * error, 0.01)


def test_equal_clusters_give_the_usual_clustered_interval():
    rng, cluster = np.random.default_rng(1), np.repeat(np.arange(12), 40)
    x = np.column_stack([np.ones(480), np.arange(480) % 2])
    chosen = (rng.random(480) < 0.3 + 0.3 * x[:, 1]).astype(float)
    options = {"groups": cluster, "use_correction": False}
    se = sm.OLS(chosen, x).fit(cov_type="cluster", cov_kwds=options).bse[1] * (12 / 11) ** 0.5
    found = effect(x, chosen, cluster)
    assert found.high - found.estimate == pytest.approx(stats.t.isf(0.025, 11) * se)


@pytest.mark.parametrize("fixed", [False, True])
def test_a_whole_weight_counts_as_that_many_copies_of_the_row(fixed):
    rng, cluster = np.random.default_rng(2), np.repeat(np.arange(12), 40)
    x = np.column_stack([np.ones(480), rng.random((480, 2)) < 0.5])
    chosen = (rng.random(480) < 0.3 + 0.3 * x[:, 1]).astype(float)
    weights = rng.integers(1, 4, 480)
    rows = np.repeat(np.arange(480), weights)
    copied = effect(x[rows], chosen[rows], cluster[rows], cluster[rows] if fixed else None)
    found = effect(x, chosen, cluster, cluster if fixed else None, weights)
    assert found[:4] == pytest.approx(copied[:4])


def test_a_level_that_is_never_picked_gets_newcombes_limit():
    x = np.column_stack([np.ones(510), np.arange(510) >= 500])
    found = effect(x, (np.arange(510) < 10).astype(float), np.arange(510))
    assert found.high == pytest.approx(confint_proportions_2indep(0, 10, 10, 500)[1])
