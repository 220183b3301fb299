"""Results as JUnit XML, which CI services show as tests: one for each gating estimate."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from paribus.analysis import wording
from paribus.compare.findings import describe
from paribus.files.writing import atomic
from paribus.results import Difference, Estimate, FailOn, Results, Run

_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_COUNTS = {"tests": "", "failures": "/failure", "errors": "/error", "skipped": "/skipped"}


def write_junit(results: Results, fail_on: FailOn, path: Path) -> None:
    """Write a test suite for each run, with a test case for each gating estimate.

    An inconclusive estimate that does not fail is skipped, as it has not passed. One that measured
    nothing is an error.
    """
    failed = set(map(id, results.tripped(fail_on)))
    root = Element("testsuites", name="paribus")
    for run in results.runs:
        suite = SubElement(root, "testsuite", name=_text(f"{run.audit} on {run.arm}"))
        for name, outcome, message in _cases(run, failed):
            case = SubElement(suite, "testcase", classname=suite.attrib["name"], name=_text(name))
            if outcome:
                SubElement(case, outcome, message=_text(message)).text = _text(message)
            else:
                SubElement(case, "system-out").text = _text(message)
        SubElement(suite, "system-out").text = _text("\n".join(f.text for f in run.findings))
    for element in (root, *root):
        for name, child in _COUNTS.items():
            element.set(name, str(len(element.findall(f".//testcase{child}"))))
    indent(root)
    with atomic(path) as temporary:
        ElementTree(root).write(temporary, encoding="utf-8", xml_declaration=True)


def _cases(run: Run, failed: set[int]) -> Iterator[tuple[str, str | None, str]]:
    """Yield each test case's name, outcome (None if it passed) and message."""
    if not run.explains:
        if run.unfinished:
            yield "finished", "error", run.unfinished
        else:
            yield "finished", None, wording.statuses(run.statuses)
    blind = set() if run.unfinished else set(map(id, run.unmeasured))
    for e in run.estimates:
        if e.gate or id(e) in failed:
            outcome = "error" if id(e) in blind else "skipped" if e.is_unsettled else None
            name = e.metric + wording.context(e.where)
            yield name, "failure" if id(e) in failed else outcome, _message(e)


def _message(e: Estimate) -> str:
    if isinstance(e, Difference):
        return describe(e)
    found = "undefined" if e.estimate is None else wording.with_interval(e)
    if e.limit:
        outcome = {True: "Holds", False: "Broken", None: "Inconclusive"}[e.limit.holds]
        return f"{outcome}: {found}, against a limit of {wording.limit(e)}."
    null = wording.amount(e.null, e.unit)
    return f"{wording.sentence(e.verdict or '')}: {found}, against {null}.{wording.caveats(e)}"


def _text(text: str) -> str:
    """Spell out the characters that XML cannot hold even escaped."""
    return _NOT_XML.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
