"""CSV and its kin: commas, semicolons, tabs or bars between the cells."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from io import StringIO
from itertools import islice
from pathlib import Path
from typing import Literal

from paribus.errors import InputError
from paribus.files.cells import some
from paribus.files.grid import SAMPLE_ROWS, Row, find_header, from_grid, hits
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


class _BrokenQuoteError(InputError):
    pass


def read_delimited(path: Path, text: str, expect: Sequence[str], notes: list[str]) -> Table:
    # Where rows end in a bare line feed, a carriage return in a cell is the cell's own.
    if text.count("\r\n") == text.count("\n") or "\r" in text[: text.find("\n") + 1]:
        text = unify_line_ends(text)
    # The limit is global to the csv module, so only ever raise it.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_FIELD_CHARACTERS + 1))
    if declared := _DECLARED.match(text):
        separator, text = declared[1], text[declared.end() :].removeprefix("\n")
    else:
        sample = text[:1_000_000]
        order = "\t,;|" if ".tsv" in path.name.lower() else ",;\t|"
        separator = max(order, key=lambda one: _fit(sample, one, expect))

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


def _rows(text: str, separator: str, quotes: _Quotes, name: str) -> Iterator[Row]:
    reader = csv.reader(
        StringIO(text, newline=""),
        delimiter=separator,
        skipinitialspace=separator != " ",
        strict=quotes == "strict",
        quoting=csv.QUOTE_NONE if quotes == "plain" else csv.QUOTE_MINIMAL,
    )
    done, line = 0, 0
    try:
        for row in reader:
            if len("".join(row)) > MAX_FIELD_CHARACTERS < max(map(len, row)):
                raise csv.Error("field limit")
            yield list(map(str.strip, row))
            done, line = done + 1, reader.line_num
    except csv.Error as error:
        place = f"{name}, row {done + 1}" + (f" (line {line + 1})" if line != done else "")
        if "limit" in str(error):
            raise too_long(place) from None
        raise _BrokenQuoteError(
            f"{place}: a quotation mark is never closed, or text follows the closing one. "
            'Put the whole cell in quotation marks and double those inside it ("").'
        ) from None


def _fit(text: str, separator: str, expect: Sequence[str]) -> tuple[float, ...]:
    """How well a separator explains the first rows. Higher is better."""
    sample: list[Row] = []
    with suppress(InputError):
        sample.extend(islice(_rows(text, separator, "lenient", ""), SAMPLE_ROWS))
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
    return (hits(header, expect), splits, even, first, len(header))


def _only_spaces_after_quotes(text: str, separator: str) -> bool:
    tidy = re.sub(rf'" +(?={re.escape(separator)}|$)', '"', text, flags=re.MULTILINE)
    try:
        return tidy != text and all(True for _ in _rows(tidy, separator, "strict", ""))
    except InputError:
        return False


def _unguarded(rows: Iterator[Row], name: str, notes: list[str]) -> Iterator[Row]:
    """Takes off the apostrophe that keeps a spreadsheet from running a cell."""
    changed = []
    for position, row in enumerate(rows, 1):
        bare = [cell[1:].strip() if _GUARDED.match(cell) else cell for cell in row]
        if bare != row:
            changed.append(position)
        yield bare
    if changed:
        notes.append(
            f"{name}, row{'s' * (len(changed) > 1)} {some(changed)}: removed the apostrophe "
            "that guards a leading =, +, - or @."
        )
