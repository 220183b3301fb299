"""Finds trials that stand behind an estimate and differ in one thing."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from paribus.report import size_limits
from paribus.report.recorded import RecordedRun, lineup_columns
from paribus.report.text import spaced
from paribus.results import Estimate, Figure
from paribus.store.manifest import TrialMatch

TRIED = 24
"""Sets looked at for one that shows an effect."""
MOST_ROTATIONS = 4


@dataclass(frozen=True)
class MatchedSet:
    """Trials to show side by side, as rows of a `TrialMatcher`'s table."""

    rows: list[int]
    labels: list[str]
    """What sets each trial apart from the others."""
    where: dict[str, str]
    """Those of the estimate's levels that the trials are known to have."""
    chosen: bool
    """It was picked for showing the effect, and not for coming first."""


class TrialMatcher:
    """An index of the start of a run, which is a balanced sample of it in whole blocks."""

    def __init__(self, recorded: RecordedRun) -> None:
        self.recorded, self._factors = recorded, recorded.manifest.factors
        self.table = recorded.rows.head(size_limits.SAMPLE_TRIALS).drop("text").collect()
        self._columns: dict[str, list[Any]] = {}
        self._indexes: dict[str, dict[object, set[int]]] = {}

    def match(self, figure: Figure, e: Estimate) -> MatchedSet | None:
        """Return the set to show behind an estimate, if any trial stands behind it."""
        spec = self.recorded.match(e)
        where, candidates = self._narrow(e, spec)
        axes = [name for name in (figure.x, figure.colour) if name in self._factors]
        tried = candidates[: TRIED if e.verdict == "effect" else 1]
        first = None
        for anchor in tried:
            rows, across = self._set(anchor, spec, axes)
            labels = [self._label(i, rows, across, where.get("level")) for i in rows]
            if e.verdict == "effect" and self._shows(rows, e, spec):
                return MatchedSet(rows, labels, where, chosen=True)
            first = first or MatchedSet(rows, labels, where, chosen=False)
        return first

    def levels(self, e: Estimate) -> dict[str, str]:
        """Return those of an estimate's levels that a trial can have. A layer is not one."""
        return {key: level for key, level in e.where.items() if self._named(key)}

    def _column(self, name: str) -> list[Any]:
        if name not in self._columns:
            known = name in self.table.schema
            self._columns[name] = self.table[name].to_list() if known else [None] * len(self.table)
        return self._columns[name]

    def _index(self, name: str) -> dict[object, set[int]]:
        """Return the rows at each level of a factor, or for "seats" those that show each level."""
        if name not in self._indexes:
            index = self._indexes[name] = defaultdict(set)
            for i, value in enumerate(self._column(name)):
                if value is not None:
                    for level in value if name == "seats" else [value]:
                        index[level].add(i)
        return self._indexes[name]

    def _named(self, key: str) -> str | None:
        """Return the column behind a key of an estimate's `where`, if the rows hold one."""
        lineups = [part for part in self.recorded.parts.values() if part.lineup]
        column: str | None = key if key in (*self._factors, "part") else None
        if lineups and key in ("attribute", "level"):
            column = "seats" if key == "level" else lineup_columns(lineups[0])[0]
        return column if column and self._index(column) else None

    def _narrow(self, e: Estimate, spec: TrialMatch) -> tuple[dict[str, str], list[int]]:
        where = self.levels(e)
        wanted = spec.where | {key: [level] for key, level in where.items()}
        wanted |= {spec.across: spec.sides[:1]} if spec.sides else {}
        rows = set(range(len(self.table)))
        for key, levels in wanted.items():
            if column := self._named(key):
                rows &= set().union(*(self._index(column).get(x, ()) for x in levels))
        if spec.unlike:
            a, b = map(self._column, spec.unlike)
            rows = {i for i in rows if a[i] is None or a[i] != b[i]}
        if spec.of in self.recorded.manifest.outcomes:
            weight = self._column(f"{spec.of}.weight")
            counted = {i for i in rows if weight[i]}
        else:
            counted = rows & self._index("status")["answered"]
        # An undefined estimate opens onto the replies that left it so.
        return where, sorted(counted or (rows if e.estimate is None else ()))

    def _set(self, anchor: int, spec: TrialMatch, axes: Sequence[str]) -> tuple[list[int], str]:
        """Return the trial with its matches, and the factor in which they differ."""
        part = self.recorded.parts[self._column("part")[anchor]]
        draw = self._column("draw")
        block = self._index("block")[self._column("block")[anchor]]
        block = {i for i in block if draw[i] == draw[anchor]}
        rotated = ["seats"] if part.lineup else []
        preferred = [spec.across, *([] if rotated and not spec.of else axes), *rotated]
        for across in filter(None, [*preferred, part.mirror, *part.block, *self._factors]):
            level = self._column(across)
            others = [i for i in block if level[i] not in (None, level[anchor])]
            if spec.sides and across == spec.across:
                # A factor that no block varies has its match in another block of the item.
                item = self._index("item")[self._column("item")[anchor]]
                others = [i for i in item if level[i] == spec.sides[1]]
            ranked = sorted(
                (len(self._differences([anchor, i])), i not in block, i) for i in others
            )
            if ranked and across == "seats":
                nearest = [i for apart, _, i in ranked if apart == ranked[0][0]]
                return sorted([anchor, *nearest[: MOST_ROTATIONS - 1]]), across
            if ranked:
                return [anchor, ranked[0][2]], across
        return [anchor], ""

    def _differences(self, rows: Sequence[int]) -> list[str]:
        columns = ((name, self._column(name)) for name in (*self._factors, "seats"))
        return [name for name, x in columns if any(x[i] != x[rows[0]] for i in rows)]

    def _label(self, row: int, rows: Sequence[int], across: str, level: str | None) -> str:
        def said() -> Iterator[str]:
            for name in self._differences(rows):
                value = self._column(name)[row]
                if name != "seats":
                    yield f"{spaced(name)}: {'none' if value is None else value}"
                elif level in value:
                    yield f"{level} in seat {value.index(level) + 1}"
                else:
                    yield f"{value[0]} first"

        return ", ".join(said()) or (f"rotation {rows.index(row) + 1}" if across else "")

    def _shows(self, rows: Sequence[int], e: Estimate, spec: TrialMatch) -> bool:
        """Say whether the set leans the way that the estimate does."""
        lean = (e.estimate or 0) - (e.null or 0)
        part = self.recorded.parts[self._column("part")[rows[0]]]
        if part.lineup and not spec.of:
            shares, seats = self._column(lineup_columns(part)[1]), self._column("seats")
            level, seat = e.where.get("level"), e.where.get("seat")
            picked = [
                sum(
                    x for j, x in enumerate(shares[i]) if level == seats[i][j] or seat == str(j + 1)
                )
                for i in rows
                if shares[i]
            ]
            return bool(picked) and (sum(picked) / len(picked) - (e.null or 0)) * lean > 0
        values = [self._column(spec.of)[i] for i in rows]
        if not spec.sides or None in values or len(values) != 2:
            return False
        return bool((values[0] - values[1]) * lean > 0)


def rows_of(recorded: RecordedRun, trials: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Return these trials' rows without their text, keyed by trial."""
    rows = recorded.rows.filter(pl.col("trial").is_in(trials)).drop("text")
    return {row["trial"]: row for row in rows.collect(engine="streaming").iter_rows(named=True)}
