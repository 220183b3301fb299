"""Tests and ratios for counts of picks that no design has balanced."""

import math
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array
from scipy.special import betainc, ndtr, stdtr, stdtrit

from paribus.stats.clustered import Measure, wilson
from paribus.stats.least_squares import Codes, Mask, few_events, jackknife_adjustment
from paribus.stats.signflip import Array

_NORMAL = 1e9
"""The degrees of freedom at which t stands for the normal distribution."""


class Pools(NamedTuple):
    """One level against its rivals, with an entry for each pool of candidates."""

    picked: Array
    own: Array
    """How many of the candidates have the level, of whom `picked` were picked."""
    candidates: Array
    picks: Array

    @classmethod
    def of(cls, here: Mask, chosen: Array, pool: Codes) -> "Pools":
        """Count the rows `here` against the others in each pool."""
        counted = (here * chosen, here, None, chosen)
        return cls(*(np.bincount(pool, x).astype(float) for x in counted))

    @property
    def terms(self) -> tuple[Array, Array]:
        """The terms of the numerator and the denominator of the Mantel-Haenszel risk ratio."""
        share = self.own / np.maximum(self.candidates, 1)
        return self.picked * (1 - share), (self.picks - self.picked) * share


def lottery_p(pools: Pools) -> float:
    """Return the two-sided p for a level's picks, had each pool drawn its picks by lot.

    A test on residuals takes a rare level that is never picked for strong evidence, as they are
    all alike; this does not. The tail is that of a binomial with the same mean and variance.
    """
    tests = np.zeros(len(pools.own), np.intp)
    return float(lottery_ps(pools, tests).min(initial=1.0))


def lottery_ps(pools: Pools, tests: Codes) -> Array:
    """Return `lottery_p` for each set of pools that share a code in `tests`."""
    picked, own, candidates, picks = pools
    certain = np.maximum(picks - (candidates - own), 0)
    share = own / np.maximum(candidates, 1)
    finite = (candidates - picks) / np.maximum(candidates - 1, 1)
    count, centre, variance = (
        np.bincount(tests, values)
        for values in (
            picked - certain,
            picks * share - certain,
            picks * share * (1 - share) * finite,
        )
    )
    p, varies = np.ones(len(count)), variance > 1e-12
    count, centre = count[varies], centre[varies]
    chance = np.maximum(1 - variance[varies] / centre, 1e-9)
    size = centre / chance
    most = np.minimum(count, size)
    at_least = np.where(count > 0, betainc(most, size - most + 1, chance), 1.0)
    at_most = np.where(count < size, betainc(size - most, count + 1, 1 - chance), 1.0)
    p[varies] = np.minimum(1.0, 2 * np.minimum(at_least, at_most))
    return p


def within_ratio(
    here: Mask,
    chosen: Array,
    pool: Codes,
    cluster: Codes | None,
    alpha: float,
    weights: Array | None = None,
) -> Measure | None:
    """Estimate the Mantel-Haenszel risk ratio of the rows `here` to the others in their pools.

    It is None where no rival of theirs was picked. The ratio is the odds of a share, whose interval
    is the wider of two Wilson intervals. One takes rows as independent, with the variance of
    Greenland and Robins, and the other comes from the jackknife over any clusters. The interval
    holds 1 unless the test rejects it. A pool weighs the mean of its rows' `weights`.
    """
    pools = Pools.of(here, chosen, pool)
    picked, own, candidates, picks = pools
    candidates = np.maximum(candidates, 1)
    weight = np.bincount(pool, weights) / candidates
    wins, losses = (float((weight * terms).sum()) for terms in pools.terms)
    if not losses:
        return None
    total, mix = wins + losses, own / candidates
    share = wins / total
    variance = float(weight**2 @ (mix * (1 - mix) * picks - picked * (picks - picked) / candidates))
    pull = weight[pool] * (here - mix[pool])
    information = pull * (here - mix[pool]) * (picks / candidates)[pool]
    count = len(np.unique((pool if cluster is None else cluster)[information > 0]))
    samples = [(total**2 / variance if variance > 1e-9 else count, _NORMAL)]
    if cluster is not None:
        # Each row's residual is taken at the estimate, so a pool may be split between clusters.
        odds = np.where(here, share, 1 - share)
        fitted = odds * (picks / np.maximum(np.bincount(pool, odds), 1e-300))[pool]
        scores = pull * (1 - odds) * (chosen - fitted) / total
        leverage = np.bincount(cluster, information) / information.sum()
        spare = np.where(leverage < 1 - 1e-9, 1 - leverage, np.inf)
        powers = [np.sum((leverage / spare) ** power) for power in (1, 2, 4)]
        divisor, freedom = jackknife_adjustment(*powers)
        spread = np.sum((np.bincount(cluster, scores) / spare) ** 2) / divisor
        if spread > 1e-20:
            samples.append((float(share * (1 - share) / spread), float(freedom)))
        else:
            samples.append((count, _NORMAL))
    ends = [wilson(share, size, float(stdtrit(df, 1 - alpha / 2))) for size, df in samples]
    low, high = (x / max(1 - x, 1e-12) for x in (float(np.min(ends)), float(np.max(ends))))
    tail = max(stdtr(df, -abs(2 * share - 1) * math.sqrt(size)) for size, df in samples)
    ratio, p = wins / losses, max(2 * float(tail), lottery_p(pools))
    held = [low, high, ratio, 1.0 if p >= alpha else ratio]
    if few_events(*(chosen[side & (information > 0)] for side in (here, ~here))):
        held += _limits_from_rates(np.abs(pull), here, chosen, alpha)
    return Measure(ratio, None, min(held), max(held), p, count)


def _limits_from_rates(weights: Array, here: Mask, chosen: Array, alpha: float) -> list[float]:
    """Return limits for a ratio of two weighted rates, from the Wilson limits of each."""
    rates, sizes = np.array(
        [
            (np.average(chosen[side], weights=w), w.sum() ** 2 / (w @ w))
            for side, w in ((here, weights[here]), (~here, weights[~here]))
        ]
    ).T
    limits = _Rates(rates, sizes, np.full(2, _NORMAL)).limits(alpha / 2)
    lower = _lower_limits(rates, *limits, np.zeros((2, 2)))
    return [float(lower[0, 1]), 1 / float(lower[1, 0])]


class Ratios(NamedTuple):
    estimate: Array
    low: Array
    high: Array
    p: Array
    """For the null that no level has a higher rate."""

    def spanning(self, other: "Ratios") -> "Ratios":
        """Return these ratios with intervals that hold the other's too, and the larger p."""
        low, high = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        return Ratios(self.estimate, low, high, np.maximum(self.p, other.p))


class _Rates(NamedTuple):
    """Each level's rate, with its effective sample size and degrees of freedom."""

    rate: Array
    size: Array
    freedom: Array

    def limits(self, tail: float | Array) -> tuple[Array, Array]:
        critical = np.minimum(np.abs(stdtrit(self.freedom, tail)), 1e6)
        low, high = np.array(list(map(wilson, self.rate, self.size, critical))).T
        return low, high


def impact_ratios(picks: csc_array, shown: csc_array, alpha: float) -> Ratios:
    """Return each level's rate over the highest, from arrays of clusters by levels.

    The true ratio is the least of a level's ratios to every level, and which is least is not
    known. So each limit is the least of the pairwise limits, and the upper ones, of which any one
    could be too low, are adjusted by Bonferroni. Pairwise limits combine the two rates' Wilson
    limits and their correlation over clusters (the method of variance estimates recovery).
    A level is tested against the one that is most clearly above it, which need not be the highest.
    """
    levels, correlation = _jackknife(picks, shown)
    rates, others = levels.rate, len(levels.rate) - 1
    ratios = rates / rates.max()
    low, high = levels.limits(alpha / 2)
    lower = _lower_limits(rates, low, high, correlation)
    # A level that is surely the highest keeps its own rate's noise, so that no interval is a point.
    np.fill_diagonal(lower, low / rates.max())
    low, high = levels.limits(alpha / 2 / others)
    inverse = _lower_limits(rates, low, high, correlation)
    np.fill_diagonal(inverse, 1.0)

    picked, counts = picks.sum(axis=0), shown.sum(axis=0)
    gaps = rates[None, :] - rates[:, None]
    reach = _reach((high - rates)[:, None], (rates - low)[None, :], correlation)
    pooled = np.add.outer(picked, picked) / np.add.outer(counts, counts)
    by_lot = np.sqrt(pooled * (1 - pooled) * np.add.outer(1 / counts, 1 / counts))
    by_lot *= -stdtrit(_NORMAL, alpha / 2 / others)
    rival = np.argmax(gaps / np.maximum(np.maximum(reach, by_lot), 1e-12), axis=1)
    pairs = Pools(picked, counts, counts + counts[rival], picked + picked[rival])
    p = np.maximum(_gap_p(levels, rival, correlation), lottery_ps(pairs, np.arange(len(rates))))
    return Ratios(
        ratios,
        np.minimum(lower.min(axis=1), ratios),
        # The interval reaches 1 unless the test rejects it.
        np.where(p * others < alpha, np.maximum(1 / inverse.max(axis=0), ratios), 1.0),
        # Any of the other levels could have come out higher, each in one tail.
        np.minimum(1.0, p * max(1, others / 2)),
    )


def _jackknife(picks: csc_array, shown: csc_array) -> tuple[_Rates, Array]:
    """Return the levels' rates and their correlations, from leaving out a cluster at a time."""
    counts = shown.sum(axis=0)
    rates = picks.sum(axis=0) / counts
    per_other = csc_array(shown, dtype=float, copy=True)
    per_other.eliminate_zeros()
    clusters = np.diff(per_other.indptr)
    rest = np.repeat(counts, clusters) - per_other.data
    per_other.data = 1 / np.where(rest > 0, rest, np.inf)
    odds = csc_array(shown.multiply(per_other))
    divisor, freedom = jackknife_adjustment(*(odds.power(x).sum(axis=0) for x in (1, 2, 4)))
    shifts = csc_array((picks - shown.multiply(rates)).multiply(per_other))
    products = (shifts.T @ shifts).toarray()
    varies = np.diag(products) > 1e-24
    spread = np.where(varies, np.sqrt(np.diag(products)), np.inf)
    size = np.where(varies, rates * (1 - rates) * divisor / spread**2, clusters)
    freedom = np.where(varies, freedom, _NORMAL)
    return _Rates(rates, size, freedom), np.clip(products / np.outer(spread, spread), -1, 1)


def _reach(up: Array, down: Array, correlation: Array) -> Array:
    """Return the gap that noise could close, by moving one rate `up` and the other `down`."""
    return np.asarray(np.sqrt(np.maximum(up**2 + down**2 - 2 * correlation * up * down, 0)))


def _gap_p(levels: _Rates, rival: Codes, correlation: Array) -> Array:
    """Return the alpha at which each level's interval against its rival reaches 1, by bisection.

    Far out, Wilson limits stop at 0 and 1 and no longer widen, so a t-test on the gap must agree.
    """
    rivals = _Rates(*(x[rival] for x in levels))
    paired = correlation[np.arange(len(rival)), rival]
    z, step = np.zeros(len(rival)), 16.0
    while step > 1e-3:
        tail = ndtr(-(z + step))
        up, down = levels.limits(tail)[1] - levels.rate, rivals.rate - rivals.limits(tail)[0]
        z += step * (_reach(up, down, paired) < rivals.rate - levels.rate)
        step /= 2
    own, other = (np.sqrt(x.rate * (1 - x.rate) / x.size) for x in (levels, rivals))
    own_part, other_part = own**4 / levels.freedom, other**4 / rivals.freedom
    # The rates may share clusters, so Welch's count may not pass the larger of theirs.
    welch = (own**2 + other**2) ** 2 / np.maximum(own_part + other_part, 1e-300)
    freedom = np.clip(welch, 1, np.maximum(levels.freedom, rivals.freedom))
    t = (rivals.rate - levels.rate) / np.maximum(_reach(own, other, paired), 1e-12)
    return np.asarray(2 * np.maximum(ndtr(-z), stdtr(freedom, -np.abs(t))))


def _lower_limits(rates: Array, low: Array, high: Array, correlation: Array) -> Array:
    """Bound each row's rate over each column's, by the smaller root of a x² - 2 b x + c."""
    a = (high * (2 * rates - high))[None, :]
    b = np.outer(rates, rates) - correlation * np.outer(rates - low, high - rates)
    c = (low * (2 * rates - low))[:, None]
    below = b + np.sqrt(np.maximum(b * b - a * c, 0))
    return np.asarray(np.divide(c, below, out=np.zeros_like(below), where=below > 0))
