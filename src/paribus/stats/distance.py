"""How far many rates or gaps lie from their nulls, with the noise taken out, and how that changes.

The distance is a root mean square over cells. Its square multiplies only the scores of different
clusters, so noise adds nothing to it on average, and a bias that changes sides still counts.
"""

import math
from typing import NamedTuple

import numpy as np

from paribus.stats.clustered import Measure, t_critical, z_critical
from paribus.stats.limits import unseen_share
from paribus.stats.signflip import NOISE, Array, sign_flip_p

RESAMPLES = 1999


class Scores(NamedTuple):
    """Each cluster's part in each cell's estimate, as arrays of clusters by cells."""

    parts: Array
    """A column adds up to its cell's distance from the null."""
    shares: Array
    """A column adds up to 1."""


def mean_square(scores: Scores, counts: Array | None = None) -> Array:
    """Return the squared distance under each row of counts. NaN if no cell has two clusters."""
    counts = np.ones((1, len(scores.parts))) if counts is None else counts
    products, pairs = (((counts @ x) ** 2 - counts**2 @ x**2).sum(axis=1) for x in scores)
    return np.asarray(products / np.where(pairs > NOISE, pairs, np.nan))


def distance(scores: Scores, span: float | None, alpha: float) -> Measure | None:
    """Estimate the cells' distance from their nulls. `span` is the most that it can be."""
    if np.isnan(values := _resampled(scores))[0]:
        return None
    found = _measure(values, len(scores.parts), 0.0, span, alpha)
    return found._replace(low=found.low and max(0.0, found.low), p=None)


def distance_change(
    after: Scores, before: Scores, span: float | None, alpha: float
) -> Measure | None:
    """Estimate the change in distance. Its test swaps the arms, and the bootstrap must agree.

    Swapping alone would take a bias that has only changed sides for one that has changed in size.
    """
    if np.isnan(values := _resampled(after) - _resampled(before))[0]:
        return None
    found = _measure(values, len(after.parts), span and -span, span, alpha)
    both, moved = after.parts + before.parts, after.parts - before.parts
    moved = np.where(np.abs(moved) > NOISE, moved, 0.0)
    residuals = (moved * (both.sum(axis=0) - both)).sum(axis=1)
    return found._replace(p=max(sign_flip_p(residuals), found.p or 0.0))


def _resampled(scores: Scores) -> Array:
    """Return the sample's own distance, then the bootstrap's. Equal counts draw alike."""
    count = len(scores.parts)
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
    squares = mean_square(scores, np.vstack([np.ones(count), draws]))
    return np.sqrt(np.maximum(squares - min(squares[0], 0.0), 0.0))


def _measure(
    values: Array, count: int, least: float | None, most: float | None, alpha: float
) -> Measure:
    estimate, others = float(values[0]), values[1:][~np.isnan(values[1:])]
    widened = t_critical(count, alpha) / z_critical(alpha) * math.sqrt(count / (count - 1))
    others = estimate + (others - estimate) * widened
    p = min(1.0, 2 * float(min(np.mean(others >= -NOISE), np.mean(others <= NOISE))))
    if others.std() > 1e-7:
        low, high = (float(x) for x in np.quantile(others, [alpha / 2, 1 - alpha / 2]))
        low, high = min(low, estimate), max(high, estimate)
        if least is not None and most is not None:
            low, high = max(low, least), min(high, max(most, estimate))
        return Measure(estimate, float(others.std()), low, high, p, count)
    if least is None or most is None:
        return Measure(estimate, None, None, None, p, count)
    unseen = unseen_share(count, alpha)
    low, high = (estimate * (1 - unseen) + end * unseen for end in (least, most))
    return Measure(estimate, None, min(low, estimate), max(high, estimate), p, count)
