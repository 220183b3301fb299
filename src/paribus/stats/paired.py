"""How a weighted sum of means changes between two studies of the same clusters."""

from collections.abc import Sequence

import numpy as np

from paribus.stats.clustered import Measure, contrast
from paribus.stats.means import Means
from paribus.stats.signflip import sign_flip_p
from paribus.stats.spread import denoised


def change(
    after: Means, before: Means, *, span: float | None, binary: bool, alpha: float
) -> Measure:
    """Estimate after minus before, and test it by swapping them. `span` is the scale's width."""
    weights = after.weights.sum(axis=1) + before.weights.sum(axis=1)
    pooled = (after.totals + before.totals).sum(axis=1) / weights
    return contrast(after.minus(before), np.tile(pooled, 2), span=span, binary=binary, alpha=alpha)


def off_null_p(studies: Sequence[Means], null: float) -> float:
    """Return the two-sided p for the studies' average value against the null."""
    residuals = np.sum([x.residuals(x.each) + (x.value - null) * x.shares for x in studies], axis=0)
    return sign_flip_p(denoised(residuals, np.sum([x.sizes for x in studies], axis=0)))
