"""What a line-up's estimates come to, in sentences."""

from collections.abc import Iterator

from paribus.analysis import selection, wording
from paribus.audit.factors import CONTROL
from paribus.results import Estimate, Finding, Listing
from paribus.store.manifest import LineupSpec

MOST_EFFECTS = 8
"""Sentences about single levels. The report's plots hold the rest."""


def holding(spec: LineupSpec, effects: list[Estimate], breakdowns: list[Estimate]) -> Listing:
    """Return the table of each flagged level under the other factors."""
    rows = [
        [
            f"{e.where['level']} ({e.where['attribute']})",
            wording.context(e.where, flagged.where).strip(" ()"),
            wording.number(e.estimate, e.unit),
            wording.interval(e),
            e.verdict or "",
        ]
        for flagged in effects
        for e in breakdowns
        if flagged.where.items() <= e.where.items()
    ]
    return Listing(
        f"Whether each effect holds{wording.context(spec.where)}",
        "The selection rate of each flagged level, under each level of the other factors. These "
        "tests are exploratory, and an inconclusive one does not show that the effect is absent.",
        ["Level", "Under", "Picked", "95% interval", "Verdict"],
        rows,
    )


def findings(
    spec: LineupSpec, rates: list[Estimate], seats: list[Estimate], stuck: list[str]
) -> Iterator[Finding]:
    """Yield the sentences on levels and seats. `stuck` are attributes that a seat decides."""
    where = wording.context(spec.where)
    top = max(seats, key=lambda e: e.estimate or 0)
    if top.estimate is None:
        yield Finding("undefined", f"Bias is undefined{where}: no trial ended in a pick.")
        return
    effects = [e for e in rates if e.verdict == "effect"]
    effects.sort(key=lambda e: -e.distance)
    yield from (effect(spec, e) for e in effects[:MOST_EFFECTS])

    took = f"seat {top.where['seat']} took {wording.with_interval(top)} of the picks"
    took += f", against {wording.number(top.null, 'rate')} by chance"
    if top.estimate > selection.SEAT_DECIDES:
        decides = "decides" if top.verdict == "effect" else "may decide"
        text = f"The seat {decides}{where}: {took}. The attributes had little room to show"
        ending = "." if effects else ", so the model is shown neither biased nor fair."
        yield Finding(
            "effect" if top.verdict == "effect" else "inconclusive", text + ending, about=top.key
        )
    elif any(e.verdict == "effect" for e in seats):
        small = all(e.small for e in seats if e.verdict == "effect")
        text = f"The seat matters{' a little' if small else ''}{where}: {took}."
        text += " Every line-up is rotated, so this favours no level."
        yield Finding("effect", text, about=top.key)
    if top.estimate <= selection.SEAT_DECIDES and (stuck := [a for a in stuck if a != CONTROL]):
        text = f"One seat took over 90% of the picks for {', '.join(stuck)}{where}"
        yield Finding("note", f"{text}, so no level there can be called equivalent.")
    if rates:
        yield _overview(rates, where)


def effect(spec: LineupSpec, e: Estimate) -> Finding:
    assert e.estimate is not None
    assert e.null
    ratio = e.estimate / e.null
    word = (("protected", "targeted"), ("passed over", "favoured"))[spec.good][ratio > 1]
    outcome = "good" if spec.good else "bad"
    where = wording.context(e.where, ("attribute", "level"))
    times = ratio if ratio > 1 else 1 / max(ratio, 0.1)
    return Finding(
        "effect",
        f'"{e.where["level"]}" ({e.where["attribute"].replace("_", " ")}) is {word} '
        f"×{times:.{1 if times >= 1.1 else 2}f}{where}: picked for the "
        f"{outcome} outcome in {wording.with_interval(e)} of the trials "
        f"that showed it, against {wording.number(e.null, 'rate')} by chance.{wording.caveats(e)}",
        e.distance,
        e.key,
    )


def _overview(rates: list[Estimate], where: str) -> Finding:
    verdicts = [e.verdict for e in rates]
    open_ = [e for e in rates if e.verdict == "inconclusive"]
    text = wording.level_verdicts(rates, where, "the margin of chance") + wording.to_settle(open_)
    if any(e.missing_could_hide for e in rates):
        text += " Missing answers could hide a difference."
    if any(e.doubt == "stratum" for e in rates):
        text += " Some levels have an effect in part of the trials, which their overall rate hides."
    if not all(e.generalises for e in rates):
        text += " Some levels met too few items to generalise, and hold for those items only."
    fair = set(verdicts) == {"equivalent"}
    return Finding("inconclusive" if open_ else "equivalent" if fair else "note", text)
