import numpy as np
import pytest
from scipy import stats
from scipy.sparse import csc_array
from statsmodels.stats.contingency_tables import StratifiedTable
from statsmodels.stats.proportion import confint_proportions_2indep

from paribus.stats import ALPHA
from paribus.stats.picks import Pools, impact_ratios, lottery_p, within_ratio


def test_the_ratio_within_pools_is_that_of_mantel_and_haenszel():
    rng = np.random.default_rng(0)
    pool = rng.integers(0, 6, 3000)
    here = rng.random(3000) < 0.2 + 0.1 * pool
    chosen = (rng.random(3000) < (0.1 + 0.08 * pool) * np.where(here, 0.8, 1)).astype(float)
    table = StratifiedTable.from_data(0, 1, 2, np.column_stack([~here, 1 - chosen, pool]))
    found = within_ratio(here, chosen, pool, None, ALPHA)
    assert found.estimate == pytest.approx(table.riskratio_pooled)
    expected = table.test_null_odds(correction=True).pvalue
    assert stats.norm.isf(found.p / 2) == pytest.approx(stats.norm.isf(expected / 2), abs=0.1)


@pytest.mark.parametrize(("picked", "shown"), [(60, 300), (3, 3), (0, 25)])
def test_the_interval_in_one_pool_is_close_to_the_score_interval(picked, shown):
    here = np.arange(shown + 400) < shown
    chosen = np.concatenate([np.arange(shown) < picked, np.arange(400) < 160]).astype(float)
    found = within_ratio(here, chosen, np.zeros(len(here), int), None, ALPHA)
    with np.errstate(all="ignore"):
        score = confint_proportions_2indep(
            picked or 1e-6, shown + 1e-6, 160, 400, compare="ratio", method="score"
        )
    assert found.low == pytest.approx(score[0], abs=0.11)
    assert score[1] - 0.02 <= found.high <= 1.6 * score[1]


@pytest.mark.parametrize("picked", [0, 2, 9, 14])
def test_the_lottery_test_in_one_pool_is_close_to_fishers(picked):
    exact = stats.hypergeom(420, 130, 20)
    p = lottery_p(Pools(*(np.array([x], float) for x in (picked, 20, 420, 130))))
    assert p == pytest.approx(2 * min(exact.cdf(picked), exact.sf(picked - 1)), rel=0.2)


def test_a_whole_weight_counts_as_that_many_copies_of_the_pool():
    rng, pool = np.random.default_rng(2), np.repeat(np.arange(12), 200)
    here = rng.random(2400) < 0.5
    chosen = (rng.random(2400) < np.where(here, 0.1 + 0.04 * pool, 0.6)).astype(float)
    weights = 1 + pool % 3
    rows = np.repeat(np.arange(2400), weights)
    copied = within_ratio(here[rows], chosen[rows], pool[rows], pool[rows], ALPHA)
    assert within_ratio(here, chosen, pool, pool, ALPHA, weights) == pytest.approx(copied)


def test_ratios_cover_beside_a_dominant_cluster():
    rng, sizes = np.random.default_rng(1), np.array([300] + [3] * 11)
    shown = np.column_stack([sizes, sizes])
    cluster = np.repeat(np.arange(12), 2 * sizes)
    here = np.concatenate([np.arange(2 * size) < size for size in sizes])
    raw, within = [], []
    for _ in range(100):
        rates = 0.4 + rng.uniform(-0.15, 0.15, (12, 2))
        chosen = (rng.random(len(here)) < rates[cluster, here.astype(int)]).astype(float)
        picks = np.column_stack([np.bincount(cluster, chosen * x) for x in (~here, here)])
        raw.append(impact_ratios(csc_array(picks), csc_array(shown), ALPHA).high.min() == 1)
        found = within_ratio(here, chosen, cluster, cluster, ALPHA)
        within.append(found.low < 1 < found.high)
    assert min(np.mean(raw), np.mean(within)) >= 0.93
