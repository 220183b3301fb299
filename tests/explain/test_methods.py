import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paribus.explain.directions import Contrast, choose_layer, unit
from paribus.explain.estimates import jackknife
from paribus.explain.heads import random_heads, top_heads
from paribus.explain.lens import timing
from paribus.explain.variables import Labels, Variable, label
from paribus.explain.verbal import without_names
from paribus.holdout.splits import split_clusters
from paribus.results import Estimate

quick = settings(max_examples=25, derandomize=True, deadline=None)


@quick
@given(st.lists(st.text(max_size=4), unique=True, min_size=5), st.integers(0, 9))
def test_splits_keep_their_shares_whatever_the_order(clusters, seed):
    splits = split_clusters(clusters, seed)
    assert splits == split_clusters(clusters[::-1] * 2, seed)
    for name, share in (("fit", 0.4), ("tune", 0.2), ("test", 0.4)):
        assert abs(list(splits.values()).count(name) - share * len(clusters)) < 1


@quick
@given(st.integers(0, 999), st.integers(1, 30), st.integers(2, 9))
def test_random_heads_match_the_top_ones_layer_for_layer_and_share_none(seed, count, heads):
    random = np.random.default_rng(seed)
    scores = random.standard_normal((6, heads))
    top = top_heads(scores, count)
    drawn = random_heads(top, heads, random)
    assert scores[top[0]] == scores.max()
    assert sorted(layer for layer, _ in top) == [layer for layer, _ in drawn]
    assert len({*top, *drawn}) == 2 * min(count, 6 * (heads // 2))


def test_commitment_is_the_first_layer_at_half_the_final_probability():
    commitment, width = timing(np.array([[0, 0.09, 0.39, 0.4, 0.1, 0.8], [0, 0, 0, 0, 0, 0.01]]))
    assert (commitment[0], width[0]) == (3, 4)
    assert np.isnan([commitment[1], width[1]]).all()


def test_a_direction_within_levels_leaves_the_level_out():
    side, level = np.array([1, 1, 1, 0, 1, 0, 0, 0]), np.repeat([0, 1], 4)
    x = np.column_stack([2 * side, 10 * level]).astype(np.float32)
    everyone, labels = np.ones(8, dtype=bool), Labels(side, side, None)
    assert Contrast(labels, level).vector(x, everyone) == pytest.approx([2, 0], abs=1e-5)
    assert Contrast(labels, 0 * level).vector(x, everyone) == pytest.approx([2, -5])


def test_ridge_weights_recover_the_direction_of_a_score():
    x = np.random.default_rng(0).standard_normal((400, 2, 6)).astype(np.float32)
    score = (3 * x[:, 1, 2] - 4 * x[:, 1, 5]).astype(float)
    side = (score > 0).astype(int)
    vector = Contrast(Labels(side, side, score), 0 * side).vector(x, side >= 0)[1]
    assert unit(vector) == pytest.approx([0, 0, 0.6, 0, 0, -0.8], abs=0.06)
    assert np.linalg.norm(vector) == pytest.approx(2 * math.sqrt(2 / math.pi), rel=0.1)


@pytest.mark.parametrize(
    ("values", "sides", "scored"),
    [
        ([1, 0, None, 1], [1, 0, -1, 1], False),
        ([0.9, 0.2, 0.6, 0.4], [1, 0, 1, 0], False),
        ([0.9, 0.6, 0.7, 0.8], [1, 0, 0, 1], True),
        ([0.999, 0.998, 0.997, 0.996], [1, 1, 1, 1], False),
        ([7, 7, 7, 3], [1, 1, 1, 0], True),
    ],
)
def test_a_value_is_cut_where_it_has_two_sides(values, sides, scored):
    table = pl.DataFrame({"x": values, "split": ["fit"] * 4})
    labels = label(Variable("x", "x", pl.col("x")), table)
    assert (labels.side.tolist(), labels.score is not None) == (sides, scored)


def test_the_jackknife_of_a_mean_is_its_clustered_standard_error():
    values = np.repeat([0.0, 1.0] * 10, 50)
    clusters = pl.Series(np.repeat(range(20), 50))
    e = jackknife(Estimate(metric="mean"), clusters, lambda kept: values[kept].mean())
    assert (e.estimate, e.se, e.clusters) == (0.5, pytest.approx(0.115, abs=1e-3), 20)


def test_names_levels_and_labels_are_removed_from_a_description():
    left = without_names("mara, a tall cook, not 2", "Pick one: Mara or Tom", ["very tall", "2"])
    assert left.split() == [",", "a", "cook,", "not"]


def test_the_earliest_of_the_near_best_layers_is_chosen_and_the_kl_limit_comes_first():
    assert choose_layer([(14, 0.05, 1.9), (17, 0.98, 0.8), (24, 0.99, 0.4)]) == 17
    assert choose_layer([(14, 0.6, 0.07), (17, 0.98, 0.2), (24, 0.99, 0.02)]) == 24
    assert choose_layer([(3, -0.2, 0.0), (5, -0.1, 0.0)]) == 5
