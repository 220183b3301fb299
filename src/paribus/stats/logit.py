"""Conditional logit: the chance of a pick is the softmax of a level's effect plus its seat's."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paribus.stats.signflip import Array

Indices = NDArray[np.intp]

PRIOR_SD = 5.0
"""A weak normal prior. It centres the effects on zero and keeps a never-picked level finite."""


class Fit(NamedTuple):
    effects: Array
    """The levels' first and then the seats'."""
    influence: Array
    """Clusters by effects. Its cross-product is the clustered covariance."""
    modelled: Array
    """The covariance if trials were independent draws from the model."""


def conditional_logit(
    levels: Indices, picks: Array, clusters: Indices, *, sampled: bool
) -> tuple[Array, Array]:
    """Return effects and clustered standard errors, the levels' first and then the seats'."""
    effects, influence, covariance = fit_logit(levels, picks, clusters)
    variance, modelled = (influence**2).sum(axis=0), np.diag(covariance)
    # A sandwich collapses where a level is always or never picked; the model's own error does not.
    floor = sampled | (variance < 1e-12)
    return effects, np.sqrt(np.where(floor, np.maximum(variance, modelled), variance))


def fit_logit(levels: Indices, picks: Array, clusters: Indices) -> Fit:
    """Fit the model by Newton's method.

    `levels` and `picks` are line-ups by seats, and a row of `picks` sums to its number of trials.
    """
    count, seats = int(levels.max()) + 1, levels.shape[1]
    size = count + seats
    seat = np.broadcast_to(np.arange(count, size), levels.shape)
    trials = picks.sum(axis=1, keepdims=True)

    def fit(effects: Array) -> tuple[float, Array]:
        utility = effects[levels] + effects[seat]
        log_p = utility - np.logaddexp.reduce(utility, axis=1, keepdims=True)
        return float((picks * log_p).sum() - effects @ effects / (2 * PRIOR_SD**2)), np.exp(log_p)

    def scores(p: Array) -> Array:
        rows, residuals = clusters[:, None] * size, (picks - trials * p).ravel()
        length = (int(clusters.max()) + 1) * size
        sums = [np.bincount((rows + x).ravel(), residuals, length) for x in (levels, seat)]
        return np.asarray(sums[0] + sums[1], dtype=float).reshape(-1, size)

    def information(p: Array) -> Array:
        matrix = np.eye(size).ravel() / PRIOR_SD**2
        for a in range(seats):
            weights = (trials * p[:, [a]] * ((np.arange(seats) == a) - p)).ravel()
            for left in (levels[:, [a]], seat[:, [a]]):
                for right in (levels, seat):
                    matrix += np.bincount((left * size + right).ravel(), weights, size * size)
        return matrix.reshape(size, size)

    effects = np.zeros(size)
    value, p = fit(effects)
    for _ in range(100):
        step = np.linalg.solve(information(p), scores(p).sum(axis=0) - effects / PRIOR_SD**2)
        while (tried := fit(effects + step))[0] < value - 1e-9 * abs(value):
            step /= 2
        effects, (value, p) = effects + step, tried
        if np.abs(step).max() < 1e-7:
            break

    # Only differences among levels, and among seats, are identified.
    centre = np.eye(size)
    centre[:count, :count] -= 1 / count
    centre[count:, count:] -= 1 / seats
    bread = centre @ np.linalg.inv(information(p))
    influence = scores(p) @ bread.T
    influence -= influence.mean(axis=0)
    groups = len(influence)
    return Fit(effects, influence * np.sqrt(groups / max(groups - 1, 1)), bread @ centre)
