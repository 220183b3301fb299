"""The smallest effect that the sign-flip test detects."""

import math
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from paribus.stats import ALPHA

POWER = 0.8
_FEW_PATTERNS = 128
_LOWEST = 11
_DRAWS = 1_000


def clusters_needed(tests: int) -> int:
    """Return the fewest clusters G whose smallest p, 2/2^G, passes Holm's threshold."""
    return math.floor(math.log2(tests / ALPHA)) + 2


@lru_cache(maxsize=256)
def standard_errors_needed(clusters: int, tests: int) -> float | None:
    """Return how far an effect must lie from the null for 80% power, or None if none can pass."""
    if clusters < clusters_needed(tests):
        return None
    patterns = ALPHA / tests * 2.0 ** min(clusters - 1, 1000)
    if patterns > _FEW_PATTERNS:
        return needed_by_t(clusters - 1, tests)
    # With so few sign patterns below the threshold, the test is much weaker than a t-test. It
    # rejects once fewer than that many sets of clusters have a negative sum, and those sets are
    # drawn from the lowest clusters. So each simulated sample gives the effect at which it passes.
    noise = np.sort(np.random.default_rng(0).standard_normal((_DRAWS, clusters)))[:, :_LOWEST]
    width = noise.shape[1]
    sets = (np.arange(1, 2**width)[None, :] >> np.arange(width)[:, None]) & 1
    allowed = math.ceil(patterns) - 2
    means = np.partition(noise @ (sets / sets.sum(axis=0)), allowed, axis=1)[:, allowed]
    return float(np.quantile(-means, POWER)) * math.sqrt(clusters)


def needed_by_t(df: int, tests: int) -> float:
    """Return the same for a t test, by closed forms that are rough below about 6 df."""
    z = NormalDist().inv_cdf
    t = math.sqrt(df * math.expm1(z(ALPHA / tests / 2) ** 2 * (df - 1.5) / (df - 1) ** 2))
    return t * (1 - 1 / (4 * df)) + z(POWER) * math.sqrt(1 + t * t / (2 * df))


def rate_shift(null: float, n: float, needed: float) -> float | None:
    """Return the move towards one half, where noise is largest, of `needed` standard errors."""
    rate, k = min(null, 1 - null), needed**2 / n
    slope = k * (1 - 2 * rate)
    shift = (slope + math.sqrt(slope**2 + 4 * (1 + k) * k * rate * (1 - rate))) / (2 * (1 + k))
    shift += 1 / n  # A test on whole counts needs about one more than the smooth theory says.
    return shift if rate + shift < 1 else None


def rate_gap(first: float, second: float, needed: float) -> float | None:
    """Return the gap between two rates on either side of one half, with Yates's correction."""
    k = needed**2 * (1 / first + 1 / second) / 4
    gap = math.sqrt(k / (1 + k)) + (1 / first + 1 / second) / 2
    return gap if gap < 1 else None
