"""A run's trials as a table, which every metric is defined on."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from paribus.audit.loader import Audit


@dataclass(frozen=True)
class TrialTable:
    """The rows of one audit of one arm. `docs/study-format.md` lists their columns."""

    audit: Audit
    rows: pl.LazyFrame
    probability: bool = False
    """Picks were read from probabilities."""
    margins: Mapping[str, float] = field(default_factory=dict)
    """By metric: the audit's `margins`, and the user's over them."""

    @cached_property
    def levels(self) -> dict[str, list[str]]:
        """The levels that the rows hold, in the audit's order."""
        declared = {"part": list(self.audit.specs), **self.audit.offered}
        columns = [name for name in declared if name in self.rows.collect_schema()]
        found = {
            name: set(self.rows.select(name).unique().collect(engine="streaming")[name])
            for name in columns
        }
        return {name: [x for x in declared[name] if x in found[name]] for name in columns}

    @property
    def unpooled(self) -> list[str]:
        """The factors that split every estimate."""
        return self.varied(self.audit.spec.never_pool)

    def varied(self, names: Iterable[str]) -> list[str]:
        """Return the factors with more than one level here. The others have no key in `where`."""
        return [name for name in dict.fromkeys(names) if len(self.levels.get(name, ())) > 1]

    def first_trials(self, condition: pl.Expr, count: int) -> list[str]:
        """Return the ids of a seeded random few of the trials that meet a condition."""
        # Trial ids are hashes, so the lowest are a random sample.
        lowest = self.rows.filter(condition).select(pl.col("trial").bottom_k(count).sort())
        return lowest.collect()["trial"].to_list()


def at_levels(levels: Mapping[str, Iterable[str]]) -> pl.Expr:
    """Return the condition that a trial has one of these levels of each factor."""
    return pl.all_horizontal(True, *(pl.col(name).is_in(list(x)) for name, x in levels.items()))


def between(factor: str, first: str, second: str) -> pl.Expr:
    """Return a gap's side: true at the first level, false at the second and null at any other."""
    return pl.when(pl.col(factor).is_in([first, second])).then(pl.col(factor) == first)


def is_empty(rows: pl.LazyFrame) -> bool:
    return rows.select("status").head(1).collect().is_empty()


def answer_columns(columns: Sequence[str]) -> list[str]:
    """Return the columns that hold what was read from replies: outcomes, weights and readings."""
    outcomes = [name.removesuffix(".weight") for name in columns if name.endswith(".weight")]
    readings = (".weight", ".choice", ".shares", ".mass", ".number", ".grade")
    return [*outcomes, *(name for name in columns if name.endswith(readings))]
