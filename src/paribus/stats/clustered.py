"""Means and gaps from cluster totals, each with an interval and the test that agrees with it.

`docs/statistics.md` gives the methods and the reasons for them.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from paribus.stats.limits import (
    CLEAR_CUT,
    Interval,
    Limits,
    around,
    clopper_pearson,
    korn_graubard,
    p_by_inversion,
    tied_share,
    unseen_share,
    widest,
)
from paribus.stats.means import Means
from paribus.stats.samples import Sample, with_samples
from paribus.stats.signflip import Array, sign_flip_p
from paribus.stats.spread import Spread, by_trial, cr2, denoised, effective_clusters, is_dominated

Scale = tuple[float, float]
RATE: Scale = (0.0, 1.0)
POINTS: Scale = (-1.0, 1.0)
"""Of values that are each a difference of rates. Their mean is a paired gap."""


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


def mean(
    totals: Array,
    weights: Array,
    expected: Array | None = None,
    scale: Scale | None = RATE,
    *,
    alpha: float,
    rivals: Spread | None = None,
    samples: Sequence[Sample] = (),
) -> Measure:
    """Estimate Σ totals / Σ weights, one entry a cluster. `expected` is each total under the null.

    `rivals` is the spread of a rate at its null, as the other levels of its line-up show it.
    """
    count, weight = len(totals), float(weights.sum())
    estimate, spread = float(totals.sum()) / weight, mean_spread(totals, weights)
    if scale == POINTS and expected is not None and not expected.any():
        changes = Means(np.ones(1), totals[None], weights[None])
        return contrast(changes, np.zeros(1), span=2.0, binary=False, alpha=alpha, samples=samples)
    limits = _mean_limits(totals, weights, scale)
    if limits is None:
        p = None if expected is None else sign_flip_p(denoised(totals - expected, weights))
        return Measure(estimate, None, None, None, p, count)
    if rivals and expected is not None:
        limits = _with_rivals(limits, estimate, float(expected.sum()) / weight, rivals)
    limits = with_samples(limits, estimate, samples)
    p = None if expected is None else p_by_inversion(limits, float(expected.sum()) / weight)
    return Measure(estimate, spread and spread.se, *_inside(limits(alpha), scale), p, count)


def _with_rivals(limits: Limits, rate: float, null: float, rivals: Spread) -> Limits:
    size = max(null * (1 - null), 1e-9) / rivals.se**2
    return lambda alpha: widest(limits(alpha), wilson(rate, size, rivals.critical(alpha)))


def mean_spread(totals: Array, weights: Array) -> Spread | None:
    weight = weights.sum()
    residuals = denoised(totals - totals.sum() / weight * weights, totals)
    return cr2(residuals / weight, weights / weight)


def _mean_limits(totals: Array, weights: Array, scale: Scale | None) -> Limits | None:
    """Return a mean's limits. It has none where nothing varies and no scale bounds it."""
    shares = weights / weights.sum()
    if is_dominated(shares):
        seen = weights > 0
        alike = _mean_limits(totals[seen] / weights[seen], np.ones(seen.sum()), scale)
        trials = _by_trial(Means(np.ones(1), totals[None], weights[None]))
        return alike and (lambda alpha: widest(alike(alpha), trials(alpha)))
    if scale:
        bottom, span = scale[0], scale[1] - scale[0]
        rate = _rate_limits((totals - bottom * weights) / span, weights)

        def on_scale(alpha: float) -> Interval:
            low, high = rate(alpha)
            return bottom + span * low, bottom + span * high

        return on_scale
    estimate, spread = float(totals.sum() / weights.sum()), mean_spread(totals, weights)
    if spread is None:
        return None
    if totals.min() < 0:
        return lambda alpha: around(estimate, spread.reaches(alpha))
    # Amounts such as prices have a long upper tail, which a small sample seldom shows. So the upper
    # limit is on the log scale, with at least the skewness of a lognormal.
    lognormal = spread._replace(skew=max(spread.skew, 3 * spread.se / estimate))

    def limits(alpha: float) -> Interval:
        below, above = spread.reaches(alpha)[0], lognormal.reaches(alpha)[1]
        return max(estimate - below, 0.0), estimate * math.exp(min(above / estimate, 50.0))

    return limits


def _by_trial(means: Means) -> Limits:
    spread = by_trial(denoised(means.residuals(means.each), means.sizes), means.shares)
    return lambda alpha: around(means.value, spread.reaches(alpha))


def _rate_limits(totals: Array, weights: Array) -> Limits:
    rate = min(1.0, max(0.0, float(totals.sum() / weights.sum())))
    spread, clusters = mean_spread(totals, weights), effective_clusters(weights)
    each = totals[weights > 0] / weights[weights > 0]
    tied = tied_share(each)
    # Where items are clear-cut one way, the unseen ones may be clear-cut the other way.
    down, up = (max(tied, float(np.mean(x <= CLEAR_CUT))) for x in (1 - each, each))

    def limits(alpha: float) -> Interval:
        unseen = unseen_share(clusters, alpha)
        found = around(rate, (down * unseen * rate, up * unseen * (1 - rate)))
        if spread is None or not 0 < rate < 1:
            return found
        size = rate * (1 - rate) / spread.se**2
        score = korn_graubard(rate, size, spread, alpha)
        below, above = spread.reaches(alpha)
        tail = around(rate, (below, 0.0) if spread.skew < 0 else (0.0, above))
        low, high = widest(found, score, tail)
        # A cluster tells at least as much as one yes or no, whatever happens inside it.
        least, most = clopper_pearson(rate, clusters, alpha)
        return max(low, least), min(high, most)

    return limits


def difference(
    first: tuple[Array, Array],
    second: tuple[Array, Array],
    *,
    scale: Scale | None = RATE,
    binary: bool = False,
    alpha: float,
    samples: Sequence[Sample] = (),
) -> Measure:
    """Estimate one mean minus another, each given as (totals, weights) over the same clusters."""
    (y1, w1), (y2, w2) = first, second
    gap = Means(np.array([1.0, -1.0]), np.array([y1, y2]), np.array([w1, w2]))
    span = scale[1] - scale[0] if scale else None
    if not gap.is_paired and (limits := _unpaired_limits(first, second, scale)):
        limits, spread = with_samples(limits, gap.value, samples), gap.spread
        low, high = _inside(limits(alpha), (-span, span) if span else None)
        p = p_by_inversion(limits, 0.0)
        return Measure(gap.value, spread and spread.se, low, high, p, len(y1))
    pooled = np.full(2, gap.totals.sum() / gap.weights.sum())
    return contrast(gap, pooled, span=span, binary=binary, alpha=alpha, samples=samples)


def _unpaired_limits(
    first: tuple[Array, Array], second: tuple[Array, Array], scale: Scale | None
) -> Limits | None:
    """Combine each side's own limits, as Newcombe does. Rare outcomes then keep their doubt."""
    sides = [(y[w > 0], w[w > 0]) for y, w in (first, second)]
    one, other = (_mean_limits(y, w, scale) for y, w in sides)
    if one is None or other is None:
        return None
    a, b = (float(y.sum() / w.sum()) for y, w in sides)

    def limits(alpha: float) -> Interval:
        (a_low, a_high), (b_low, b_high) = one(alpha), other(alpha)
        return around(a - b, (math.hypot(a - a_low, b_high - b), math.hypot(a_high - a, b - b_low)))

    return limits


def contrast(
    gap: Means,
    centres: Array,
    *,
    span: float | None,
    binary: bool,
    alpha: float,
    samples: Sequence[Sample] = (),
) -> Measure:
    """Give an interval to a paired contrast of means, and a p that its interval agrees with.

    `centres` are the means under the null, and `span` is the width of the outcome's scale.
    """
    if not is_dominated(gap.shares):
        return _contrast(gap, centres, span, binary, alpha, samples)
    # One large cluster is no evidence about others. So the interval spans the gap among clusters
    # that weigh alike, and the gap among these very trials.
    alike, trials = _contrast(gap.equalised, centres, span, False, alpha, samples), _by_trial(gap)
    if alike.low is None or alike.high is None or alike.p is None:
        return alike._replace(estimate=gap.value)
    farthest = span and span * float(np.abs(gap.coefficients).sum()) / 2
    found = widest((alike.low, alike.high), trials(alpha))
    low, high = _inside(found, (-farthest, farthest) if farthest else None)
    p = max(alike.p, p_by_inversion(trials, 0.0)) if alike.estimate * gap.value > 0 else 1.0
    return alike._replace(estimate=gap.value, low=low, high=high, p=p)


def _contrast(
    gap: Means,
    centres: Array,
    span: float | None,
    binary: bool,
    alpha: float,
    samples: Sequence[Sample],
) -> Measure:
    estimate, spread, count = gap.value, gap.spread, gap.totals.shape[1]
    flip_p = sign_flip_p(denoised(gap.residuals(centres), gap.sizes))
    if spread is None and span is None:
        return Measure(estimate, None, None, None, flip_p if gap.is_paired else 1.0, count)
    unseen = unseen_share(gap.effective_clusters, alpha)
    farthest = (span or gap.seen_span) * float(np.abs(gap.coefficients).sum()) / 2
    if spread:
        # A pseudo-count of one each way (Bonett and Price) keeps rare outcomes from looking sure.
        floor = float(gap.pulls @ gap.pulls) if binary else 0.0
        padded = spread._replace(se=math.sqrt(spread.se**2 + floor))
        unseen *= gap.clear_cut_share(span)
    else:
        padded = Spread(0.0, 1.0)
    limits = with_samples(lambda a: around(estimate, padded.reaches(a)), estimate, samples)
    p = max(flip_p, p_by_inversion(limits, 0.0))
    # Unseen items may have no gap. Unless the test shows its sign, they may have any.
    ends = [0.0, math.copysign(farthest, estimate)] if spread is None else [0.0]
    others = [estimate + unseen * (end - estimate) for end in ends]
    if p >= alpha:
        others += [0.0, *(estimate + unseen * (end - estimate) for end in (-farthest, farthest))]
    found = widest(limits(alpha), (min(others), max(others)))
    low, high = _inside(found, (-farthest, farthest) if span else None)
    return Measure(estimate, spread and spread.se, low, high, p, count)


def _inside(interval: Interval, scale: Scale | None) -> Interval:
    return (max(interval[0], scale[0]), min(interval[1], scale[1])) if scale else interval
