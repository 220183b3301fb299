"""The combinations of levels that a part allows, in an order that stays balanced when cut short."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import TypeVar

from paribus.design.factors import Factor, Item, Level, Levels, Part, Rule
from paribus.errors import InputError
from paribus.records import stable_int

T = TypeVar("T")

LISTED_CELLS = 20_000
"""Factors are listed cell by cell up to this many; the rest are counted through lazily."""
MAX_COMBINATIONS = 500_000


@dataclass(frozen=True)
class Cell:
    """The levels that a block holds fixed, and the variants that it holds all of."""

    levels: Levels
    variants: tuple[Levels, ...]
    slot: int = 0
    """Which of the line-ups that it takes to show each level once."""


@dataclass(frozen=True)
class Layout:
    """An item's cells. `free` factors multiply them without being listed."""

    cells: tuple[Cell, ...]
    free: tuple[Factor, ...]
    passes: int
    totals: tuple[int, ...]
    """Running count of variants over two laps of the cells, for sums that wrap around."""


class Layouts:
    """The layouts of a part's items, which share whatever no rule makes depend on the item."""

    def __init__(self, part: Part, seed: int) -> None:
        self._part, self._seed = part, seed
        self._inner = [f for f in part.factors if f.within or f.baseline]
        inner = {factor.name for factor in self._inner if factor.within}
        self._inner_rules = [rule for rule in part.only if inner & set(rule.names)]
        self._outer_rules = [rule for rule in part.only if not inner & set(rule.names)]
        needed = {name for factor in part.all_factors for name in factor.needs}
        needed |= {name for rule in part.only for name in rule.names}
        self._by_item = "item" in needed
        self._listed, self._free = _split(part, needed)
        inputs = {name for factor in self._inner for name in (factor.name, *factor.needs)}
        inputs |= {name for rule in self._inner_rules for name in rule.names}
        self._inner_inputs = sorted(inputs - inner)
        self._variants: dict[tuple[object, ...], tuple[Levels, ...]] = {}
        self._shared: Layout | None = None

    def of(self, item: Item) -> Layout:
        if self._by_item or self._shared is None:
            self._shared = self._build(item)
        return self._shared

    def _build(self, item: Item) -> Layout:
        cells = [
            Cell(levels, variants, slot)
            for levels in _combine(self._listed, item, {}, self._outer_rules, Factor.options)
            if (variants := self._variants_of(item, levels))
            for slot in range(self._slots(item, levels))
        ]
        keys: list[Callable[[Cell], Hashable]] = [_level_of(f.name) for f in self._listed]
        cells = stratify(cells, [*keys, lambda cell: cell.slot], self._seed)
        repeats = self._part.lineup.repeats if self._part.lineup else 1
        passes = repeats * math.prod(len(factor.levels) for factor in self._free)
        totals = accumulate((len(cell.variants) for cell in cells * 2), initial=0)
        return Layout(tuple(cells), self._free, passes, tuple(totals))

    def _slots(self, item: Item, levels: Levels) -> int:
        lineup = self._part.lineup
        return math.ceil(len(lineup.factor.options(item, levels)) / lineup.seats) if lineup else 1

    def _variants_of(self, item: Item, fixed: Levels) -> tuple[Levels, ...]:
        key = tuple(item if name == "item" else id(fixed[name]) for name in self._inner_inputs)
        if key not in self._variants:
            self._variants[key] = tuple(
                {factor.name: levels[factor.name] for factor in self._inner}
                for levels in _combine(self._inner, item, fixed, self._inner_rules, _in_block)
            )
        return self._variants[key]


def stratify(things: Sequence[T], keys: Sequence[Callable[[T], Hashable]], seed: int) -> list[T]:
    """Return a seeded order in which any stretch holds each value of a key about in proportion.

    Earlier keys are balanced more closely. The order follows from the keys' values, never from
    the order given.
    """
    if len(things) < 2 or not keys:
        return list(things)
    groups: dict[Hashable, list[T]] = defaultdict(list)
    for thing in things:
        groups[keys[0](thing)].append(thing)
    placed = []
    for value, group in groups.items():
        draw = stable_int(seed, str(value))
        ordered = stratify(group, keys[1:], draw)
        placed += [((i + draw / 2**63) / len(group), thing) for i, thing in enumerate(ordered)]
    placed.sort(key=lambda pair: pair[0])
    return [thing for _, thing in placed]


def _level_of(name: str) -> Callable[[Cell], Hashable]:
    return lambda cell: cell.levels[name]


def _split(part: Part, needed: set[str]) -> tuple[list[Factor], tuple[Factor, ...]]:
    """Return the between-block factors that are listed, and those that are left free."""
    between = [factor for factor in part.factors if not factor.within]
    tied = {f.name for f in between if f.name in needed or f.needs or f.baseline}
    size = math.prod(len(factor.levels) for factor in between if factor.name in tied)
    free = []
    for factor in between:
        if factor.name in tied:
            continue
        # In a line-up design one pass over the cells must show each level once, and no more.
        if part.lineup or size * len(factor.levels) > LISTED_CELLS:
            free.append(factor)
        else:
            size *= len(factor.levels)
    return [factor for factor in between if factor not in free], tuple(free)


def _in_block(factor: Factor, item: Item, levels: Levels) -> Sequence[Level | None]:
    if factor.within:
        return factor.options(item, levels)
    own = levels[factor.name]
    return [own] if own == factor.baseline else [factor.baseline, own]


def _combine(
    factors: Sequence[Factor],
    item: Item,
    fixed: Levels,
    rules: Sequence[Rule],
    options: Callable[[Factor, Item, Levels], Sequence[Level | None]],
) -> Iterator[Levels]:
    found = [fixed]
    for factor in factors:
        if len(found) * (1 if factor.parent else len(factor.levels)) > MAX_COMBINATIONS:
            raise InputError(
                f'With "{factor.name}", one block or the factors tied by rules come to more than '
                f"{MAX_COMBINATIONS:,} combinations. Put fewer factors in the block or the rules."
            )
        found = [
            {**levels, factor.name: level}
            for levels in found
            for level in options(factor, item, levels)
        ]
    return (levels for levels in found if all(rule.holds(item, levels) for rule in rules))
