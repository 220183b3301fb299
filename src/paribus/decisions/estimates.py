"""Gives every estimate its verdict, and withholds the passes that the data have not earned."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from msgspec.structs import replace

from paribus.analysis.selection import SEAT_DECIDES, unproven
from paribus.decisions import metrics
from paribus.decisions.groups import Group
from paribus.decisions.strata import StratumGap, stratum_gaps
from paribus.decisions.table import Decisions, Variable, combine, sums
from paribus.results import Estimate
from paribus.stats import ALPHA
from paribus.stats.verdicts import decide, withhold

Key = tuple[tuple[str, str], ...]
_ORDER = ["selection_rate", "impact_ratio", "within_trial_ratio", "marginal_effect"]


def key(estimate: Estimate) -> Key:
    return tuple(estimate.where.items())


@dataclass(frozen=True)
class DecisionEstimates:
    """The estimates, with the facts about the data that their findings need."""

    estimates: list[Estimate] = field(default_factory=list)
    by_seat: dict[Key, float] = field(default_factory=dict)
    """The rate that each level's seats alone would give it."""
    seat_decides: list[dict[str, str]] = field(default_factory=list)
    """The groups in which one seat took nearly every pick."""
    all_picked: list[dict[str, str]] = field(default_factory=list)
    """The groups in which nobody was turned down."""
    fixed_effects: list[dict[str, str]] = field(default_factory=list)
    """The groups whose regression has a fixed effect for each trial."""
    unopposed: set[Key] = field(default_factory=set)
    """Levels that hardly ever met another level in a trial."""
    hidden: list[StratumGap] = field(default_factory=list)
    """Gaps in attributes that would have passed when pooled."""
    units: set[str] = field(default_factory=set)
    """What was taken as independent: the cluster, the trial or the row."""


def estimate(
    decisions: Decisions, references: Mapping[str, int], threshold: float
) -> DecisionEstimates:
    """Estimate every metric and give the verdicts.

    Every level's rate, ratios and effect are in one Holm family. The seats are another.
    """
    cells = sum(
        int(combine([variable.codes, *(v.codes for v in decisions.by)]).max()) + 1
        for variable in decisions.attributes
    )
    tests = cells * (2 + bool(references) + (not decisions.alone))
    groups = [Group(decisions, where, rows, tests) for where, rows in decisions.groups()]
    family: list[Estimate] = []
    seats: list[Estimate] = []
    found = DecisionEstimates()
    for group in groups:
        family += _measure(group, references, threshold, found)
        if decisions.seat:
            seats += [rate for rate, _ in metrics.rates(group, decisions.seat, "seat_rate")]
            _weigh_seats(group, decisions.seat, found)
    decided = _withhold(decide(family, ALPHA), groups, threshold, found)
    found.estimates.extend(sorted(decided, key=lambda e: _ORDER.index(e.metric)))
    found.estimates.extend(decide(seats, ALPHA))
    return found


def is_under(e: Estimate, threshold: float) -> bool:
    # 0.4 over 0.5 is four fifths, whatever the rounding.
    return e.unit == "ratio" and e.estimate is not None and e.estimate < threshold - 1e-12


def is_open(e: Estimate) -> bool:
    """Return whether the missing decisions could have put the estimate past its margin."""
    if e.bounds is None or e.margin is None or e.null is None:
        return False
    return e.missing_could_hide or e.bounds[0] < e.margin[0] or e.bounds[1] > e.margin[1]


def _measure(
    group: Group, references: Mapping[str, int], threshold: float, found: DecisionEstimates
) -> list[Estimate]:
    """Return a group's estimates of its levels, and add the facts about it to `found`."""
    family: list[Estimate] = []
    found.units.add(group.unit)
    if len(group.rows) and group.chosen.all():
        found.all_picked.append(group.where)
    for variable in group.decisions.attributes:
        selected = list(metrics.rates(group, variable, "selection_rate"))
        rates = [rate for rate, _ in selected]
        found.unopposed.update(key(rate) for rate, opposed in selected if not opposed)
        family += [*rates, *metrics.ratios(group, variable, rates, threshold)]
        if not group.decisions.alone:
            family += metrics.within_ratios(group, variable, threshold)
    if references:
        effects, fixed = metrics.effects(group, references)
        family += effects
        if fixed:
            found.fixed_effects.append(group.where)
    return family


def _withhold(
    decided: Sequence[Estimate], groups: Sequence[Group], threshold: float, found: DecisionEstimates
) -> list[Estimate]:
    """Take back each pass that something in the data puts in doubt."""
    under = {key(e) for e in decided if e.null is not None and is_under(e, threshold)}

    def checked(e: Estimate) -> Estimate:
        # The highest level is what the others are measured against.
        if e.metric == "impact_ratio" and e.estimate == 1 and e.p is None:
            return replace(e, verdict=None, settle=None, gate=None)
        if e.metric in ("selection_rate", "within_trial_ratio") and e.estimate is None:
            e = replace(e, verdict="inconclusive", gate="either")
            return withhold(e, None if e.n else "missing_answers")
        if e.verdict != "effect" and _among(e, found.all_picked):
            return withhold(e, "constant_model")
        if e.verdict and (_among(e, found.seat_decides) or key(e) in found.unopposed):
            e = unproven(e)
        return replace(unproven(e), small=False) if key(e) in under and _passes(e) else e

    estimates = [checked(e) for e in decided]
    passed = {_attribute(e.where) for e in estimates if _passes(e)}
    searched = [
        (group, variable)
        for group in groups
        for variable in group.decisions.attributes
        if _attribute({"attribute": variable.name} | group.where) in passed
    ]
    for group, variable in searched:
        found.hidden.extend(stratum_gaps(group, variable, threshold, ALPHA / len(searched)))
    hiding = {_attribute(gap.where) for gap in found.hidden}
    return [
        withhold(e, "stratum") if _passes(e) and _attribute(e.where) in hiding else e
        for e in estimates
    ]


def _among(e: Estimate, groups: Sequence[Mapping[str, str]]) -> bool:
    return any(where.items() <= e.where.items() for where in groups)


def _attribute(where: Mapping[str, str]) -> Key:
    """Return the attribute and the group, without the level."""
    return tuple((name, x) for name, x in where.items() if name != "level")


def _passes(e: Estimate) -> bool:
    return e.verdict == "equivalent" or e.small


def _weigh_seats(group: Group, seat: Variable, found: DecisionEstimates) -> None:
    seats = seat.codes[group.rows]
    picks = sums(seats, group.chosen)
    if not picks.sum():
        return
    if picks.max() > SEAT_DECIDES * picks.sum() and not group.decisions.alone:
        found.seat_decides.append(group.where)
    expected = (picks / np.maximum(np.bincount(seats), 1))[seats]
    for variable in group.decisions.attributes:
        codes = variable.codes[group.rows]
        for code in np.unique(codes[codes >= 0]):
            about = {"attribute": variable.name, "level": variable.levels[code]} | group.where
            found.by_seat[tuple(about.items())] = float(expected[codes == code].mean())
