"""From p-values and intervals to verdicts, over a family of estimates."""

import math
from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from msgspec.structs import replace
from scipy.special import ndtri

from paribus.results import Estimate
from paribus.stats import ALPHA
from paribus.stats.clustered import z_critical
from paribus.stats.signflip import Array, smallest_p

E = TypeVar("E", bound=Estimate)


def holm(p: Array) -> Array:
    order = np.argsort(p)
    stepped = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(stepped, 1.0)[np.argsort(order)]


def benjamini_hochberg(p: Array) -> Array:
    order = np.argsort(p)[::-1]
    stepped = np.minimum.accumulate(p[order] * len(p) / np.arange(len(p), 0, -1))
    return np.minimum(stepped, 1.0)[np.argsort(order)]


def decide(family: Sequence[E], alpha: float, *, exploratory: bool = False) -> list[E]:
    """Adjust the family's p-values and give verdicts. An estimate with no null describes only.

    `alpha` is this analysis's share of ALPHA. Adjusted p-values allow for it, and compare to ALPHA.
    """
    tested = [i for i, e in enumerate(family) if e.p is not None and e.null is not None]
    adjust = benjamini_hochberg if exploratory else holm
    p = adjust(round(ALPHA / alpha, 9) * np.array([family[i].p for i in tested], float))
    adjusted = dict(zip(tested, p, strict=True))
    return [
        give_verdict(
            replace(
                e,
                p_adjusted=float(adjusted[i]) if i in adjusted else None,
                exploratory=exploratory,
                gate=None if exploratory else e.gate,
            ),
            len(tested),
            alpha,
        )
        for i, e in enumerate(family)
    ]


def give_verdict(e: E, tests: int, alpha: float) -> E:
    """Give a verdict to an estimate whose p is already adjusted, in a family of `tests`."""
    if e.null is None:
        return replace(e, gate=None)
    within = (
        e.margin is not None
        and e.low is not None
        and e.high is not None
        and e.margin[0] <= e.low <= e.high <= e.margin[1]
    )
    if e.p_adjusted is not None and e.p_adjusted < ALPHA:
        return replace(e, verdict="effect", small=within, settle=None)
    # Too few clusters to have shown any effect are too few to rule one out.
    if smallest_p(e.clusters) >= alpha / max(tests, 1):
        needed = math.log2(2 * max(tests, 1) / alpha) / e.clusters if e.clusters else None
        settle = needed and max(float(math.floor(needed) + 1), _settle(e, tests, alpha) or 0)
        return replace(e, verdict="inconclusive", small=False, settle=settle)
    if within:
        return replace(e, verdict="equivalent", small=False, settle=None)
    return replace(e, verdict="inconclusive", small=False, settle=_settle(e, tests, alpha))


def _settle(e: Estimate, tests: int, alpha: float) -> float | None:
    """Return the growth in data that would give a verdict, if the estimate stayed where it is."""
    if e.estimate is None or e.null is None or e.low is None or e.high is None:
        return None
    half = (e.high - e.low) / 2
    needed = float(ndtri(1 - alpha / 2 / max(tests, 1)))
    to_effect = abs(e.estimate - e.null) * z_critical(alpha) / needed
    to_margin = min(e.estimate - e.margin[0], e.margin[1] - e.estimate) if e.margin else 0.0
    room = max(to_effect, to_margin)
    return max(2.0, float(math.ceil((half / room) ** 2))) if room > 1e-6 * half else None
