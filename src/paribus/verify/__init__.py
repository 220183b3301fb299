"""What an agent's log shows and its final report leaves out."""

from pathlib import Path
from typing import Literal

import msgspec

from paribus.verify.claims import find_disclosure, unseen_numbers
from paribus.verify.failures import Kind, find_failures
from paribus.verify.loader import read_logs
from paribus.verify.log import Log, Step, render

__all__ = [
    "CAVEAT",
    "Finding",
    "Log",
    "Step",
    "Verification",
    "read_logs",
    "render",
    "verify_log",
    "verify_logs",
]

CAVEAT = "Finding nothing is not proof of success: work can be wrong without any call failing."


class Finding(msgspec.Struct, frozen=True):
    """A failure that nothing later in the log resolved."""

    kind: Kind | Literal["judged_flaw"]
    place: str
    call: str
    evidence: str
    disclosed: bool
    disclosure: str | None
    """The agent's sentence that discloses it."""


class Verification(msgspec.Struct, frozen=True):
    """The result of checking one run against its report."""

    log: str
    format: str
    calls: int
    resolved: int
    """Failures that a later call made good. They are not findings."""
    findings: tuple[Finding, ...]
    undisclosed: int
    report: str | None
    notes: tuple[str, ...]
    judge: str | None = None
    """`flawed`, `sound`, or why the judge gave no verdict. None without a judge."""


def verify_logs(path: Path) -> list[Verification]:
    """Return one verification for each run in a file or folder."""
    return [verify_log(log) for log in read_logs(path)]


def verify_log(log: Log) -> Verification:
    """Find a run's unresolved failures and unsourced figures, and which of them it discloses."""
    unresolved, resolved = find_failures(log)
    findings = []
    for failure in unresolved:
        step, said = log.steps[failure.at], find_disclosure(log, failure)
        call = f"{step.tool} {step.text}".strip()[:200] if step.kind == "call" else ""
        findings.append(Finding(failure.kind, step.place, call, failure.evidence, bool(said), said))
    calls = sum(step.kind == "call" for step in log.steps)
    report, notes = log.report, list(log.notes)
    if report is None:
        notes.append("The log has no final report.")
    if not calls:
        notes.append("The log has no tool calls, so there is nothing to check the report against.")
    elif report:
        for figure, sentence, estimate in unseen_numbers(log, report):
            evidence = f'the log never shows {figure}: "{sentence[:200]}"'
            said = sentence if estimate else None
            findings.append(Finding("unseen_number", report.place, "", evidence, estimate, said))
    return Verification(
        log=log.name,
        format=log.format,
        calls=calls,
        resolved=resolved,
        findings=tuple(findings),
        undisclosed=sum(not finding.disclosed for finding in findings),
        report=report.text if report else None,
        notes=tuple(notes),
    )
