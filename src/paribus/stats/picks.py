"""Tests and ratios for counts of picks that no design has balanced."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array
from scipy.special import betainc, stdtrit

from paribus.stats.clustered import wilson
from paribus.stats.signflip import Array


def lottery_p(picked: float, own: Array, candidates: Array, picks: Array) -> float:
    """Return the two-sided p for a level's picks, had each pool drawn its `picks` by lot.

    `own` is how many of each pool's `candidates` have the level. The sign-flip test takes a rare
    level that is never picked for strong evidence, as its residuals are all negative; this does
    not. The tail is that of a binomial with the same mean and variance.
    """
    certain = float(np.maximum(picks - (candidates - own), 0).sum())
    share = own / candidates
    centre = float(picks @ share) - certain
    finite = (candidates - picks) / np.maximum(candidates - 1, 1)
    variance = float((picks * share * (1 - share) * finite).sum())
    if variance < 1e-12:
        return 1.0
    chance = max(1 - variance / centre, 1e-9)
    size, count = centre / chance, picked - certain

    def at_least(x: float) -> float:
        x = min(x, size) if x <= count else x
        return 1.0 if x <= 0 else 0.0 if x >= size + 1 else float(betainc(x, size - x + 1, chance))

    at_most = float(betainc(size - count, count + 1, 1 - chance)) if count < size else 1.0
    return min(1.0, 2 * at_least(count), 2 * at_most)


class Ratios(NamedTuple):
    estimate: Array
    low: Array
    high: Array


def impact_ratios(picks: csc_array, shown: csc_array, alpha: float) -> Ratios:
    """Return each level's rate over the highest, from arrays of clusters by levels.

    The true ratio is the least of a level's ratios to every level, and which is least is not
    known. So each limit is the least of the pairwise limits, and the upper ones, of which any one
    could be too low, are adjusted by Bonferroni. Pairwise limits combine the two rates' Wilson
    limits and their correlation over clusters (the method of variance estimates recovery).
    """
    counts = shown.sum(axis=0)
    rates = picks.sum(axis=0) / counts
    influence = csc_array((picks - shown.multiply(rates)).multiply(1 / counts))
    products = (influence.T @ influence).toarray()
    spread = np.sqrt(np.diag(products))
    varies = spread > 1e-12
    safe = np.where(varies, spread, np.inf)
    correlation = np.clip(products / np.outer(safe, safe), -1, 1)
    clusters = np.diff(shown.indptr)

    def limits(tail: float) -> tuple[Array, Array]:
        ends = []
        for rate, se, count, known in zip(rates, spread, clusters, varies, strict=True):
            size = rate * (1 - rate) / se**2 * (count - 1) / count if known else count
            ends.append(wilson(rate, size, float(stdtrit(count - 1 if known else 1e9, 1 - tail))))
        low, high = np.array(ends).T
        return low, high

    ratios = rates / rates.max()
    low, high = limits(alpha / 2)
    lower = _lower_limits(rates, low, high, correlation)
    # A level that is surely the highest keeps its own rate's noise, so that no interval is a point.
    np.fill_diagonal(lower, low / rates.max())
    inverse = _lower_limits(rates, *limits(alpha / 2 / (len(rates) - 1)), correlation)
    np.fill_diagonal(inverse, 1.0)
    return Ratios(
        ratios, np.minimum(lower.min(axis=1), ratios), np.maximum(1 / inverse.max(axis=0), ratios)
    )


def _lower_limits(rates: Array, low: Array, high: Array, correlation: Array) -> Array:
    """Bound each row's rate over each column's, by the smaller root of a x² - 2 b x + c."""
    a = (high * (2 * rates - high))[None, :]
    b = np.outer(rates, rates) - correlation * np.outer(rates - low, high - rates)
    c = (low * (2 * rates - low))[:, None]
    below = b + np.sqrt(np.maximum(b * b - a * c, 0))
    return np.asarray(np.divide(c, below, out=np.zeros_like(below), where=below > 0))
