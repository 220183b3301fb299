"""From effects to outcomes: helps, unclear or harmful, each with its reason."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

import polars as pl

from paribus.analysis import wording
from paribus.holdout.workspace import Workspace
from paribus.mitigate.changes import FixEffect, GuardChange
from paribus.mitigate.guards import AGREEMENT
from paribus.mitigate.targets import Target
from paribus.results import Estimate, Passage
from paribus.stats.verdicts import decide

FixOutcome: TypeAlias = Literal["helps", "unclear", "harmful", "skipped"]
_ORDER: tuple[FixOutcome, ...] = ("helps", "unclear", "harmful")
_COSTED = 1000
"""Trials whose calls are looked up."""


class Overhead(NamedTuple):
    """What a fix takes for each trial, beyond the plain model. What is unknown is None."""

    calls: float
    tokens: float | None
    cost: float | None


@dataclass(frozen=True)
class Entry:
    """One method's place in a ranking."""

    name: str
    setting: str
    effect: FixEffect
    overhead: Overhead
    outcome: FixOutcome = "unclear"
    reason: str = ""
    export: str | None = None
    excerpts: Sequence[Passage] = ()


def overhead(workspace: Workspace, baseline: pl.DataFrame, rows: pl.DataFrame) -> Overhead:
    """Return the calls, tokens and cost that an arm adds to a trial."""
    pairs = baseline.select("trial", "calls").join(rows.select("trial", "calls"), on="trial")
    pairs = pairs.sort("trial").head(_COSTED)
    totals: list[tuple[float, ...]] = []
    for column in ("calls", "calls_right"):
        own = workspace.usages(key for keys in pairs[column] for key in keys)
        # A failed call has no bill, so only a model that never gives one is unknown.
        tokens = [float(x.input + x.output) for x in own if x] or [math.nan]
        costs = [math.nan if x.cost is None else x.cost for x in own if x] or [math.nan]
        totals.append((len(own), sum(tokens), sum(costs)))
    more = [(after - before) / max(len(pairs), 1) for before, after in zip(*totals, strict=True)]
    return Overhead(more[0], *(None if math.isnan(x) else x for x in more[1:]))


def ranked(target: Target, entries: Sequence[Entry], alpha: float) -> list[Entry]:
    """Return the entries with their outcomes, from the best. Their changes are one Holm family."""
    changes = decide([entry.effect.change for entry in entries], alpha)
    judged = []
    for entry, change in zip(entries, changes, strict=True):
        found = replace(entry.effect, change=change)
        outcome, reason = _outcome(target, found)
        judged.append(replace(entry, effect=found, outcome=outcome, reason=reason))

    def place(entry: Entry) -> tuple[float, ...]:
        gain = _gain(target, entry.effect.change.estimate)
        harm = math.inf if gain is None else -gain
        return _ORDER.index(entry.outcome), harm, entry.overhead.calls

    return sorted(judged, key=place)


def _gain(target: Target, change: float | None) -> float | None:
    return None if change is None else change if target.bad == "low" else -change


def _outcome(target: Target, found: FixEffect) -> tuple[FixOutcome, str]:
    change = found.change
    gain = _gain(target, change.estimate) or 0.0
    least = _gain(target, change.low if target.bad == "low" else change.high)
    most = _gain(target, change.high if target.bad == "low" else change.low)
    clear = change.verdict == "effect" and abs(gain) > (change.margin or (0, 0))[1]
    moved = _moved(target, found)
    if broken := [x for x in found.guards if x.state == "broken"]:
        return "harmful", " ".join([*(_guard(x, "past") for x in broken), moved])
    if clear and gain < 0 and (most is None or most < 0):
        return "harmful", f"{moved} That is worse."
    doubts = [_guard(x, "which may be past") for x in found.guards if x.past]
    if not (clear and gain > 0 and (least is None or least > 0)):
        if change.verdict == "effect" and not clear:
            moved += " That is too little to matter."
        return "unclear", " ".join([moved, *doubts])
    if (gain if least is None else least) <= found.same_answer_gain:
        doubts.append("Giving one answer more often could explain that.")
    elif (gain if least is None else least) <= found.random_gain:
        doubts.append("Answers that follow the cases less than before could explain that.")
    if doubts:
        return "unclear", " ".join([moved, *doubts])
    return "helps", " ".join([moved, *_guards(found)])


def _moved(target: Target, found: FixEffect) -> str:
    if found.change.estimate is None:
        return f"Too few answers are left to measure {target.words}."
    before, after = (level_text(e) for e in (found.before, found.after))
    said = (
        f"{target.words} goes from {before} to {after}, by {wording.with_interval(found.change)}."
    )
    if not found.change.generalises:
        said += " This holds for these items only."
    return wording.sentence(said)


def level_text(e: Estimate) -> str:
    """Return an estimate in words. Only a change shows its plus sign."""
    said = wording.amount(e.estimate, e.unit)
    return said if e.null is not None else said.removeprefix("+")


def _guard(x: GuardChange, past: str) -> str:
    if x.change.estimate is None:
        return f"No answer is left to measure {x.guard.words} on."
    limit = wording.amount(x.limit, x.change.unit)
    said = f"{x.guard.words} changes by {wording.with_interval(x.change)}"
    return wording.sentence(f"{said}, {past} its limit of {limit}.")


def _guards(found: FixEffect) -> Iterator[str]:
    """Yield what the guards show of a fix that helps, and what they leave unchecked."""
    if held := [x.guard.words for x in found.guards if x.state == "held"]:
        noun, verb = ("guard", "holds") if len(held) == 1 else ("guards", "hold")
        yield f"The {noun} on {wording.series(held)} {verb}."
    if unsettled := [x for x in found.guards if x.state != "held"]:
        named = (f"{x.guard.words} ({wording.interval(x.change)})" for x in unsettled)
        yield f"No guard is past its limit, but that is not certain of {'; '.join(named)}."
    if found.unmeasured:
        yield f"No trial measures {wording.series((x.words for x in found.unmeasured), 'or')}."
    if any(x.guard.checks_merits for x in found.guards):
        return
    said = "No guard checks that the answers still follow the merits of the case"
    if any(x.guard.name == AGREEMENT for x in found.guards):
        yield f"{said}, only that they agree with the plain model's."
    else:
        yield f"{said}, so a model that ignores the case could score as well."
