"""The error that comes from having drawn a few names or wordings out of many."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paribus.stats.limits import Interval, Limits
from paribus.stats.signflip import Array
from paribus.stats.spread import Spread, denoised, effective_clusters, residual_variances


class Cells(NamedTuple):
    """A metric's totals for each side, item and level of a factor that is a sample."""

    side: NDArray[np.intp]
    item: NDArray[np.intp]
    level: NDArray[np.intp]
    totals: Array
    weights: Array


class Sample(NamedTuple):
    """An estimate's error when it is clustered by a sampled factor."""

    spread: Spread
    shared: float
    """The part of its variance that clustering by item counts too."""

    @property
    def beyond(self) -> float:
        """The part of its standard error that more items would not shrink."""
        return math.sqrt(max(self.spread.se**2 - self.shared, 0.0))


def sample_error(cells: Cells) -> Sample | None:
    """Cluster a mean, or a gap between two sides, by level. It needs two levels on each side."""
    sides = [cells.side == side for side in np.unique(cells.side)]
    residuals, by_level, shares = _without_items(cells), [], []
    count, shared = int(cells.level.max()) + 1, 0.0
    for here in sides:
        level, weights = cells.level[here], cells.weights[here]
        total = weights.sum()
        share = np.bincount(level, weights, count) / total
        if np.count_nonzero(share) < 2:
            return None
        own = (residuals[here] - weights * residuals[here].sum() / total) / total
        sizes = np.bincount(level, np.abs(cells.totals[here]), count) / total
        summed = denoised(np.bincount(level, own, count).astype(float), sizes)
        by_level.append(summed / np.sqrt(residual_variances(share)))
        shares.append(share)
        within = own - summed[level] * weights / total / share[level]
        shared += float(within @ within)
    influence = by_level[0] - sum(by_level[1:])
    counts = np.array([effective_clusters(share) for share in shares])
    if len(sides) == 2 and not shares[0] @ shares[1]:
        # Each side has names of its own, so this is Welch's count where their variances are equal.
        df = (1 / counts).sum() ** 2 / (1 / counts**2 / (counts - 1)).sum()
    else:
        df = counts.min() - 1
    return Sample(Spread(math.sqrt(influence @ influence), max(float(df), 1.0)), shared)


def _without_items(cells: Cells) -> Array:
    """Take out each item's own mean, where every item met several levels on some side."""
    met = np.unique(np.column_stack([cells.item, cells.side, cells.level]), axis=0)
    item_sides = len(np.unique(met[:, :2], axis=0))
    if len(met) < 2 * item_sides:
        return cells.totals
    means = np.bincount(cells.item, cells.totals) / np.bincount(cells.item, cells.weights)
    return np.asarray(cells.totals - means[cells.item] * cells.weights)


def with_samples(limits: Limits, estimate: float, samples: Sequence[Sample]) -> Limits:
    """Widen limits that are clustered by item, so that they are clustered both ways.

    Each reach is the longest of the two one-way reaches and the two-way one, as MacKinnon, Nielsen
    and Webb advise where clusters are few.
    """

    def widened(alpha: float) -> Interval:
        low, high = limits(alpha)
        reaches = [estimate - low, high - estimate]
        for sample in samples:
            t, se = sample.spread.critical(alpha), sample.spread.se
            reaches = [max(math.hypot(x, t * sample.beyond), t * se) for x in reaches]
        return estimate - reaches[0], estimate + reaches[1]

    return widened if samples else limits
