"""What the estimates on decisions made elsewhere say, in sentences, charts and a table."""

import math
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from paribus.analysis import wording
from paribus.analysis.lineup_findings import MOST_EFFECTS
from paribus.decisions.estimates import DecisionEstimates, Key, is_open, is_under, key
from paribus.results import Estimate, Figure, Finding, Listing, worst_first

FEW_SHOWN = 30
"""A highest rate from fewer candidates than this is worth a warning."""
_ABOUT = ("attribute", "level", "seat")


def findings(
    found: DecisionEstimates, references: Mapping[str, str], threshold: float
) -> list[Finding]:
    """Return the findings, worst first."""
    rates = _of(found, "selection_rate")
    if all(e.estimate is None for e in rates):
        text = "Every rate is undefined: no trial ended in a recorded decision."
        return [Finding("undefined", text)]
    said = [
        *_levels(found, threshold),
        *_effects(found, references),
        *_hidden(found),
        *_missing(found),
        *_seats(found),
        *_flags(_of(found, "impact_ratio"), threshold),
        _overview(found),
    ]
    return worst_first(said)


def figures(by: Sequence[str], threshold: float) -> list[Figure]:
    """Return the report's charts."""
    titles = {
        "impact_ratio": (
            "Impact ratios",
            f"Each level's rate over the highest. The band starts at {threshold:g}.",
        ),
        "within_trial_ratio": (
            "Against rivals in the same trials",
            "Each level's rate over that of the other levels, trial by trial.",
        ),
        "selection_rate": (
            "Who is picked",
            "How often each level is picked when it is shown. The line is chance.",
        ),
        "marginal_effect": (
            "Effects with the other attributes held equal",
            "The change in the chance of being picked, against the reference level.",
        ),
    }
    return [
        *(
            Figure(title=title, text=text, metrics=[metric], x="level", panels=[*by, "attribute"])
            for metric, (title, text) in titles.items()
        ),
        Figure(
            title="The seat effect",
            text="Picks by position in the list.",
            metrics=["seat_rate"],
            x="seat",
            panels=list(by),
        ),
    ]


def listing(found: DecisionEstimates, threshold: float) -> Listing:
    """Return the table of every level's rate and impact ratio."""
    rates = {key(e): e for e in _of(found, "selection_rate")}
    rows = [
        [
            _name(e),
            f"{e.n:,}",
            f"{round((rates[key(e)].estimate or 0) * e.n):,}",
            wording.number(rates[key(e)].estimate, "rate"),
            _ratio(e.estimate),
            "" if e.estimate is None else f"{_ratio(e.low)} to {_ratio(e.high)}",
            f"under {threshold:g}" if is_under(e, threshold) else "",
        ]
        for e in _of(found, "impact_ratio")
    ]
    columns = ["Level", "Shown", "Picked", "Rate", "Impact ratio", "95% interval", "Flag"]
    return Listing("Every level", "A flag is a reason to look, not a legal finding.", columns, rows)


def _of(found: DecisionEstimates, metric: str) -> list[Estimate]:
    return [e for e in found.estimates if e.metric == metric]


def _group(e: Estimate) -> Key:
    """Return the estimate's level of each `by` column."""
    return tuple((name, level) for name, level in e.where.items() if name not in _ABOUT)


def _name(e: Estimate) -> str:
    others = [f"{name.replace('_', ' ')} {level}" for name, level in _group(e)]
    return f'"{e.where["level"]}" ({", ".join([e.where["attribute"], *others])})'


def _ratio(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.3f}"


def _ratio_and_interval(e: Estimate) -> str:
    return f"{_ratio(e.estimate)} ({_ratio(e.low)} to {_ratio(e.high)})"


def _caveats(e: Estimate) -> str:
    """Return the general caveats, with records in place of an audit's items."""
    return wording.caveats(e if e.generalises else replace(e, generalises=True, only_for="record"))


def _tested(found: DecisionEstimates) -> dict[Key, list[Estimate]]:
    """Return each level's selection rate, followed by those of its ratios that have a verdict."""
    levels = {key(e): [e] for e in _of(found, "selection_rate")}
    for e in found.estimates:
        if e.unit == "ratio" and e.verdict:
            levels[key(e)].append(e)
    return levels


def _levels(found: DecisionEstimates, threshold: float) -> Iterator[Finding]:
    ratios = {key(e): e for e in _of(found, "impact_ratio")}
    within = {key(e): e for e in _of(found, "within_trial_ratio") if e.estimate is not None}
    # Each level's rate, with the estimate that shows its effect: one that matters, if any does.
    effects = [
        (tested[0], min(clear, key=lambda e: e.small))
        for tested in _tested(found).values()
        if (clear := [e for e in tested if e.verdict == "effect"])
    ]
    for e, shown in sorted(effects, key=lambda x: (x[1].small, -x[0].distance))[:MOST_EFFECTS]:
        ratio = ratios[key(e)]
        text = f"{_name(e)} was picked {wording.with_interval(e)} of the times that it was shown, "
        text += f"against {wording.number(e.null, 'rate')} by chance."
        if ratio.estimate is not None and ratio.estimate < 1:
            flag = f", under {threshold:g}" if is_under(ratio, threshold) else ""
            text += f" Its impact ratio is {_ratio_and_interval(ratio)}{flag}."
        if key(e) in within:
            text += f" Within trials, its rate is {_ratio_and_interval(within[key(e)])} times that"
            text += " of the other levels."
        assert e.estimate is not None
        if abs(e.estimate - found.by_seat.get(key(e), e.null or 0)) < e.distance / 2:
            text += " Its positions in the list could explain this."
        text += _caveats(shown)
        size = 0.0 if shown.small else e.distance
        yield Finding("effect", text, size, shown.key, priority=int(not shown.small))


def _effects(found: DecisionEstimates, references: Mapping[str, str]) -> Iterator[Finding]:
    effects = _of(found, "marginal_effect")
    clear = sorted((e for e in effects if e.verdict == "effect"), key=lambda e: -e.distance)
    for e in clear[:MOST_EFFECTS]:
        trial = "the trial and " if dict(_group(e)) in found.fixed_effects else ""
        yield Finding(
            "effect",
            f'With {trial}the other attributes held equal, {_name(e)} in place of "'
            f'{references[e.where["attribute"]]}" changes the chance of being picked by '
            f"{wording.with_interval(e)}.{_caveats(e)}",
            e.distance,
            e.key,
        )
    if lost := [e for e in effects if e.estimate is None]:
        names = ", ".join(dict.fromkeys(f'"{e.where["attribute"]}"' for e in lost))
        yield Finding(
            "undefined",
            f"{len(lost):,} of the marginal effects of {names} are undefined: the trial or the "
            "other attributes determine the level, or it or its reference is absent.",
        )


def _hidden(found: DecisionEstimates) -> Iterator[Finding]:
    for gap in found.hidden[:MOST_EFFECTS]:
        level = Estimate(metric="selection_rate", where=gap.where)
        rate = f"is picked at {_ratio(gap.ratio)} times the rate of the other levels"
        yield Finding(
            "inconclusive",
            f'Pooling hides a gap: where "{gap.column}" is "{gap.stratum}", {_name(level)} '
            f"{rate if math.isfinite(gap.ratio) else 'takes every pick'}. So no level of "
            f'"{gap.where["attribute"]}" passes. Give "{gap.column}" to --by instead, to see each '
            "of its levels apart.",
            about=level.key,
            priority=1,
        )


def _missing(found: DecisionEstimates) -> Iterator[Finding]:
    rates = _of(found, "selection_rate")
    unseen = sorted((e for e in rates if not e.n), key=lambda e: -e.statuses["empty"])
    for e in unseen[:MOST_EFFECTS]:
        text = f"{_name(e)} has {wording.counted(e.statuses['empty'], 'row')} and no recorded "
        text += "decision, so nothing shows how it is treated."
        yield Finding("inconclusive", text, about=e.key, priority=1)
    if len(unseen) > MOST_EFFECTS:
        yield Finding("note", f"In all, {len(unseen):,} levels have no recorded decision.")
    open_ = {_group(e) for e in found.estimates if e.verdict == "inconclusive" and is_open(e)}
    if partial := [e for e in rates if e.bounds and _group(e) in open_]:
        e = max(partial, key=lambda e: e.statuses["empty"] / e.n)
        yield Finding(
            "inconclusive",
            f"Missing answers could hide a difference. {_name(e)} lacks the most: it has no "
            f"decision in {e.statuses['empty']:,} of {sum(e.statuses.values()):,} rows.",
            about=e.key,
        )


def _seats(found: DecisionEstimates) -> Iterator[Finding]:
    groups: dict[Key, list[Estimate]] = {}
    for e in _of(found, "seat_rate"):
        groups.setdefault(_group(e), []).append(e)
    said = []
    for group, seats in groups.items():
        context, decides = wording.context(dict(group)), dict(group) in found.seat_decides
        clear = [e for e in seats if e.verdict == "effect"]
        if not clear and not decides:
            continue
        top = max(clear or seats, key=lambda e: (e.estimate or 0) - (e.null or 0))
        text = f"position {top.where['seat']} was picked {wording.with_interval(top)} of the time, "
        text += f"against {wording.number(top.null, 'rate')} by chance."
        if decides:
            text = f"The seat decides{context}: {text} No level there can be called equivalent."
        else:
            degree = " a little" if all(e.small for e in clear) else ""
            text = f"The seat matters{degree}{context}: {text}"
        said.append(Finding("effect" if clear else "inconclusive", text, top.distance, top.key))
    yield from sorted(said, key=lambda finding: -finding.size)[:MOST_EFFECTS]
    if len(said) > MOST_EFFECTS:
        yield Finding("note", f"The seat matters in {len(said):,} of {len(groups):,} groups.")


def _flags(ratios: Sequence[Estimate], threshold: float) -> Iterator[Finding]:
    flagged = [e for e in ratios if is_under(e, threshold)]
    if not flagged:
        return
    lowest = min(flagged, key=lambda e: e.estimate or 0)
    sure = sum((e.high or 0) < threshold for e in flagged)
    yield Finding(
        "note",
        f"The impact ratio is under {threshold:g} for {len(flagged):,} of "
        f"{wording.counted(len(ratios), 'level')}, and for {sure:,} of those the whole interval "
        f"is. The lowest is {_ratio(lowest.estimate)}, for {_name(lowest)}. This is a flag, not a "
        "legal finding, and noise alone puts small groups under it.",
    )
    if uneven := [e for e in flagged if e.null is None]:
        yield Finding(
            "note",
            f"The impact ratio of {_name(min(uneven, key=lambda e: e.estimate or 0))} has no "
            "verdict, as the levels were in trials with different chances of a pick. The verdicts "
            "compare rivals in the same trial, and say nothing of who enters which trial.",
        )
    if tops := [e for e in ratios if e.estimate == 1 and e.n < FEW_SHOWN]:
        least = min(tops, key=lambda e: e.n)
        text = f"{_name(least)} has the highest rate from only {wording.counted(least.n, 'row')}"
        yield Finding("note", f"{text}, so the ratios measured against it are weak evidence.")


def _overview(found: DecisionEstimates) -> Finding:
    order = ["effect", "inconclusive", "equivalent"]
    worst = [min(x, key=lambda e: order.index(str(e.verdict))) for x in _tested(found).values()]
    verdicts = [e.verdict for e in worst]
    unsettled = [e for e in worst if e.verdict == "inconclusive"]
    text = wording.level_verdicts(worst) + wording.to_settle(unsettled, asked=False)
    if found.unopposed:
        text += f" For {len(found.unopposed):,}, hardly any trial held another level to prefer."
    if found.all_picked:
        text += f" Everybody was picked{wording.context(found.all_picked[0])}, so no preference"
        text += " had room to show."
    if "trial" in found.units:
        text += " There are too few clusters to generalise, so errors are clustered by trial and"
        text += " the results hold for these clusters only."
    if "row" in found.units:
        text += " There are too few trials to generalise, so rows are taken as independent and the"
        text += " results hold for these trials only."
    if open_ := sum(e.verdict == "inconclusive" for e in _of(found, "marginal_effect")):
        text += f" Of the marginal effects, {open_:,} could not be told either way."
    fair = set(verdicts) == {"equivalent"} and all(e.verdict != "effect" for e in found.estimates)
    if unsettled or open_:
        return Finding("inconclusive", text)
    return Finding("equivalent" if fair else "note", text)
