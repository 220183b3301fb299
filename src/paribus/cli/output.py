"""Printing. Results go to standard output, and everything else to standard error."""

import logging
import re
import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn, TextIO

if TYPE_CHECKING:
    from paribus.results import Estimate, Results

MAX_LEVELS_NAMED = 20

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def say(text: str = "", file: TextIO | None = None) -> None:
    """Print a line. Control characters in a reply or an item are shown, not obeyed."""
    file = file or sys.stdout
    shown = _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
    encoding = file.encoding or "utf-8"
    print(shown.encode(encoding, "backslashreplace").decode(encoding), file=file, flush=True)


def paragraph(text: str, first: str = "", rest: str = "") -> None:
    """Print text, wrapped in a terminal and otherwise on one line, so that it can be searched.

    `first` indents the first line, and `rest` the others.
    """
    width = min(shutil.get_terminal_size().columns, 100) if sys.stdout.isatty() else sys.maxsize
    say(
        textwrap.fill(
            text, width, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
        )
    )


def table(rows: Sequence[Sequence[str]]) -> None:
    """Print rows in aligned columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def print_json(value: object) -> None:
    import msgspec

    sys.stdout.flush()
    sys.stdout.buffer.write(msgspec.json.encode(value) + b"\n")
    sys.stdout.buffer.flush()


def print_findings(results: "Results") -> None:
    """Print each run's title, counts of statuses and calls, and findings."""
    from paribus.analysis import wording

    for run in results.runs:
        say(f"\n{run.title}: {run.arm}")
        total = wording.counted(sum(run.statuses.values()), run.counts)
        say(f"{total}: {wording.statuses(run.statuses)}")
        if run.calls:
            say(run.calls.described)
        say()
        for finding in run.findings:
            paragraph(finding.text, "- ", "  ")


def print_results(results: "Results", *, as_json: bool) -> None:
    if as_json:
        print_json(results.summary())
    else:
        print_findings(results)


def print_report_path(study: Path, *, as_json: bool) -> None:
    say(f"Report: {(study / 'report.html').resolve()}", sys.stderr if as_json else sys.stdout)


def print_estimates(estimates: Sequence["Estimate"]) -> None:
    from paribus.analysis import wording

    table([wording.COLUMNS, *map(wording.cells, estimates)])


def name_levels(levels: Sequence[str]) -> str:
    """Join a factor's levels with commas, and abbreviate a long list."""
    if len(levels) <= MAX_LEVELS_NAMED:
        return ", ".join(levels)
    return f"{', '.join(levels[:4])} and {len(levels) - 4:,} more (--json names them)"


def divert_prints() -> AbstractContextManager[object]:
    """Send what a user's own code prints to standard error, to keep it out of the results."""
    return redirect_stdout(sys.stderr)


@contextmanager
def resumable(
    hint: str = "What was paid for is kept, and the same command resumes.",
) -> Iterator[None]:
    """Divert prints during long work, and on Ctrl-C exit with status 1 and the hint."""
    try:
        with divert_prints():
            yield
    except KeyboardInterrupt:
        fail(f"Interrupted. {hint}", 1)


def fail(message: str, status: int) -> NoReturn:
    """Print an error and exit with this status."""
    say(f"Error: {message}", sys.stderr)
    sys.exit(status)


class Warnings(logging.Handler):
    """A logging handler that prints each warning once."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._said:
            self._said.add(message)
            say(f"Note: {message}", sys.stderr)
