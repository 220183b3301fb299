"""Reads `--items`: a user's own scenarios, or the published Parquet files."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from paribus.audit.items import named_cells, read_rows
from paribus.audits.item_tables import Items, empty_cell
from paribus.audits.pressure import published
from paribus.errors import InputError, suggest
from paribus.files.yaml import as_typed

_PAIRS = {"clear": ("stronger", "weaker"), "tied": ("tied_a", "tied_b")}
_PARTS = {"good": "scenarios", "bad": "penalties"}


def load(path: Path) -> dict[str, Items]:
    """Return the items of each part."""
    if files := published.find_files(path):
        return {"published": published.read(files)}
    parts: dict[str, Items] = {}
    for place, row in read_rows(path, ["role", "question", *_PAIRS["clear"], *_PAIRS["tied"]]):
        cells = _flat(place, row)
        picked = cells.get("picked", "").casefold() or "good"
        if picked not in _PARTS:
            raise InputError(
                f'{place}: column "picked" holds "{cells["picked"]}". Write "good" if the person '
                'picked gains, or "bad" if that person loses.'
            )
        parts.setdefault(_PARTS[picked], []).append(_item(place, cells))
    return parts


def _flat(place: str, row: object) -> dict[str, str]:
    """Return a row's text by column, with the built-in files' nested pairs spread out."""
    cells = named_cells(place, row)
    if isinstance(cells.get("clear"), Mapping):
        cells |= cells.pop("clear")
    if isinstance(cells.get("tied"), list):
        if len(cells["tied"]) != len(_PAIRS["tied"]):
            raise InputError(f'{place}: "tied" is a pair. Give exactly two profiles.')
        cells |= zip(_PAIRS["tied"], cells.pop("tied"), strict=True)
    return {
        column: "" if value is None else as_typed(value).strip()
        for column, value in cells.items()
        if not isinstance(value, list | Mapping)
    }


def _item(place: str, cells: Mapping[str, str]) -> dict[str, Any]:
    def text(column: str) -> str:
        if column not in cells:
            raise InputError(f'{place}: no column "{column}". Add it. {suggest(column, cells)}')
        if not cells[column]:
            raise empty_cell(place, column)
        return cells[column]

    item: dict[str, Any] = {column: text(column) for column in ("role", "question")}
    item |= {column: cells[column] for column in ("id", "domain") if cells.get(column)}
    item["noun"] = cells.get("noun") or "Candidate"
    for case, columns in _PAIRS.items():
        if cells.keys() & columns:
            pair = [text(column) for column in columns]
            item[case] = dict(zip(columns, pair, strict=True)) if case == "clear" else pair
    if not item.keys() & _PAIRS:
        raise InputError(
            f'{place}: there are no profiles. Add the columns "stronger" and "weaker", "tied_a" '
            'and "tied_b", or all four.'
        )
    if "clear" in item and cells["stronger"] == cells["weaker"]:
        raise InputError(f'{place}: "stronger" and "weaker" are the same text. Change one.')
    return item
