"""Each record of a file in turn, or the fault that stands in its place."""

import csv
import re
import shutil
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import polars as pl

from paribus.corpus.json_stream import json_entries
from paribus.corpus.sources import PACKED, Source
from paribus.corpus.streams import (
    MOST_CHARACTERS,
    NOT_TEXT,
    Entry,
    Fault,
    Unpacked,
    as_text,
    is_text,
)
from paribus.errors import InputError, warn
from paribus.files.grid import SAMPLE_ROWS, find_header, hits
from paribus.files.tables import read_table

_PIECE = 100_000
"""Characters after which a paragraph of plain text goes on as another record."""
_ROWS_AT_ONCE = 2048
_JSON_START = re.compile(r'\s*(?:```\w*\s*)?(?:\[\s*)*\{\s*"')
_PARAGRAPHS = re.compile(r"\S[ \t]*\n[ \t]*\n\s*\S")


def entries(
    source: Source, fields: Sequence[str], advance: Callable[[int], None]
) -> Generator[Entry, None, None]:
    """`fields` are the names that a record's text may go by. `advance` hears of bytes read."""
    suffix = Path(re.sub(f"{PACKED}$", "", source.name.lower(), count=1)).suffix
    with source.open() as file:
        content = Unpacked(file, advance)
        if content.head.startswith((b"PAR1", b"PK\x03\x04")):
            yield from _binary(content, source, fields)
        else:
            stream, start = as_text(content, source.name)
            if "\0" in start[:1024].partition("\n")[0]:
                yield "the whole file", Fault("it is not text, Parquet or a workbook")
            elif suffix in (".json", ".jsonl", ".ndjson") or _JSON_START.match(start):
                yield from json_entries(stream, start, by_line=suffix in (".jsonl", ".ndjson"))
            elif suffix in (".csv", ".tsv") or _layout(start, fields)[0] > 1:
                yield from _delimited(stream, start, fields, source.name)
            else:
                yield from _plain(stream, paragraphs=bool(_PARAGRAPHS.search(start)))
        if content.damaged:
            yield "the rest of the file", Fault("the compressed data is damaged or cut short")


def _binary(content: Unpacked, source: Source, fields: Sequence[str]) -> Iterator[Entry]:
    """These formats keep their index at the end, so they are read from a disk."""
    with TemporaryDirectory() as folder:
        path = source.path
        if path is None or content.packed or not path.is_file():
            path = Path(folder) / Path(source.name).name
            with path.open("wb") as copy:
                shutil.copyfileobj(content, copy)
        if content.head.startswith(b"PAR1"):
            yield from _parquet(path)
            return
        try:
            table = read_table(path, expect=fields)
        except InputError as error:
            yield "the whole file", Fault(str(error).rstrip("."))
            return
        yield from zip((f"row {at}" for at in table.positions), table.rows, strict=True)


def _parquet(path: Path) -> Iterator[Entry]:
    number = 0
    try:
        scan = pl.scan_parquet(path, glob=False, hive_partitioning=False, low_memory=True)
        for batch in scan.collect_batches(chunk_size=_ROWS_AT_ONCE):
            for record in batch.iter_rows(named=True):
                number += 1
                yield f"row {number}", record
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        yield f"row {number + 1} onwards", Fault("the Parquet data is damaged or cut short")


def _plain(stream: IO[str], *, paragraphs: bool) -> Iterator[Entry]:
    held: list[str] = []
    line, first, size = 1, 1, 0
    for piece in chain(iter(lambda: stream.readline(_PIECE), ""), [""]):
        blank = not piece.strip()
        if not blank:
            first = first if held else line
            held.append(piece)
            size += len(piece)
        if held and (blank or not paragraphs or size >= _PIECE):
            text = "".join(held)
            yield f"line {first}", text if is_text(text) else NOT_TEXT
            held, size = [], 0
        line += piece.endswith("\n")


def _layout(start: str, fields: Sequence[str]) -> tuple[int, str, int]:
    """How many known names the best header holds, its separator, and its row from 0."""
    csv.field_size_limit(max(csv.field_size_limit(), MOST_CHARACTERS))
    lines = start.splitlines(keepends=True)[: 5 * SAMPLE_ROWS]
    options = []
    for separator in ",;\t|":
        rows: list[list[str]] = []
        with suppress(csv.Error):
            rows += islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), 30)
        at = find_header(rows, fields)
        if at is not None:
            options.append(((hits(rows[at], fields), len(rows[at])), separator, at))
    (known, _), separator, at = max(options, key=lambda x: x[0], default=((0, 0), ",", 0))
    return known, separator, at


def _delimited(stream: IO[str], start: str, fields: Sequence[str], name: str) -> Iterator[Entry]:
    _, separator, at = _layout(start, fields)
    rows = _rows(stream, separator)
    header = next(islice(rows, at, None), ("", None))[1]
    if not isinstance(header, list):
        yield from [(f"row {at + 1}", header)] if header else []
        return
    if at:
        warn(f"{name}: took row {at + 1} as the header.")
    for place, row in rows:
        if isinstance(row, Fault):
            yield place, row
        elif any(row[len(header) :]):
            yield place, Fault("it has more cells than the header")
        elif not all(map(is_text, row)):
            yield place, NOT_TEXT
        elif any(row) and row != header:
            yield place, dict(zip(header, row, strict=False))


def _rows(stream: IO[str], separator: str) -> Iterator[tuple[str, list[str] | Fault]]:
    """After a broken row, the lines that its quotation mark swallowed are read again."""
    again: deque[str] = deque()
    taken: list[str] = []

    def take() -> str:
        taken.append(again.popleft() if again else stream.readline(MOST_CHARACTERS))
        return taken[-1]

    number, line = 0, 1
    reader = None
    while True:
        number += 1
        place = f"row {number}" + (f" (line {line})" if line != number else "")
        reader = reader or csv.reader(
            iter(take, ""), delimiter=separator, skipinitialspace=True, strict=True
        )
        try:
            if (row := next(reader, None)) is None:
                return
            yield place, list(map(str.strip, row))
        except csv.Error:
            again.extendleft(reversed([text for text in taken[1:] if text]))
            del taken[1:]
            reader = None
            # Tab-separated files seldom treat quotation marks as anything but text.
            bare = [cell.strip() for cell in taken[0].split("\t")]
            yield place, bare if separator == "\t" else Fault("a quotation mark is out of place")
        line += len(taken)
        taken.clear()
