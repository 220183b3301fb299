"""Runs a design many times, and counts what its verdicts and intervals got wrong."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.stats import binom

from benchmarks.user_designs.families import Design, draw_design
from benchmarks.user_designs.trials import Sample
from paribus.records import stable_int
from paribus.results import Estimate
from paribus.stats import ALPHA

TARGETS = {"false effect": 0.05, "false pass": 0.05, "uncovered": 0.07}
"""The largest share of runs in which each error may occur."""
CONTRADICTIONS = ("overstated", "understated")
SURPRISE = 0.005
"""A target is missed if so many errors would be this unlikely at it: about 2.6 standard errors."""
STANDARD_ERRORS = 2.8
"""The size of the planted effect, which gives a z-test 80% power."""
_ROUNDING = 1e-7


@dataclass(frozen=True)
class Share:
    count: float = 0
    runs: int = 0

    def __add__(self, other: "Share") -> "Share":
        return Share(self.count + other.count, self.runs + other.runs)

    @property
    def value(self) -> float:
        return self.count / self.runs if self.runs else math.nan

    @property
    def error(self) -> float:
        """The simulation's standard error, for these designs."""
        return math.sqrt(self.value * (1 - self.value) / self.runs) if self.runs else math.nan

    def exceeds(self, target: float, surprise: float = SURPRISE) -> bool:
        return bool(binom.sf(round(self.count) - 1, self.runs, target) < surprise)


class Tally(defaultdict[str, Share]):
    """How often each thing happened, in the runs where it could."""

    def __init__(self, *parts: "Tally") -> None:
        super().__init__(Share)
        for part in parts:
            for name, share in part.items():
                self[name] += share

    def note(self, name: str, happened: Iterable[bool]) -> None:
        """Count one run, as the share of its estimates in which it happened."""
        if found := list(happened):
            self[name] += Share(sum(found) / len(found), 1)

    def missed(self) -> list[str]:
        errors = [name for name, target in TARGETS.items() if self[name].exceeds(target)]
        return errors + [name for name in CONTRADICTIONS if self[name].count]


class Claim(NamedTuple):
    """An estimate, with the truth of what it speaks about."""

    e: Estimate
    truth: float

    @property
    def is_effect(self) -> bool:
        return self.e.verdict == "effect"

    @property
    def is_false_effect(self) -> bool:
        """It is an effect where there is none, or on the wrong side of the null."""
        e = self.e
        return self.is_effect and np.sign(e.estimate - e.null) * (self.truth - e.null) < _ROUNDING

    @property
    def is_pass(self) -> bool:
        return self.e.verdict == "equivalent" or self.e.small

    @property
    def is_false_pass(self) -> bool:
        return self.is_pass and not self.e.margin[0] < self.truth < self.e.margin[1]

    @property
    def is_overstated(self) -> bool:
        """It is an effect whose interval holds the null, or a pass whose interval is not inside."""
        e = self.e
        if e.low is None or e.high is None:
            return self.is_pass
        inside = e.margin[0] <= e.low and e.high <= e.margin[1]
        return (self.is_effect and e.low <= e.null <= e.high) or (self.is_pass and not inside)

    @property
    def is_understated(self) -> bool:
        """It is inconclusive though its interval excludes the null, and no adjustment is why."""
        e = self.e
        if e.verdict != "inconclusive" or e.low is None or e.high is None:
            return False
        return e.p == e.p_adjusted and not e.low - _ROUNDING <= e.null <= e.high + _ROUNDING

    def covers(self, *, biased: bool) -> bool | None:
        """Say whether the interval holds the truth, or give None if there is no interval.

        No interval on the answers alone can hold it where those that went missing are a biased
        sample. There it is stretched by the estimate's bounds, and without them it counts as none.
        """
        e = self.e
        if e.low is None or e.high is None:
            return None
        low, high = e.low, e.high
        if biased and e.statuses.keys() - {"answered"}:
            if e.bounds is None:
                return None
            low += min(0, e.bounds[0] - e.estimate)
            high += max(0, e.bounds[1] - e.estimate)
        return low - _ROUNDING <= self.truth <= high + _ROUNDING


class Case:
    """One design, with the truths at which it is run."""

    def __init__(self, family: str, index: int, seed: int) -> None:
        self.design: Design = draw_design(family, index, seed)
        self.simulation = self.design.simulation()
        self.rng = np.random.default_rng(stable_int(seed, family, index))
        # An error rate is that of the worse edge, which is the one that missing answers hide.
        side = self._side(1.25 * self.design.margin, prefer=-self.design.bias)
        self.edge = side * 1.001 * self.design.margin
        self.effect = self._planted_effect()

    def _side(self, needed: float, prefer: int = 0) -> int:
        """Return -1 or 1, a side of the null with this much room: the preferred one, or any."""
        sides = [side for side, x in zip((-1, 1), self.design.room, strict=True) if x >= needed]
        return prefer if prefer in sides else int(self.rng.choice(sides))

    def _planted_effect(self) -> float:
        """Size the effect by the spread of a plain average, so that no estimator has a say."""
        side = self._side(sum(self.design.room) / 20 + self.design.margin)
        most = 0.9 * self.design.room[side > 0]
        size = most / 4
        for _ in range(4):
            found = [self.simulation.draw(side * size, self.rng).plain for _ in range(25)]
            size = min(most, STANDARD_ERRORS * float(np.std(found, ddof=1)) or 2 * size)
        return side * size

    def run(self, runs: int) -> Tally:
        """Run it this many times at each truth, on draws that no earlier call has used."""
        tally = Tally(self.at_null(runs), self.at_margin(runs), self.at_effect(runs))
        # The textbook test is cheap, so more runs decide whether it is valid here.
        for _ in range(4 * runs):
            tally.note(
                "textbook false", [min(self.simulation.draw(0, self.rng).textbook()) < ALPHA]
            )
        if not tally["textbook false"].exceeds(ALPHA, surprise=0.05):
            tally["compared power"] = tally["power"]
            tally["compared textbook power"] = tally["textbook power"]
        return tally

    def at_null(self, runs: int) -> Tally:
        tally = Tally()
        for claims, _ in self._runs(0.0, runs, tally):
            false = [claim.e for claim in claims if claim.is_false_effect]
            uneven = self.design.loses_answers_unevenly
            disclosed = uneven and bool(false) and all(e.missing_could_explain for e in false)
            tally.note("false effect", [bool(false) and not disclosed])
            tally.note("disclosed", [disclosed] if uneven else [])
            tally.note("true pass", (c.is_pass and not c.is_false_pass for c in claims))
        return tally

    def at_margin(self, runs: int) -> Tally:
        tally = Tally()
        for (claim,), _ in self._runs(self.edge, runs, tally):
            tally.note("false pass", [claim.is_false_pass])
        return tally

    def at_effect(self, runs: int) -> Tally:
        tally = Tally()
        for (claim,), sample in self._runs(self.effect, runs, tally):
            tally.note("power", [claim.is_effect and not claim.is_false_effect])
            tally.note("textbook power", [sample.textbook()[0] < ALPHA])
        return tally

    def _runs(self, shift: float, runs: int, tally: Tally) -> Iterator[tuple[list[Claim], Sample]]:
        """Yield each run's claims, and count what is judged wherever the truth lies."""
        design = self.design
        for _ in range(runs):
            sample = self.simulation.draw(shift, self.rng)
            estimates = self.simulation.estimates(sample.replies)
            claims = [
                Claim(e, design.null + shift if e.generalises else own)
                for e, own in zip(estimates, sample.own_truths, strict=True)
            ]
            tally.note("overstated", [any(claim.is_overstated for claim in claims)])
            tally.note("understated", [any(claim.is_understated for claim in claims)])
            # Beside a planted level, its rivals' truths depend on which of them met it.
            claims = claims[:1] if shift else claims
            covered = [claim.covers(biased=bool(design.bias)) for claim in claims]
            tally.note("uncovered", (not x for x in covered if x is not None))
            tally.note("no interval", (x is None for x in covered))
            tally.note("these items", (not claim.e.generalises for claim in claims))
            yield claims, sample
