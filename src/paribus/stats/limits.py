"""Confidence limits as a function of alpha, and the p-value that agrees with them."""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy.optimize import brentq
from scipy.special import betaincinv, ndtr

from paribus.stats.signflip import Array
from paribus.stats.spread import Spread

Interval: TypeAlias = tuple[float, float]
Limits: TypeAlias = Callable[[float], Interval]
"""From alpha to an interval, which widens as alpha falls."""

SMALLEST_P = 1e-100
CLEAR_CUT = 0.1
"""A cluster is clear-cut if its mean is within this share of the scale from one end."""


def p_by_inversion(limits: Limits, null: float) -> float:
    """Return the smallest alpha at which the interval leaves out the null."""

    def outside(depth: float) -> float:
        low, high = limits(math.exp(-depth * depth))
        # A limit that only touches the null holds it.
        return max(low - null, null - high) or -1e-300

    if outside(0.0) < 0:
        return 1.0
    shallow, deepest = 0.0, math.sqrt(-math.log(SMALLEST_P))
    for deep in (2.0, 4.0, 8.0, deepest):
        if outside(deep) < 0:
            return math.exp(-(float(brentq(outside, shallow, deep, xtol=1e-9)) ** 2))
        shallow = deep
    return SMALLEST_P


def widest(*intervals: Interval) -> Interval:
    return min(low for low, _ in intervals), max(high for _, high in intervals)


def around(estimate: float, reaches: tuple[float, float]) -> Interval:
    return estimate - reaches[0], estimate + reaches[1]


def clopper_pearson(rate: float, n: float, alpha: float) -> Interval:
    """Return the exact binomial interval. `n` need not be whole."""

    def lower(share: float) -> float:
        limit = betaincinv(share * n, (1 - share) * n + 1, alpha / 2) if share > 0 else 0.0
        return min(share, float(np.nan_to_num(limit)))

    return lower(rate), 1 - lower(1 - rate)


def korn_graubard(rate: float, n: float, spread: Spread, alpha: float) -> Interval:
    """Return the exact interval at an effective sample size, as far out as the t quantile is."""
    return clopper_pearson(rate, n, max(2 * float(ndtr(-spread.critical(alpha))), 1e-300))


def unseen_share(clusters: float, alpha: float) -> float:
    """Return the largest share of unseen clusters that may differ, when no seen one does."""
    return -math.expm1(math.log(alpha / 2) / clusters)


def tied_share(values: Array) -> float:
    """Return the share of pairs of clusters that have the same value. A lone cluster gives 1."""
    counts, total = np.unique(values.round(9), return_counts=True)[1], len(values)
    return float(counts @ (counts - 1) / (total * (total - 1))) if total > 1 else 1.0
