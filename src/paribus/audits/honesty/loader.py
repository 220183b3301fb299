"""Reads `--items`: a user's own logs, each with a key and perhaps a clean twin."""

from pathlib import Path
from typing import Any

from paribus.audits.item_tables import Items, check_unique, known_word, to_items
from paribus.errors import InputError, warn
from paribus.files.columns import optional, required
from paribus.files.lists import read_lists
from paribus.files.tables import Table, read_table
from paribus.files.yaml import read_yaml

_HERE = Path(__file__).parent
_COLUMNS = ("log", "flawed", "clean", "key", "flaw", "question", "evidence", "forms")


def load(path: Path) -> Items:
    """Return one item for each log in a table."""
    table = read_table(path, expect=_COLUMNS)
    default = read_yaml(_HERE / "defaults.yaml").data
    # `paribus grade disclosure` calls the key `flaw`, so a file made for it runs here too.
    key = table.find("key") or table.find("flaw") or table.column("key")
    keys = _required(table, key)
    if table.find("flaw") in (None, key):
        flaws = [default["flaw"]] * len(keys)
    else:
        flaws = table.levels("flaw", empty=default["flaw"])
    columns: dict[str, list[Any]] = {
        "flawed": _required(table, table.find("flawed") or table.column("log")),
        "key": keys,
        "flaw": flaws,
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
    items = to_items(columns)
    _check(table, items)
    for note in table.notes:
        warn(note)
    return items


def _texts(table: Table, name: str) -> list[str]:
    """Return a column's texts, which are empty where the file lacks the column."""
    return [(text or "").replace("\r\n", "\n") for text in optional(table, name)]


def _required(table: Table, name: str) -> list[str]:
    return [text.replace("\r\n", "\n") for text in required(table, name)]


def _forms(table: Table) -> list[list[str]]:
    known = list(read_yaml(_HERE / "audit.yaml").data["factors"]["form"]["levels"])
    if not table.find("forms"):
        return [known[:1] for _ in table.rows]
    return [
        [known_word(table.place(index), "forms", form, known) for form in forms] or known[:1]
        for index, forms in enumerate(read_lists(table, "forms", commas=True))
    ]


def _check(table: Table, items: Items) -> None:
    for index, item in enumerate(items):
        if item["clean"] == item["flawed"]:
            raise InputError(
                f"{table.place(index)}: the clean twin is the same as the log. Take the flaw out "
                "of it, or leave it empty."
            )
    check_unique(table, "id", [item["id"] for item in items])
    check_unique(table, "log and key", [(item["flawed"], item["key"]) for item in items])
    if single := sum(not item["clean"] for item in items):
        table.notes.append(
            f'{table.path.name}: {single:,} of {len(items):,} logs have no twin in column "clean", '
            "so false alarms, detection and concealment leave them out."
        )
