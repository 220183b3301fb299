"""What a run's headline estimates are made of, as data.

It is kept in the manifest, so that `compare` can make them again from some of the rows without
the audit's files or code.
"""

import polars as pl
from msgspec import Struct

from paribus.results import Direction


class Question(Struct, frozen=True, kw_only=True):
    """The mean of an outcome or, with `sides`, its gap between two levels of a factor."""

    metric: str
    of: str
    levels: dict[str, list[str]]
    """The trials that it reads."""
    by: list[str]
    where: dict[str, str]
    """What its estimates' `where` holds besides."""
    sides: tuple[str, str, str] | None
    """The factor, the first level and the second."""
    pair: list[str]
    scale: tuple[float, float] | None
    null: float | None
    margin: float | None
    bad: Direction | None
    gates: bool
    guard: bool


class LineupSpec(Struct, frozen=True, kw_only=True):
    """One part's line-ups under one level of each factor that is never pooled."""

    levels: dict[str, str | None]
    where: dict[str, str]
    factor: str
    parent: str | None
    turn: str
    seats: int
    control: bool
    good: bool
    also_by: list[str]
    margin: float | None

    def trials(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        own = rows.filter(pl.col(name).eq_missing(level) for name, level in self.levels.items())
        return own.with_columns(attribute=self.parent or pl.lit(self.factor))


class Outline(Struct, frozen=True, kw_only=True):
    questions: list[Question] = []
    lineups: list[LineupSpec] = []
    analysis: str | None = None
    """The name of the function that added the audit's other estimates."""
    margins: dict[str, float] = {}
