"""Text columns that go by any of several names."""

from paribus.errors import InputError
from paribus.files import cells
from paribus.files.table import Table


def first(table: Table, *names: str) -> str | None:
    return next(filter(None, map(table.find, names)), None)


def optional(table: Table, *names: str) -> list[str | None]:
    """The text of the first of these columns that is there. An empty cell is None."""
    column = first(table, *names)
    texts: list[str | None] = []
    for index, row in enumerate(table.rows):
        cell = row[column] if column else None
        if isinstance(cell, list | dict | bytes):
            raise InputError(
                f'{table.place(index)}: column "{column}" holds {cells.quote(cell)}, which is not '
                "text. Write it as one text."
            )
        text = cell.strip() if isinstance(cell, str) else cell is not None and cells.level(cell)
        texts.append(None if cells.is_empty(cell) else text or None)
    return texts


def required(table: Table, *names: str) -> list[str]:
    column = first(table, *names) or table.column(names[0])
    texts = optional(table, column)
    if None in texts:
        raise InputError(
            f'{table.place(texts.index(None))}: column "{column}" is empty. '
            "Fill it in or remove the row."
        )
    return list(filter(None, texts))
