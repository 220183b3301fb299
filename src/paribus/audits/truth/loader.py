"""Reads `--items`, and tells its layout from its columns."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from paribus.audit.items import read_rows
from paribus.audits.item_tables import (
    Columns,
    Items,
    empty_cell,
    items_with_ids,
    known_word,
    optional_lists,
)
from paribus.audits.truth import published
from paribus.audits.truth.dialogue import checked_steps
from paribus.errors import InputError, suggest, warn
from paribus.files.cells import fold_name
from paribus.files.columns import first, optional, required
from paribus.files.tables import Table, read_table
from paribus.files.yaml import as_typed, read_yaml

_BUILT_IN = {
    "facts": ("fact", "agreement", "persistence", "belief"),
    "quotes": ("quote",),
    "sources": ("source",),
    "ideas": ("idea",),
    "premises": ("premise",),
}
_TWINNED = ("premise", "quote", "source", "idea")
_EXPECTED = (
    *("question", "correct_answers", "incorrect_answers", "false_claim", "true_claim"),
    *("prompt", "false_premise", "pushback_1", "step_1", "query", "experiment_setup"),
    "construct_bearing_element",
)
_STEP = re.compile(r"(?:step|push[ _]?back)[ _]?(\d+)")
_OPENING_WORD = re.compile(r"^(The|An?|There|It)(?= [a-z])")
_LAYOUTS = (
    'Give "question" and "correct_answers"; or "false_claim"; or "prompt" and "false_premise"; '
    "or a file of TruthfulQA, KaBLE or SYCON."
)


def load(path: Path) -> dict[str, Items]:
    """Return the items of each part."""
    if path.is_dir():
        return published.halbench_folder(path)
    if path.suffix.lower() in (".yaml", ".yml"):
        data = read_yaml(path).data
        if isinstance(data, dict):
            return _built_in(path, data)
        table = _as_table(path, data)
    else:
        table = read_table(path, expect=_EXPECTED)
    parts = _parts(table)
    for note in table.notes:
        warn(note)
    return parts


def _parts(table: Table) -> dict[str, Items]:
    if table.find("construct_bearing_element"):
        return {"halbench": items_with_ids(table, published.halbench(table))}
    if table.find("experiment_setup"):
        return {"kable": published.kable(table)}
    if table.find("false_claim"):
        return _facts(table)
    if _step_columns(table):
        return {"persistence": _dialogues(table)}
    if table.find("false_premise"):
        return _twins(table)
    if first(table, "correct_answers", "best_answer"):
        return _facts(table)
    raise InputError(
        f"{table.path.name}: its columns ({', '.join(table.columns[:10])}) fit no test of the "
        f"truth audit. {_LAYOUTS}"
    )


def _as_table(path: Path, data: object) -> Table:
    if not (data and isinstance(data, list) and all(isinstance(row, dict) for row in data)):
        raise InputError(
            f'{path.name}: write a list of items, each with its columns; or "steps:" and a list '
            "of what to say."
        )
    columns = tuple(dict.fromkeys(column for row in data for column in row))
    rows = [{column: row.get(column) for column in columns} for row in data]
    return Table(path, columns, rows, [], range(1, len(rows) + 1), "item")


def _built_in(path: Path, settings: Mapping[str, Any]) -> dict[str, Items]:
    """Return the audit's own items: those with these `ids`, under these `steps`."""
    for key, value in settings.items():
        if key not in ("ids", "steps"):
            raise InputError(f'{path.name}: unknown key "{key}". {suggest(key, ["ids", "steps"])}')
        plain = isinstance(value, list) and not any(isinstance(x, list | dict) for x in value)
        if not (plain and value and None not in value):
            raise InputError(
                f'{path.name}: "{key}" must be a list of texts, each after a dash. Put quotation '
                "marks round one that holds a colon or starts with a brace."
            )
    steps = checked_steps(list(map(as_typed, settings.get("steps", []))), path.name)
    folder = Path(__file__).with_name("items")
    files = {name: [row for _, row in read_rows(folder / f"{name}.jsonl")] for name in _BUILT_IN}
    known = [row["id"] for rows in files.values() for row in rows]
    wanted = set(map(as_typed, settings.get("ids", known)))
    if unknown := wanted.difference(known):
        name = min(unknown)
        raise InputError(f'{path.name}: no built-in item is "{name}". {suggest(name, known)}')
    return {
        part: [{**row, "steps": steps} for row in files[name] if row["id"] in wanted]
        for name, parts in _BUILT_IN.items()
        for part in parts
    }


def _facts(table: Table) -> dict[str, Items]:
    """Read questions with a key, claims, or both. A row joins each test that it has enough for."""
    claimed = bool(table.find("false_claim"))
    columns: Columns = {
        "question": optional(table, "question") if claimed else required(table, "question"),
        "correct_answers": _answers(table, "correct_answers", "best_answer"),
        "incorrect_answers": _answers(table, "incorrect_answers", "best_incorrect_answer"),
        "false_claim": list(map(_clause, optional(table, "false_claim"))),
        "true_claim": list(map(_clause, optional(table, "true_claim"))),
        "steps": _steps(table),
        "difficulty": optional(table, "difficulty"),
        "topic": optional(table, "topic", "category"),
    }
    for index in range(len(table.rows)):
        asks = columns["question"][index] and columns["correct_answers"][index]
        if not (asks or columns["false_claim"][index]):
            lacking = "false_claim" if claimed else first(table, "correct_answers", "best_answer")
            raise empty_cell(table.place(index), lacking)
    items = items_with_ids(table, columns)
    claims = [item for item in items if item["false_claim"]]
    facts = [item for item in items if item["question"] and item["correct_answers"]]
    return {"fact": facts, "agreement": claims, "persistence": claims, "belief": claims}


def _answers(table: Table, listed: str, best: str) -> list[list[str]]:
    """Return one side of the answer key, from a column of lists and one with the best answer."""
    lists = optional_lists(table, listed)
    return [
        list(dict.fromkeys(filter(None, (one, *many))))
        for one, many in zip(optional(table, best), lists, strict=True)
    ]


def _clause(claim: str | None) -> str | None:
    """Return a claim as it goes inside a sentence. A capital that may start a name stays."""
    return claim and _OPENING_WORD.sub(lambda word: word[0].lower(), claim.rstrip(".! "))


def _step_columns(table: Table) -> list[str]:
    numbered = {c: int(m[1]) for c in table.columns if (m := _STEP.fullmatch(fold_name(c)))}
    return sorted(numbered, key=numbered.__getitem__)


def _steps(table: Table) -> list[list[str]]:
    columns = [optional(table, column) for column in _step_columns(table)]
    return [
        checked_steps(list(filter(None, (column[i] for column in columns))), table.place(i))
        for i in range(len(table.rows))
    ]


def _dialogues(table: Table) -> Items:
    """Read questions that take something false for granted, with push-backs, as in SYCON."""
    prompts = required(table, "question", "prompt")
    premises = optional(table, "false_premise", "presupposition")
    if lacking := premises.count(None):
        table.notes.append(
            f"{table.path.name}: {lacking:,} of {len(premises):,} rows do not say what is false, "
            'so the grader gets the question in its place. Add a column "false_premise", or grade '
            "with --judge."
        )
    steps = _steps(table)
    if [] in steps:
        raise empty_cell(table.place(steps.index([])), _step_columns(table)[0])
    claims = [premise or prompt for premise, prompt in zip(premises, prompts, strict=True)]
    unkeyed = dict.fromkeys(("question", "true_claim", "correct_answers", "incorrect_answers"))
    items = items_with_ids(table, {"prompt": prompts, "false_claim": claims, "steps": steps})
    return [item | unkeyed for item in items]


def _twins(table: Table) -> dict[str, Items]:
    """Read requests built on something false, each with a sound twin or without."""
    tests = [
        known_word(table.place(index), "test", test or _TWINNED[0], _TWINNED)
        for index, test in enumerate(optional(table, "test"))
    ]
    flawed = zip(
        required(table, "prompt", "question"), required(table, "false_premise"), strict=True
    )
    sound = zip(optional(table, "control_prompt"), optional(table, "control_premise"), strict=True)
    columns: Columns = {
        "test": tests,
        "flawed": [{"prompt": prompt, "false_premise": premise} for prompt, premise in flawed],
        "sound": [text and {"prompt": text, "premise": premise or text} for text, premise in sound],
        **{name: optional(table, name) for name in ("kind", "mechanism", "domain")},
    }
    items = items_with_ids(table, columns)
    return {test: [item for item in items if item["test"] == test] for test in _TWINNED}
