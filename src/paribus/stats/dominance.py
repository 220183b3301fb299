"""Intervals for records in which a few clusters hold most of the rows.

One large cluster is no evidence about others, and leaves the jackknife about one degree of freedom.
So an interval spans two others: one over clusters, with the largest weighted down, and one that
takes these very trials as independent. An effect must show in both.
"""

import numpy as np

from paribus.stats import ALPHA
from paribus.stats.clustered import Measure
from paribus.stats.least_squares import Codes, jackknife_adjustment
from paribus.stats.limits import widest
from paribus.stats.signflip import Array
from paribus.stats.spread import Spread, effective_clusters, is_dominated

_CORRELATION = 0.003
"""Between rows of a cluster, as assumed in choosing a cap. No interval or test assumes it."""


def capped_weights(cluster: Codes) -> Array | None:
    """Return weights under which no cluster counts for more rows than a cap, or None for no cap.

    A low cap gains degrees of freedom, and gives the noise of small clusters more say. The cap is
    the one that promises the shortest interval from the sizes alone, so outcomes play no part.
    The weights sum to the number of equal rows that they are worth.
    """
    sizes = np.bincount(cluster)
    if not len(sizes) or not is_dominated(sizes / sizes.sum()):
        return None
    cap = min(np.geomspace(sizes.max(), sizes.min(), 16), key=lambda x: _expected_reach(sizes, x))
    if cap == sizes.max():
        return None
    weights = np.minimum(1.0, cap / sizes)[cluster]
    return np.asarray(weights * effective_clusters(weights) / weights.sum())


def _expected_reach(sizes: Codes, cap: float) -> float:
    """Return how far the jackknife's interval would reach, at the level for a family of ten."""
    capped = np.minimum(sizes, cap)
    odds = capped / (capped.sum() - capped)
    divisor, freedom = jackknife_adjustment(*(np.sum(odds**power) for power in (1, 2, 4)))
    variance = odds**2 @ (_CORRELATION + (1 - _CORRELATION) / sizes) / divisor
    return Spread(float(np.sqrt(variance)), float(freedom)).reaches(ALPHA / 10)[0]


def spanning(raw: Measure, capped: Measure | None, trials: Measure | None, null: float) -> Measure:
    """Give the raw estimate the span of the other two intervals, and the p that agrees with it."""
    if capped is None or capped.low is None or capped.high is None or capped.p is None:
        return raw
    if trials is None or trials.low is None or trials.high is None or trials.p is None:
        return raw
    low, high = widest((capped.low, capped.high), (trials.low, trials.high))
    agree = (capped.estimate - null) * (trials.estimate - null) > 0
    return raw._replace(low=low, high=high, p=max(capped.p, trials.p) if agree else 1.0)
