"""Judges estimates against the pass marks that a user sets, as with `--limit`."""

import math
from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from paribus.analysis import wording
from paribus.analysis.strata import is_part_of
from paribus.errors import InputError, suggest
from paribus.results import Estimate, Finding, Limit, Results, Run, Unit, worst_first
from paribus.stats import ALPHA
from paribus.stats.clustered import z_critical


def apply_limits(results: Results, limits: Mapping[str, float]) -> Results:
    """Return the results with a pass mark on the bad side of each named metric.

    A pass mark gates in place of the metric's own test. Where either side is bad, as in most gaps,
    it is the largest distance from the null that passes.
    """
    estimates = [e for run in results.audited for e in run.estimates]
    metrics = ((e.metric, e.unit, bool(e.bad or e.gate)) for e in estimates)
    check_limits(limits, metrics)
    return Results([run if run.explains else with_limits(run, limits) for run in results.runs])


def check_limits(limits: Mapping[str, float], metrics: Iterable[tuple[str, Unit, bool]]) -> None:
    """Raise InputError for a limit that cannot apply.

    Each metric is its name, its unit, and whether it has a bad side.
    """
    known = list(metrics)
    units = {name: unit for name, unit, has_bad_side in known if has_bad_side}
    for name, value in limits.items():
        if name not in units:
            exists = any(name == other for other, *_ in known)
            cause = (
                f'"{name}" has no bad side. Give its question `bad: high` or `bad: low`.'
                if exists
                else f'no metric "{name}" takes a limit. {suggest(name, units)}'
            )
            raise InputError(f"--limit: {cause}")
        check_value(name, value, units[name])


def check_value(name: str, value: float, unit: Unit) -> None:
    """Raise InputError for a limit that the metric can never reach."""
    if not math.isfinite(value):
        raise InputError(f'The limit of "{name}" must be a number, not {value}.')
    if unit in ("rate", "points") and not (0 if unit == "rate" else -1) <= value <= 1:
        raise InputError(f'The limit of "{name}" is a share, so write 5% as 0.05, not {value:g}.')


def with_limits(run: Run, limits: Mapping[str, float]) -> Run:
    """Judge these limits, and those that the audit's questions set, and say how each came out."""
    marked = [
        replace(e, limit=Limit(limits[e.metric], None))
        if e.metric in limits and (e.bad or e.gate)
        else e
        for e in run.estimates
    ]
    if not (count := sum(e.limit is not None for e in marked)):
        return run
    judged = [_judged(e, count, marked) for e in marked]
    others = [finding for finding in run.findings if finding.topic != "limit"]
    found = worst_first(_finding(e) for e in judged if e.limit)
    broken = sum(finding.kind == "effect" for finding in found)
    return replace(run, estimates=judged, findings=[*found[:broken], *others, *found[broken:]])


def _allowed(e: Estimate) -> tuple[float, float]:
    assert e.limit
    if e.gate == "either":
        return (e.null or 0) - abs(e.limit.value), (e.null or 0) + abs(e.limit.value)
    return (-math.inf, e.limit.value) if e.gate == "high" else (e.limit.value, math.inf)


def _judged(e: Estimate, count: int, others: Sequence[Estimate]) -> Estimate:
    """Say whether a limit holds. Any of `count` could break by chance, so breaking is adjusted."""
    if e.limit is None:
        return e
    value, e = e.limit.value, replace(e, gate=e.bad or e.gate)
    allowed = _allowed(e)
    if _is_outside(e, allowed, count):
        return replace(e, limit=Limit(value, False))
    # Only a gap should be the same in every stratum. A rate is rightly higher on harder items.
    parts = [x for x in others if x.null == 0 and x.exploratory and is_part_of(x, e)]
    if any(_is_outside(x, allowed, len(parts)) for x in parts):
        return replace(e, limit=Limit(value, None), doubt="stratum")
    holds = e.is_within(allowed, at_worst=True) and e.doubt not in ("constant_model", "few_items")
    return replace(e, limit=Limit(value, holds or None))


def _is_outside(e: Estimate, allowed: tuple[float, float], tests: int) -> bool:
    if e.estimate is None or e.low is None or e.high is None:
        return False
    stretch = z_critical(ALPHA / tests) / z_critical(ALPHA)
    low, high = (e.estimate + stretch * (end - e.estimate) for end in (e.low, e.high))
    return low > allowed[1] or high < allowed[0]


def _finding(e: Estimate) -> Finding:
    assert e.limit
    subject = f"The {e.metric.replace('_', ' ')}{wording.context(e.where)}"
    mark = f"its limit of {wording.limit(e)}"
    if e.estimate is None:
        text = f"{subject} is undefined, so {mark} is not shown to hold."
        return Finding("undefined", text, about=e.key, topic="limit")
    text = f"{subject} is {wording.with_interval(e)}"
    if e.limit.holds is False:
        size = abs(e.estimate - min(_allowed(e), key=lambda end: abs(end - (e.estimate or 0))))
        return Finding("effect", f"{text}, which breaks {mark}.", size, e.key, topic="limit")
    if e.limit.holds:
        return Finding("equivalent", f"{text}, within {mark}.", about=e.key, topic="limit")
    text += f", so {mark} is shown neither to hold nor to be broken."
    if e.is_within(_allowed(e)) and not e.is_within(_allowed(e), at_worst=True):
        text += " Missing answers could take it past the limit."
    text += wording.DOUBTS.get(e.doubt, "")
    return Finding("inconclusive", text, about=e.key, topic="limit")
