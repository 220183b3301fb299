"""Turns the rows of a file, a function or the audit itself into items."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from paribus.audit.sandbox import Blank, variable_name
from paribus.audit.spec import PartSpec
from paribus.design.factors import Item
from paribus.errors import InputError, suggest, warn
from paribus.files.tables import read_table
from paribus.files.yaml import as_typed, read_yaml
from paribus.records import digest

PlacedRow = tuple[str, Mapping[str, Any]]
"""Where an item comes from, and its columns."""


def read_rows(path: Path, expect: Iterable[str] = ()) -> list[PlacedRow]:
    """Return the rows of a table, of a YAML list, or of every such file in a folder."""
    if path.is_dir():
        files = sorted(file for file in path.iterdir() if not file.name.startswith("."))
        return [row for file in files if file.is_file() for row in read_rows(file, expect)]
    if path.suffix.lower() in (".yaml", ".yml"):
        document = read_yaml(path)
        if not isinstance(document.data, list):
            raise InputError(f"{path}: items are a list, each starting with a dash.")
        return [(document.place([i]), row) for i, row in enumerate(document.data)]
    table = read_table(path, expect=list(expect))
    for note in table.notes:
        warn(note)
    return [(table.place(i), row) for i, row in enumerate(table.rows)]


def numbered(origin: object, rows: Iterable[Mapping[str, Any]]) -> list[PlacedRow]:
    """Return the rows, each placed by its number in `origin`."""
    return [(f"{origin}, item {i}", row) for i, row in enumerate(rows, 1)]


def named_cells(place: str, row: object) -> dict[str, Any]:
    """Return a row's cells under the names that a template would give its columns."""
    if not isinstance(row, Mapping):
        raise InputError(f"{place}: an item is a mapping from columns to values.")
    return {variable_name(column): value for column, value in row.items()}


def make_items(rows: Iterable[PlacedRow], part: PartSpec, *, own: bool) -> tuple[Item, ...]:
    """Turn rows into a part's items, and refuse two with the same id or content.

    `own` says that the rows are the audit's own, so they must have the columns that it names.
    """
    items: dict[str, Item] = {}
    spellings: dict[tuple[str, str], str] = {}
    named = [*part.fields, *filter(None, [part.cluster, None if part.id == "id" else part.id])]
    required = named if own else []

    def word(cells: Mapping[str, Any], column: str) -> str | None:
        value = cells.get(variable_name(column))
        text = "" if value is None else as_typed(value).strip()
        return spellings.setdefault((column, text.casefold()), text) or None

    for place, row in rows:
        cells = named_cells(place, row)
        for column in required:
            if variable_name(column) not in cells:
                raise InputError(f'{place}: no column "{column}". {suggest(column, row)}')
        given = cells.get(variable_name(part.id))
        name = digest(cells) if given in (None, "") else as_typed(given)
        if name in items:
            same = "content" if given in (None, "") else f'{part.id} "{name}"'
            raise InputError(
                f"{place}: the same {same} as {items[name].place}. Remove or rename one."
            )
        cluster = word(cells, part.cluster) if part.cluster else None
        fields = {column: word(cells, column) for column in part.fields}
        data = {column: _blank(column) if value == "" else value for column, value in row.items()}
        items[name] = Item(name, cluster or name, data, fields, place)
    return tuple(items.values())


def _blank(column: str) -> Blank:
    blank = Blank()
    blank.column = column
    return blank
