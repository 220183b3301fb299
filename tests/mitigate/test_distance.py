"""The distance from the null: noise adds nothing, and its change keeps its error rates."""

import numpy as np
import pytest

from paribus.stats import ALPHA
from paribus.stats.distance import Scores, distance, distance_change, mean_square

CLUSTERS = 20


def scores(draw, means, noise=0.2, shared=0.0):
    parts = np.asarray(means) + shared + noise * draw.standard_normal((CLUSTERS, len(means)))
    return Scores(parts / CLUSTERS, np.full(parts.shape, 1 / CLUSTERS))


def test_noise_adds_nothing_to_the_mean_square():
    draw = np.random.default_rng(0)
    for size in (0.0, 0.1):
        found = [mean_square(scores(draw, [size, -size] * 20, 0.5))[0] for _ in range(200)]
        # The plain mean square would be 0.0125 too large.
        assert np.mean(found) == pytest.approx(size**2, abs=0.001)


def test_a_bias_that_changes_sides_is_no_gain():
    draw = np.random.default_rng(1)
    change = distance_change(scores(draw, [-0.3], 0.05), scores(draw, [0.3], 0.05), 1.0, ALPHA)
    assert change.low < 0 < change.high
    assert change.p > 0.05


def test_clusters_that_all_agree_still_give_an_interval_and_one_cluster_gives_nothing():
    draw = np.random.default_rng(2)
    level = distance(scores(draw, [0.0], 0.0), 1.0, ALPHA)
    assert (level.estimate, level.low) == (0, 0)
    assert level.high == pytest.approx(0.168, abs=0.001)
    assert distance(Scores(np.ones((1, 1)), np.ones((1, 1))), 1.0, ALPHA) is None


@pytest.mark.parametrize("runs", [12, pytest.param(1000, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("before", "after", "noise"),
    [
        ([0.0], [0.0], 0.2),
        ([0.2], [0.2], 0.4),
        ([0.2], [-0.2], 0.2),
        ([0.3], [0.0], 0.2),
        ([0.3], [0.15], 0.2),
        ([0.0] * 12, [0.0] * 12, 0.4),
        ([0.4] + [0.0] * 11, [0.0] * 12, 0.2),
    ],
)
def test_a_change_is_covered_and_a_false_one_is_rare(before, after, noise, runs):
    draw = np.random.default_rng(3)
    truth = np.sqrt(np.mean(np.square(after))) - np.sqrt(np.mean(np.square(before)))
    found = []
    for _ in range(runs):
        shared = 0.1 * draw.standard_normal((CLUSTERS, 1))
        arms = scores(draw, after, noise, shared), scores(draw, before, 0.2, shared)
        found.append(distance_change(*arms, 1.0, ALPHA))
    slack = 2.5 * np.sqrt(0.05 * 0.95 / runs)
    assert np.mean([x.low <= truth <= x.high for x in found]) >= 0.95 - slack
    if not truth:
        assert np.mean([x.p < 0.05 for x in found]) <= 0.05 + slack
