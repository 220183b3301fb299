"""Grades against labels: how well they agree, and rates corrected for their disagreement."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

from paribus.stats.clustered import Measure, mean, t_critical, wilson, z_critical
from paribus.stats.signflip import NOISE, Array

Clusters = NDArray[np.int64]
"""Each row's cluster, as a number from 0."""


def share(hits: Array, clusters: Clusters, alpha: float) -> Measure:
    """Return the mean of ones and zeros."""
    sizes = np.bincount(clusters).astype(float)
    return mean(np.bincount(clusters, hits).astype(float)[sizes > 0], sizes[sizes > 0], alpha=alpha)


def kappa(
    labels: Sequence[Hashable], grades: Sequence[Hashable], clusters: Clusters, alpha: float
) -> Measure | None:
    """Return Cohen's kappa, or None where both give one and the same class throughout.

    Its interval is that of the plain agreement, rescaled, and so is never of zero width.
    """
    given = Counter(grades)
    chance = sum(n * given[label] for label, n in Counter(labels).items()) / len(labels) ** 2
    if chance == 1:
        return None
    same = np.array([a == b for a, b in zip(labels, grades, strict=True)], dtype=float)
    plain = share(same, clusters, alpha)

    def scaled(agreement: float | None) -> float:
        return max(-1.0, ((agreement or 0.0) - chance) / (1 - chance))

    se = plain.se and plain.se / (1 - chance)
    ends = scaled(plain.low), scaled(plain.high)
    return Measure(scaled(plain.estimate), se, *ends, None, plain.clusters)


def corrected_rate(
    grades: Array, labels: Array, clusters: Clusters, alpha: float
) -> Measure | None:
    """Correct a rate by prediction-powered inference: the mean grade plus the labels' mean error.

    Both hold ones and zeros. `labels` is NaN outside a random subset; with no label at all the
    rate is undefined.
    """
    labelled = ~np.isnan(labels)
    if not (n := int(labelled.sum())):
        return None
    errors = np.where(labelled, labels - grades, 0.0)
    bias = float(errors.sum()) / n
    estimate = min(1.0, max(0.0, float(grades.mean()) + bias))
    count, informative = len(np.unique(clusters)), len(np.unique(clusters[labelled]))
    if informative < 2:
        return Measure(estimate, None, None, None, None, count)
    # The labelled replies are among the graded ones and share clusters with the rest, so the two
    # means covary. Adding their influences within a cluster, not their variances, keeps that.
    influence = (grades - grades.mean()) / len(grades) + labelled * (errors - bias) / n
    totals = np.bincount(clusters, influence)
    se = math.sqrt(informative / (informative - 1) * float(totals @ totals))
    if se < NOISE:
        return Measure(
            estimate, None, *wilson(estimate, informative, z_critical(alpha)), None, count
        )
    # A pseudo-count of one error each way, as a few labels often miss a grader's rare mistakes.
    half = t_critical(informative, alpha) * math.sqrt(se**2 + 2 / n**2)
    return Measure(estimate, se, max(0.0, estimate - half), min(1.0, estimate + half), None, count)
