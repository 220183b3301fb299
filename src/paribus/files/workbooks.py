"""Excel workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from io import BytesIO
from itertools import islice
from pathlib import Path

import fastexcel

from paribus.errors import InputError
from paribus.files.cells import quote, some
from paribus.files.grid import SAMPLE_ROWS, Row, count_expected, find_header, from_grid
from paribus.files.table import Table
from paribus.files.text import MAX_TABLE_BYTES, too_large

MAX_SHEET_CELLS = 50_000_000

_COLUMN = re.compile(rb'<(?:\w+:)?c [^>]*?r="([A-Z]{1,3})\d+"(?:[^>/]*)>')
_ROW = re.compile(rb'<(?:\w+:)?row [^>]*?r="(\d{1,9})"[^>/]*>')
_ERROR = re.compile(rb'<c r="([A-Z]+\d+)"[^>]* t="e"')
_UNCALCULATED = re.compile(rb'<c r="([A-Z]+\d+)"[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


def read_workbook(path: Path, data: bytes, expect: Sequence[str]) -> Table:
    """Read the sheet that best fits the expected columns."""
    notes: list[str] = []
    try:
        _inspect(data, path.name, notes)
        book = fastexcel.read_excel(data)
        name = _choose_sheet(book, expect, path.name, notes)
        grid = list(_grid(book, name))
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError):
        raise InputError(
            f"{path.name} is damaged, locked with a password or not a workbook. "
            "Save it again as .xlsx or .csv."
        ) from None
    return from_grid(path, iter(grid), expect, notes)


def _inspect(data: bytes, name: str, notes: list[str]) -> None:
    """Look for what fastexcel would silently turn into empty cells, or run out of memory on."""
    if not data.startswith(b"PK"):
        return
    with zipfile.ZipFile(BytesIO(data)) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_TABLE_BYTES:
            raise too_large(f"{name}, unpacked,", MAX_TABLE_BYTES)
        for part in archive.namelist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", part):
                continue
            xml = archive.read(part)
            height = max(map(int, _ROW.findall(xml)), default=0)
            width = max(map(_column_number, set(_COLUMN.findall(xml))), default=0)
            if height * width > MAX_SHEET_CELLS:
                raise InputError(
                    f"{name}: a sheet spans {height:,} rows and {width:,} columns, more than the "
                    f"limit of {MAX_SHEET_CELLS:,} cells. Delete stray cells far from the table."
                )
            for sign, pattern, what in (
                (b't="e"', _ERROR, "errors such as #N/A"),
                (b"</f>", _UNCALCULATED, "formulas that were never calculated"),
            ):
                if sign in xml and (found := [cell.decode() for cell in pattern.findall(xml)]):
                    notes.append(
                        f"{name}, {Path(part).stem}: {what} were read as empty ({some(found)})."
                    )


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _choose_sheet(
    book: fastexcel.ExcelReader, expect: Sequence[str], name: str, notes: list[str]
) -> str:
    """Return the visible sheet with most expected columns, else the first that holds a table."""
    if len(book.sheet_names) == 1:
        return book.sheet_names[0]
    scores = {}
    for sheet in book.sheet_names:
        sample = list(islice(_grid(book, sheet, SAMPLE_ROWS), SAMPLE_ROWS))
        if (at := find_header(sample, expect)) is not None:
            visible = book.load_sheet(sheet, n_rows=0).visible == "visible"
            table = sum(map(bool, sample[at])) > 1 and len(sample) > at + 1
            scores[sheet] = (visible, count_expected(sample[at], expect), table)
    chosen = max(scores, key=scores.__getitem__, default=book.sheet_names[0])
    if others := [quote(sheet) for sheet in scores if sheet != chosen]:
        notes.append(f"{name}: read the sheet {quote(chosen)} and skipped {some(others)}.")
    return chosen


def _grid(book: fastexcel.ExcelReader, sheet: str, rows: int | None = None) -> Iterator[Row]:
    texts, numbers = (
        book.load_sheet(sheet, header_row=None, skip_rows=0, n_rows=rows, dtypes=kind).to_polars()
        for kind in ("string", "float")
    )
    for row, values in zip(texts.iter_rows(), numbers.iter_rows(), strict=True):
        yield [_text(cell, value) for cell, value in zip(row, values, strict=True)]


def _text(cell: str | None, value: float | None) -> str:
    if cell is None:
        return ""
    if value is None:
        return cell.strip().removesuffix(" 00:00:00") if len(cell) == 19 else cell.strip()
    # The parser's own text keeps nine decimals. Excel keeps fifteen digits.
    if cell not in ("true", "false") and _is_rounded(cell, value):
        return f"{value:.15g}"
    return cell.strip()


def _is_rounded(cell: str, value: float) -> bool:
    try:
        return float(cell) != value
    except ValueError:
        return False
