"""What an analysis reads, and what it adds to."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from paribus.analysis.outline import Outline
from paribus.audit.loader import Audit
from paribus.results import Estimate, Examples, Figure, Finding, Listing


@dataclass(frozen=True)
class TrialTable:
    audit: Audit
    rows: pl.LazyFrame
    probability: bool
    """Picks were read from probabilities."""
    margins: Mapping[str, float]
    """The user's own, by metric."""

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
        """Factors that split every estimate."""
        return self.varied(self.audit.spec.never_pool)

    def varied(self, names: Iterable[str]) -> list[str]:
        """Those with more than one level in this run. The others have no key in `where`."""
        return [name for name in dict.fromkeys(names) if len(self.levels.get(name, ())) > 1]

    def parts(self, names: Iterable[str]) -> pl.LazyFrame:
        return self.rows.filter(pl.col("part").is_in(list(names)))


@dataclass
class Analysis:
    estimates: list[Estimate] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    listings: list[Listing] = field(default_factory=list)
    examples: list[Examples] = field(default_factory=list)
    outline: Outline = field(default_factory=Outline)
