import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paribus.stats.words import log_odds

COUNTS = st.dictionaries(st.sampled_from("abcdefgh"), st.integers(1, 500), min_size=2)


def test_a_worked_example():
    top, _ = log_odds({"x": 30, "y": 70}, {"x": 10, "y": 90}, strength=10)
    delta = math.log(32 / 78) - math.log(12 / 98)
    assert (top.word, top.first, top.second) == ("x", 30, 10)
    assert (top.log_odds, top.z) == pytest.approx((delta, delta / math.sqrt(1 / 32 + 1 / 12)))


def test_a_word_seen_once_ranks_below_a_common_word_with_a_smaller_ratio():
    ranked = log_odds({"once": 1, "often": 300, "the": 5000}, {"often": 150, "the": 5000})
    assert [odds.word for odds in ranked] == ["often", "once", "the"]


def test_a_word_that_is_common_in_the_background_is_shrunk_more():
    bodies = {"x": 9, "y": 100}, {"x": 1, "y": 100}
    common, rare = (log_odds(*bodies, background={word: 9000})[0] for word in "xy")
    assert 0 < common.log_odds < rare.log_odds


@pytest.mark.parametrize("bodies", [({}, {"x": 1, "y": 2}), ({"x": 3}, {"x": 1}), ({}, {})])
def test_nothing_to_compare_gives_no_words(bodies):
    assert log_odds(*bodies) == []


@settings(derandomize=True, max_examples=50)
@given(COUNTS, COUNTS)
def test_swapping_the_bodies_negates_every_score(first, second):
    forward = {odds.word: odds.z for odds in log_odds(first, second)}
    assert {odds.word: -odds.z for odds in log_odds(second, first)} == pytest.approx(forward)
    assert forward.keys() == first.keys() | second.keys()
