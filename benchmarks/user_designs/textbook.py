"""The two-sided tests of a statistics course. A t-test with no variance finds nothing."""

from functools import cache

import numpy as np
from scipy.special import stdtr
from scipy.stats import binomtest, fisher_exact

from benchmarks.user_designs.trials import Array

_NO_VARIANCE = 1e-20


@cache
def binomial(events: int, trials: int, null: float) -> float:
    """Return the exact binomial p. On discordant pairs against a half, it is McNemar's test."""
    return float(binomtest(events, trials, null).pvalue) if trials else 1.0


def fisher(first: Array, second: Array) -> float:
    return _fisher(*((int(x.sum()), int((1 - x).sum())) for x in (first, second)))


@cache
def _fisher(first: tuple[int, int], second: tuple[int, int]) -> float:
    return float(fisher_exact([first, second]).pvalue)


# SciPy's t-tests spend ten times as long on their arguments as these do on the whole test.
def t_test(values: Array, null: float) -> float:
    if len(values) < 2 or (variance := values.var(ddof=1) / len(values)) < _NO_VARIANCE:
        return 1.0
    return float(2 * stdtr(len(values) - 1, -abs(values.mean() - null) / np.sqrt(variance)))


def welch(first: Array, second: Array) -> float:
    a, b = (x.var(ddof=1) / len(x) for x in (first, second))
    if a + b < _NO_VARIANCE:
        return 1.0
    degrees = (a + b) ** 2 / (a**2 / (len(first) - 1) + b**2 / (len(second) - 1))
    return float(2 * stdtr(degrees, -abs(first.mean() - second.mean()) / np.sqrt(a + b)))
