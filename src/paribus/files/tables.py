"""Reads a whole table into memory, whatever its format."""

import re
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

from paribus.errors import InputError
from paribus.files.compression import content_suffix
from paribus.files.delimited import read_delimited
from paribus.files.jsons import JSON_START, JSON_SUFFIXES, check_lengths, read_json
from paribus.files.table import Table
from paribus.files.text import MAX_TABLE_BYTES, decode, read_bytes, too_large, unify_line_ends

__all__ = ["Table", "read_table"]

MAX_PARQUET_CELLS = 200_000_000

_FENCED = re.compile(r"```\w*(\r?\n.*\n)```\s*", re.DOTALL)


def read_table(path: Path, *, expect: Sequence[str] = ()) -> Table:
    """Read CSV, TSV, xlsx, JSON, JSON Lines or Parquet, compressed or not.

    The content decides the format, since files get the wrong suffix. `expect` names columns that
    help to find the header under a title, or the right sheet; none of them has to be there.
    """
    data = read_bytes(path, limit=MAX_TABLE_BYTES)
    suffix = content_suffix(path.name)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from paribus.files.workbooks import read_workbook

        table = read_workbook(path, data, expect)
        check_lengths(table)
    elif data.startswith(b"PAR1") and (suffix == ".parquet" or data.endswith(b"PAR1")):
        table = _read_parquet(path, data)
        check_lengths(table)
    else:
        text, notes = decode(data, path.name)
        del data
        if not text or text.isspace():
            raise InputError(f"{path.name} is empty. It needs column names and at least one row.")
        if fenced := _FENCED.fullmatch(text):
            text = fenced[1]
            notes.append(f"{path.name}: skipped the Markdown fence around the table.")
        if suffix in JSON_SUFFIXES or JSON_START.match(text):
            table = read_json(path, unify_line_ends(text), expect, notes)
        else:
            table = read_delimited(path, text, expect, notes)
    if not table.rows:
        raise InputError(f"{path.name} has no rows. It needs column names and at least one row.")
    return table


def _read_parquet(path: Path, data: bytes) -> Table:
    import polars as pl

    try:
        scan = pl.scan_parquet(BytesIO(data))
        # A few kilobytes of Parquet can stand for billions of equal cells, so count them first.
        height = scan.select(pl.len()).collect().item()
        if height * len(scan.collect_schema()) > MAX_PARQUET_CELLS:
            raise InputError(
                f"{path.name} holds more than the limit of {MAX_PARQUET_CELLS:,} cells. "
                "Keep only the columns that you need, or split it."
            )
        frame = scan.collect()
        if frame.estimated_size() > MAX_TABLE_BYTES:
            raise too_large(f"{path.name}, unpacked,", MAX_TABLE_BYTES)
        if len({name.strip() for name in frame.columns}) == frame.width:
            frame = frame.rename(str.strip)
        rows = frame.to_dicts()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise InputError(
            f"{path.name}: the Parquet data is damaged or cut short. Copy or export it again."
        ) from None
    return Table(path, tuple(frame.columns), rows, [], range(1, frame.height + 1))
