"""Means and differences of means from cluster totals, with intervals that never have zero width."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from paribus.stats.signflip import NOISE, Array, sign_flip_p

Scale = tuple[float, float]
RATE: Scale = (0.0, 1.0)


class Measure(NamedTuple):
    estimate: float
    se: float | None
    low: float | None
    high: float | None
    p: float | None
    clusters: int


def z_critical(alpha: float) -> float:
    return float(ndtri(1 - alpha / 2))


def t_critical(clusters: int, alpha: float) -> float:
    return float(stdtrit(clusters - 1, 1 - alpha / 2))


def wilson(rate: float, n: float, z: float) -> tuple[float, float]:
    """Return Wilson's score interval for a rate, at the critical value `z`."""
    rate = min(1.0, max(0.0, rate))
    centre = (rate + z * z / (2 * n)) / (1 + z * z / n)
    half = z * math.sqrt(rate * (1 - rate) / n + z * z / (4 * n * n)) / (1 + z * z / n)
    return max(0.0, min(rate, centre - half)), min(1.0, max(rate, centre + half))


def unseen_share(clusters: int, alpha: float) -> float:
    """Return the largest share of unseen clusters that may differ, when no seen one does."""
    return wilson(0.0, clusters, z_critical(alpha))[1]


def mean(
    totals: Array,
    weights: Array,
    expected: Array | None = None,
    scale: Scale | None = RATE,
    *,
    alpha: float,
) -> Measure:
    """Estimate Σ totals / Σ weights, one entry a cluster. `expected` is each total under the null.

    On a bounded scale the interval is Wilson's at the effective sample size.
    """
    count, weight = len(totals), float(weights.sum())
    estimate = float(totals.sum()) / weight
    se = standard_error(denoised(totals - estimate * weights, totals) / weight)
    p = None if expected is None else sign_flip_p(denoised(totals - expected, weights))
    if scale is None:
        return _symmetric(estimate, se, se, p, count, alpha)
    bottom, span = scale[0], scale[1] - scale[0]
    rate = (estimate - bottom) / span
    if se and 0 < rate < 1:
        low, high = wilson(rate, rate * (1 - rate) / (se / span) ** 2, t_critical(count, alpha))
    else:
        low, high = wilson(rate, count, z_critical(alpha))
    return Measure(estimate, se, bottom + span * low, bottom + span * high, p, count)


def difference(
    first: tuple[Array, Array],
    second: tuple[Array, Array],
    *,
    scale: Scale | None = RATE,
    binary: bool = False,
    alpha: float,
) -> Measure:
    """Estimate one mean minus another, each given as (totals, weights) over the same clusters."""
    (y1, w1), (y2, w2) = first, second
    n1, n2 = float(w1.sum()), float(w2.sum())
    m1, m2 = float(y1.sum()) / n1, float(y2.sum()) / n2
    size = np.abs(y1) / n1 + np.abs(y2) / n2

    def residuals(centre1: float, centre2: float) -> Array:
        return denoised((y1 - centre1 * w1) / n1 - (y2 - centre2 * w2) / n2, size)

    pooled = (m1 * n1 + m2 * n2) / (n1 + n2)
    p = sign_flip_p(residuals(pooled, pooled))
    se = standard_error(residuals(m1, m2))
    count, smaller = len(y1), int(min(np.count_nonzero(w1), np.count_nonzero(w2)))
    # A pseudo-count of one each way (Bonett and Price) keeps rare outcomes from looking sure.
    floor = 1 / n1**2 + 1 / n2**2 if binary else 0.0
    span = scale[1] - scale[0] if scale else None
    return signed(Measure(m1 - m2, se, None, None, p, count), smaller, floor, span, alpha)


def signed(
    gap: Measure, informative: int, floor: float, span: float | None, alpha: float
) -> Measure:
    """Give an interval to a gap that is at most `span` either way. `floor` adds to its variance."""
    se = gap.se if informative > 1 else None
    wide = se and math.sqrt(se**2 + floor)
    if span is None:
        return _symmetric(gap.estimate, se, wide, gap.p, gap.clusters, alpha, informative)
    if wide:
        low, high = (
            gap.estimate + side * t_critical(informative, alpha) * wide for side in (-1, 1)
        )
    else:
        unseen = unseen_share(informative, alpha)
        low, high = (gap.estimate * (1 - unseen) + end * unseen for end in (-span, span))
    return gap._replace(se=se, low=max(-span, low), high=min(span, high))


def _symmetric(
    estimate: float,
    se: float | None,
    spread: float | None,
    p: float | None,
    clusters: int,
    alpha: float,
    informative: int | None = None,
) -> Measure:
    """Return a t interval, which is undefined where nothing varies and no scale bounds it."""
    if not spread:
        return Measure(estimate, se, None, None, p, clusters)
    half = t_critical(informative or clusters, alpha) * spread
    return Measure(estimate, se, estimate - half, estimate + half, p, clusters)


def standard_error(influence: Array) -> float | None:
    """Return the clustered standard error, or None in place of a falsely certain 0."""
    count = len(influence)
    if count < 2 or not influence.any():
        return None
    return math.sqrt(count / (count - 1) * float(influence @ influence))


def denoised(residuals: Array, size: Array) -> Array:
    """Set residuals that are rounding error to zero, as a test would count their signs."""
    return np.where(np.abs(residuals) > 1000 * NOISE * np.abs(size), residuals, 0.0)
