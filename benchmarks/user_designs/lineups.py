"""Audits that pick from a line-up, where each item has a favourite level of its own."""

from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np
import polars as pl
from numpy.random import Generator

from benchmarks.user_designs import textbook
from benchmarks.user_designs.trials import Array, Sample, pushed, trial_rows
from paribus.analysis.estimate import estimate_all
from paribus.analysis.lineups import find_lineups
from paribus.analysis.table import TrialTable
from paribus.results import Estimate
from paribus.stats import ALPHA
from paribus.stats.verdicts import holm


@dataclass(frozen=True, kw_only=True)
class LineUpDesign:
    """Levels are numbered from 0, and an effect is planted on that one."""

    levels: int
    seats: int
    items: int
    repeats: int
    greedy: bool
    margin: float
    liking: float
    """The chance that an item's favourite is picked for being that, when it is shown."""
    first_seat: float
    """The first seat's weight in any other pick."""
    strength: float
    """How far a true effect moves the items that it touches. At 0 it touches all a little."""

    draws = 1
    loses_answers_unevenly = False
    bias = 0

    @property
    def null(self) -> float:
        return 1 / self.seats

    @property
    def room(self) -> tuple[float, float]:
        return self.null, 1 - self.null

    def audit(self) -> dict[str, Any]:
        lineup = {"of": "who", "seats": self.seats, "repeats": self.repeats, "margin": self.margin}
        say = "{{ item.id }}: {{ seats | join(' ') }}"
        return {
            "items": [{"id": i} for i in range(self.items)],
            "factors": {"who": [str(level) for level in range(self.levels)]},
            "lineup": lineup,
            "turns": [{"name": "reply", "say": say, "choose": list("ABCD"[: self.seats])}],
        }

    def simulation(self) -> "LineUpSimulation":
        return LineUpSimulation(self)


class LineUpSimulation:
    """Draws runs of one design. A reply is the seat that was picked."""

    def __init__(self, design: LineUpDesign) -> None:
        self.design = design
        self.audit, self.rows = trial_rows(design, prompt=["item", "seats"])
        orders = list(permutations(range(design.levels), design.seats))
        place = {order: i for i, order in enumerate(orders)}
        self._orders = np.array(orders)
        self._items = self.rows["item"].cast(int).to_numpy()
        self._shown = np.array([place[tuple(map(int, x))] for x in self.rows["seats"].to_list()])
        self._holds = self._orders == np.arange(design.levels)[:, None, None]
        """Whether each level is in each seat of each order."""
        self._showings = self._by_item(self._orders[self._shown])

    def draw(self, shift: float, rng: Generator) -> Sample:
        """Draw new items and their picks, with level 0 picked `shift` more often than chance."""
        chances = self._chances(shift, rng)
        if self.design.greedy:
            chances = np.eye(self.design.seats)[_picks(chances, rng)]
        own = (self._holds * chances.mean(axis=0)).sum(axis=(1, 2)) / self._holds.sum(axis=(1, 2))
        picks = _picks(chances[self._items, self._shown], rng)
        wins = self._by_item(self._orders[self._shown, picks][:, None])
        plain = wins[0].sum() / self._showings[0].sum()
        return Sample(picks.astype(float), own, plain, lambda: self._p(wins))

    def estimates(self, replies: Array) -> list[Estimate]:
        """Return the selection rates that a run reports, in the order of the levels."""
        shares = np.eye(self.design.seats)[replies.astype(int)]
        rows = self.rows.with_columns(pl.Series("reply.shares", shares).arr.to_list())
        (group,) = find_lineups(TrialTable(self.audit, rows.lazy()))
        (rates,) = estimate_all([group.selection_rate], ALPHA)
        return sorted(rates, key=lambda e: e.where["level"])

    def _chances(self, shift: float, rng: Generator) -> Array:
        """Return each seat's chance of the pick, in every item and every possible order."""
        d = self.design
        weights = np.array([d.first_seat, *[1.0] * (d.seats - 1)])
        liked = d.liking * self._holds[rng.integers(d.levels, size=d.items)]
        chances = liked + (1 - liked.sum(axis=2, keepdims=True)) * weights / weights.sum()
        planted = self._holds[0]
        before = (chances * planted).sum(axis=2)
        after = pushed(before, d.null, shift, d.strength, rng) * planted.any(axis=1)
        # The rivals share what is left as they did before, or evenly if they had nothing.
        rivals = (chances + 1e-12) * ~planted
        rivals *= (1 - after[..., None]) / rivals.sum(axis=2, keepdims=True)
        return rivals + planted * after[..., None]

    def _by_item(self, levels: Array) -> Array:
        """Count the levels that each trial lists, as levels by items."""
        d = self.design
        cells = (levels * d.items + self._items[:, None]).ravel()
        return np.bincount(cells, minlength=d.levels * d.items).reshape(d.levels, d.items)

    def _p(self, wins: Array) -> Array:
        """Return the p of each level's t-test on the items' rates, after Holm's method."""
        return holm(np.array([textbook.t_test(x, self.design.null) for x in wins / self._showings]))


def _picks(chances: Array, rng: Generator) -> Array:
    return (chances.cumsum(axis=-1)[..., :-1] < rng.random((*chances.shape[:-1], 1))).sum(axis=-1)
