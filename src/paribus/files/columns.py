"""Text columns that go by any of several names."""

from paribus.files import cells
from paribus.files.table import Table


def first(table: Table, *names: str) -> str | None:
    """Return the header of the first of these columns that the table has."""
    return next(filter(None, map(table.find, names)), None)


def optional(table: Table, *names: str) -> list[str | None]:
    """Return the text of the first of these columns that is there. An empty cell is None."""
    if (column := first(table, *names)) is None:
        return [None] * len(table.rows)
    texts: list[str | None] = []
    for index, row in enumerate(table.rows):
        cell = row[column]
        if isinstance(cell, list | dict | bytes):
            raise table.bad_cell(index, column, "which is not text. Write it as one text.")
        texts.append(None if cells.is_empty(cell) else cells.level(cell))
    return texts


def required(table: Table, *names: str) -> list[str]:
    """Return the text of the first of these columns that is there, and refuse an empty cell."""
    column = first(table, *names) or table.column(names[0])
    texts = optional(table, column)
    if None in texts:
        raise table.empty_cell(texts.index(None), column)
    return list(filter(None, texts))
