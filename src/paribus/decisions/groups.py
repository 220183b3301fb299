"""The rows that are analysed together, with their rivals and their clusters."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csc_array

from paribus.decisions.table import Codes, Decisions, Variable, combine, count_statuses, sums
from paribus.results import Estimate
from paribus.stats import ALPHA
from paribus.stats.dominance import capped_weights
from paribus.stats.signflip import Array, smallest_p


@dataclass(frozen=True)
class Group:
    """The rows under one combination of the `by` levels."""

    decisions: Decisions
    where: dict[str, str]
    all_rows: Codes
    tests: int

    @cached_property
    def rows(self) -> Codes:
        """Those with a recorded decision."""
        return self.all_rows[self.decisions.counted[self.all_rows]]

    @cached_property
    def missing(self) -> Codes:
        return self.all_rows[~self.decisions.counted[self.all_rows]]

    @cached_property
    def chosen(self) -> Array:
        return self.decisions.chosen[self.rows]

    @cached_property
    def unit(self) -> str:
        """What is taken as independent: the cluster, or less where too few could pass a test."""
        clusters, trials = (
            len(np.unique(codes[self.rows]))
            for codes in (self.decisions.cluster, self.decisions.trial)
        )
        if smallest_p(clusters) < ALPHA / self.tests:
            return "cluster"
        # A trial with one pick is one observation, however many rows it has.
        if smallest_p(trials) >= ALPHA / self.tests and self.chosen.sum() > trials:
            return "row"
        return "trial" if trials > clusters else "cluster"

    @cached_property
    def cluster(self) -> Codes:
        if self.unit == "row":
            return np.arange(len(self.rows))
        codes = self.decisions.cluster if self.unit == "cluster" else self.decisions.trial
        return np.unique(codes[self.rows], return_inverse=True)[1]

    @cached_property
    def capped(self) -> Array | None:
        """Each row's weight once the clusters that dominate are capped. None if none is."""
        return capped_weights(self.cluster)

    @cached_property
    def independent(self) -> Codes:
        """Each row's trial, or the row itself where a few trials dominate."""
        trials = self.trials(self.rows)
        return trials if capped_weights(trials) is None else np.arange(len(trials))

    @cached_property
    def pools(self) -> tuple[Codes, Array, Array]:
        """Each row's pool of rivals, and each pool's candidates and picks."""
        if self.decisions.alone:
            pool = np.zeros_like(self.rows)
            return pool, np.array([float(len(pool))]), np.array([self.chosen.sum()])
        # A `by` column may describe candidates, and those of other groups are rivals all the same.
        trial = self.decisions.trial
        trials, pool = np.unique(trial[self.rows], return_inverse=True)
        picks = sums(trial, self.decisions.chosen)[trials]
        return pool, np.bincount(trial)[trials].astype(float), picks

    @cached_property
    def chance(self) -> Array:
        """Each row's chance of being picked, had its pool drawn lots."""
        pool, candidates, picks = self.pools
        return np.asarray((picks / np.maximum(candidates, 1))[pool])

    def trials(self, rows: Codes) -> Codes:
        """Number the trials of these rows from 0."""
        return combine([self.decisions.trial[rows]]) if len(rows) else rows

    def tally(self, variable: Variable, values: Array, cluster: Codes) -> csc_array:
        """Sum the values into an array of clusters by levels."""
        codes = variable.codes[self.rows]
        known = codes >= 0
        shape = (int(cluster.max(initial=0)) + 1, len(variable.levels))
        return csc_array((values[known], (cluster[known], codes[known])), shape=shape)

    def present(self, variable: Variable) -> list[int]:
        return [int(code) for code in np.unique(variable.codes[self.all_rows]) if code >= 0]

    def blank(self, metric: str, variable: Variable, code: int) -> Estimate:
        """Return a level's estimate with its counts and no value yet."""
        level = variable.levels[code]
        about = {"attribute": variable.name, "level": level}
        shown, missing = (int(np.sum(variable.codes[x] == code)) for x in (self.rows, self.missing))
        return Estimate(
            metric=metric,
            where=({"seat": level} if metric == "seat_rate" else about) | self.where,
            n=shown,
            generalises=self.unit == "cluster",
            statuses=count_statuses(shown, missing),
            gate=None if metric == "seat_rate" else "either",
        )
