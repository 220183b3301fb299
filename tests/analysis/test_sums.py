"""The composite scores' intervals cover the truth and never collapse."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paribus.analysis.estimate import estimate
from paribus.analysis.metric import Metric, Term
from paribus.stats import ALPHA
from paribus.stats.clustered import wilson, z_critical


def rate(errors, items="item", trials=1, missing=0):
    graded = [(f"{items}{i}", float(k < y)) for i, y in enumerate(errors) for k in range(trials)]
    return graded + [(f"{items}{i}", None) for i in range(missing)]


def score(*rates):
    rows = [(term, *row) for term, own in enumerate(rates) for row in own]
    table = pl.LazyFrame(rows, schema=["term", "cluster", "erred"], orient="row")
    terms = [Term(1 / len(rates), pl.col("erred"), pl.col("term") == i) for i in range(len(rates))]
    (found,) = estimate(
        Metric("score", table.with_columns(status=pl.lit("answered")), terms), ALPHA
    )
    return found


def test_one_rate_keeps_its_own_interval():
    assert score(rate([0] * 25)).high == pytest.approx(0.137, abs=5e-4)


def test_counting_the_same_items_twice_adds_no_certainty():
    for errors in ([0] * 20, [0, 1] * 10):
        once, twice = score(rate(errors)), score(rate(errors), rate(errors))
        apart = score(rate(errors), rate(errors, "other"))
        assert twice.high >= once.high - 1e-9
        assert apart.high < once.high - 0.03


def test_errors_that_offset_each_other_leave_an_interval():
    offset = score(rate([0, 1] * 10), rate([1, 0] * 10))
    assert offset.low < 0.4 < 0.6 < offset.high


def test_a_rate_of_zero_adds_its_uncertainty():
    assert (
        score(rate([0] * 5), rate([0] * 500, "other")).high > wilson(0, 5, z_critical(ALPHA))[1] / 2
    )


def test_ungraded_replies_give_worst_case_bounds():
    assert score(rate([0] * 5, missing=5), rate([1] * 10)).bounds == (0.5, 0.75)


@given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=8), min_size=1, max_size=5))
@settings(max_examples=60, derandomize=True, deadline=None)
def test_an_interval_holds_its_estimate_and_has_width(errors):
    e = score(*(rate(y, trials=2) for y in errors))
    assert 0 <= e.low <= e.estimate + 1e-12
    assert e.estimate - 1e-12 <= e.high <= 1
    assert e.high - e.low > 0.01


@pytest.mark.parametrize(("items", "shape"), [(8, (1, 1)), (8, (0.2, 4)), (60, (0.3, 1))])
def test_intervals_cover_the_true_score(items, shape):
    """Three rates share their facts, and so each fact's difficulty; two more have their own."""
    random, covered, runs = np.random.default_rng(0), 0, 200
    for _ in range(runs):
        facts = random.beta(*shape, items)
        rates = [rate(random.binomial(2, facts), "fact", 2) for _ in range(3)]
        rates += [rate(random.binomial(1, random.beta(*shape, items)), name) for name in "ab"]
        e = score(*rates)
        covered += e.low <= shape[0] / sum(shape) <= e.high
    assert covered / runs >= 0.93


def test_the_lower_limit_holds_for_a_sum_of_many_rare_errors():
    random = np.random.default_rng(0)
    runs = [
        score(*(rate(random.binomial(1, 0.03, 30), f"test {i} ") for i in range(14)))
        for _ in range(150)
    ]
    assert np.mean([e.low > 0.03 for e in runs]) <= 0.025
