"""A weighted sum of rates that share some of their clusters."""

import numpy as np

from paribus.stats.clustered import Measure, mean, t_critical
from paribus.stats.signflip import Array


def sum_of_rates(coefficients: Array, totals: Array, counts: Array, alpha: float) -> Measure:
    """Return the sum and its interval, from arrays of rates by clusters.

    Each rate's own interval is carried into the sum (Zou and Donner's MOVER), so that a
    rate of 0 in 60 adds its uncertainty, which a bootstrap or the delta method would call none.
    """
    measures = [mean(y[n > 0], n[n > 0], alpha=alpha) for y, n in zip(totals, counts, strict=True)]
    rates, lows, highs = np.array([(m.estimate, m.low, m.high) for m in measures], float).T

    seen, clusters = (counts > 0).astype(float), counts.shape[1]
    varies = np.array([m.se is not None for m in measures])
    # Where a rate does not vary, its correlations are unseen, so take the most that they can be.
    residuals = np.where(varies[:, None], totals - rates[:, None] * counts, seen)
    correlation = np.where(np.outer(varies, varies), _cosines(residuals), _cosines(seen))
    spread = coefficients * np.array([m.se or 0.0 for m in measures])
    se = float(np.sqrt(max(0.0, spread @ correlation @ spread)))
    # Errors that offset each other in this sample must not cancel the interval away.
    correlation = correlation.clip(0, 1)
    reaches = coefficients * (rates - lows), coefficients * (highs - rates)
    # A sum of many rare errors is less skewed than any one of them, and MOVER alone then leaves
    # the short side too short.
    plain = t_critical(clusters, alpha) * se if len(rates) > 1 and clusters > 1 else 0.0
    below, above = (max(plain, float(np.sqrt(x @ correlation @ x))) for x in reaches)
    total = float(coefficients @ rates)
    low, high = max(0.0, total - below), min(1.0, total + above)
    return Measure(total, se if se > 1e-8 else None, low, high, None, clusters)


def _cosines(vectors: Array) -> Array:
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(units @ units.T)
