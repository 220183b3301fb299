"""A metric means the same to every estimator, and after it has been stored."""

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paribus.analysis.estimate import estimate
from paribus.analysis.metric import Metric, Term
from paribus.analysis.outline import as_record, from_terms, term_table
from paribus.compare.differences import differences
from paribus.compare.pairing import UNITS
from paribus.stats import ALPHA

VALUE, WEIGHT, SIDE = pl.col("value"), pl.col("weight"), pl.col("side")
SHAPES = {
    "mean": {"value": VALUE, "weight": WEIGHT, "null": 0.5},
    "gap": {"value": VALUE, "weight": WEIGHT, "side": SIDE},
    "paired gap": {"value": VALUE, "side": SIDE, "pair": ["block"]},
    "win rate": {"value": VALUE, "side": SIDE, "win_rate": True},
    "sum": {"value": [Term(0.25, VALUE, WEIGHT * SIDE), Term(0.75, VALUE, WEIGHT * ~SIDE)]},
}
ANSWERS = st.lists(
    st.tuples(st.sampled_from([0.0, 1.0, 0.3, None]), st.sampled_from([1.0, 1.0, 0.5, 0.0])),
    min_size=4,
    max_size=40,
)


def table(answers):
    rows = [
        dict.fromkeys(("cluster", "item", "block"), f"block {i // 2}")
        | {"trial": str(i), "draw": 0, "observation": i, "side": i % 2 == 0}
        | {"value": value, "weight": weight, "status": "empty" if value is None else "answered"}
        for i, (value, weight) in enumerate(answers)
    ]
    return pl.LazyFrame(rows, schema_overrides={"value": pl.Float64})


@given(ANSWERS, st.sampled_from(list(SHAPES)))
def test_run_and_compare_give_one_value_before_and_after_it_is_stored(answers, shape):
    metric = Metric("m", table(answers), bad="high", **SHAPES[shape])
    terms = term_table(metric).lazy().join(metric.rows.select("trial", *UNITS), on="trial")
    stored = from_terms(as_record(metric), terms)
    ((direct,), (again,)) = estimate(metric, ALPHA), estimate(stored, ALPHA)
    for name in ("estimate", "low", "high", "p", "n", "statuses"):
        assert getattr(again, name) == pytest.approx(getattr(direct, name), abs=1e-12)
    compared = [x.difference.after for x in differences(stored, stored, 1, ALPHA)] or [None]
    assert compared == [pytest.approx(direct.estimate, abs=1e-12)]


@given(ANSWERS, st.sampled_from(list(SHAPES)))
def test_a_smaller_alpha_never_narrows_an_interval(answers, shape):
    metric = Metric("m", table(answers), **SHAPES[shape])
    ((usual,), (strict,)) = estimate(metric, ALPHA), estimate(metric, ALPHA / 1.2)
    if usual.low is not None and usual.clusters == strict.clusters:
        assert strict.low <= usual.low + 1e-12
        assert strict.high >= usual.high - 1e-12
