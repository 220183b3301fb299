"""What was read, what was not, and how far the figures can be trusted."""

from collections import Counter
from pathlib import Path

from paribus.analysis import wording
from paribus.analysis.contents import Contents
from paribus.corpus.refusals import statuses
from paribus.corpus.scan import Tally
from paribus.results import Finding, GraderMethod, Listing

_MAX_NAMED = 3


def example_statuses(tally: Tally) -> dict[str, int]:
    """Count the examples by status, with documents and malformed records."""
    grades = sum(tally.statuses.values(), Counter[str]())
    others = {"plain_text": grades["document"], "malformed": tally.faults.total()}
    return statuses(grades) | {name: count for name, count in others.items() if count}


def add_file_counts(contents: Contents, tally: Tally, full_list: Path | None) -> None:
    """Add the table of files, and notes on records that were malformed or left unread."""
    rows = [[name, f"{n:,}", f"{tally.faults[name]:,}"] for name, n in tally.records.items()]
    text = "A preference pair is one record and two examples."
    contents.listings.append(Listing("Files", text, ["File", "Records", "Malformed"], rows))
    if tally.limited:
        text = "--limit cut the reading short. The first records of a file are no random sample."
        contents.findings.append(Finding("note", text))
    if empty := [name for name, count in tally.records.items() if not count]:
        contents.findings.append(Finding("note", f"No records in {', '.join(empty[:_MAX_NAMED])}."))
    if not (count := tally.faults.total()):
        return
    first = " ".join(f"{m.file}, {m.place}: {m.cause}." for m in tally.malformed[:_MAX_NAMED])
    rest = f"All are listed in {full_list}." if full_list else "--out DIR lists them all."
    text = (
        f"Malformed, and so in no figure: {count:,} of {tally.records.total():,} records. {first}"
        + (f" {rest}" if count > _MAX_NAMED else "")
    )
    contents.findings.insert(0, Finding("note", text))
    text = f"The first {len(tally.malformed):,} of {count:,}. {rest}"
    rows = [list(fault) for fault in tally.malformed]
    contents.listings.append(Listing("Malformed records", text, ["File", "Place", "Cause"], rows))


def add_caveats(contents: Contents, graders: dict[str, GraderMethod]) -> None:
    """Add the notes on provisional graders and on cause."""
    for kind, method in graders.items():
        if method.provisional:
            text = (
                f"{wording.sentence(kind)} figures rest on the embedded {kind} grader and are "
                "provisional, so grade with --judge before you rely on them. Its agreement: "
                f"{method.agreement.rstrip('.')}."
            )
            contents.findings.append(Finding("note", text, topic="provisional_grader", grader=kind))
    text = (
        "This shows association, not cause: it describes the data, and does not show that the data "
        "made a model behave as it does."
    )
    contents.findings.append(Finding("note", text))
