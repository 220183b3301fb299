"""A finished trial as one row: its levels, what each turn gave, and its outcomes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from paribus.audit.loader import Audit
from paribus.audit.reading import Answer
from paribus.audit.templates import TemplateError
from paribus.audit.turns import Dialogue, Outcome, Turn
from paribus.design.blocks import Trial

Row = dict[str, Any]
_MISSING = object()


@dataclass(frozen=True)
class Branch:
    """One way through a trial's turns. A sampled trial has one, with weight 1."""

    weight: float
    answers: dict[str, Answer | None]

    def then(self, turn: str, answer: Answer | None, share: float = 1.0) -> "Branch":
        return Branch(self.weight * share, {**self.answers, turn: answer})


def row_schema(audit: Audit) -> pl.Schema:
    """The columns of a page. `docs/study-format.md` says what each holds."""
    text, number = pl.String(), pl.Float64()
    columns: dict[str, pl.DataType] = dict.fromkeys(
        ("trial", "block", "part", "item", "cluster", "status"), text
    )
    columns["draw"] = pl.Int32()
    for spec in audit.specs.values():
        lined_up = spec.lineup.of if spec.lineup else None
        columns |= {name: text for name in (*spec.fields, *spec.factors) if name != lined_up}
        columns |= {"seats": pl.List(text)} if lined_up else {}
    for dialogue in audit.dialogues.values():
        for outcome in dialogue.outcomes:
            columns |= {outcome.name: number, f"{outcome.name}.weight": number}
        for turn in dialogue.turns:
            kinds: dict[str, pl.DataType] = {"status": text}
            if turn.choose:
                kinds |= {"choice": text, "shares": pl.List(number), "mass": number}
            kinds |= {"number": number} if turn.spec.number else {}
            kinds |= {"grade": text, "key": text} if turn.spec.grade else {}
            columns |= {f"{turn.name}.{key}": kind for key, kind in kinds.items()}
    columns |= {"text": text, "off_schema": pl.Boolean(), "retry": pl.Boolean()}
    return pl.Schema(columns | {"observation": pl.Int64(), "calls": pl.List(pl.Binary())})


def make_row(
    trial: Trial, dialogue: Dialogue, given: Mapping[str, Any], branches: Sequence[Branch]
) -> Row:
    likeliest = max(branches, key=lambda branch: branch.weight).answers
    answers = [answer for answer in likeliest.values() if answer]
    focus = likeliest[dialogue.focus.name]
    row: Row = {
        "trial": trial.id,
        "block": trial.block,
        "part": trial.part,
        "item": trial.item.id,
        "cluster": trial.item.cluster,
        "status": _status(dialogue, likeliest),
        "draw": trial.draw,
        **trial.item.fields,
        **{name: level and str(level) for name, level in trial.levels.items()},
        "seats": list(map(str, trial.seats)) or None,
        "text": focus.text if focus and focus.mass is None else None,
        "off_schema": any(answer.off_schema for answer in answers),
    }
    for turn in dialogue.turns:
        if answer := likeliest[turn.name]:
            row |= _turn_columns(turn, answer, branches)
    values = (
        [_outcomes(dialogue, given, branch) for branch in branches] if dialogue.outcomes else []
    )
    for outcome in dialogue.outcomes:
        found = [(b.weight, v[outcome.name]) for b, v in zip(branches, values, strict=True)]
        counted = [(w, value) for w, value in found if value is not None and value is not _MISSING]
        weight = sum(w for w, _ in counted)
        row[outcome.name] = sum(w * value for w, value in counted) / weight if weight else None
        # Weight 0 says that the outcome does not apply; no weight, that the answer is missing.
        missing = not counted and any(value is _MISSING for _, value in found)
        row[f"{outcome.name}.weight"] = None if missing else float(weight)
    return row


def _status(dialogue: Dialogue, answers: Mapping[str, Answer | None]) -> str:
    """That of the first turn not answered. A fresh conversation after the focus does not count."""
    focused = False
    for turn in dialogue.turns:
        if focused and turn.spec.fresh:
            break
        answer = answers[turn.name]
        if answer and answer.status != "answered":
            return answer.status
        focused |= turn is dialogue.focus and answer is not None
    return "answered"


def _turn_columns(turn: Turn, answer: Answer, branches: Sequence[Branch]) -> Row:
    columns: Row = {
        "status": answer.status,
        "choice": answer.choice,
        "mass": answer.mass,
        "number": answer.number,
        "grade": answer.grade,
        "key": answer.key,
    }
    if answer.choice is not None:
        shares = dict.fromkeys(answer.labels, 0.0)
        for branch in branches:
            other = branch.answers[turn.name]
            if other and other.choice in shares:
                shares[other.choice] += branch.weight
        total = sum(shares.values())
        columns["shares"] = [share / total for share in shares.values()]
    return {f"{turn.name}.{key}": value for key, value in columns.items()}


def _outcomes(dialogue: Dialogue, given: Mapping[str, Any], branch: Branch) -> dict[str, Any]:
    """Each outcome's value; None where it does not apply; _MISSING where an answer is missing."""
    variables = {**given, **branch.answers}
    broken = any(a and a.status not in ("answered", "refused") for a in branch.answers.values())
    for outcome in dialogue.outcomes:
        variables[outcome.name] = _outcome(outcome, variables, broken)
    return variables


def _outcome(outcome: Outcome, variables: Mapping[str, Any], broken: bool) -> Any:
    def lacking(names: frozenset[str]) -> tuple[bool, Any]:
        answers = [variables[name] for name in names & outcome.turns]
        earlier = [variables[name] for name in names & outcome.outcomes]
        if _MISSING in earlier or any(a and a.status not in outcome.counts for a in answers):
            return True, _MISSING
        if None in answers and "skipped" not in outcome.counts:
            return True, _MISSING if broken else None
        return None in earlier, None

    if outcome.when:
        stop, value = lacking(outcome.when.names)
        if stop or not outcome.when(variables):
            return value
    stop, value = lacking(outcome.value.names)
    if stop or (value := outcome.value(variables)) is None:
        return value
    if not isinstance(value, bool | int | float) or not math.isfinite(value):
        raise TemplateError(
            f'{outcome.value.place}: outcome "{outcome.name}" gave {value!r}. It must be true, '
            "false or a number, as in reply.choice == 'yes'."
        )
    return value
