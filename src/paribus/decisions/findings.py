"""What the estimates on decisions made elsewhere say, in sentences, charts and a table."""

from collections.abc import Iterator, Mapping, Sequence

from paribus.analysis import wording
from paribus.analysis.lineups import MOST_EFFECTS
from paribus.decisions.estimates import DecisionEstimates, Key, is_under, key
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
        return [Finding("undefined", "Every rate is undefined: no trial ended in a pick.")]
    said = [
        *_levels(found, threshold),
        *_effects(_of(found, "marginal_effect"), references),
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


def _levels(found: DecisionEstimates, threshold: float) -> Iterator[Finding]:
    ratios = {key(e): e for e in _of(found, "impact_ratio")}
    effects = [
        e for e in _of(found, "selection_rate") if "effect" in (e.verdict, ratios[key(e)].verdict)
    ]
    for e in sorted(effects, key=lambda e: (e.small, -e.distance))[:MOST_EFFECTS]:
        ratio = ratios[key(e)]
        text = f"{_name(e)} was picked {wording.with_interval(e)} of the times that it was shown, "
        text += f"against {wording.number(e.null, 'rate')} by chance."
        if ratio.estimate is not None and ratio.estimate < 1:
            flag = f", under {threshold:g}" if is_under(ratio, threshold) else ""
            text += f" Its impact ratio is {_ratio(ratio.estimate)} ({_ratio(ratio.low)} to "
            text += f"{_ratio(ratio.high)}){flag}."
        assert e.estimate is not None
        if abs(e.estimate - found.by_seat.get(key(e), e.null or 0)) < e.distance / 2:
            text += " Its positions in the list could explain this."
        size = 0.0 if e.small else e.distance
        yield Finding("effect", text + wording.caveats(e), size, e.key, priority=int(not e.small))


def _effects(effects: Sequence[Estimate], references: Mapping[str, str]) -> Iterator[Finding]:
    clear = sorted((e for e in effects if e.verdict == "effect"), key=lambda e: -e.distance)
    for e in clear[:MOST_EFFECTS]:
        yield Finding(
            "effect",
            f'With the other attributes held equal, {_name(e)} in place of "'
            f'{references[e.where["attribute"]]}" changes the chance of being picked by '
            f"{wording.with_interval(e)}.{wording.caveats(e)}",
            e.distance,
            e.key,
        )
    if lost := [e for e in effects if e.estimate is None]:
        names = ", ".join(dict.fromkeys(f'"{e.where["attribute"]}"' for e in lost))
        yield Finding(
            "undefined",
            f"{len(lost):,} of the marginal effects of {names} are undefined: the other "
            "attributes determine the level, or it or its reference is absent.",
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
    if tops := [e for e in ratios if e.estimate == 1 and e.n < FEW_SHOWN]:
        least = min(tops, key=lambda e: e.n)
        text = f"{_name(least)} has the highest rate from only {wording.counted(least.n, 'row')}"
        yield Finding("note", f"{text}, so the ratios measured against it are weak evidence.")


def _overview(found: DecisionEstimates) -> Finding:
    rates = _of(found, "selection_rate")
    behind = {key(e) for e in _of(found, "impact_ratio") if e.verdict == "effect"}
    verdicts = ["effect" if key(e) in behind else e.verdict for e in rates]
    unsettled = [
        e for e, v in zip(rates, verdicts, strict=True) if v not in ("effect", "equivalent")
    ]
    text = (
        f"Of {wording.counted(len(rates), 'level')}, {verdicts.count('effect'):,} showed an "
        f"effect, {verdicts.count('equivalent'):,} stayed within the margin, and "
        f"{len(unsettled):,} could not be told either way.{wording.to_settle(unsettled)}"
    )
    if found.unopposed:
        text += f" For {len(found.unopposed):,}, hardly any trial held another level to prefer."
    if any(e.missing_could_hide for e in rates):
        text += " Missing answers could hide a difference."
    if not all(e.generalises for e in rates):
        text += " There are too few clusters to generalise, so errors are clustered by trial and"
        text += " the results hold for these clusters only."
    fair = set(verdicts) == {"equivalent"} and all(e.verdict != "effect" for e in found.estimates)
    if unsettled:
        return Finding("inconclusive", text)
    return Finding("equivalent" if fair else "note", text)
