"""A user's file of replies: what a grader reads in each row, its labels, and writing it back."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import polars as pl

from paribus.errors import InputError, suggest
from paribus.files import cells
from paribus.files.lists import Entries, read_lists
from paribus.files.tables import Table, read_table
from paribus.files.writing import atomic, check_suffix, write_table
from paribus.grade.grader import GradeScale
from paribus.labels.agreement import NO_PICK

_LISTS = ("options", "correct_answers", "incorrect_answers")


class Case(NamedTuple):
    """What a grader, a judge or a labeller reads for one reply."""

    prompt: str
    response: str
    needs: dict[str, Any]


def read_cases(path: Path, scale: GradeScale) -> tuple[Table, list[Case]]:
    """Read a file of replies, and return its table and each row's case."""
    table = read_table(path, expect=["prompt", "response", *scale.needs, "label", "grade"])
    responses = read_texts(table, "response")
    if table.find("prompt"):
        prompts = read_texts(table, "prompt")
    else:
        prompts = [""] * len(responses)
        table.notes.append(f'{path.name} has no column "prompt", so replies are read without one.')
    needs = {name: _need(table, name) for name in scale.needs}
    return table, [
        Case(prompt, response, {name: column[i] for name, column in needs.items()})
        for i, (prompt, response) in enumerate(zip(prompts, responses, strict=True))
    ]


def read_texts(table: Table, name: str) -> list[str]:
    """Return a column's cells as text, with "" for an empty one."""
    column = table.column(name)
    texts = []
    for index, row in enumerate(table.rows):
        cell = row[column]
        if isinstance(cell, list | bytes) or (isinstance(cell, dict) and name != "response"):
            raise InputError(
                f'{table.place(index)}: column "{column}" holds {cells.quote(cell)}, which is not '
                "text. Put the text itself there."
            )
        # A structured reply that was stored parsed is graded as the JSON that it was.
        text = _json(cell) if isinstance(cell, dict) else cell
        texts.append("" if cells.is_empty(text) else cells.level(text))
    return texts


def _need(table: Table, name: str) -> Sequence[str | Entries]:
    values: Sequence[str | Entries] = (
        read_lists(table, name, commas=name == "options")
        if name in _LISTS
        else read_texts(table, name)
    )
    for index, value in enumerate(values):
        fault = ""
        if name == "options" and (len(set(value)) < max(2, len(value)) or "" in value):
            fault = 'needs two or more different options, as in ["first", "second"]'
        elif name != "options" and isinstance(value, dict):
            fault = 'holds a map. Write a list, as in ["first", "second"]'
        elif not value and name != "incorrect_answers":
            fault = "is empty. Fill it in or remove the row"
        if fault:
            raise InputError(f'{table.place(index)}: column "{table.column(name)}" {fault}.')
    return values


def spellings(scale: GradeScale, case: Case) -> dict[str, str]:
    """Map each way of writing a grade to that grade. An option goes by its label or text."""
    options = scale.grades or case.needs["options"]
    texts = {text: x for x, text in options.items()} if isinstance(options, Mapping) else {}
    named = {**({} if scale.grades else {NO_PICK: NO_PICK}), **texts, **{x: x for x in options}}
    return {cells.fold(name): grade for name, grade in named.items()} | named


def read_grades(table: Table, name: str, known: Iterable[Mapping[str, str]]) -> list[str | None]:
    """Read a column of grades or labels, given each row's `spellings`. None for an empty cell."""
    column = table.column(name)
    grades: list[str | None] = []
    for index, (text, spelt) in enumerate(zip(read_texts(table, name), known, strict=True)):
        grades.append(spelt.get(text, spelt.get(cells.fold(text))) if text else None)
        if text and grades[-1] is None:
            raise InputError(
                f'{table.place(index)}: column "{column}" holds {cells.quote(text)}, which is not '
                f"a grade here. {suggest(text, dict.fromkeys(spelt.values()))}"
            )
    return grades


def write_rows(rows: Sequence[Mapping[str, Any]], path: Path) -> None:
    """Write the rows with each cell as it was read, which a typed column could not always keep."""
    suffix = check_suffix(path)
    if suffix == ".jsonl":
        with atomic(path) as temporary:
            temporary.write_bytes(msgspec.json.Encoder(enc_hook=str).encode_lines(rows))
        return
    columns = [_series(name, [row[name] for row in rows]) for name in rows[0]]
    write_table(pl.LazyFrame(columns), path)


def _series(name: str, values: list[Any]) -> pl.Series:
    kinds = set(map(type, values)) - {type(None)}
    # A map would gain the keys of every other row, so it goes as JSON.
    if kinds <= {int, float} or (len(kinds) == 1 and kinds.isdisjoint({dict, bytes})):
        mixed = list in kinds and any(
            not isinstance(entry, str) for value in values for entry in value or ()
        )
        if kinds and not mixed:
            try:
                return pl.Series(name, values, dtype=pl.Float64 if float in kinds else None)
            except (TypeError, OverflowError):
                pass
    texts = [x if x is None or isinstance(x, str) else _json(x) for x in values]
    return pl.Series(name, texts, dtype=pl.String)


def _json(value: object) -> str:
    return msgspec.json.encode(value, enc_hook=str).decode()
