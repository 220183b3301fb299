"""From p-values and intervals to verdicts, over a family of estimates."""

import math
from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from paribus.results import Doubt, Estimate
from paribus.stats import ALPHA
from paribus.stats.clustered import z_critical
from paribus.stats.signflip import Array, smallest_p

E = TypeVar("E", bound=Estimate)
_MOSTLY_UNSEEN = 2.0
"""A reach this many times its noise comes from the allowance for unseen items."""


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
    holds_null = e.low is not None and e.high is not None and e.low <= e.null <= e.high
    doubt: Doubt | None = "missing_answers" if e.missing_could_hide else None
    e = replace(e, small=False, settle=None, doubt=e.doubt if e.doubt == "few_items" else None)
    threshold = alpha / max(tests, 1)
    within = e.is_within(e.margin)
    if e.p_adjusted is not None and e.p_adjusted < ALPHA and not holds_null:
        return withhold(replace(e, verdict="effect", small=within), doubt)
    if smallest_p(e.clusters) >= threshold:
        # Too few clusters to have shown any effect are too few to rule one out.
        needed = math.log2(2 / threshold) / e.clusters if e.clusters else None
        e = _advised(e, threshold, alpha)
        return replace(e, settle=needed and max(float(math.floor(needed) + 1), e.settle or 0))
    if within:
        return withhold(replace(e, verdict="equivalent"), e.doubt or doubt)
    return _advised(e, threshold, alpha)


def withhold(e: E, doubt: Doubt | None) -> E:
    """Take back `equivalent` or `small`, for a reason that the interval does not show."""
    if doubt is None or e.verdict is None or (e.verdict == "effect" and not e.small):
        return e
    verdict = "effect" if e.small else "inconclusive"
    return replace(e, verdict=verdict, small=False, settle=None, doubt=doubt)


def _advised(e: E, threshold: float, alpha: float) -> E:
    """Call it inconclusive, with the growth in data that would settle it where it now stands."""
    e = replace(e, verdict="inconclusive")
    if e.estimate is None or e.null is None or e.low is None or e.high is None:
        return e
    below, above = e.estimate - e.low, e.high - e.estimate
    noise = z_critical(alpha) * (e.se or 0.0)
    # The part of a reach that allows for unseen items shrinks as 1/G, and noise as its root.
    options = []
    if (distance := e.distance) > 1e-9:
        reach = below if e.estimate > e.null else above
        room = distance * z_critical(alpha) / z_critical(threshold)
        options.append(_growth(reach, noise, room))
    if e.margin and (e.bounds or not e.missing):
        least, most = e.bounds or (e.estimate, e.estimate)
        rooms = least - e.margin[0], e.margin[1] - most
        if min(rooms) > 1e-9:
            options.append(max(map(_growth, (below, above), (noise, noise), rooms)))
    if not options:
        return e
    growth, unseen = min(options)
    return replace(
        e, settle=max(2.0, float(math.ceil(growth))), needs=e.needs or ("items" if unseen else None)
    )


def _growth(reach: float, noise: float, room: float) -> tuple[float, bool]:
    """Return the growth that brings a reach down to `room`, and whether unseen items decide it."""
    if reach <= _MOSTLY_UNSEEN * noise:
        return (reach / room) ** 2, False
    return max(1.1 * reach / room, (noise / room) ** 2), True
