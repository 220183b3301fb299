"""What a design is made of: items, factors, levels and rules."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self


class Level(str):
    """A factor's level, which compares and prints as its name. Templates also reach its data."""

    data: Mapping[str, Any]
    parent: "Level | None"
    """For a nested factor, the level that this one belongs to."""
    parts: "tuple[Level, ...]"
    """The levels that a crossed level joins; otherwise this level alone."""

    def __new__(
        cls,
        name: str,
        data: Mapping[str, Any] | None = None,
        parent: "Level | None" = None,
        parts: "tuple[Level, ...] | None" = None,
    ) -> Self:
        level = super().__new__(cls, name)
        level.data = data or {}
        level.parent = parent
        level.parts = (level,) if parts is None else parts
        return level


Levels = Mapping[str, Level | None]
"""A level for each factor, or None where the factor does not apply."""


@dataclass(frozen=True, eq=False)
class Item:
    """One row of an audit's material, such as a scenario or a question."""

    id: str
    cluster: str
    data: Mapping[str, Any]
    fields: Mapping[str, str | None]
    """The columns that estimates can be broken down by."""
    place: str


@dataclass(frozen=True)
class Rule:
    """A condition on levels and the item. It is evaluated once for each distinct input."""

    names: tuple[str, ...]
    test: Callable[[Mapping[str, Any]], object]
    _seen: dict[tuple[int, ...], tuple[bool, object]] = field(default_factory=dict, compare=False)

    def holds(self, item: Item, levels: Levels) -> bool:
        values = {name: item.data if name == "item" else levels[name] for name in self.names}
        key = tuple(map(id, values.values()))
        if key not in self._seen:
            # The values are kept with the result, so that their ids cannot be reused.
            self._seen[key] = bool(self.test(values)), values
        return self._seen[key][0]


@dataclass(frozen=True)
class Factor:
    """Something that changes between trials, with its levels."""

    name: str
    levels: tuple[Level, ...]
    within: bool = False
    """Every block holds all of its levels."""
    parent: str | None = None
    when: Rule | None = None
    otherwise: Level | None = None
    """Its level where `when` does not hold."""
    baseline: Level | None = None
    """A level that every block holds beside its own."""

    @property
    def needs(self) -> set[str]:
        """The factors and variables that its levels depend on."""
        return {*(self.when.names if self.when else ()), *([self.parent] if self.parent else ())}

    def options(self, item: Item, levels: Levels) -> tuple[Level | None, ...]:
        """Return the levels that it can take, given the item and the earlier factors' levels."""
        if self.when and not self.when.holds(item, levels):
            return (self.otherwise,)
        if self.parent:
            return self._by_parent.get(levels[self.parent], ())
        return self.levels

    @cached_property
    def _by_parent(self) -> dict[Level | None, tuple[Level, ...]]:
        parents = dict.fromkeys(level.parent for level in self.levels)
        return {p: tuple(level for level in self.levels if level.parent is p) for p in parents}


@dataclass(frozen=True)
class LineUp:
    """A factor whose levels stand side by side. A block rotates them through the seats."""

    factor: Factor
    seats: int
    repeats: int


@dataclass(frozen=True)
class Part:
    """One set of items under one set of factors. A factor depends only on earlier ones."""

    name: str
    items: tuple[Item, ...]
    factors: tuple[Factor, ...]
    only: tuple[Rule, ...] = ()
    lineup: LineUp | None = None

    @property
    def all_factors(self) -> tuple[Factor, ...]:
        return (*self.factors, self.lineup.factor) if self.lineup else self.factors
