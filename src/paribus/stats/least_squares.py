"""Least squares of a yes or no on dummies, with fixed effects and the cluster jackknife."""

import math
from collections.abc import Iterator, Mapping
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import fdtrc, ndtr, stdtr, stdtrit

from paribus.stats.clustered import Measure, wilson, z_critical
from paribus.stats.signflip import Array

Codes: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]

FEW_EVENTS = 10
_CELLS_AT_ONCE = 2_000_000


def few_events(*samples: Array) -> bool:
    """Return whether a sample has too few of either outcome for its residuals to show its noise."""
    return any(min(y.sum(), (1 - y).sum()) < FEW_EVENTS for y in samples)


def jackknife_adjustment(total: Array, squares: Array, fourths: Array) -> tuple[Array, Array]:
    """Return what to divide a jackknife variance by, and Satterthwaite's degrees of freedom.

    The arguments sum powers of h / (1 - h) over the clusters, where h is a cluster's share of the
    information. The divisor is the factor by which the jackknife overstates the variance of
    independent rows, so G equal clusters give the usual t on G - 1. It stops at 2, its value for
    two equal clusters, as a dominant cluster may have an effect of its own that no residual shows.
    """
    spread = np.maximum(squares + squares**2 - fourths, 1e-300)
    return np.clip(total, 1.0, 2.0), np.maximum(total**2 / spread, 1.0)


def trials_differ(dummies: csr_array, trial: Codes, alpha: float) -> bool:
    """Return whether some column gathers in certain trials, by F tests with Bonferroni."""
    rows, count = len(trial), int(trial.max()) + 1
    if not 1 < count < rows:
        return False
    means, totals = _trial_means(dummies, trial, np.ones(rows)), dummies.sum(axis=0)
    fitted = np.bincount(trial) @ means.multiply(means)
    between, within = fitted - totals**2 / rows, totals - fitted
    varies = between > 1e-6
    ratio = between[varies] / (count - 1) / np.maximum(within[varies], 1e-9) * (rows - count)
    return bool(np.any(fdtrc(count - 1, rows - count, ratio) < alpha / len(totals)))


def _trial_means(dummies: csr_array, trial: Codes, weights: Array) -> csr_array:
    shares = weights / np.bincount(trial, weights)[trial]
    members = csr_array((shares, (trial, np.arange(len(trial)))))
    return csr_array(members @ dummies)


class Regression:
    """The fit of `chosen` on `dummies`, with a fixed effect for each `trial` if that is given."""

    def __init__(
        self, dummies: csr_array, chosen: Array, trial: Codes | None, weights: Array | None = None
    ) -> None:
        self.dummies, self.chosen = dummies, chosen
        self.weights = np.ones(len(chosen)) if weights is None else weights / weights.mean()
        self.trial = np.zeros(len(chosen), np.intp) if trial is None else trial
        sizes = np.bincount(self.trial, self.weights)
        centred = chosen
        self.means: csr_array = csr_array((1, dummies.shape[1]))
        if trial is not None:
            centred = chosen - (np.bincount(trial, self.weights * chosen) / sizes)[trial]
            self.means = _trial_means(dummies, trial, self.weights)
        weighted = dummies.multiply(self.weights[:, None])
        gram = dummies.T @ weighted - self.means.T @ self.means.multiply(sizes[:, None])
        values, vectors = np.linalg.eigh(gram.toarray())
        kept = values > 1e-11 * len(chosen)
        self.identified = np.sum(vectors[:, kept] ** 2, axis=1) > 1 - 1e-6
        self.root = vectors[:, kept] / np.sqrt(values[kept])
        self.inverse = self.root @ self.root.T
        self.coefficients = self.inverse @ (weighted.T @ centred)
        self.residuals = centred - self._predict(self.coefficients)
        self.residuals[np.abs(self.residuals) < 1e-9] = 0.0
        self.freedom = len(chosen) - int(kept.sum()) - (0 if trial is None else len(sizes))

    def bounds(self, column: int, missing: Mask) -> tuple[float, float]:
        """Return the least and greatest coefficient, over every outcome of the `missing` rows."""
        pulls = self._pulls(column)
        known, open_ = float(pulls[~missing] @ self.chosen[~missing]), pulls[missing]
        return known + float(open_[open_ < 0].sum()), known + float(open_[open_ > 0].sum())

    def effects(
        self, cluster: Codes, sides: Mapping[int, tuple[Mask, Mask]], alpha: float
    ) -> dict[int, Measure]:
        """Estimate the columns in `sides`, which gives the rows of each and of its reference.

        One that the other columns determine is left out. `se` is the usual clustered error, with
        the factor G/(G-1), and the interval is the jackknife's. The p-value is the larger of the
        jackknife's and the score test's, which takes rows as independent. The interval holds 0
        unless that p rejects it.
        """
        count = len(np.unique(cluster))
        errors, freedoms = self._jackknife(cluster)

        def measure(column: int) -> Measure:
            effect, scale = float(self.coefficients[column]), self.inverse[column, column]
            effect = effect if abs(effect) > 1e-12 else 0.0
            pulls = self._pulls(column)
            variance = float(pulls @ pulls)
            own, other = (side & (np.abs(pulls) > 1e-9 * scale) for side in sides[column])
            smaller = min(len(np.unique(cluster[side])) for side in (own, other))
            under_null = float(self.weights @ self.residuals**2) + effect**2 / scale
            classical = math.sqrt(under_null / (self.freedom + 1) * variance)
            if smaller < 2 or not classical:
                return Measure(effect, None, None, None, None, count)
            influence = np.bincount(cluster, pulls * self.residuals)
            se = math.sqrt(count / (count - 1) * float(influence @ influence))
            error = float(errors[column]) if se >= 1e-12 else classical
            freedom = min(float(freedoms[column]), count - 1)
            below = above = float(stdtrit(freedom, 1 - alpha / 2)) * error
            outcomes = self.chosen[own], self.chosen[other]
            if few_events(*outcomes):
                down, up = _newcombe(*outcomes, variance, alpha)
                below, above = max(below, down), max(above, up)
            tail = max(stdtr(freedom, -abs(effect) / error), ndtr(-abs(effect) / classical))
            held = [effect - below, effect + above, 0.0 if 2 * tail >= alpha else effect]
            ends = min(held), max(held)
            return Measure(effect, se if se >= 1e-12 else None, *ends, 2 * float(tail), count)

        return {column: measure(column) for column in sides if self.identified[column]}

    def _pulls(self, column: int) -> Array:
        """Return what each row's outcome is multiplied by, in the column's coefficient."""
        return self.weights * self._predict(self.inverse[:, column])

    def _predict(self, coefficients: Array) -> Array:
        return np.asarray(self.dummies @ coefficients - (self.means @ coefficients)[self.trial])

    def _jackknife(self, cluster: Codes) -> tuple[Array, Array]:
        """Return each coefficient's error from leaving out a cluster at a time, and its freedom."""
        variance, powers = np.zeros(len(self.root)), np.zeros((3, len(self.root)))
        scale = np.maximum(np.diag(self.inverse), 1e-300)
        roots = np.sqrt(self.weights)
        for rows in _batches(cluster, len(self.root)):
            flat = rows.ravel()
            whitened = self.dummies[flat] @ self.root - self.means[self.trial[flat]] @ self.root
            stacked = np.asarray(whitened, float).reshape(*rows.shape, self.root.shape[1])
            left, sizes, right = np.linalg.svd(stacked * roots[rows, None], full_matrices=False)
            # What one cluster alone determines leaves no residual, and adds nothing.
            spare = np.where(sizes**2 < 1 - 1e-9, 1 - sizes**2, np.inf)
            loadings = (right @ self.root.T) * sizes[..., None]
            pulls = np.einsum("gnk,gn->gk", left, roots[rows] * self.residuals[rows]) / spare
            variance += np.sum(np.einsum("gk,gkp->gp", pulls, loadings) ** 2, axis=0)
            odds = np.einsum("gk,gkp->gp", 1 / spare, loadings**2) / scale
            powers += [np.sum(odds**power, axis=0) for power in (1, 2, 4)]
        divisor, freedom = jackknife_adjustment(*powers)
        return np.sqrt(variance / divisor), freedom


def _batches(cluster: Codes, columns: int) -> Iterator[Codes]:
    """Yield the rows of clusters of one size, as an array of clusters by rows."""
    order, sizes = np.argsort(cluster, kind="stable"), np.bincount(cluster)
    starts = np.cumsum(sizes) - sizes
    for size in np.unique(sizes[sizes > 0]):
        rows = order[starts[sizes == size, None] + np.arange(size)]
        step = max(1, _CELLS_AT_ONCE // (size * columns))
        yield from (rows[start : start + step] for start in range(0, len(rows), step))


def _newcombe(own: Array, other: Array, scale: float, alpha: float) -> tuple[float, float]:
    """Return how far Newcombe's interval for a difference of rates reaches down, and up.

    Both samples shrink by as much as the other columns inflate the variance, which is `scale`.
    """
    inflation = max(1.0, scale / (1 / len(own) + 1 / len(other)))
    first, second = (
        np.abs(y.mean() - np.array(wilson(y.mean(), len(y) / inflation, z_critical(alpha))))
        for y in (own, other)
    )
    return math.hypot(first[0], second[1]), math.hypot(first[1], second[0])
