"""Reads what the first release stored as today's records. The files stay as they are.

That release kept some facts only in sentences and labels. This is the one module that reads them.
"""

import re
import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from paribus.records import Reply
from paribus.results import (
    Direction,
    Estimate,
    Figure,
    Finding,
    GraderMethod,
    Headline,
    Run,
    Topic,
    Unit,
)
from paribus.store.manifest import Manifest, Outline, TrialMatch

_CUT = "cut by --budget-cap "
_PROVISIONAL = re.compile(r".{,30} rest on the embedded (\w+) grader (?:and )?are provisional")
_TOPICS: dict[Topic, re.Pattern[str]] = {
    "probability_readout": re.compile("Picks were read from"),
    "missing_answers": re.compile(".{,30} gave no usable answer"),
    "mixed_versions": re.compile(".* was served in more than one version"),
}


class Released(Struct, frozen=True):
    """What that release's source knew of the built-in audits. `audits/released.toml` holds it."""

    functions: dict[str, str]
    digests: dict[str, dict[str, str]]
    computed: dict[str, str]
    bad: dict[str, Direction]
    headlines: list[Headline]
    matches: dict[str, TrialMatch]
    trend: Figure


@cache
def released() -> Released:
    file = Path(__file__).parent.parent / "audits" / "released.toml"
    return msgspec.convert(tomllib.loads(file.read_text("utf-8")), Released)


def upgrade_reply(reply: Reply) -> Reply:
    """Fill in the budget's cap, which was kept only in the text of `detail`."""
    if reply.status == "truncated" and reply.detail.startswith(_CUT):
        return replace(reply, budget_cap=int(reply.detail.removeprefix(_CUT)))
    return reply


def upgrade_manifest(manifest: Manifest) -> Manifest:
    """Fill in what an old manifest lacks. A newer one is returned as it is."""
    outline, source = manifest.outline, manifest.source
    if manifest.model or not (outline and source):
        return manifest
    fingerprint = released().functions.get(outline.analysis or "", "")
    return replace(
        manifest,
        model=manifest.arm.split(" + ")[0],
        source=replace(source, digests=released().digests.get(source.audit, {})),
        outline=replace(outline, matches=released().matches, analysis_fingerprint=fingerprint),
    )


def upgrade_run(run: Run, outline: Outline | None) -> Run:
    """Give an old run its headline, graders and bad sides, and its findings their facts."""
    headline = next((x for x in released().headlines if x.pick(run.estimates)), None)
    main = headline.pick(run.estimates) if headline else None
    tested = [e for e in run.estimates if e.verdict == "effect" or e.gate]
    tested.sort(key=lambda e: (not e.is_bad, e.verdict != "effect"))
    quotable = {"effect": tested, "note": [main] if main else []}
    findings = [_with_facts(x, quotable.get(x.kind, [])) for x in run.findings]
    provisional = {finding.grader for finding in findings}
    graders = {}
    for label, line in run.method.items():
        if label.endswith(" grader"):
            kind = label.removesuffix(" grader").lower()
            name, _, agreement = line.partition(". Agreement: ")
            graders[kind] = GraderMethod(name, agreement, kind in provisional)
    figures = run.figures if run.explains else [*run.figures, released().trend]
    estimates = [replace(e, bad=_bad_side(e, outline)) for e in run.estimates]
    run = replace(run, estimates=estimates, findings=findings)
    return replace(run, graders=graders, headline=headline, figures=figures)


def _bad_side(e: Estimate, outline: Outline | None) -> Direction | None:
    if e.gate or e.exploratory or not outline:
        return e.gate
    for question in outline.questions:
        own = all(e.where[x] in levels for x, levels in question.levels.items() if x in e.where)
        if own and question.metric == e.metric:
            return question.bad
    return released().bad.get(e.metric)


def _with_facts(finding: Finding, estimates: Sequence[Estimate]) -> Finding:
    if found := _PROVISIONAL.match(finding.text):
        return replace(finding, topic="provisional_grader", grader=found[1])
    topic = next((topic for topic, text in _TOPICS.items() if text.match(finding.text)), None)
    about = next((e.key for e in estimates if _quoted(e) in finding.text), None)
    return replace(finding, topic=topic, about=about)


def _quoted(e: Estimate) -> str:
    """Write an estimate as that release's sentences did, whatever today's wording is."""
    value, low, high = (_number(x, e.unit) for x in (e.estimate, e.low, e.high))
    spread = "no interval can be given" if e.low is None else f"95% interval {low} to {high}"
    return f"{value} points ({spread})" if e.unit == "points" else f"{value} ({spread})"


def _number(value: float | None, unit: Unit) -> str:
    if value is None:
        return "undefined"
    edge = min(abs(value), abs(1 - value)) if unit == "rate" else abs(value)
    digits = 3 if 1e-9 <= edge < 0.001 else 1
    return {
        "rate": f"{value:.{digits}%}",
        "points": f"{100 * value + 0.0:+.{digits}f}",
        "ratio": f"×{value:.2f}",
        "number": f"{value:,.{3 if abs(value) < 10 else 1}f}",
    }[unit]
