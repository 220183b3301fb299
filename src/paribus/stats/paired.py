"""How a weighted sum of means changes between two studies of the same clusters.

A rate is one mean, a gap is one minus another, and a score is the average of several.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from paribus.stats.clustered import Measure, denoised, signed, standard_error
from paribus.stats.signflip import Array, sign_flip_p


class Means(NamedTuple):
    """One study's means, a row for each and a column for each cluster."""

    coefficients: Array
    totals: Array
    weights: Array

    @property
    def defined(self) -> bool:
        return bool(self.weights.any(axis=1).all())

    @property
    def each(self) -> Array:
        return np.asarray(self.totals.sum(axis=1) / self.weights.sum(axis=1))

    @property
    def value(self) -> float:
        return float(self.coefficients @ self.each)

    @property
    def pulls(self) -> Array:
        return np.asarray(self.coefficients / self.weights.sum(axis=1))

    def residuals(self, centres: Array) -> Array:
        """Return each cluster's part in how far the value lies from what these means give."""
        return self.pulls @ (self.totals - centres[:, None] * self.weights)

    @property
    def sizes(self) -> Array:
        return np.abs(self.pulls) @ np.abs(self.totals)


def change(
    after: Means, before: Means, *, span: float | None, binary: bool, alpha: float
) -> Measure:
    """Estimate after minus before, and test it by swapping them. `span` is the scale's width."""
    weights = after.weights.sum(axis=1), before.weights.sum(axis=1)
    pooled = (after.totals + before.totals).sum(axis=1) / sum(weights)
    sizes = after.sizes + before.sizes
    tested = denoised(after.residuals(pooled) - before.residuals(pooled), sizes)
    se = standard_error(
        denoised(after.residuals(after.each) - before.residuals(before.each), sizes)
    )
    gap = Measure(after.value - before.value, se, None, None, sign_flip_p(tested), len(sizes))
    informative = min(int(np.count_nonzero(x.weights, axis=1).min()) for x in (after, before))
    floor = float(after.pulls @ after.pulls + before.pulls @ before.pulls) if binary else 0.0
    widest = span and span * float(np.abs(after.coefficients).sum())
    return signed(gap, informative, floor, widest, alpha)


def off_null_p(studies: Sequence[Means], null: float) -> float:
    """Return the two-sided p for the studies' average value against the null."""
    residuals = np.zeros(studies[0].totals.shape[1])
    for x in studies:
        shares = np.abs(x.pulls) @ x.weights / np.abs(x.coefficients).sum()
        residuals += x.residuals(x.each) + (x.value - null) * shares
    return sign_flip_p(denoised(residuals, np.sum([x.sizes for x in studies], axis=0)))
