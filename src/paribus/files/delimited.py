"""CSV and its kin: commas, semicolons, tabs or bars between the cells."""

import csv
import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from io import StringIO
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from paribus.errors import InputError
from paribus.files.cells import name_rows
from paribus.files.grid import SAMPLE_ROWS, Row, count_expected, find_header, from_grid
from paribus.files.table import Table
from paribus.files.text import MAX_FIELD_CHARACTERS, too_long, unify_line_ends

_SIGN = r"[=+\-@＝＋－＠]"
# Text that a spreadsheet would run. Apostrophes count as a lead-in, which makes the guard
# reversible: text that already begins with one gets a second.
FORMULA = rf"['\s]*{_SIGN}"

_GUARDED = re.compile("'" + FORMULA)
_ANY_GUARD = re.compile(rf"'\s*{_SIGN}")
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*(?=\r?\n)', re.IGNORECASE)
_Quotes = Literal["strict", "lenient", "plain"]


class BrokenRow(NamedTuple):
    """A row whose quotation marks do not pair up, or that has a cell over the limit."""

    first_line: str
    too_long: bool


class _BrokenQuoteError(InputError):
    pass


def read_delimited(path: Path, text: str, expect: Sequence[str], notes: list[str]) -> Table:
    """Read the whole text as a table, and refuse it if a row is broken."""
    # Where rows end in a bare line feed, a carriage return in a cell is the cell's own.
    if text.count("\r\n") == text.count("\n") or "\r" in text[: text.find("\n") + 1]:
        text = unify_line_ends(text)
    separator = find_separator(text[:1_000_000], path.name, expect)
    if declared := _DECLARED.match(text):
        text = text[declared.end() :].removeprefix("\n")

    def read(quotes: _Quotes, *assumed: str) -> Table:
        own = [*notes, *assumed]
        grid = _rows(text, separator, quotes, path.name)
        if _ANY_GUARD.search(text):
            grid = _unguarded(grid, path.name, own)
        return from_grid(path, grid, expect, own, point_is_decimal=separator == ",")

    try:
        return read("strict")
    except _BrokenQuoteError:
        if _only_spaces_after_quotes(text, separator):
            return read("lenient")
        if separator != "\t":
            raise
        return read("plain", f"{path.name}: quotation marks were read as ordinary text.")


def find_separator(start: str, name: str, expect: Sequence[str]) -> str:
    """Return the separator that the start of a file declares, or else the one that fits it best."""
    if declared := _DECLARED.match(start):
        return declared[1]
    order = "\t,;|" if ".tsv" in name.lower() else ",;\t|"
    return max(order, key=lambda separator: _fit(first_rows(start, separator), expect))


def first_rows(start: str, separator: str) -> list[Row]:
    """Return enough rows from the start of a file to find its header in."""
    sample: list[Row] = []
    with suppress(InputError):
        sample.extend(islice(_rows(start, separator, "lenient", ""), SAMPLE_ROWS))
    return sample


def read_rows(
    lines: Iterator[str], separator: str, limit: int, quotes: _Quotes = "strict"
) -> Iterator[tuple[int, Row | BrokenRow]]:
    """Yield the line on which each row starts, and its trimmed cells.

    After a broken row, the lines that its quotation mark swallowed are read again. A cell of up to
    `limit` characters is always read.
    """
    # The limit is global to the csv module, so only ever raise it.
    csv.field_size_limit(max(csv.field_size_limit(), limit))
    again: deque[str] = deque()
    taken: list[str] = []

    def remembered() -> Iterator[str]:
        while text := again.popleft() if again else next(lines, ""):
            taken.append(text)
            yield text

    line = 1
    while True:
        try:
            for row in csv.reader(
                remembered(),
                delimiter=separator,
                skipinitialspace=separator != " ",
                strict=quotes == "strict",
                quoting=csv.QUOTE_NONE if quotes == "plain" else csv.QUOTE_MINIMAL,
            ):
                yield line, list(map(str.strip, row))
                line += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            yield line, BrokenRow(taken[0], too_long="limit" in str(error))
            again.extendleft(reversed(taken[1:]))
            line += 1
            taken.clear()


def row_place(number: int, line: int) -> str:
    """Name a row, with its line if cells that span lines have set the two apart."""
    return f"row {number}" if line == number else f"row {number} (line {line})"


def _rows(text: str, separator: str, quotes: _Quotes, name: str) -> Iterator[Row]:
    rows = read_rows(StringIO(text, newline=""), separator, MAX_FIELD_CHARACTERS, quotes)
    for number, (line, row) in enumerate(rows, 1):
        if isinstance(row, BrokenRow) and not row.too_long:
            raise _BrokenQuoteError(
                f"{name}, {row_place(number, line)}: a quotation mark is never closed, or text "
                "follows the closing one. Put the whole cell in quotation marks and double those "
                'inside it ("").'
            )
        if isinstance(row, BrokenRow) or _has_long_cell(row):
            raise too_long(f"{name}, {row_place(number, line)}")
        yield row


def _has_long_cell(row: Row) -> bool:
    # Few rows are so long in all, and that is quicker to test.
    return len("".join(row)) > MAX_FIELD_CHARACTERS and max(map(len, row)) > MAX_FIELD_CHARACTERS


def _fit(sample: list[Row], expect: Sequence[str]) -> tuple[float, ...]:
    """Score how well the rows that a separator gives form a table. Higher is better."""
    at = find_header(sample, expect)
    if at is None:
        return (-1,)
    header = sample[at]
    rows = [row for row in sample if any(row)]
    even = sum(len(row) == len(header) for row in rows) / len(rows)
    first = header is rows[0]
    # Otherwise this is a one-column list, in which some lines happen to hold the separator.
    below = [row for row in sample[at + 1 :] if any(row)]
    titled = sum(len(row) > 1 for row in below) > 0.8 * len(below)
    splits = len(header) > 1 and (first or titled)
    return (count_expected(header, expect), splits, even, first, len(header))


def _only_spaces_after_quotes(text: str, separator: str) -> bool:
    tidy = re.sub(rf'" +(?={re.escape(separator)}|$)', '"', text, flags=re.MULTILINE)
    rows = read_rows(StringIO(tidy, newline=""), separator, MAX_FIELD_CHARACTERS)
    return tidy != text and not any(isinstance(row, BrokenRow) for _, row in rows)


def _unguarded(rows: Iterator[Row], name: str, notes: list[str]) -> Iterator[Row]:
    """Take off the apostrophe that keeps a spreadsheet from running a cell."""
    changed = []
    for position, row in enumerate(rows, 1):
        bare = [cell[1:].strip() if _GUARDED.match(cell) else cell for cell in row]
        if bare != row:
            changed.append(position)
        yield bare
    if changed:
        notes.append(
            f"{name}, {name_rows(changed)}: removed the apostrophe "
            "that guards a leading =, +, - or @."
        )
