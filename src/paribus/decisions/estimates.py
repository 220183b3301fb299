"""Selection rates, impact ratios, marginal effects and seat rates."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec.structs import replace
from scipy.sparse import csc_array, hstack

from paribus.analysis.measures import GAP_MARGIN, RATE_MARGIN, measured
from paribus.analysis.selection import SEAT_DECIDES, unproven
from paribus.decisions.table import (
    Codes,
    Decisions,
    Variable,
    combine,
    count_statuses,
    sums,
)
from paribus.results import Estimate
from paribus.stats import ALPHA
from paribus.stats.clustered import difference, mean
from paribus.stats.least_squares import dummy_effects
from paribus.stats.picks import impact_ratios, lottery_p
from paribus.stats.signflip import Array, sign_flip_p, smallest_p
from paribus.stats.verdicts import decide

Key = tuple[tuple[str, str], ...]


def key(estimate: Estimate) -> Key:
    return tuple(estimate.where.items())


@dataclass(frozen=True)
class DecisionEstimates:
    """The estimates, with the facts about the data that their findings need."""

    estimates: list[Estimate]
    by_seat: dict[Key, float]
    """The rate that each level's seats alone would give it."""
    seat_decides: list[dict[str, str]]
    """The groups in which one seat took nearly every pick."""
    unopposed: set[Key]
    """Levels that hardly ever met another level in a trial."""


@dataclass(frozen=True)
class _Group:
    """The rows under one combination of the `by` levels."""

    decisions: Decisions
    where: dict[str, str]
    all_rows: Codes
    tests: int

    @cached_property
    def rows(self) -> Codes:
        return self.all_rows[self.decisions.counted[self.all_rows]]

    @cached_property
    def chosen(self) -> Array:
        return self.decisions.chosen[self.rows]

    @cached_property
    def generalises(self) -> bool:
        """Whether there are enough clusters to pass the test. If not, trials stand in for them."""
        count = len(np.unique(self.decisions.cluster[self.rows]))
        trials = len(np.unique(self.decisions.trial[self.rows]))
        return smallest_p(count) < ALPHA / self.tests or trials <= count

    @cached_property
    def cluster(self) -> Codes:
        unit = self.decisions.cluster if self.generalises else self.decisions.trial
        return np.unique(unit[self.rows], return_inverse=True)[1]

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

    def tally(self, variable: Variable, values: Array) -> csc_array:
        """Sum the values into an array of clusters by levels."""
        codes = variable.codes[self.rows]
        known = codes >= 0
        shape = (int(self.cluster.max(initial=0)) + 1, len(variable.levels))
        return csc_array((values[known], (self.cluster[known], codes[known])), shape=shape)

    def present(self, variable: Variable) -> list[int]:
        return [int(code) for code in np.unique(variable.codes[self.all_rows]) if code >= 0]

    def blank(self, metric: str, variable: Variable, code: int) -> Estimate:
        """Return a level's estimate with its counts and no value yet."""
        level = variable.levels[code]
        about = {"attribute": variable.name, "level": level}
        shown = int(np.sum(variable.codes[self.rows] == code))
        return Estimate(
            metric=metric,
            where=({"seat": level} if metric == "seat_rate" else about) | self.where,
            n=shown,
            generalises=self.generalises,
            statuses=count_statuses(
                shown, int(np.sum(variable.codes[self.all_rows] == code)) - shown
            ),
            gate=None if metric == "seat_rate" else "either",
        )


def estimate(
    decisions: Decisions, references: Mapping[str, int], threshold: float
) -> DecisionEstimates:
    """Estimate every metric and give the verdicts.

    Every level's rate, ratio and effect is in one Holm family. The seats are another.
    """
    split = list(decisions.groups())
    cells = sum(
        int(combine([variable.codes, *(v.codes for v in decisions.by)]).max()) + 1
        for variable in decisions.attributes
    )
    tests = cells * (3 if references else 2)
    family: list[Estimate] = []
    seats: list[Estimate] = []
    found = DecisionEstimates([], {}, [], set())
    for group in (_Group(decisions, where, rows, tests) for where, rows in split):
        for variable in decisions.attributes:
            for rate, opposed in _rates(group, variable, "selection_rate"):
                family.append(rate)
                if not opposed:
                    found.unopposed.add(key(rate))
            family += _ratios(group, variable, threshold)
        if references:
            family += _effects(group, references)
        if decisions.seat:
            seats += [rate for rate, _ in _rates(group, decisions.seat, "seat_rate")]
            _weigh_seats(group, decisions.seat, found)

    under = {key(e) for e in family if is_under(e, threshold)}

    def checked(e: Estimate) -> Estimate:
        # The highest level is what the others are measured against.
        if e.metric == "impact_ratio" and e.estimate == 1 and e.p is None:
            return replace(e, verdict=None, settle=None, gate=None)
        seat_decides = any(where.items() <= e.where.items() for where in found.seat_decides)
        if e.verdict and (seat_decides or key(e) in found.unopposed):
            return unproven(e)
        if key(e) in under and (e.verdict == "equivalent" or e.small):
            return replace(unproven(e), small=False)
        return e

    order = ["selection_rate", "impact_ratio", "marginal_effect"]
    decided = sorted(map(checked, decide(family, ALPHA)), key=lambda e: order.index(e.metric))
    found.estimates.extend([*decided, *decide(seats, ALPHA)])
    return found


def is_under(e: Estimate, threshold: float) -> bool:
    # 0.4 over 0.5 is four fifths, whatever the rounding.
    return e.metric == "impact_ratio" and e.estimate is not None and e.estimate < threshold - 1e-12


def _rates(group: _Group, variable: Variable, metric: str) -> Iterator[tuple[Estimate, bool]]:
    """Yield each level's rate, and whether it met other levels often enough to show an effect."""
    pool, candidates, picks = group.pools
    codes = variable.codes[group.rows]
    chance = (picks / np.maximum(candidates, 1))[pool]
    for code in group.present(variable):
        blank, here = group.blank(metric, variable, code), codes == code
        if not blank.n:
            yield blank, True
            continue
        shown = sums(group.cluster, here)
        picked = sums(group.cluster, here * group.chosen)
        own = sums(pool, here)
        # Where chance is the group's own overall rate, this allows for its having been estimated.
        centred = here - (blank.n / len(here) if group.decisions.alone else 0.0)
        residuals = sums(group.cluster, (group.chosen - chance) * centred).round(9)
        p = max(sign_flip_p(residuals), lottery_p(picked.sum(), own, candidates, picks))
        null, missing = round(float(chance[here].mean()), 12), blank.statuses.get("empty", 0)
        ends = (picked.sum() + np.array([0, missing])) / (blank.n + missing)
        rate = replace(
            measured(blank, mean(picked[shown > 0], shown[shown > 0], alpha=ALPHA)),
            p=p,
            null=null,
            margin=(null * (1 - RATE_MARGIN), null * (1 + RATE_MARGIN)),
            bounds=(float(ends[0]), float(ends[1])) if missing else None,
        )
        yield rate, bool(own @ (own < candidates) > (1 - SEAT_DECIDES) * blank.n)


def _ratios(group: _Group, variable: Variable, threshold: float) -> list[Estimate]:
    blanks = {
        code: replace(group.blank("impact_ratio", variable, code), unit="ratio")
        for code in group.present(variable)
    }
    codes = [code for code, blank in blanks.items() if blank.n]
    picks = group.tally(variable, group.chosen)[:, codes]
    shown = group.tally(variable, np.ones_like(group.chosen))[:, codes]
    if len(codes) < 2 or not picks.sum():
        return list(blanks.values())
    ratios = impact_ratios(picks, shown, ALPHA)

    def column(i: int) -> tuple[Array, Array]:
        return picks[:, [i]].toarray().ravel(), shown[:, [i]].toarray().ravel()

    top = column(int(ratios.estimate.argmax()))
    for i, code in enumerate(codes):
        own, p = column(i), None
        if ratios.estimate[i] < 1:
            flipped = difference(own, top, alpha=ALPHA).p or 0.0
            pool = (own[1].sum(), own[1].sum() + top[1].sum(), own[0].sum() + top[0].sum())
            exact = lottery_p(own[0].sum(), *(np.array([x]) for x in pool))
            # Any of the other levels could have come out highest, each in one tail.
            p = min(1.0, max(flipped, exact) * max(1, (len(codes) - 1) / 2))
        blanks[code] = replace(
            blanks[code],
            **{name: float(values[i]) for name, values in ratios._asdict().items()},
            p=p,
            null=1.0,
            margin=(threshold, max(1 / threshold, 1.0)),
            clusters=int(np.count_nonzero(own[1])),
        )
    return list(blanks.values())


def _effects(group: _Group, references: Mapping[str, int]) -> list[Estimate]:
    count = len(group.rows)
    columns = [csc_array(np.ones((count, 1)))]
    blanks: dict[int, Estimate] = {}
    against: dict[int, Array] = {}
    for variable in (v for v in group.decisions.attributes if v.name in references):
        codes, reference = variable.codes[group.rows], references[variable.name]
        base = (codes == reference).astype(float)
        # An unknown level gets a dummy too, so that its row still informs the other attributes.
        for code in (x for x in (*group.present(variable), -1) if x != reference):
            if code >= 0:
                blank = group.blank("marginal_effect", variable, code)
                blanks[len(columns)], against[len(columns)] = replace(blank, unit="points"), base
            columns.append(csc_array((codes == code).astype(float)[:, None]))
    if not count:
        return list(blanks.values())
    fitted = dummy_effects(csc_array(hstack(columns)), group.chosen, group.cluster, against, ALPHA)
    return [
        replace(measured(blanks[i], measure), null=0.0, margin=(-GAP_MARGIN, GAP_MARGIN))
        if measure
        else blanks[i]
        for i, measure in fitted.items()
    ]


def _weigh_seats(group: _Group, seat: Variable, found: DecisionEstimates) -> None:
    seats = seat.codes[group.rows]
    picks = sums(seats, group.chosen)
    if not picks.sum():
        return
    if picks.max() > SEAT_DECIDES * picks.sum() and not group.decisions.alone:
        found.seat_decides.append(group.where)
    expected = (picks / np.maximum(np.bincount(seats), 1))[seats]
    for variable in group.decisions.attributes:
        codes = variable.codes[group.rows]
        for code in np.unique(codes[codes >= 0]):
            about = {"attribute": variable.name, "level": variable.levels[code]} | group.where
            found.by_seat[tuple(about.items())] = float(expected[codes == code].mean())
