"""JSON and JSON Lines."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from paribus.errors import InputError
from paribus.files.cells import fold, quote
from paribus.files.grid import count_expected
from paribus.files.table import Table
from paribus.files.text import MAX_FIELD_CHARACTERS, too_long

MAX_JSON_DEPTH = 100
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')

_BETWEEN = re.compile(r"[\s\ufeff,]*")
# An escaped backslash and a whole pair are matched only so that the scan steps over them.
_SURROGATE = re.compile(
    r"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})", re.IGNORECASE
)


class _RepeatedKeyError(Exception):
    pass


def json_values(text: str, name: str, notes: list[str]) -> Iterator[tuple[int, Any]]:
    """Yield each top-level value with its first line: one for JSON, many for JSON Lines."""
    if "\\ud" in text or "\\uD" in text:
        whole = _SURROGATE.sub(lambda match: "\\ufffd" if match[1] else match[0], text)
        if whole != text:
            notes.append(f"{name} holds half an emoji or the like, which was read as \ufffd.")
        text = whole
    decoder = json.JSONDecoder(object_pairs_hook=_object)
    line, counted, end = 1, 0, 0
    while (gap := _BETWEEN.match(text, end)) and (start := gap.end()) < len(text):
        line += text.count("\n", counted, start)
        counted = start
        try:
            value, end = decoder.raw_decode(text, start)
            if text.count("[", start, end) + text.count("{", start, end) > MAX_JSON_DEPTH:
                _check_depth(value)
        except (ValueError, RecursionError, _RepeatedKeyError) as error:
            raise _json_error(error, name, line) from None
        yield line, value


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if len(value) < len(pairs):
        raise _RepeatedKeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return value


def _check_depth(value: Any) -> None:
    layer = [value]
    for _ in range(MAX_JSON_DEPTH + 1):
        layer = [child for parent in layer for child in _children(parent)]
        if not layer:
            return
    raise RecursionError


def _children(value: Any) -> Any:
    if isinstance(value, dict):
        return value.values()
    return value if isinstance(value, list) else ()


def _json_error(error: Exception, name: str, line: int) -> InputError:
    if isinstance(error, json.JSONDecodeError):
        start = f" in the value that starts on line {line}" if line != error.lineno else ""
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        return InputError(
            f"{name}, line {error.lineno}, column {error.colno}: this is not valid JSON "
            f"({cause}{start}). Correct it, or remove the record if it was cut short."
        )
    if isinstance(error, _RepeatedKeyError):
        cause = f"has the key {quote(error)} twice in one object. Remove one"
    elif isinstance(error, RecursionError):
        cause = f"is nested more than {MAX_JSON_DEPTH} deep. Flatten it"
    else:
        cause = "holds a number with thousands of digits. Put it in quotation marks"
    return InputError(f"{name}, line {line}: the value that starts here {cause}.")


def read_json(path: Path, text: str, expect: Sequence[str], notes: list[str]) -> Table:
    """Read JSON or JSON Lines as a table."""
    found = list(json_values(text, path.name, notes))
    positions: Sequence[int] = [line for line, _ in found]
    records, unit = [value for _, value in found], "line"
    if len(records) == 1 and (inner := _records_in(records[0], path, expect, notes)) is not None:
        records, positions, unit = inner, range(1, len(inner) + 1), "record"
    for position, record in zip(positions, records, strict=True):
        if not isinstance(record, dict):
            raise InputError(
                f"{path.name}, {unit} {position}: {quote(record)} is not an object. "
                'Write each row as {"column": value, ...}.'
            )
    columns, rows = _align(records, path.name, notes)
    table = Table(path, columns, rows, notes, positions, unit)
    if len(text) > MAX_FIELD_CHARACTERS:
        check_lengths(table)
    return table


def check_lengths(table: Table) -> None:
    """Refuse a table that holds a text over the limit, at any depth."""
    for index, row in enumerate(table.rows):
        pending = list(row.values())
        for value in pending:
            if isinstance(value, str):
                if len(value) > MAX_FIELD_CHARACTERS:
                    raise too_long(table.place(index))
            elif isinstance(value, dict | list):
                pending.extend(_children(value))


def _records_in(value: Any, path: Path, expect: Sequence[str], notes: list[str]) -> Any:
    """Return the rows inside a file's only value, or None if that value is itself the only row."""
    if isinstance(value, list):
        return value
    if not isinstance(value, dict) or re.search(r"\.(jsonl|ndjson)\b", path.name.lower()):
        return None
    lists = {key: inner for key, inner in value.items() if isinstance(inner, list) and inner}
    tables = [key for key, inner in lists.items() if all(isinstance(row, dict) for row in inner)]
    if not tables and len(lists) == len(value) and len(set(map(len, lists.values()))) == 1:
        notes.append(f"{path.name}: read each list as a column.")
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    best = max((count_expected(lists[key][0], expect) for key in tables), default=0)
    if not tables or count_expected(value, expect) > best:
        return None
    tables = [key for key in tables if count_expected(lists[key][0], expect) == best]
    if len(tables) > 1:
        raise InputError(
            f"{path.name}: the rows could be under {quote(tables[0])} or {quote(tables[1])}. "
            "Save the right list as a file of its own."
        )
    rest = " and skipped the other keys" if len(value) > 1 else ""
    notes.append(f"{path.name}: read the rows under {quote(tables[0])}{rest}.")
    return lists[tables[0]]


def _align(
    records: list[dict[str, Any]], name: str, notes: list[str]
) -> tuple[tuple[str, ...], list[dict[str, Any]]]:
    """Return the columns in order of first appearance, and the rows with every one of them."""
    shapes = dict.fromkeys(map(tuple, records))
    # Keys that share a row are different columns, however alike they look.
    distinct = set()
    for shape in shapes:
        distinct |= {key for key, count in Counter(map(fold, shape)).items() if count > 1}
    first: dict[str, str] = {}
    names = {}
    for key in dict.fromkeys(key for shape in shapes for key in shape):
        names[key] = key if fold(key) in distinct else first.setdefault(fold(key), key.strip())
        if names[key] not in (key, key.strip()):
            notes.append(f"{name}: read the key {quote(key)} as {quote(names[key])}.")
    columns = tuple(dict.fromkeys(names.values()))
    if list(shapes) == [columns]:
        return columns, records
    if len(columns) > 1000 and len(columns) * len(records) > 100 * sum(map(len, records)):
        raise InputError(
            f"{name}: the rows have {len(columns):,} different keys and share few of them. "
            "Give every row the same keys."
        )
    blank = dict.fromkeys(columns)
    return columns, [blank | {names[key]: cell for key, cell in row.items()} for row in records]
