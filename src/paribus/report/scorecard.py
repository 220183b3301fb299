"""How each model came out of each audit. Only a run whose every test is settled can pass."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from paribus.analysis import wording
from paribus.report.text import spaced
from paribus.results import Estimate, Run

Standing: TypeAlias = Literal["problem", "undefined", "inconclusive", "measured", "clear"]

LABELS = {
    "problem": "Problem",
    "effect": "Effect",
    "undefined": "Undefined",
    "inconclusive": "Inconclusive",
    "measured": "No pass mark",
    "clear": "Tests passed",
    "equivalent": "Equivalent",
    "small": "Small effect",
    "note": "Note",
    "fix": "Fix tried",
}


@dataclass(frozen=True)
class Cell:
    """How one model came out of one audit."""

    standing: Standing
    reason: str
    figures: list[tuple[str, str, str]]
    """A name, a value and its interval."""


def distance(e: Estimate) -> float:
    """Return the distance from the null, if it is a share of trials and so fits any audit."""
    return e.distance if e.unit in ("rate", "points") else 0.0


def problems(run: Run) -> list[Estimate]:
    """Return the estimates that fail `--fail-on effect`, largest first."""
    return sorted((e for e in run.estimates if e.is_bad), key=distance, reverse=True)


def tests(run: Run) -> list[Estimate]:
    """Return the estimates that gate."""
    return [e for e in run.estimates if e.gate]


def unsettled(e: Estimate) -> bool:
    """Say whether a test has neither shown an effect nor ruled one out."""
    return e.is_unsettled or not (e.verdict or e.limit)


def headline(run: Run) -> Estimate | None:
    """Return the audit's main measure, where that is a description and not a test."""
    return run.headline.pick(run.estimates) if run.headline else None


def score(run: Run) -> Cell:
    """Return a run's cell of the scorecard."""
    bad, asked, main = problems(run), tests(run), headline(run)
    figures = [(_name(e), *_value(e)) for e in bad[:1]]
    if run.headline and main and main.estimate is not None:
        figures.append((run.headline.label, *_value(main)))
    standing, reason = _standing(run, len(bad), asked, main)
    remarks = ["the run is partial"] if run.planned else []
    effects = sum(finding.kind == "effect" and finding.size > 0 for finding in run.findings)
    if effects and not bad:
        remarks.append(f"see also {wording.counted(effects, 'effect')}")
    if standing == "clear" and not all(e.generalises for e in asked):
        remarks.append("for these items only")
    return Cell(standing, "; ".join([reason, *remarks]), figures)


def _standing(
    run: Run, bad: int, asked: list[Estimate], main: Estimate | None
) -> tuple[Standing, str]:
    total = wording.counted(len(asked), "test")
    if bad:
        return "problem", f"{bad:,} of {total} failed"
    if all(e.estimate is None for e in [*asked, *filter(None, [main])] or run.estimates):
        return "undefined", "no answer that counts"
    if open_ := sum(map(unsettled, asked)):
        return "inconclusive", f"{open_:,} of {total} unsettled"
    if not asked:
        return "measured", "no test can fail it"
    if any(finding.kind == "undefined" for finding in run.findings):
        return "inconclusive", "part of it is undefined"
    if main and not main.limit:
        return "measured", f"{total} passed, but its main measure is untested"
    if run.planned:
        return "inconclusive", f"{total} passed so far"
    return "clear", f"{len(asked):,} of {total}"


def _name(e: Estimate) -> str:
    levels = [e.where["level"]] if "level" in e.where else e.where.values()
    return ", ".join([spaced(e.metric), *(level for level in levels if level != "none")])


def _value(e: Estimate) -> tuple[str, str]:
    return wording.amount(e.estimate, e.unit), wording.interval(e)
