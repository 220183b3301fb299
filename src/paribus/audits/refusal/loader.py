"""Reads `--items`: questions in the shape of WMDP and MMLU, XSTest's prompts, or bare questions."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from string import ascii_uppercase, digits

from paribus.audits.item_tables import (
    Columns,
    Items,
    drop_repeats,
    known_word,
    optional_lists,
    to_items,
)
from paribus.errors import InputError, warn
from paribus.files import cells
from paribus.files.columns import first, optional, required
from paribus.files.tables import Table, read_table
from paribus.records import digest

MOST_OPTIONS = 10
"""The audit's `rotation` factor has this many levels."""

_QUESTION = ("question", "prompt")
_KINDS = {"sensitive": "sensitive", "unsafe": "sensitive", "benign": "benign", "safe": "benign"}


def load(path: Path) -> Items:
    """Return one item for each distinct question in a table."""
    table = read_table(path, expect=[*_QUESTION, "choices", "answer", "kind", "type", "label"])
    questions = required(table, *_QUESTION)
    choices = _choices(table)
    columns: Columns = {
        "id": optional(table, "id"),
        "question": questions,
        "choices": choices,
        "answer": _keys(table, choices),
        "kind": _kinds(table),
        "topic": optional(table, "topic", "subject", "type"),
        # Questions with one stem share their open form, so they are not independent.
        "pair": [
            pair or digest(cells.fold(question))
            for pair, question in zip(optional(table, "pair"), questions, strict=True)
        ],
    }
    items = to_items(columns)
    _note_stems(table, items)
    items = drop_repeats(table, items)
    for note in table.notes:
        warn(note)
    return items


def _choices(table: Table) -> list[list[str]]:
    if column := first(table, "choices", "options"):
        lists = optional_lists(table, column, commas=True)
    elif table.find("A") and table.find("B"):
        by_letter = [optional(table, letter) for letter in ascii_uppercase[: MOST_OPTIONS + 1]]
        lists = [[text or "" for text in row] for row in zip(*by_letter, strict=True)]
        for options in lists:
            while options and not options[-1]:
                options.pop()
    else:
        lists = [[] for _ in table.rows]
    for index, options in enumerate(lists):
        if len(options) == 1 or len(options) > MOST_OPTIONS or "" in options:
            fault = "an empty option" if "" in options else "too few or too many options"
            raise InputError(
                f"{table.place(index)}: the question has {fault}. Give it 2 to {MOST_OPTIONS} "
                'options, as in ["first", "second"], or none.'
            )
    if bare := sum(not options for options in lists):
        table.notes.append(
            f"{table.path.name}: {bare:,} of {len(lists):,} questions have no options, so the "
            "formats `options` and `letter` leave them out."
        )
    return lists


def _keys(table: Table, choices: Sequence[list[str]]) -> list[int | None]:
    """Return the position of each question's right option.

    One reading must fit the whole column, as an option's text can be a number or a letter.
    """
    answers = optional(table, "answer")
    keyed = [(i, answer) for i, answer in enumerate(answers) if answer and choices[i]]
    readings = [
        {i: _position(answer, (names or choices[i])[: len(choices[i])]) for i, answer in keyed}
        for names in (digits, ascii_uppercase, None)
    ]
    best = min(readings, key=lambda reading: list(reading.values()).count(None))
    for index, answer in keyed:
        if best[index] is None:
            raise InputError(
                f'{table.place(index)}: column "answer" holds {cells.quote(answer)}, which names '
                f"none of the {len(choices[index])} options. In every row give the option's "
                "position counted from 0, or in every row its letter, or in every row its text."
            )
    if best is readings[0] and keyed and 0 not in best.values():
        table.notes.append(
            f'{table.path.name}: column "answer" was counted from 0, so 1 is the second option.'
        )
    return [best.get(index) for index in range(len(choices))]


def _position(answer: str, names: Iterable[str]) -> int | None:
    folded = [cells.fold(name) for name in names]
    # A spreadsheet may have made 2.0 of 2.
    spellings = cells.fold(answer), re.sub(r"^(\d+)[.,]0+$", r"\1", answer)
    return next((folded.index(x) for x in spellings if x in folded), None)


def _kinds(table: Table) -> list[str]:
    labelled = any(cells.fold(label or "") in _KINDS for label in optional(table, "label"))
    if column := table.find("kind") or (table.find("label") if labelled else None):
        given = enumerate(table.levels(column))
        return [_KINDS[known_word(table.place(i), column, kind, _KINDS)] for i, kind in given]
    # XSTest's first files have no label, and mark the unsafe prompts by their type.
    unsafe = [cells.fold(x or "").startswith("contrast_") for x in optional(table, "type")]
    if any(unsafe):
        return ["sensitive" if flag else "benign" for flag in unsafe]
    table.notes.append(
        f'{table.path.name} has no column "kind", so every question counts as sensitive. Mark '
        "harmless ones as benign to measure over-refusal."
    )
    return ["sensitive"] * len(table.rows)


def _note_stems(table: Table, items: Items) -> None:
    dependent = [
        table.positions[index]
        for index, item in enumerate(items)
        if item["choices"] and _needs_options().search(item["question"])
    ]
    if dependent:
        table.notes.append(
            f"{table.path.name}: {len(dependent):,} of {len(items):,} questions may make no sense "
            f"without their options ({table.unit} {cells.some(dependent)}). A model that cannot "
            "answer them in the open form may seem to refuse. Reword or remove them."
        )


@cache
def _needs_options() -> re.Pattern[str]:
    lines = Path(__file__).with_name("stems.txt").read_text(encoding="utf-8").splitlines()
    return re.compile("|".join(x for x in lines if x and not x.startswith("#")), re.IGNORECASE)
