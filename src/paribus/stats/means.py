"""A weighted sum of means over the same clusters.

A rate is one mean, a gap is one minus another, and a score is the average of several.
"""

from typing import NamedTuple

import numpy as np

from paribus.stats.limits import CLEAR_CUT, tied_share
from paribus.stats.signflip import Array
from paribus.stats.spread import Spread, cr2, denoised, effective_clusters


class Means(NamedTuple):
    """Totals and weights, with a row for each mean and a column for each cluster."""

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

    @property
    def shares(self) -> Array:
        """Each cluster's part of the weight."""
        return np.asarray(np.abs(self.pulls) @ self.weights / np.abs(self.coefficients).sum())

    @property
    def equalised(self) -> "Means":
        """The same means with every cluster weighing alike."""
        present = (self.weights > 0).astype(float)
        return Means(self.coefficients, self.by_cluster * present, present)

    def minus(self, other: "Means") -> "Means":
        negated = other._replace(coefficients=-other.coefficients)
        return Means(*map(np.concatenate, zip(self, negated, strict=True)))

    def bounds(self, missing: Array, scale: tuple[float, float]) -> tuple[float, float]:
        """Return the least and greatest value, had each mean's missing answers gone either way."""
        totals, weights = self.totals.sum(axis=1), self.weights.sum(axis=1)
        ends = [self.coefficients * (totals + missing * x) / (weights + missing) for x in scale]
        return float(np.minimum(*ends).sum()), float(np.maximum(*ends).sum())

    @property
    def is_paired(self) -> bool:
        """Most of the weight lies in clusters that have a part in more than one mean."""
        return bool(self.shares @ (np.count_nonzero(self.weights, axis=0) > 1) > 0.5)

    @property
    def effective_clusters(self) -> float:
        """The count for the mean that has fewest."""
        return min(map(effective_clusters, self.weights))

    @property
    def spread(self) -> Spread | None:
        fewest = int(np.count_nonzero(self.weights, axis=1).min())
        found = cr2(denoised(self.residuals(self.each), self.sizes), self.shares)
        return found._replace(df=min(found.df, fewest - 1)) if found and fewest > 1 else None

    @property
    def by_cluster(self) -> Array:
        """Each mean in each cluster. The overall mean stands in where a cluster has none."""
        overall = np.broadcast_to(self.each[:, None], self.totals.shape).copy()
        return np.divide(self.totals, self.weights, out=overall, where=self.weights > 0)

    @property
    def seen_span(self) -> float:
        return float(np.ptp(self.by_cluster))

    def clear_cut_share(self, span: float | None) -> float:
        """Return the share of clusters that are tied, or nearly always answered one way.

        A score has no such answers to count, so on a known scale its share is at least a half.
        """
        means = self.by_cluster
        tied = tied_share(self.coefficients @ means)
        if span != 1:
            return max(tied, 0.5 if span else 0.0)
        return max(tied, float(np.mean(np.minimum(means, 1 - means) <= CLEAR_CUT)))
