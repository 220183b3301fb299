"""How far shares are from uniform, by total variation, beyond what noise alone would give.

Tallies are arrays of clusters by levels: `picks`, and the trials in which each level was `shown`.
"""

import math
from collections.abc import Sequence

import numpy as np

from paribus.stats.clustered import Measure, t_critical
from paribus.stats.limits import unseen_share
from paribus.stats.signflip import Array

Tally = tuple[Array, Array]
RESAMPLES = 999
_MEAN_ABSOLUTE_NORMAL = math.sqrt(2 / math.pi)


def excess_variation(tallies: Sequence[Tally], alpha: float) -> Measure:
    """Estimate the mean index of tallies that share their clusters, by a cluster bootstrap."""
    weights = _bootstrap(len(tallies[0][0]))
    return _measure(_index(tallies, [weights]), None, len(weights[0]), 0.0, _chance(tallies), alpha)


def excess_variation_gap(first: Sequence[Tally], second: Sequence[Tally], alpha: float) -> Measure:
    """Estimate one index minus the other. The test swaps the two sides within clusters."""
    count = len(first[0][0])
    weights = _bootstrap(count)
    gaps = _index(first, [weights]) - _index(second, [weights])
    both = [
        (np.vstack([a[0], b[0]]), np.vstack([a[1], b[1]]))
        for a, b in zip(first, second, strict=True)
    ]
    kept = _coins(count)
    swapped = _index(both, [kept, 1 - kept]) - _index(both, [1 - kept, kept])
    return _measure(gaps, _tail(np.abs(swapped)), count, _chance(second), _chance(first), alpha)


def uniformity_p(residuals: Array) -> float:
    """Test whether any column of residuals is off zero, by flipping each cluster's row."""
    spread = np.sqrt((residuals**2).sum(axis=0))
    totals = (2 * _coins(len(residuals)) - 1) @ residuals / np.where(spread > 1e-6, spread, np.inf)
    return _tail((totals**2).sum(axis=1))


def _index(
    tallies: Sequence[Tally], weights: list[Array], noise: float = _MEAN_ABSOLUTE_NORMAL
) -> Array:
    """Return the index under each row of cluster weights."""
    w = np.hstack(weights)
    indices = []
    for picks, shown in tallies:
        n = w @ shown
        present = n > 0
        n = np.where(present, n, 1.0)
        rate = (w @ picks) / n
        squares = w @ picks**2 - 2 * rate * (w @ (picks * shown)) + rate**2 * (w @ shown**2)
        count = np.maximum(w @ (shown > 0), 2)
        se = np.sqrt(np.maximum(squares, 0) * count / (count - 1)) / n
        total = np.maximum(rate.sum(axis=1), 1e-12)
        uniform = (total / np.maximum(present.sum(axis=1), 1))[:, None]
        distance = np.abs(rate - uniform) - noise * se
        indices.append((distance * present).sum(axis=1) / (2 * total))
    return np.asarray(np.mean(indices, axis=0))


def _chance(tallies: Sequence[Tally]) -> float:
    whole = [np.ones((1, len(tallies[0][0])))]
    return float((_index(tallies, whole, noise=0.0) - _index(tallies, whole))[0])


def _bootstrap(count: int) -> Array:
    """Return rows of cluster weights: the sample itself, and then its resamples."""
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
    return np.vstack([np.ones(count), draws])


def _coins(count: int) -> Array:
    """Return rows of coin flips. The first is all heads, and stands for the sample itself."""
    return np.vstack([np.ones(count), np.random.default_rng(0).integers(0, 2, (RESAMPLES, count))])


def _tail(statistics: Array) -> float:
    return float(np.mean(statistics >= statistics[0] - 1e-9))


def _measure(
    values: Array, p: float | None, count: int, below: float, above: float, alpha: float
) -> Measure:
    """Build the interval. Noise adds nothing to a large distance, so it gives that part back."""
    estimate, se = float(values[0]), float(values[1:].std())
    varies = se > 1e-7
    half = t_critical(count, alpha) * se if varies else unseen_share(count, alpha)
    low, high = max(-1.0, estimate - half - below), min(1.0, estimate + half + above)
    return Measure(estimate, se if varies else None, low, high, p, count)
