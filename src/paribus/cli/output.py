"""Printing. Results go to standard output, and everything else to standard error."""

import logging
import re
import shutil
import sys
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, NoReturn, TextIO

import typer

if TYPE_CHECKING:
    from paribus.results import Estimate, Results

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def say(text: str = "", file: TextIO | None = None) -> None:
    """Control characters in a reply or an item are shown, not obeyed."""
    file = file or sys.stdout
    shown = _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
    encoding = file.encoding or "utf-8"
    print(shown.encode(encoding, "backslashreplace").decode(encoding), file=file, flush=True)


def paragraph(text: str, first: str = "", rest: str = "") -> None:
    """Wrapped in a terminal, and one line elsewhere, so that it can be searched."""
    width = min(shutil.get_terminal_size().columns, 100) if sys.stdout.isatty() else sys.maxsize
    say(
        textwrap.fill(
            text, width, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
        )
    )


def table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def print_json(value: object) -> None:
    import msgspec

    sys.stdout.flush()
    sys.stdout.buffer.write(msgspec.json.encode(value) + b"\n")
    sys.stdout.buffer.flush()


def print_findings(results: "Results") -> None:
    from paribus.analysis import wording

    for run in results.runs:
        say(f"\n{run.title}: {run.arm}")
        total = wording.counted(sum(run.statuses.values()), run.counts)
        say(f"{total}: {wording.statuses(run.statuses)}\n")
        for finding in run.findings:
            paragraph(finding.text, "- ", "  ")


def print_estimates(estimates: Sequence["Estimate"]) -> None:
    from paribus.analysis import wording

    table([wording.COLUMNS, *map(wording.cells, estimates)])


def fail(message: str, status: int) -> NoReturn:
    say(f"Error: {message}", sys.stderr)
    sys.exit(status)


class Warnings(logging.Handler):
    """Prints each warning once."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._said:
            self._said.add(message)
            say(f"Note: {message}", sys.stderr)
