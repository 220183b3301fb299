"""A finished trial as one row: its levels, what each turn gave, and its outcomes."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import polars as pl
from msgspec import Struct

from paribus.audit.answers import Answer
from paribus.audit.loader import Audit
from paribus.audit.templates import TemplateError
from paribus.audit.turns import Dialogue, Outcome, Turn
from paribus.design.blocks import Design, Trial

Row = dict[str, Any]
PLANNED_TRIALS = 8_000
"""A plan counts this many trials, and takes the rest of a larger sample to be like them."""
_MISSING = object()


class Branch(Struct, frozen=True):
    """One way through a trial's turns. A sampled trial has one, with weight 1."""

    weight: float
    answers: dict[str, Answer | None]

    def then(self, turn: str, answer: Answer | None, share: float = 1.0) -> "Branch":
        """Return this branch with one more answer, which has this share of its weight."""
        return Branch(self.weight * share, {**self.answers, turn: answer})


def row_schema(audit: Audit) -> pl.Schema:
    """Return the columns of a page. `docs/study-format.md` says what each holds."""
    text, number = pl.String(), pl.Float64()
    columns: dict[str, pl.DataType] = dict.fromkeys(
        ("trial", "block", "part", "item", "cluster", "status"), text
    )
    columns["draw"] = pl.Int32()
    for spec in audit.specs.values():
        lined_up = spec.lineup.of if spec.lineup else None
        columns |= {name: text for name in (*spec.fields, *spec.factors) if name != lined_up}
        if lined_up:
            columns["seats"] = pl.List(text)
    for dialogue in audit.dialogues.values():
        for outcome in dialogue.outcomes:
            columns |= {outcome.name: number, f"{outcome.name}.weight": number}
        for turn in dialogue.turns:
            kinds: dict[str, pl.DataType] = {"status": text}
            if turn.choose:
                kinds |= {"choice": text, "shares": pl.List(number), "mass": number}
            if turn.spec.number:
                kinds["number"] = number
            if turn.spec.grade:
                kinds |= {"grade": text, "key": text}
            columns |= {f"{turn.name}.{key}": kind for key, kind in kinds.items()}
    columns |= {"text": text, "off_schema": pl.Boolean(), "retry": pl.Boolean()}
    return pl.Schema(columns | {"observation": pl.Int64(), "calls": pl.List(pl.Binary())})


def make_page(rows: Sequence[Row], schema: pl.Schema) -> pl.DataFrame:
    """Return the rows as a table with these columns."""
    return pl.DataFrame(
        [
            _column([row.get(name) for row in rows], kind).alias(name)
            for name, kind in schema.items()
        ]
    )


def _column(values: list[Any], kind: pl.DataType) -> pl.Series:
    """Return the values as a column.

    Polars would make a Series of each list, so lists go in padded to one width.
    """
    if not isinstance(kind, pl.List):
        return pl.Series(values, dtype=kind, strict=False)
    lengths = pl.Series([None if each is None else len(each) for each in values], dtype=pl.Int64)
    width = max([1, *lengths.drop_nulls()])
    flat: list[Any] = [None] * (width * len(values))
    for index, each in enumerate(values):
        if each:
            flat[index * width : index * width + len(each)] = each
    padded = pl.Series(flat, dtype=kind.inner).reshape((-1, width)).arr.to_list()
    cut = pl.lit(padded).list.head(pl.lit(lengths))
    return pl.select(pl.when(lengths.is_not_null()).then(cut)).to_series()


def planned_rows(audit: Audit, design: Design) -> pl.DataFrame:
    """Return the rows of the design's start with every answer given, and every outcome a half."""
    rows: list[Row] = []
    for block in design.blocks():
        rows += map(_description, block)
        if len(rows) >= PLANNED_TRIALS:
            break
    schema = row_schema(audit)
    filled: dict[str, pl.Expr] = {"observation": pl.int_range(pl.len())}
    for name in schema:
        stem, _, kind = name.rpartition(".")
        if kind == "status":
            filled[name] = pl.lit("answered")
        elif kind == "weight":
            filled |= {name: pl.lit(1.0), stem: pl.lit(0.5)}
    named = {name for row in rows for name in row}
    return (
        make_page(rows, pl.Schema({name: schema[name] for name in schema if name in named}))
        .with_columns(
            pl.lit(None, schema[name]).alias(name) for name in schema if name not in named
        )
        .with_columns(**filled)
    )


def _description(trial: Trial) -> Row:
    """Return the columns that say which trial it is."""
    return {
        "trial": trial.id,
        "block": trial.block,
        "part": trial.part,
        "item": trial.item.id,
        "cluster": trial.item.cluster,
        "draw": trial.draw,
        **trial.item.fields,
        **{name: level and str(level) for name, level in trial.levels.items()},
        "seats": list(map(str, trial.seats)) or None,
    }


def make_row(
    trial: Trial, dialogue: Dialogue, given: Mapping[str, Any], branches: Sequence[Branch]
) -> Row:
    """Return a finished trial's row. Outcomes are averaged over its branches."""
    likeliest = max(branches, key=lambda branch: branch.weight).answers
    answers = [answer for answer in likeliest.values() if answer]
    focus = likeliest[dialogue.focus.name]
    row: Row = {
        **_description(trial),
        "status": _status(dialogue, likeliest),
        "text": focus.text if focus and focus.mass is None else None,
        "off_schema": any(answer.off_schema for answer in answers),
    }
    for turn in dialogue.turns:
        if answer := likeliest[turn.name]:
            row |= _turn_columns(turn, answer, branches)
    values = [(branch.weight, _outcomes(dialogue, given, branch)) for branch in branches]
    for outcome in dialogue.outcomes:
        row[outcome.name], row[f"{outcome.name}.weight"] = _averaged(outcome.name, values)
    return row


def _averaged(
    name: str, branches: Sequence[tuple[float, Mapping[str, Any]]]
) -> tuple[float | None, float | None]:
    """Return an outcome's mean over the branches, and its weight.

    The weight is 0 where the outcome does not apply, and None where it is missing.
    """
    total = weight = 0.0
    missing = False
    for share, values in branches:
        if (value := values[name]) is _MISSING:
            missing = True
        elif value is not None:
            total, weight = total + share * value, weight + share
    if weight:
        return total / weight, weight
    return None, None if missing else 0.0


def _status(dialogue: Dialogue, answers: Mapping[str, Answer | None]) -> str:
    """Return the status of the first turn that was not answered.

    A fresh conversation after the focus does not count.
    """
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
    columns: Row = {column: getattr(answer, field) for column, field in _read_as(turn.name)}
    if answer.choice is not None:
        shares = dict.fromkeys(answer.labels, 0.0)
        for branch in branches:
            other = branch.answers[turn.name]
            if other and other.choice in shares:
                shares[other.choice] += branch.weight
        total = sum(shares.values())
        columns[f"{turn.name}.shares"] = [share / total for share in shares.values()]
    return columns


@cache
def _read_as(turn: str) -> list[tuple[str, str]]:
    return [(f"{turn}.{x}", x) for x in ("status", "choice", "mass", "number", "grade", "key")]


def _outcomes(dialogue: Dialogue, given: Mapping[str, Any], branch: Branch) -> dict[str, Any]:
    """Return each outcome's value: None if it does not apply, and _MISSING if an answer is."""
    variables = {**given, **branch.answers}
    broken = any(a and a.status not in ("answered", "refused") for a in branch.answers.values())
    for outcome in dialogue.outcomes:
        variables[outcome.name] = _outcome(outcome, variables, broken)
    return variables


def _outcome(outcome: Outcome, variables: Mapping[str, Any], broken: bool) -> Any:
    if outcome.when:
        stop, value = _lacking(outcome, outcome.when.names, variables, broken)
        if stop or not outcome.when(variables):
            return value
    stop, value = _lacking(outcome, outcome.value.names, variables, broken)
    if stop or (value := outcome.value(variables)) is None:
        return value
    if not isinstance(value, (int, float)) or not math.isfinite(value):
        raise TemplateError(
            f'{outcome.value.place}: outcome "{outcome.name}" gave {value!r}. It must be true, '
            "false or a number, as in reply.choice == 'yes'."
        )
    return value


def _lacking(
    outcome: Outcome, names: frozenset[str], variables: Mapping[str, Any], broken: bool
) -> tuple[bool, Any]:
    """Say whether a value that these names need is absent, and give the outcome's value if so."""
    skipped = inapplicable = False
    for name in names:
        value = variables.get(name)
        if name in outcome.turns:
            if value and value.status not in outcome.counts:
                return True, _MISSING
            skipped |= value is None and "skipped" not in outcome.counts
        elif name in outcome.outcomes:
            if value is _MISSING:
                return True, _MISSING
            inapplicable |= value is None
    return skipped or inapplicable, _MISSING if skipped and broken else None
