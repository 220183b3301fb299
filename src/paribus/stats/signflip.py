"""The sign-flip test: under the null, each cluster's residual is as likely negative as positive."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

Array = NDArray[np.float64]

EXACT_UP_TO = 30
NOISE = 1e-9
"""Totals that differ by less than this share of their size differ by rounding alone."""


def sign_flip_p(residuals: Array) -> float:
    """Return the two-sided p for the sum of the residuals. It uses no random numbers."""
    sizes = np.abs(residuals[residuals != 0])
    if len(sizes) == 0:
        return 1.0
    total = abs(float(residuals.sum())) / sizes.max()
    sizes = sizes / sizes.max()
    total -= NOISE * sizes.sum()
    if total <= 0:
        return 1.0
    p = _exact(sizes, total) if len(sizes) <= EXACT_UP_TO else _saddlepoint(sizes, total)
    return float(min(1.0, max(p, smallest_p(len(sizes)))))


def smallest_p(clusters: int) -> float:
    return 2.0 ** (1 - min(clusters, 1000))


def _exact(sizes: Array, total: float) -> float:
    """Count the sign patterns exactly, by matching each half's 2^(G/2) sums in a binary search."""
    left, right = _signed_sums(sizes[::2]), np.sort(_signed_sums(sizes[1::2]))
    at_least = len(right) - np.searchsorted(right, total - left)
    return 2 * float(at_least.sum()) / (len(left) * len(right))


def _signed_sums(sizes: Array) -> Array:
    sums = np.zeros(1)
    for size in sizes:
        sums = np.concatenate([sums + size, sums - size])
    return sums


def _saddlepoint(sizes: Array, total: float) -> float:
    """Approximate the tail as Lugannani and Rice do, with a continuity correction if needed."""
    total -= _lattice_step(sizes)
    spread = float(np.sqrt(sizes @ sizes))
    if total < 0.1 * spread:
        return 2 * float(ndtr(-total / spread))
    t = 0.0
    for _ in range(200):  # Newton's method rises to the root, as the function is concave.
        tanh = np.tanh(t * sizes)
        curvature = float(sizes**2 @ (1 - tanh**2))
        step = (total - float(sizes @ tanh)) / curvature
        t += step
        if step < 1e-10 * t:
            break
    cumulant = float(np.sum(np.logaddexp(t * sizes, -t * sizes) - np.log(2)))
    w = np.sqrt(2 * (t * total - cumulant))
    return 2 * float(ndtr(-(w + np.log(t * np.sqrt(curvature) / w) / w)))


def _lattice_step(sizes: Array) -> float:
    """Return the largest step of which all sizes are multiples, or 0."""
    for divisor in range(1, 13):
        step = float(sizes.min()) / divisor
        if np.allclose(sizes / step, np.round(sizes / step), rtol=0, atol=1e-6):
            return step
    return 0.0
