"""Streams the records of a file of any size, with a fault in place of each that is malformed."""

import io
import re
import shutil
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import polars as pl

from paribus.corpus.faults import MAX_RECORD_CHARACTERS, NOT_TEXT, Entry, Fault, is_text
from paribus.corpus.json_stream import json_entries
from paribus.corpus.sources import Source
from paribus.errors import InputError, warn
from paribus.files.compression import Decompressed, content_suffix
from paribus.files.delimited import BrokenRow, find_separator, first_rows, read_rows, row_place
from paribus.files.grid import Row, count_expected, find_header
from paribus.files.jsons import JSON_SUFFIXES
from paribus.files.tables import read_table
from paribus.files.text import encoding_notes, find_encoding, is_binary

_HEAD_BYTES = 1 << 18
"""The start of a file, from which its format and encoding are told."""
_PIECE = 100_000
"""Characters after which a paragraph of plain text goes on as another record."""
_ROWS_AT_ONCE = 2048
_JSON_START = re.compile(r'\s*(?:```\w*\s*)?(?:\[\s*)*\{\s*"')
_PARAGRAPHS = re.compile(r"\S[ \t]*\n[ \t]*\n\s*\S")


class _Counted(io.RawIOBase):
    """A file that reports how many bytes each read takes from it."""

    def __init__(self, file: Any, advance: Callable[[int], None]) -> None:
        self._file, self._advance = file, advance

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if count := int(self._file.readinto(buffer)):
            self._advance(count)
        return count


def read_records(
    source: Source, fields: Sequence[str], advance: Callable[[int], None]
) -> Generator[Entry, None, None]:
    """Yield the place of each record in a file, with the record or its fault.

    `fields` are the names that a record's text may go by. `advance` is told of the bytes read.
    """
    with source.open() as file:
        content = Decompressed(io.BufferedReader(_Counted(file, advance)))
        stream = io.BufferedReader(content, _HEAD_BYTES)
        head = stream.peek()
        if head.startswith((b"PAR1", b"PK\x03\x04")):
            # These formats keep their index at the end, so they are read from a disk.
            with _on_disk(stream, source, content.compressed) as path:
                yield from _parquet(path) if head.startswith(b"PAR1") else _workbook(path, fields)
        else:
            yield from _text(stream, head, fields, source.name)
        if content.damaged:
            yield "the rest of the file", Fault("the compressed data is damaged or cut short")


def _text(content: IO[bytes], head: bytes, fields: Sequence[str], name: str) -> Iterator[Entry]:
    encoding = find_encoding(head, whole=len(head) < _HEAD_BYTES)
    start = io.TextIOWrapper(io.BytesIO(head), encoding, "replace").read()
    if is_binary(start):
        yield "the whole file", Fault("it is not text, Parquet or a workbook")
        return
    for note in encoding_notes(encoding, name):
        warn(note)
    # Bytes that do not decode stay in the text, where `is_text` finds them.
    errors = "replace" if encoding.startswith(("utf-16", "utf-32")) else "surrogateescape"
    stream = io.TextIOWrapper(content, encoding, errors)
    suffix = content_suffix(name)
    if suffix in JSON_SUFFIXES or _JSON_START.match(start):
        yield from json_entries(stream, start, by_line=suffix in (".jsonl", ".ndjson"))
        return
    separator = find_separator(start, name, fields)
    sample = first_rows(start, separator)
    at = find_header(sample, fields) or 0
    if suffix in (".csv", ".tsv") or (sample and count_expected(sample[at], fields) > 1):
        yield from _delimited(_rows(stream, separator), at, name)
    else:
        yield from _plain(stream, paragraphs=bool(_PARAGRAPHS.search(start)))


@contextmanager
def _on_disk(content: IO[bytes], source: Source, compressed: bool) -> Iterator[Path]:
    """Yield the path of a file that holds the content: the source's own, or a temporary copy."""
    if source.path and source.path.is_file() and not compressed:
        yield source.path
        return
    with TemporaryDirectory() as folder:
        path = Path(folder) / Path(source.name).name
        with path.open("wb") as copy:
            shutil.copyfileobj(content, copy)
        yield path


def _workbook(path: Path, fields: Sequence[str]) -> Iterator[Entry]:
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


def _delimited(rows: Iterator[tuple[str, Row | Fault]], at: int, name: str) -> Iterator[Entry]:
    """Yield the rows below the header, whose index is `at`, as records."""
    _, header = next(islice(rows, at, None), ("", []))
    if isinstance(header, Fault):
        yield f"row {at + 1}", header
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


def _rows(stream: IO[str], separator: str) -> Iterator[tuple[str, Row | Fault]]:
    lines = iter(lambda: stream.readline(MAX_RECORD_CHARACTERS), "")
    for number, (line, row) in enumerate(read_rows(lines, separator, MAX_RECORD_CHARACTERS), 1):
        place = row_place(number, line)
        if not isinstance(row, BrokenRow):
            yield place, row
        elif separator == "\t":
            # Tab-separated files seldom treat quotation marks as anything but text.
            yield place, [cell.strip() for cell in row.first_line.split("\t")]
        else:
            yield place, Fault("a quotation mark is out of place")
