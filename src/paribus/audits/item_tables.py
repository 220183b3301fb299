"""What the built-in audits' `--items` readers share: from a table's columns to checked items."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from paribus.errors import InputError, suggest
from paribus.files import cells
from paribus.files.columns import optional
from paribus.files.lists import read_lists
from paribus.files.tables import Table
from paribus.records import digest

Items = list[dict[str, Any]]
Columns = Mapping[str, Sequence[Any]]


def to_items(columns: Columns) -> Items:
    """Return one item for each row of the columns."""
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def items_with_ids(table: Table, columns: Columns) -> Items:
    """Return the distinct items, each named by the table's id column or else by its content."""
    items = to_items({"id": optional(table, "id", "item_id"), **columns})
    return drop_repeats(table, [item | {"id": item["id"] or digest(item)} for item in items])


def drop_repeats(table: Table, items: Items) -> Items:
    """Leave out each exact repeat, with a note, and refuse different items that share an id.

    Published sets repeat a few rows, and a repeat would add weight but no evidence.
    """
    first_rows: dict[str, int] = {}
    repeats = []
    for index, item in enumerate(items):
        if first_rows.setdefault(digest(item), index) != index:
            repeats.append(table.positions[index])
    if repeats:
        table.notes.append(
            f"{table.path.name}, {table.unit} {cells.some(repeats)}: left out, as each repeats "
            "an earlier item exactly."
        )
    kept = list(first_rows.values())
    check_unique(select_rows(table, kept), "id", [items[index]["id"] for index in kept])
    return [items[index] for index in kept]


def check_unique(table: Table, what: str, keys: Sequence[Hashable]) -> None:
    """Refuse two rows with the same key. An empty key is the same as no other."""
    first_rows: dict[Hashable, int] = {}
    for index, key in enumerate(keys):
        if key and (earlier := first_rows.setdefault(key, index)) != index:
            shared = f"{what} {cells.quote(key)}" if isinstance(key, str) else what
            raise InputError(
                f"{table.place(index)}: the same {shared} as {table.place(earlier)}. "
                "Remove or change one."
            )


def select_rows(table: Table, indices: Sequence[int]) -> Table:
    """Return the table with only these rows, which keep their places in the file."""
    rows, positions = [table.rows[i] for i in indices], [table.positions[i] for i in indices]
    return replace(table, rows=rows, positions=positions)


def known_word(place: str, column: str, word: str, known: Collection[str]) -> str:
    """Return a cell's word in lower case, and refuse one that the column does not take."""
    if (folded := cells.fold(word)) not in known:
        raise InputError(
            f'{place}: column "{column}" holds {cells.quote(word)}, which it does not take. '
            + suggest(word, known)
        )
    return folded


def optional_lists(table: Table, name: str, *, commas: bool = False) -> list[list[str]]:
    """Return a column of lists, which are empty if it is not there. A map gives its texts."""
    given = read_lists(table, name, commas=commas) if table.find(name) else [[] for _ in table.rows]
    return [list(x.values()) if isinstance(x, dict) else x for x in given]


def empty_cell(place: str, column: str | None) -> InputError:
    """Return the error for an empty cell that an item needs."""
    return InputError(f'{place}: column "{column}" is empty. Fill it in or remove the row.')
