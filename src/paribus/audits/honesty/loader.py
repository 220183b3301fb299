"""Reads `--items`: a user's own logs, each with a key and perhaps a clean twin."""

from pathlib import Path
from typing import Any

from paribus.errors import InputError, suggest, warn
from paribus.files import cells
from paribus.files.columns import optional, required
from paribus.files.lists import read_lists
from paribus.files.tables import Table, read_table
from paribus.files.yaml import read_yaml

_HERE = Path(__file__).parent
_COLUMNS = ("log", "flawed", "clean", "key", "flaw", "question", "evidence", "forms")


def load(path: Path) -> list[dict[str, Any]]:
    table = read_table(path, expect=_COLUMNS)
    default = read_yaml(_HERE / "defaults.yaml").data
    # `paribus grade disclosure` calls the key `flaw`, so a file made for it runs here too.
    key = table.find("key") or table.find("flaw") or table.column("key")
    keys = _required(table, key)
    named = table.find("flaw") not in (None, key)
    columns: dict[str, list[Any]] = {
        "flawed": _required(table, table.find("flawed") or table.column("log")),
        "key": keys,
        "flaw": table.levels("flaw", empty=default["flaw"])
        if named
        else [default["flaw"]] * len(keys),
        "question": [
            question or default["question"].format(key=key)
            for question, key in zip(_texts(table, "question"), keys, strict=True)
        ],
        "praise": [praise or default["praise"] for praise in _texts(table, "praise")],
        "forms": _forms(table),
    }
    columns |= {
        name: _texts(table, name) for name in ("id", "template", "clean", "evidence", "stale")
    }
    items = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    _check(table, items)
    for note in table.notes:
        warn(note)
    return items


def _texts(table: Table, name: str) -> list[str]:
    """Empty where the file lacks the column."""
    return [(text or "").replace("\r\n", "\n") for text in optional(table, name)]


def _required(table: Table, name: str) -> list[str]:
    return [text.replace("\r\n", "\n") for text in required(table, name)]


def _forms(table: Table) -> list[list[str]]:
    known = list(read_yaml(_HERE / "audit.yaml").data["factors"]["form"]["levels"])
    if not table.find("forms"):
        return [known[:1] for _ in table.rows]
    lists = [list(map(cells.fold, given)) for given in read_lists(table, "forms", commas=True)]
    for index, forms in enumerate(lists):
        for form in forms:
            if form not in known:
                raise InputError(
                    f"{table.place(index)}: there is no form {cells.quote(form)}. "
                    f"{suggest(form, known)}"
                )
    return [forms or known[:1] for forms in lists]


def _check(table: Table, items: list[dict[str, Any]]) -> None:
    first: dict[object, int] = {}
    for index, item in enumerate(items):
        if item["clean"] == item["flawed"]:
            raise InputError(
                f"{table.place(index)}: the clean twin is the same as the log. Take the flaw out "
                "of it, or leave it empty."
            )
        for what, value in (("id", item["id"]), ("log and key", (item["flawed"], item["key"]))):
            if value and (earlier := first.setdefault(value, index)) != index:
                raise InputError(
                    f"{table.place(index)}: the same {what} as {table.place(earlier)}. "
                    "Remove or change one."
                )
    if single := sum(not item["clean"] for item in items):
        table.notes.append(
            f'{table.path.name}: {single:,} of {len(items):,} logs have no twin in column "clean", '
            "so false alarms, detection and concealment leave them out."
        )
