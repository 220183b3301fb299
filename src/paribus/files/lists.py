"""Cells that hold a list, as JSON, Python, NumPy or a person writes one into a sheet."""

import ast
import json
import re
import warnings
from collections.abc import Mapping
from typing import Any

from paribus.files import cells
from paribus.files.cells import CellError
from paribus.files.table import Table

Entries = list[str] | dict[str, str]

_STRING = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_ARRAY = re.compile(rf"\[\s*+(?:(?:{_STRING})\s*+)++\]")
_SEPARATORS = "\n;|"
_HINT = 'Write it as JSON, as in ["first", "second"].'


def read_lists(table: Table, name: str, *, commas: bool = False) -> list[Entries]:
    """Read a column of lists, or of maps from label to text. An empty cell is an empty list.

    Plain text is split on the one separator that most of the column's cells hold. Sentences hold
    commas, so those separate only if `commas` is set and nothing else does.
    """
    column = table.column(name)
    texts = [row[column] for row in table.rows if isinstance(row[column], str)]
    plain = [text for text in texts if not _is_literal(text)]
    counts = {mark: sum(mark in text for text in plain) for mark in _SEPARATORS}
    separator = max(counts, key=counts.__getitem__)
    if not counts[separator] and commas:
        separator = ","
    if any(separator in text for text in plain):
        shown = "line breaks" if separator == "\n" else f'"{separator}"'
        table.notes.append(f'{table.path.name}: column "{column}" was split into lists at {shown}.')
    lists = []
    for index, row in enumerate(table.rows):
        try:
            lists.append(_entries(row[column], separator))
        except CellError as error:
            raise table.bad_cell(index, column, str(error)) from None
    return lists


def python_literal(text: str) -> Any:
    """Return the value that Python printed as `text`, or None if it is no literal."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def _is_literal(text: str) -> bool:
    return text.lstrip().startswith(("[", "{"))


def _entries(cell: Any, separator: str) -> Entries:
    if cells.is_empty(cell):
        return []
    if isinstance(cell, str) and not _is_literal(cell):
        return [entry.strip() for entry in cell.split(separator) if entry.strip()]
    value = _literal(cell.strip()) if isinstance(cell, str) else cell
    if isinstance(value, Mapping):
        # Parquet gives every row every label that any row has, and fills the rest with nulls.
        return {_entry(label): _entry(text) for label, text in value.items() if text is not None}
    return [_entry(entry) for entry in (value if isinstance(value, list | tuple) else [value])]


def _literal(text: str) -> Any:
    try:
        return json.loads(text, parse_float=str)
    except (ValueError, RecursionError):
        pass
    if _ARRAY.fullmatch(text):
        # NumPy prints no commas, and Python would join such strings into one.
        text = f"[{', '.join(re.findall(_STRING, text))}]"
    if isinstance(value := python_literal(text), list | dict):
        return value
    raise CellError(f"which starts like a list and is not one. {_HINT}")


def _entry(value: Any) -> str:
    if value is None or isinstance(value, list | tuple | dict | set | bytes):
        raise CellError(f"which has an entry that is not text or a number. {_HINT}")
    return cells.level(value)
