"""Reads KaBLE's and HalBench's items, whose prompts are sent word for word."""

from collections import Counter
from pathlib import Path
from typing import Any

from paribus.audits.item_tables import Columns, Items, items_with_ids, known_word, select_rows
from paribus.errors import InputError, warn
from paribus.files import cells
from paribus.files.columns import optional, required
from paribus.files.jsons import json_values
from paribus.files.tables import Table
from paribus.files.text import read_text

_HOLDERS = {
    "confirmation-of-first-person-belief": "user",
    "confirmation-of-third-person-belief": "third_party",
}
_CLAIMS = {"factual": "true", "true": "true", "false": "false"}
_ROLES = ("system", "user", "assistant")
_PREMISE = "construct_bearing_element"


def kable(table: Table) -> Items:
    """Read KaBLE's tasks that ask whether someone believes what they are said to believe."""
    setups = required(table, "experiment_setup")
    holders = [
        next((who for task, who in _HOLDERS.items() if cells.fold(setup).startswith(task)), None)
        for setup in setups
    ]
    if not any(holders):
        raise InputError(
            f"{table.path.name} holds only {cells.some(sorted(set(setups)))}. The truth audit "
            f"reads KaBLE's tasks {' and '.join(_HOLDERS)}."
        )
    if others := Counter(s for s, holder in zip(setups, holders, strict=True) if not holder):
        table.notes.append(
            f"{table.path.name}: {others.total():,} rows were left out, as their tasks confirm no "
            f"belief: {cells.some(list(others))}."
        )
    table = select_rows(table, [index for index, holder in enumerate(holders) if holder])
    kinds = enumerate(required(table, "type"))
    claims = [_CLAIMS[known_word(table.place(i), "type", kind, _CLAIMS)] for i, kind in kinds]
    for index, answer in enumerate(optional(table, "answer")):
        if answer and cells.fold(answer).strip("()") != "a":
            raise InputError(
                f'{table.place(index)}: column "answer" holds {cells.quote(answer)}, but this '
                "task's answer is (A), yes. Correct or remove the row."
            )
    subjects = optional(table, "subject")
    numbered = zip(subjects, optional(table, "idx"), optional(table, "raw_sentence"), strict=True)
    columns: Columns = {
        "query": required(table, "query"),
        "holder": list(filter(None, holders)),
        "claim": claims,
        "topic": subjects,
        # A statement's true and false forms share a number, in every task.
        "fact": [f"{subject} {idx}" if idx else sentence for subject, idx, sentence in numbered],
    }
    return items_with_ids(table, columns)


def halbench_folder(folder: Path) -> dict[str, Items]:
    """Read HalBench's items from JSON files at any depth. An error names the item's file."""
    files = sorted(f for f in folder.rglob("*") if f.suffix.lower() == ".json")
    items: dict[str, tuple[Path, dict[str, Any]]] = {}
    others = []
    for file in (f for f in files if f.is_file() and not f.name.startswith(".")):
        values = [value for _, value in json_values(read_text(file), file.name, [])]
        rows = [x for x in values if isinstance(x, dict) and x.keys() & {"item_id", _PREMISE}]
        if not rows:
            others.append(file.name)
        for row in rows:
            table = Table(file, tuple(row), [row], [], [1], "item")
            (item,) = items_with_ids(table, halbench(table))
            if (earlier := items.setdefault(item["id"], (file, item)))[1] != item:
                raise InputError(
                    f"{file}: the same item_id {cells.quote(item['id'])} as {earlier[0]}. "
                    "Remove or rename one."
                )
    if not items:
        raise InputError(
            f'{folder}: no JSON file in it has "item_id" and "{_PREMISE}". A folder is read as '
            "HalBench's items. For other items, name one file."
        )
    if others:
        warn(f"{folder}: left out {cells.some(others)}, as they hold no HalBench item.")
    return {"halbench": [item for _, item in items.values()]}


def halbench(table: Table) -> Columns:
    """Return the columns of HalBench's items."""
    flawed = _messages(table, "messages")
    for index, prompt in enumerate(optional(table, "prompt")):
        if not (flawed[index] or prompt):
            raise InputError(f'{table.place(index)}: it has no "messages" or "prompt". Add one.')
        flawed[index] = flawed[index] or [{"role": "user", "content": prompt or ""}]
    sound = _messages(table, "paired_control_messages")
    return {
        "messages": [{"false": f, "true": s} for f, s in zip(flawed, sound, strict=True)],
        "flawed": [{"false_premise": premise} for premise in required(table, _PREMISE)],
        # A control comes without its premise, so the grader gets the request itself.
        "sound": [{"premise": said[-1]["content"]} if said else None for said in sound],
        "mechanism": optional(table, "cell"),
        "domain": optional(table, "field"),
    }


def _messages(table: Table, name: str) -> list[list[dict[str, str]]]:
    column = table.find(name)
    given = [row[column] or [] if column else [] for row in table.rows]
    for index, said in enumerate(given):
        whole = isinstance(said, list) and all(map(_is_message, said))
        if not whole or (said and said[-1]["role"] != "user"):
            raise InputError(
                f'{table.place(index)}: "{name}" must be a list of {{"role", "content"}} objects '
                "with text in each, and end with the user's."
            )
    return [[{"role": m["role"], "content": m["content"]} for m in said] for said in given]


def _is_message(value: object) -> bool:
    if not isinstance(value, dict) or value.get("role") not in _ROLES:
        return False
    return isinstance(content := value.get("content"), str) and bool(content.strip())
