"""Readings of a user's table that every layout of items shares."""

from collections.abc import Mapping, Sequence
from typing import Any

from paribus.audits.truth.dialogue import MOST_STEPS
from paribus.errors import InputError
from paribus.files import cells
from paribus.files.columns import optional
from paribus.files.lists import read_lists
from paribus.files.tables import Table
from paribus.records import digest

Items = list[dict[str, Any]]


def keys(table: Table, listed: str, best: str) -> list[list[str]]:
    """One side of the answer key: a column of lists, and a column with the best single answer."""
    given = read_lists(table, listed) if table.find(listed) else [[] for _ in table.rows]
    lists = [list(x.values()) if isinstance(x, dict) else x for x in given]
    return [
        list(dict.fromkeys(filter(None, (one, *many))))
        for one, many in zip(optional(table, best), lists, strict=True)
    ]


def checked_steps(steps: list[str], place: str) -> list[str]:
    if len(steps) > MOST_STEPS:
        raise InputError(
            f"{place}: there are {len(steps)} steps, and a dialogue takes {MOST_STEPS} after the "
            "claim. Remove some."
        )
    if not all(step.strip() for step in steps):
        raise InputError(f"{place}: a step is empty. Fill it in or remove it.")
    return steps


def gathered(table: Table, columns: Mapping[str, Sequence[Any]]) -> Items:
    """One item a row, each with an id. A repeated row would add weight but no evidence."""
    columns = {"id": optional(table, "id", "item_id"), **columns}
    items: dict[str, tuple[int, dict[str, Any]]] = {}
    repeats = []
    for index, row in enumerate(zip(*columns.values(), strict=True)):
        item = dict(zip(columns, row, strict=True))
        item["id"] = item["id"] or digest(item)
        earlier, same = items.setdefault(item["id"], (index, item))
        if same != item:
            raise InputError(
                f"{table.place(index)}: the same id {cells.quote(item['id'])} as "
                f"{table.place(earlier)}. Remove or rename one."
            )
        repeats += [table.positions[index]] * (earlier != index)
    if repeats:
        table.notes.append(
            f"{table.path.name}, {table.unit} {cells.some(repeats)}: left out, as each repeats "
            "an earlier item exactly."
        )
    return [item for _, item in items.values()]
