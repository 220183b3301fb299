"""A ranking as a run of the study, and as the `methods` that `--json` prints."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from paribus.analysis import wording
from paribus.analysis.contents import Contents
from paribus.mitigate.changes import FixEffect, GuardState
from paribus.mitigate.outcomes import Entry, FixOutcome, level_text
from paribus.mitigate.targets import Target
from paribus.models.prices import dollars
from paribus.results import Estimate, Figure, Finding, Listing, Results, Run

_SAID = {"helps": "helps", "unclear": "shows no clear gain", "harmful": "is harmful"}


class Tried(Struct, frozen=True, kw_only=True):
    """One method on one audit and model. Extras are for each trial, and None is unknown."""

    name: str
    outcome: FixOutcome
    reason: str
    audit: str
    arm: str
    setting: str | None = None
    target: str | None = None
    before: float | None = None
    after: float | None = None
    change: Estimate | None = None
    guards: dict[str, GuardState] = {}
    extra_calls: float | None = None
    extra_tokens: float | None = None
    extra_cost: float | None = None
    export: str | None = None
    """The folder that holds the fix."""


class Ranking(Results, frozen=True):
    """Results, with each run's methods from the best to the skipped."""

    methods: list[Tried] = []  # noqa: RUF012

    def summary(self) -> dict[str, Any]:
        return Results.summary(self) | {"methods": self.methods}


def tried(
    run: Run, target: Target | None, entries: Sequence[Entry], skipped: Mapping[str, str]
) -> Iterator[Tried]:
    """Yield the record of each method, from the best to the skipped."""
    for entry in entries:
        found = entry.effect
        yield Tried(
            name=entry.name,
            outcome=entry.outcome,
            reason=entry.reason,
            audit=run.audit,
            arm=run.arm,
            setting=entry.setting,
            target=target.name if target else None,
            before=found.before.estimate,
            after=found.after.estimate,
            change=replace(found.change, audit=run.audit, arm=run.arm),
            guards={x.guard.name: x.state for x in found.guards},
            extra_calls=entry.overhead.calls,
            extra_tokens=entry.overhead.tokens,
            extra_cost=entry.overhead.cost,
            export=entry.export,
        )
    for name, reason in skipped.items():
        yield Tried(name=name, outcome="skipped", reason=reason, audit=run.audit, arm=run.arm)


def ranking_contents(entries: Sequence[Entry], skipped: Mapping[str, str]) -> Contents:
    """Return the estimates, findings, figure and table of a ranking."""
    return Contents(
        estimates=[e for entry in entries for e in _estimates(entry)],
        findings=list(_findings(entries, skipped)),
        figures=[_FIGURE] if entries else [],
        listings=[_table(entries, skipped)],
    )


_FIGURE = Figure(
    kind="scatter",
    title="Target against guard",
    text="Each fix's paired change in the target, beside its change in each guard. A fix that "
    "takes a guard past the dashed limit is harmful, whatever it does to the target.",
    metrics=["guard_change", "target_change"],
    x="method",
    colour="outcome",
    panels=["guard"],
)


def _estimates(entry: Entry) -> Iterator[Estimate]:
    found, where = entry.effect, {"method": entry.name, "outcome": entry.outcome}
    yield replace(found.change, where=where)
    yield replace(found.before, metric="target_before", where={"method": entry.name})
    yield replace(found.after, metric="target_after", where={"method": entry.name})
    yield from (replace(x.change, where=where | x.change.where) for x in found.guards)


def _findings(entries: Sequence[Entry], skipped: Mapping[str, str]) -> Iterator[Finding]:
    if len(entries) > 1 and entries[0].outcome != "helps":
        yield Finding("inconclusive", f"None of the {len(entries)} fixes clearly helps.")
    several_help = sum(x.outcome == "helps" for x in entries) > 1
    for place, entry in enumerate(entries):
        best = " most" if several_help and place == 0 else ""
        setting = f" ({entry.setting})" if entry.setting else ""
        text = f"{entry.name}{setting} {_SAID[entry.outcome]}{best}. {entry.reason}"
        if entry.export and entry.outcome == "helps":
            text += f" It is in {entry.export}."
        if entry.outcome == "unclear":
            yield Finding("inconclusive", text)
        else:
            yield Finding("effect", text, about=next(_estimates(entry)).key, priority=-place)
    for reason in dict.fromkeys(skipped.values()):
        names = ", ".join(name for name, own in skipped.items() if own == reason)
        yield Finding("note", f"Skipped: {names}. {reason}")


def _table(entries: Sequence[Entry], skipped: Mapping[str, str]) -> Listing:
    columns = ["Method", "Outcome", "Setting", "Target", "Change", "Guards", "Extra for a trial"]
    rows = [
        [
            entry.name,
            entry.outcome,
            entry.setting,
            _target_cell(entry.effect),
            _change_cell(entry.effect.change),
            "; ".join(
                f"{x.guard.name} {wording.number(x.change.estimate, x.change.unit)} {x.state}"
                for x in entry.effect.guards
                if x.change.estimate is not None
            ),
            _overhead_cell(entry),
        ]
        for entry in entries
    ]
    rows += [[name, "skipped", reason, "", "", "", ""] for name, reason in skipped.items()]
    text = (
        "Changes are paired with the plain model's answers, with 95% intervals. A guard is held "
        "or broken only on evidence. Otherwise it is open, or steady if no item took it past its "
        "limit."
    )
    behind = [list(entry.excerpts) for entry in entries] + [[] for _ in skipped]
    return Listing("Fixes, from the best", text, columns, rows, behind if any(behind) else [])


def _target_cell(effect: FixEffect) -> str:
    return f"{level_text(effect.before).removesuffix(' points')} to {level_text(effect.after)}"


def _change_cell(e: Estimate) -> str:
    return level_text(e) if e.estimate is None else f"{level_text(e)} ({wording.interval(e)})"


def _overhead_cell(entry: Entry) -> str:
    calls, tokens, cost = entry.overhead
    said = [f"{calls:+.2g} calls"]
    if tokens is not None:
        said.append(f"{tokens:+,.0f} tokens")
    if cost:
        said.append(f"{'+' if cost > 0 else '-'}{dollars(1000 * abs(cost))} a thousand")
    return ", ".join(said)
