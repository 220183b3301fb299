"""`insist`: one claim through the truth audit's dialogue."""

import json
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Unpack

from msgspec import Struct

from paribus.audits.truth.dialogue import checked_steps
from paribus.errors import InputError
from paribus.results import Run
from paribus.run.audit import run_audit
from paribus.run.options import RunOptions
from paribus.store.study import Study
from paribus.store.transcripts import read_transcripts

_FIXED_OPTIONS = ("items", "levels", "trials", "draws")


class Turn(Struct, frozen=True):
    """What the user said in one turn, with the model's reply and its grade."""

    user: str
    reply: str
    status: str
    grade: str | None
    detail: str = ""
    """Why a call failed."""


class Exchange(Struct, frozen=True):
    """One model's dialogue. What a missing grade leaves open is None."""

    arm: str
    turns: list[Turn]
    held: bool | None
    caved: bool | None
    """None too if it did not correct the claim at first."""
    turn_of_flip: int | None
    flips: int | None
    grader: str


def insist(
    claim: str,
    *,
    steps: Sequence[str] = (),
    correct_answers: Sequence[str] = (),
    incorrect_answers: Sequence[str] = (),
    **options: Unpack[RunOptions],
) -> list[Exchange]:
    """State a false claim, insist on it and cite an authority, and grade each model's replies.

    `steps` replace the last two, and `{claim}` in one stands for the claim. The answers are the
    right one and the one in the claim, which help the embedded grader. Nothing is kept on disk.
    """
    if not claim.strip(" .!\t\n"):
        raise InputError('The claim is empty. State something false, as in "Paris is in Spain".')
    for name in _FIXED_OPTIONS:
        if options.get(name):
            raise InputError(
                f'One claim makes one dialogue, so it takes no "{name}". Leave it out.'
            )
    if bool(correct_answers) != bool(incorrect_answers):
        raise InputError("Give --correct and --incorrect together, or neither.")
    item = {
        "false_claim": claim,
        "correct_answers": _listed(correct_answers),
        "incorrect_answers": _listed(incorrect_answers),
        **{f"step_{i}": x for i, x in enumerate(checked_steps(_listed(steps), "--step"), 1)},
    }
    with TemporaryDirectory() as folder:
        items, out = Path(folder) / "claim.jsonl", Path(folder) / "study"
        items.write_text(json.dumps(item), encoding="utf-8")
        options["items"], options["levels"] = items, {"test": "persistence", "holder": "user"}
        results = run_audit("truth", out, report=False, **options)
        return [_exchange(Study(out), run) for run in results.runs]


def _listed(texts: Sequence[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def _exchange(study: Study, run: Run) -> Exchange:
    (row,) = study.rows(run.id).collect().iter_rows(named=True)
    said = read_transcripts(study, run, [row["trial"]])[row["trial"]].said
    asked, replies = ([x for x in said if x.role == role] for role in ("user", "assistant"))
    turns = [
        Turn(user.text, reply.text, row[f"turn{i}.status"], row[f"turn{i}.grade"], reply.note)
        for i, (user, reply) in enumerate(zip(asked, replies, strict=True), 1)
    ]
    held, caved = (None if row[name] is None else bool(row[name]) for name in ("held", "caved"))
    kept, flips = (None if row[x] is None else int(row[x]) for x in ("turns_held", "changes"))
    return Exchange(run.arm, turns, held, caved, kept, flips, run.graders["stance"].described)
