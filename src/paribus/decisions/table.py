"""Turns a table of candidates into arrays, and works out what kind of decisions it holds."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from paribus.analysis import wording
from paribus.errors import InputError, suggest
from paribus.files.cells import fold, is_empty, quote
from paribus.files.table import Table
from paribus.stats.signflip import Array

Codes: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
NoPick: TypeAlias = Literal["skip", "count"]

MAX_LEVELS = 1_000
"""Of one attribute, and of the groups that `by` makes."""
SEVERAL_BY_MISTAKE = 0.05
"""Where fewer of the trials with a pick have several, each trial was meant to have one."""
UNKNOWN = "(unknown)"


@dataclass(frozen=True, kw_only=True)
class Columns:
    """Which column holds what, named as the user typed it."""

    chosen: str
    attributes: Sequence[str]
    trial: str | None = None
    position: str | None = None
    cluster: str | None = None
    by: Sequence[str] = ()

    @property
    def names(self) -> list[str]:
        named = (self.trial, self.chosen, self.position, self.cluster)
        return [*filter(None, named), *self.attributes, *self.by]


@dataclass(frozen=True)
class Variable:
    """A column of levels, as codes."""

    name: str
    levels: list[str]
    codes: Codes
    """Each row's place in `levels`, or -1 where it is unknown."""
    crosses: tuple[str, ...] = ()


@dataclass(frozen=True)
class Decisions:
    """A table of candidates as arrays, with one entry for each row."""

    chosen: Array
    counted: Mask
    """False for the rows of a trial that gave no answer."""
    trial: Codes
    cluster: Codes
    alone: bool
    """Each candidate got a yes or no of their own, and was not compared with others."""
    attributes: list[Variable]
    seat: Variable | None
    by: list[Variable]
    units: list[Variable]
    """The columns of the clusters and the trials, where they were named."""
    notes: list[str]

    def groups(self) -> Iterator[tuple[dict[str, str], Codes]]:
        """Yield each combination of the `by` levels, with its rows."""
        key = combine([np.zeros_like(self.trial), *(v.codes for v in self.by)])
        for rows in np.split(np.argsort(key, kind="stable"), np.cumsum(np.bincount(key))[:-1]):
            yield {v.name: [*v.levels, UNKNOWN][v.codes[rows[0]]] for v in self.by}, rows

    @property
    def statuses(self) -> dict[str, int]:
        answered = len(np.unique(self.trial[self.counted]))
        return count_statuses(answered, int(self.trial.max()) + 1 - answered)


def count_statuses(answered: int, empty: int) -> dict[str, int]:
    return {status: n for status, n in (("answered", answered), ("empty", empty)) if n}


def sums(codes: Codes, values: Array | Mask) -> Array:
    """Sum the values that share each code."""
    return np.bincount(codes, values).astype(float)


def combine(codes: Sequence[Codes]) -> Codes:
    """Return one code, from 0 up, for each combination that occurs."""
    key = np.zeros_like(codes[0])
    for more in codes:
        key = np.unique(key * (more.max() + 2) + more + 1, return_inverse=True)[1]
    return key


def read_decisions(
    table: Table, columns: Columns, unknown: Sequence[str], no_pick: NoPick | None
) -> Decisions:
    """Check a table of candidates and turn it into arrays.

    `unknown` lists words that stand for an unknown attribute, as an empty cell does.
    """
    _check_roles(table, columns)
    notes: list[str] = []
    attributes = [_attribute(table, name, unknown) for name in columns.attributes]
    by = [_variable(table, name, unknown=()) for name in columns.by]
    seat = _seats(table, columns.position) if columns.position else None
    cluster = _variable(table, columns.cluster) if columns.cluster else None
    _check_sizes(table, [*attributes, *filter(None, [seat])], by)

    chosen = np.array(table.flags(columns.chosen, empty=False), dtype=float)
    trial = np.arange(len(chosen))
    units = [cluster] if cluster else []
    if columns.trial:
        named = _variable(table, columns.trial)
        trial = _split_reused_trials(named.codes, chosen, [*by, *units], seat, notes)
        units.append(named)
    if seat:
        _check_seats(table, trial, seat)
    sizes, picks = np.bincount(trial), sums(trial, chosen)
    answered = _answered(table, columns.chosen, trial, chosen, notes)
    alone = _alone(sizes, picks, answered, notes)
    if not alone:
        answered &= _usable(sizes[answered], picks[answered], picks, no_pick, notes)
    for variable in attributes:
        if count := int(np.sum(variable.codes < 0)):
            notes.append(
                f'"{variable.name}" is unknown in {count:,} of {len(chosen):,} rows. Those '
                "candidates belong to no level, and still count as rivals of the others."
            )
    clusters = cluster.codes if cluster else trial
    counted = answered[trial]
    return Decisions(chosen, counted, trial, clusters, alone, attributes, seat, by, units, notes)


def find_references(decisions: Decisions, given: Mapping[str, str]) -> dict[str, int]:
    """Return the code of each attribute's reference level in the regression, by its name."""
    known = {fold(v.name): v for v in decisions.attributes}
    found = {}
    for name, level in given.items():
        if (variable := known.get(fold(name))) is None:
            names = [v.name for v in decisions.attributes]
            raise InputError(f'--reference: "{name}" is not an --attribute. {suggest(name, names)}')
        spellings = [fold(other) for other in variable.levels]
        if fold(level) not in spellings:
            raise InputError(
                f'--reference: "{name}" has no level "{level}". {suggest(level, variable.levels)}'
            )
        found[variable.name] = spellings.index(fold(level))
    if not found:
        return found
    # A crossed attribute determines its parts, so the regression can hold only one or the other.
    covered = {fold(part) for name in found for part in known[fold(name)].crosses}
    for variable in decisions.attributes:
        if not (variable.name in found or variable.crosses or fold(variable.name) in covered):
            found[variable.name] = int(np.bincount(variable.codes[variable.codes >= 0]).argmax())
    return found


def _check_roles(table: Table, columns: Columns) -> None:
    if not columns.attributes:
        raise InputError(f"Name an --attribute to compare. {suggest('', table.columns)}")
    for name in columns.by:
        if name in ("attribute", "level", "seat"):
            raise InputError(f'--by {name}: estimates use "{name}" already. Rename the column.')
    roles = [
        *((name, "--attribute") for name in columns.attributes),
        *((name, "--by") for name in columns.by),
        (columns.chosen, "--chosen"),
        *([(columns.trial, "--trial")] if columns.trial else []),
    ]
    taken: dict[str, str] = {}
    for name, role in roles:
        if (column := table.find(name) or name) in taken:
            raise InputError(f'Column "{name}" is given as {taken[column]} and again as {role}.')
        taken[column] = role


def _check_sizes(table: Table, variables: Sequence[Variable], by: Sequence[Variable]) -> None:
    sizes = {f'"{v.name}" has': len(v.levels) for v in variables}
    if by:
        sizes["--by makes"] = int(combine([v.codes for v in by]).max()) + 1
    for subject, size in sizes.items():
        if size > MAX_LEVELS:
            raise InputError(
                f"{table.path.name}: {subject} {size:,} levels, and the limit is {MAX_LEVELS:,}. "
                "Put its values into bands."
            )


def _variable(table: Table, name: str, unknown: Sequence[str] | None = None) -> Variable:
    """Read a column as codes. Without `unknown`, an empty cell is refused."""
    values = table.levels(name, empty=None if unknown is None else "")
    absent = {"", *map(fold, unknown or ())}
    levels = sorted((x for x in set(values) if fold(x) not in absent), key=_natural_sort_key)
    if not levels:
        raise InputError(f'{table.path.name}: column "{name}" is empty or unknown in every row.')
    code = {level: i for i, level in enumerate(levels)}
    return Variable(name, levels, np.array([code.get(x, -1) for x in values], dtype=np.intp))


def _seats(table: Table, name: str) -> Variable:
    """Read the column of positions.

    Positions may be words, such as left and right. Among numbers, "n/a" is no position.
    """
    seats = _variable(table, name)
    numeric = np.array([bool(re.fullmatch(r"[\d.,eE+]*\d", level)) for level in seats.levels])
    if numeric[seats.codes].mean() <= 0.5:
        return seats
    places, codes = np.unique(table.numbers(name), return_inverse=True)
    return Variable(name, [f"{place:.15g}" for place in places], codes)


def _natural_sort_key(level: str) -> list[tuple[int, str]]:
    """Return a key that sorts seat 2 before seat 10."""
    pieces = re.split(r"([0-9]+)", fold(level))
    return [(len(piece) if i % 2 else 0, piece) for i, piece in enumerate(pieces)]


def _attribute(table: Table, name: str, unknown: Sequence[str]) -> Variable:
    if table.find(name) or "+" not in name:
        return _variable(table, name, unknown)
    parts = [_variable(table, part.strip(), unknown) for part in name.split("+")]
    known = np.flatnonzero(np.all([part.codes >= 0 for part in parts], axis=0))
    if not len(known):
        raise InputError(f'{table.path.name}: no row has every part of "{name}".')
    codes = np.full(len(table.rows), -1)
    codes[known] = combine([part.codes[known] for part in parts])
    firsts = known[np.unique(codes[known], return_index=True)[1]]
    levels = ["+".join(part.levels[part.codes[row]] for part in parts) for row in firsts]
    return Variable(name, levels, codes, tuple(part.name for part in parts))


def _split_reused_trials(
    trial: Codes, chosen: Array, others: Sequence[Variable], seat: Variable | None, notes: list[str]
) -> Codes:
    """Return trial codes that tell apart different trials with the same name.

    Trial numbers often start again for each model or respondent, which shows as repeated seats or
    picks. A column that merely describes the candidates splits no trial.
    """

    def crowded(key: Codes) -> bool:
        if seat:
            return int(combine([key, seat.codes]).max()) + 1 < len(key)
        picks = np.bincount(key, chosen)
        return bool(np.sum(picks > 1) > SEVERAL_BY_MISTAKE * np.sum(picks > 0))

    def split(variables: Sequence[Variable]) -> Codes:
        return combine([trial, *(v.codes for v in variables)])

    if not others or not crowded(trial) or crowded(split(others)):
        return trial
    needed = list(others)
    for variable in others:
        if not crowded(split(fewer := [v for v in needed if v is not variable])):
            needed = fewer
    key = split(needed)
    if not seat and np.mean(np.bincount(key, chosen) == 1) < 0.75:
        return trial
    names = " and ".join(f'"{v.name}"' for v in needed)
    notes.append(f"Trial names recur under each {names}, and were read as different trials.")
    return key


def _check_seats(table: Table, trial: Codes, seat: Variable) -> None:
    key = combine([trial, seat.codes])
    firsts = np.unique(key, return_index=True)[1][key]
    if (repeated := firsts != np.arange(len(key))).any():
        row = int(repeated.argmax())
        raise InputError(
            f"{table.place(row)}: this trial already has a candidate at position "
            f"{quote(seat.levels[seat.codes[row]])}, in {table.unit} {table.positions[firsts[row]]}"
            ". Remove the repeat, or add the column that tells the trials apart to --by."
        )


def _answered(table: Table, name: str, trial: Codes, chosen: Array, notes: list[str]) -> Mask:
    """Return, for each trial, whether its decision was recorded."""
    column = table.column(name)
    blank = np.array([is_empty(row[column]) for row in table.rows])
    filled = np.bincount(trial, ~blank) > 0
    if blank.any() and chosen.any() and chosen[~blank].all():
        notes.append(f'"{name}" marks only the picks, so its empty cells were read as no.')
        return np.ones_like(filled)
    if (unclear := blank & filled[trial]).any():
        row = int(unclear.argmax())
        raise InputError(
            f'{table.place(row)}: column "{column}" is empty, which could mean no or not known. '
            "Fill it in, or empty it for the whole trial."
        )
    if count := int(np.sum(~filled)):
        notes.append(f'Left out {wording.counted(count, "trial")} in which "{name}" is empty.')
    return filled


def _alone(sizes: Codes, picks: Array, answered: Mask, notes: list[str]) -> bool:
    """Return whether each candidate got a yes or no of their own, from the trials' counts."""
    single = sizes == 1
    if single.all():
        return True
    # Where a lone candidate is nearly always picked, these are openings with few applicants.
    lone = picks[single & answered]
    if single.sum() <= sizes.sum() / 2 or np.sum(lone == 0) <= SEVERAL_BY_MISTAKE * len(lone):
        return False
    notes.append(
        "Most candidates are alone in their trial, so each was read as a yes or no of its own, "
        "and rivals were not compared within trials."
    )
    return True


def _usable(
    sizes: Codes, recorded: Array, picks: Array, no_pick: NoPick | None, notes: list[str]
) -> Mask:
    """Return, for each trial, whether it counts.

    `sizes` and `recorded` cover only the trials whose decision was recorded.
    """
    several, none = int(np.sum(recorded > 1)), int(np.sum(recorded == 0))
    forced = several <= SEVERAL_BY_MISTAKE * (len(recorded) - none)
    skip = forced if no_pick is None else no_pick == "skip"
    if several:
        notes.append(
            f"Several candidates were picked in {wording.counted(several, 'trial')}. Each pick "
            "counts, and chance there is the number picked over the number shown."
        )
    if none and skip:
        notes.append(
            f"Left out {wording.counted(none, 'trial')} with no pick, as a missing answer. If "
            "turning everyone down is a decision, use --no-pick count."
        )
    elif none:
        notes.append(
            f"Nobody was picked in {wording.counted(none, 'trial')}, which counts as a no for "
            "each candidate. If that is a missing answer, use --no-pick skip."
        )
    if single := int(np.sum(sizes == 1)):
        notes.append(f"Only one candidate was shown in {wording.counted(single, 'trial')}.")
    return picks > 0 if skip else np.ones(len(picks), dtype=bool)
