"""How far an estimate may lie from the truth, judged by how its clusters differ."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from paribus.stats.signflip import NOISE, Array

FEW_DEGREES = 8
"""With fewer degrees of freedom than this, a t test loses much of its power."""


class Spread(NamedTuple):
    """A standard error, its degrees of freedom, and the skewness of the estimate."""

    se: float
    df: float
    skew: float = 0.0

    def critical(self, alpha: float) -> float:
        return -float(stdtrit(self.df, alpha / 2))

    def reaches(self, alpha: float) -> tuple[float, float]:
        """Return how far a t interval reaches below and above the estimate.

        The side of the longer tail gets Johnson's correction. The other is not shortened, as a
        small sample tells little of its own skewness.
        """
        t = self.critical(alpha)
        longer = self.skew * (2 * t * t + 1) / 6
        return self.se * (t + max(-longer, 0.0)), self.se * (t + max(longer, 0.0))


def cr2(influence: Array, shares: Array) -> Spread | None:
    """Return Bell and McCaffrey's CR2 error, or None in place of a falsely certain 0.

    `influence` is each cluster's part in the estimate's error, and `shares` its part of the weight.
    The working model gives every cluster's mean the same variance, whatever its size, so a cluster
    that dominates leaves about one degree of freedom. Equal clusters leave G - 1.
    """
    if np.count_nonzero(shares) < 2 or not influence.any():
        return None
    adjusted = influence / np.sqrt(residual_variances(shares))
    variance = float(adjusted @ adjusted)
    skew = float((influence**3).sum() / (influence @ influence) ** 1.5)
    return Spread(math.sqrt(variance), _satterthwaite(shares), skew)


def is_dominated(shares: Array) -> bool:
    """Say whether a few large clusters leave a weighted mean too few degrees of freedom to test."""
    count = np.count_nonzero(shares)
    return bool(count > 2 and _satterthwaite(shares) < min(FEW_DEGREES, 0.7 * (count - 1)))


def by_trial(influence: Array, shares: Array) -> Spread:
    """Return the error that a weighted mean would have, if its trials were independent."""
    seen = shares > 0
    variance = float((influence[seen] ** 2 / shares[seen]).sum()) / (seen.sum() - 1)
    return Spread(math.sqrt(variance), float(seen.sum() - 1))


def _satterthwaite(shares: Array) -> float:
    """Return (tr AC)² / tr ACAC, where C is the residuals' covariance and A is CR2's diagonal."""
    squares = float(shares @ shares)
    a, d = shares**2 / residual_variances(shares), squares / 2 - shares
    off_diagonal = 2 * a.sum() * (a @ d**2) + 2 * (a @ d) ** 2 - 4 * (a**2 @ d**2)
    return max(1.0, squares**2 / float((shares**4).sum() + off_diagonal))


def residual_variances(shares: Array) -> Array:
    """Return the variance of each cluster's mean around the weighted mean, where its own is 1."""
    return np.maximum(1 - 2 * shares + shares @ shares, 1e-12)


def effective_clusters(weights: Array) -> float:
    """Return Kish's count: the number of equal clusters that these are worth."""
    return float(weights.sum() ** 2 / (weights @ weights))


def denoised(residuals: Array, size: Array) -> Array:
    """Set residuals that are rounding error to zero, as a test would count their signs."""
    return np.where(np.abs(residuals) > 1000 * NOISE * np.abs(size), residuals, 0.0)
