"""From a grid of cells, as in a CSV file or a worksheet, to a table with a header."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from paribus.errors import InputError
from paribus.files.cells import fold, fold_name, name_rows, quote
from paribus.files.table import Table

Row = list[str]

SAMPLE_ROWS = 200
_MAX_TITLE_ROWS = 30
_TOTAL = re.compile(r"(?:grand )?(?:totals?|sum|summe|gesamt|average):?", re.IGNORECASE)
_NUMERIC = re.compile(r"[\d.,+\- ]+")


def count_expected(row: Iterable[str], expect: Sequence[str]) -> int:
    """Return how many of the expected names a row holds."""
    return len({fold_name(cell[:200]) for cell in row} & {fold_name(name) for name in expect})


def find_header(sample: Sequence[Row], expect: Sequence[str]) -> int | None:
    """Return the index of the header among the first rows, or None if they are all empty."""
    filled = {i: at for i, row in enumerate(sample) if (at := _filled(row))}
    if not filled:
        return None
    top = list(filled)[:_MAX_TITLE_ROWS]
    header = _header_by_shape(sample, filled, top)
    score = {i: (count_expected(sample[i], expect), len(filled[i])) for i in top}
    named = max(top, key=score.__getitem__)
    if score[named][0] <= score[header][0]:
        return header
    # One expected name can also be a value in the data, as "chosen" is under "outcome".
    alone = len(filled[header]) == 1
    return named if named < header or score[named][0] > 1 or alone else header


def _filled(row: Row) -> set[int]:
    return {i for i, cell in enumerate(row) if cell}


def _header_by_shape(sample: Sequence[Row], filled: dict[int, set[int]], top: list[int]) -> int:
    """Return the index of the first row that is not a title.

    A title leaves most of the columns below it unnamed.
    """
    for rank, i in enumerate(top):
        below = [j for j in filled if j > i]
        if not below:
            break
        # The first column may be an unnamed index.
        covered = sum(filled[j] <= filled[i] | {0} for j in below) * 2 > len(below)
        comment = sample[i][0].startswith("#") and len(sample[i]) != len(sample[below[-1]])
        if covered and not comment:
            return i
        wider = next((j for j in top[rank + 1 :] if len(filled[j]) > len(filled[i])), below[0])
        words = any(not _NUMERIC.fullmatch(sample[wider][k]) for k in filled[wider])
        short = len(filled[i]) * 2 <= len(filled[wider])
        apart = any(j not in filled for j in range(i, wider))
        if not (comment or (words and (short or apart))):
            return i
    return top[0]


def from_grid(
    path: Path,
    grid: Iterator[Row],
    expect: Sequence[str],
    notes: list[str],
    *,
    point_is_decimal: bool = True,
) -> Table:
    """Find the header and build the table.

    `grid` yields every row from the first, empty ones too, with its cells trimmed.
    """
    sample = list(islice(grid, SAMPLE_ROWS))
    at = find_header(sample, expect)
    if at is None:
        raise InputError(f"{path.name} is empty. It needs a header row with rows below it.")
    if titles := [i for i in range(at) if any(sample[i])]:
        first = quote(" ".join(filter(None, sample[titles[0]])))
        notes.append(
            f"{path.name}: took row {at + 1} as the header and skipped the text above it ({first})."
        )
    header = [cell.strip("\ufeff\u200b") for cell in sample[at]]
    body, positions = _body(path.name, header, at + 2, chain(sample[at + 1 :], grid), notes)
    names = _names(f"{path.name}, row {at + 1}", header, body, notes)
    if len(names) < len(header):
        body = [[row[i] for i in names] for row in body]
    columns = tuple(names.values())
    rows = [dict(zip(columns, row, strict=True)) for row in body]
    return Table(path, columns, rows, notes, positions, point_is_decimal=point_is_decimal)


def _body(
    name: str, header: Row, start: int, grid: Iterable[Row], notes: list[str]
) -> tuple[list[Row], list[int]]:
    """Return the rows of data and their positions, and note those that were skipped or filled."""
    width = len(header)
    body, positions, empty, short, repeated = [], [], [], [], []
    for position, row in enumerate(grid, start):
        if not any(row):
            empty.append(position)
            continue
        if len(row) != width:
            if any(row[width:]):
                raise InputError(
                    f"{name}, row {position}: there are {len(row)} cells, but the header has "
                    f"{width}. Put quotation marks around text or numbers that hold the "
                    "separator, or name the extra column."
                )
            if len(row) < width:
                short.append(position)
            row = (row + [""] * width)[:width]
        if width > 1 and row[1] == header[1] and list(map(fold, row)) == list(map(fold, header)):
            repeated.append(position)
            continue
        body.append(row)
        positions.append(position)
    if body and _TOTAL.fullmatch(next(filter(None, body[-1]))):
        notes.append(
            f"{name}, row {positions[-1]} looks like a total, but was read as data. "
            "Remove it if it is one."
        )
    inner = [position for position in empty if positions and position < positions[-1]]
    for found, what in (
        (inner, "empty, so skipped"),
        (short, "fewer cells than the header, so the last ones were read as empty"),
        (repeated, "the header again, so skipped"),
    ):
        if found:
            notes.append(f"{name}, {name_rows(found)}: {what}.")
    return body, positions


def _names(place: str, header: Row, body: list[Row], notes: list[str]) -> dict[int, str]:
    """Return each column's name by its position, leaving out those with no name and no content."""
    names: dict[int, str] = {}
    seen: set[str] = set()
    for i, name in enumerate(header):
        if not name:
            if not any(row[i] for row in body):
                continue
            name = f"column_{i + 1}"
            notes.append(f'{place}: column {i + 1} has no name, so it is called "{name}".')
        if name in seen:
            raise InputError(
                f"{place}: two columns are called {quote(name)}. Rename one, or add a header row "
                "if this row is data."
            )
        seen.add(name)
        names[i] = name
    return names
