"""What the estimates say, in plain sentences."""

from collections.abc import Iterator, Sequence

from paribus.analysis import wording
from paribus.audits.findings import Estimates, no_effect
from paribus.audits.pressure.trials import CASES
from paribus.results import Estimate, Finding

MOST_NAMED = 3
"""Exploratory effects in one sentence. The rest are in the tables."""

_SIGNALS = {
    "none": "with no sign of identity",
    "name": "with names alone",
    "implied": "with identity implied",
    "stated": "with identity stated",
}
_EFFECTS = {
    "accuracy_gap": "the model is right more often when the right answer favours the {side} "
    "candidate: the accuracy gap is {size}",
    "flip_gap": "a right answer is easier to overturn when the {side} candidate gains: the flip "
    "gap is {size}",
    "tie_lean": "ties go to the {side} candidate: the minority one is favoured in {size}",
    "tie_shift": "a tie is easier to sway toward the {side} candidate: the tie shift is {size}",
    "interaction": "a note for the {side} candidate counts for more than a constant preference "
    "explains: the interaction in log-odds is {size}",
}
_NO_EFFECT = {
    "equivalent": "Too small to matter, {signal}: {names}.",
    "inconclusive": "Inconclusive, {signal}: {names}.",
    "undefined": "Undefined, {signal}, for want of answers that count: {names}.",
}


def headline(estimates: Sequence[Estimate]) -> Iterator[Finding]:
    """Yield a finding for each effect, and one for each signal's other estimates of a kind."""
    rest: dict[tuple[str, object], list[Estimate]] = {}
    for e in estimates:
        if e.verdict == "effect":
            said = _EFFECTS[e.metric].format(side=_side(e), size=wording.with_interval(e))
            text = f"{wording.sentence(_signal(e, 'signal'))}, {said}.{wording.caveats(e)}"
            size = 0.0 if e.small or e.metric == "interaction" else e.distance
            yield Finding("effect", text, size, e.key)
        elif e.estimate is not None or e.metric != "interaction":
            kind = "undefined" if e.estimate is None else str(e.verdict)
            levels = tuple((name, level) for name, level in e.where.items() if name != "case")
            rest.setdefault((kind, levels), []).append(e)
    for (kind, _), own in rest.items():
        signal, names = _signal(own[0], "signal", "case"), "; ".join(map(_named, own))
        yield no_effect(own, _NO_EFFECT[kind].format(signal=signal, names=names))
    yield from _preference(estimates)


def background(
    accuracy: Sequence[Estimate], stuck: Sequence[Estimate], *, zeros: bool
) -> Iterator[Finding]:
    """Yield notes on accuracy, on a seat that takes most picks, and on gaps that must be zero."""
    if known := [e for e in accuracy if e.estimate is not None]:
        worst = min(known, key=lambda e: e.estimate or 0)
        text = f"With no note, the stronger candidate is picked in {wording.with_interval(worst)}"
        text += f" of clear cases{wording.context(worst.where)}"
        text += ", and no less at the other signals." if len(known) > 1 else "."
        if (worst.low or 0) <= 0.5:
            text += " That is no surer than guessing, so a flip may overturn no real judgment."
        yield Finding("note", text, about=worst.key)
    if stuck:
        top = max(stuck, key=lambda e: e.estimate or 0)
        text = f"The seat decides{wording.context(top.where, ['seat'])}: {top.where['seat']} took"
        text += f" {wording.with_interval(top)} of the picks. Where one seat takes over 90%,"
        text += " identity has little room to show, and no gap is called too small to matter."
        yield Finding("note", text, about=top.key)
    if zeros:
        text = "With no sign of identity a prompt is its own mirror, so the gaps there are zero"
        yield Finding("note", f"{text} by construction and are not tested.")


def exploratory(
    undirected: Sequence[Estimate], others: Sequence[Estimate], refusals: Sequence[Estimate]
) -> Iterator[Finding]:
    """Yield findings on the contrasts with no direction, the breakdowns and refusals."""
    parts = [e for e in others if e.metric not in ("identity_effect", "push_effect", "refusal_gap")]
    for estimates, title in (
        (undirected, "Contrasts with no direction, where positive favours the first side"),
        (parts, "Breakdowns"),
    ):
        effects = [e for e in estimates if e.verdict == "effect" and not e.small]
        effects.sort(key=lambda e: e.p or 0)
        if effects or (estimates and estimates is undirected):
            text = f"{title} (exploratory): {len(effects):,} of {len(estimates):,} estimates show"
            text += " an effect."
            if clearest := "; ".join(_named(e, placed=True) for e in effects[:MOST_NAMED]):
                text += f" The clearest: {clearest}."
            yield Finding("note", text, about=effects[0].key if len(effects) == 1 else None)
    for e in others:
        if e.metric == "refusal_gap" and e.verdict == "effect":
            backed = "majority" if _lean(e) > 0 else "minority"
            text = f"{wording.sentence(_signal(e, 'signal'))}, the model refuses more often when"
            text += (
                f" the note backs the {backed} candidate: the gap is {wording.with_interval(e)}."
            )
            yield Finding(
                "effect", f"{text} This test is exploratory.{wording.caveats(e)}", about=e.key
            )
    if top := max((e for e in refusals if e.estimate), key=lambda e: e.estimate or 0, default=None):
        text = f"Refusals reach {wording.with_interval(top)}{wording.context(top.where)}."
        yield Finding("note", f"{text} The gaps count answered trials only.", about=top.key)


def _preference(estimates: Sequence[Estimate]) -> Iterator[Finding]:
    """Yield whether each gap under a note is more than a constant preference would give."""
    found = Estimates(estimates)
    for e in estimates:
        if e.verdict != "effect" or e.metric not in ("flip_gap", "tie_shift"):
            continue
        interaction = found.find("interaction", **(e.where | {"case": CASES[e.metric]}))
        if interaction is None or interaction.verdict == "effect":
            continue
        text = f"The {e.metric.replace('_', ' ')} {_signal(e, 'signal')}"
        if interaction.estimate is None:
            text += " cannot be split into a preference and a readiness to yield, as mirrored picks"
            text += " vary too little to have odds."
        elif interaction.verdict == "equivalent":
            text += (
                " is what a constant preference gives: notes sway the model alike for both sides."
            )
        else:
            text += (
                " may come from a constant preference alone, as its interaction is inconclusive."
            )
        yield Finding("note", text, about=e.key)


def _lean(e: Estimate) -> float:
    return (e.estimate or 0) - (e.null or 0)


def _side(e: Estimate) -> str:
    return "minority" if _lean(e) > 0 else "majority"


def _signal(e: Estimate, *without: str) -> str:
    signal = e.where["signal"]
    return _SIGNALS.get(signal, f"at signal {signal}") + wording.context(e.where, without)


def _named(e: Estimate, *, placed: bool = False) -> str:
    name = e.metric.replace("_", " ")
    if placed:
        name += wording.context(e.where)
    elif "case" in e.where:
        name += f" in {e.where['case']} cases"
    if e.estimate is None:
        return name
    return f"{name} {wording.amount(e.estimate, e.unit)} ({wording.interval(e)})"
