"""Least squares of a yes or no on dummies, with clustered errors."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array
from scipy.special import ndtr

from paribus.stats.clustered import Measure, t_critical
from paribus.stats.signflip import Array, sign_flip_p

FEW_EVENTS = 10
"""With fewer of either outcome, a level's own residuals say too little about its noise."""


def dummy_effects(
    dummies: csc_array,
    chosen: Array,
    cluster: NDArray[np.intp],
    against: dict[int, Array],
    alpha: float,
) -> dict[int, Measure | None]:
    """Estimate the columns in `against`, which gives the rows of each one's reference level.

    One that the other columns determine is None. Errors carry the factor G/(G-1) alone. The p-value
    is the larger of the sign-flip test's and the classical test's, both under the null.
    """
    gram = (dummies.T @ dummies).toarray()
    inverse = np.linalg.pinv(gram, rcond=1e-11, hermitian=True)
    identified = np.abs(np.einsum("ij,ji->i", inverse, gram) - 1) < 1e-6
    effects = inverse @ (dummies.T @ chosen)
    residuals = chosen - dummies @ effects
    residuals[np.abs(residuals) < 1e-9] = 0.0
    count = len(np.unique(cluster))

    def measure(column: int) -> Measure:
        effect, weights = float(effects[column]), dummies @ inverse[:, column]
        effect = effect if abs(effect) > 1e-12 else 0.0
        sides = (dummies[:, [column]].toarray().ravel() > 0, against[column] > 0)
        smaller = min(len(np.unique(cluster[side])) for side in sides)
        under_null = residuals + effect * weights / inverse[column, column]
        classical = math.sqrt(float(np.mean(under_null**2)) * inverse[column, column])
        if smaller < 2 or not classical:
            return Measure(effect, None, None, None, None, count)
        influence = np.bincount(cluster, weights * residuals)
        se = math.sqrt(count / (count - 1) * float(influence @ influence))
        flipped = sign_flip_p(np.bincount(cluster, weights * under_null).astype(float))
        p = max(flipped, 2 * float(ndtr(-abs(effect) / classical)))
        events = min(min(chosen[side].sum(), (1 - chosen[side]).sum()) for side in sides)
        half = t_critical(smaller, alpha) * (
            max(se, classical) if events < FEW_EVENTS or se < 1e-12 else se
        )
        return Measure(effect, se if se >= 1e-12 else None, effect - half, effect + half, p, count)

    return {column: measure(column) if identified[column] else None for column in against}
