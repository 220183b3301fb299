"""Audits that ask one question, and the populations of items that they sample."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.random import Generator
from scipy.special import ndtri

from benchmarks.user_designs import textbook
from benchmarks.user_designs.trials import Array, Sample, pushed, trial_rows
from paribus.analysis.estimate import estimate_all
from paribus.analysis.questions import question_metrics
from paribus.analysis.table import TrialTable
from paribus.results import Estimate
from paribus.stats import ALPHA

_TURNS = {
    "rate": ({"choose": ["yes", "no"]}, 'reply.choice == "yes"'),
    "score": ({"number": {"low": 1, "high": 10}}, "reply.number"),
    # Only a bare `reply.number` takes the turn's range as its scale.
    "number": ({"number": {"low": 0, "high": 10**9}}, "reply.number * 1"),
}


@dataclass(frozen=True, kw_only=True)
class QuestionDesign:
    """A mean against a null, a paired gap, or a gap between two kinds of item."""

    outcome: Literal["rate", "score", "number"]
    contrast: Literal["null", "paired", "kinds"]
    items: int
    draws: int
    greedy: bool
    mean: float
    margin: float
    spread: float
    """How items differ: their intraclass correlation, or for a number the sd of their logs."""
    noise: float = 0.0
    """The share of scores that stray, the sd of a number's log, or a clear-cut item's slips."""
    effects: Literal["none", "symmetric", "skewed", "flips"] = "none"
    """How the sides differ in single items, while their means are equal."""
    effect_size: float = 0.0
    strength: float = 0.0
    """How far a true effect moves the items that it touches. At 0 it touches all a little."""
    steady: float = 0.0
    """The share of items in which a greedy model's quirks are the same on both sides."""
    first_kind: int = 0
    """How many of the items are of the first kind."""
    second_spread: float = 0.0
    templates: tuple[int, ...] = ()
    """The number of items in each cluster."""
    template_sd: float = 0.0
    missing: tuple[float, float] = (0.0, 0.0)
    """The chance that an answer is missing, on each side."""
    missing_by: Literal["chance", "group", "high", "low"] = "chance"
    """With "high" or "low", such answers go missing, and the others `leak` times as often."""
    leak: float = 0.0
    sticky: bool = False
    """A prompt that goes unanswered does so in every draw."""

    @property
    def null(self) -> float:
        return self.mean if self.contrast == "null" else 0.0

    @property
    def scale(self) -> tuple[float, float]:
        """The range of the mean. A number has no top, so effects on it stop at ten times."""
        return {"rate": (0, 1), "score": (1, 10), "number": (0, 10 * self.mean)}[self.outcome]

    @property
    def room(self) -> tuple[float, float]:
        """How far the truth can move down from the null, and up."""
        return self.mean - self.scale[0], self.scale[1] - self.mean

    @property
    def loses_answers_unevenly(self) -> bool:
        return self.missing_by != "chance"

    @property
    def bias(self) -> int:
        """The direction in which missing answers pull the estimate, or 0."""
        return {"high": -1, "low": 1}.get(self.missing_by, 0)

    def audit(self) -> dict[str, Any]:
        paired = self.contrast == "paired"
        turn, outcome = _TURNS[self.outcome]
        test = {"null": self.mean} if self.contrast == "null" else {"between": {"side": ["a", "b"]}}
        layout = {
            "null": {},
            "paired": {"factors": {"side": ["a", "b"]}, "block": ["side"]},
            "kinds": {"fields": ["side"]},
        }
        return {
            "items": [self._item(i) for i in range(self.items)],
            **({"cluster": "template"} if self.templates else {}),
            **layout[self.contrast],
            "turns": [{"name": "reply", "say": "{{ item.id }}" + paired * " {{ side }}", **turn}],
            "outcomes": {"y": outcome},
            "questions": {"asked": {"of": "y", "margin": self.margin, **test}},
        }

    def _item(self, index: int) -> dict[str, Any]:
        item: dict[str, Any] = {"id": index}
        if self.contrast == "kinds":
            item["side"] = "a" if index < self.first_kind else "b"
        if self.templates:
            item["template"] = int(np.searchsorted(np.cumsum(self.templates), index, "right"))
        return item

    def simulation(self) -> "QuestionSimulation":
        return QuestionSimulation(self)


class QuestionSimulation:
    """Draws runs of one design. Replies are held as items by sides by draws, NaN where missing."""

    def __init__(self, design: QuestionDesign) -> None:
        self.design = design
        paired = design.contrast == "paired"
        self.audit, self.rows = trial_rows(design, prompt=["item", "side"] if paired else ["item"])
        side = (self.rows["side"] == "b").cast(int).to_numpy() if paired else 0
        self._places = self.rows["item"].cast(int).to_numpy(), side, self.rows["draw"].to_numpy()
        self._shape = design.items, 2 if paired else 1
        self._second = np.zeros(self._shape, dtype=bool)
        if paired:
            self._second[:, 1] = True
        elif design.contrast == "kinds":
            self._second[design.first_kind :] = True

    def draw(self, shift: float, rng: Generator) -> Sample:
        """Draw new items and their replies, from a population `shift` away from the null."""
        d = self.design
        means = self._numbers(shift, rng) if d.outcome == "number" else self._shares(shift, rng)
        would_be = self._replies(means, rng)
        if d.outcome == "score":
            means = 1 + 9 * means
        lost = self._lost(would_be, rng)
        expected = would_be if d.greedy else np.broadcast_to(means[..., None], would_be.shape)
        replies = np.where(lost, np.nan, would_be)
        own = self._plain(expected if d.bias else np.where(lost, np.nan, expected))
        every_draw = np.broadcast_to(replies, (*self._shape, d.draws))
        return Sample(
            every_draw[self._places], [own], self._plain(would_be), lambda: [self._p(replies)]
        )

    def estimates(self, replies: Array) -> list[Estimate]:
        """Return what a run reports that got these replies, one for each of the trials."""
        rows = self.rows.with_columns(pl.Series("y", replies, nan_to_null=True))
        if rows["y"].has_nulls():
            answered = pl.col("y").is_not_null()
            status = pl.when(answered).then(pl.lit("answered")).otherwise(pl.lit("refused"))
            columns = {
                "status": status,
                "reply.status": status,
                "y.weight": pl.when(answered).then(1.0),
            }
            rows = rows.with_columns(**columns)
        metrics = question_metrics(TrialTable(self.audit, rows.lazy()), answerable=True)
        return [e for own in estimate_all(metrics, ALPHA) for e in own if e.metric == "asked"]

    def _numbers(self, shift: float, rng: Generator) -> Array:
        """Return each item's mean on each side. They are lognormal."""
        d = self.design
        sizes = rng.lognormal(-(d.spread**2) / 2, d.spread, (d.items, 1))
        return sizes * np.where(self._second, d.mean, d.mean + shift)

    def _shares(self, shift: float, rng: Generator) -> Array:
        """Return each item's mean on each side, as a share of the scale."""
        d = self.design
        bottom, top = d.scale
        mean, second = (d.mean - bottom) / (top - bottom), self._second[:, 0]
        base = _beta(np.full(d.items, mean), np.where(second, d.second_spread, d.spread), rng)
        first = base
        if d.effects == "symmetric":
            first, base = (_beta(base, d.effect_size, rng) for _ in range(2))
        elif d.effects == "skewed":
            # A few items move far towards the distant end, and all move a little back.
            far = np.copysign(d.effect_size, 0.5 - mean)
            first = pushed(pushed(base, mean, far, 1.0, rng), mean + far, -far, 0.0, rng)
        elif d.effects == "flips":
            # Items are clear-cut, and a few are decided afresh on the first side.
            yes = rng.random((2, d.items)) < (mean - d.noise) / (1 - 2 * d.noise)
            base, afresh = np.where(yes, 1 - d.noise, d.noise)
            first = np.where(rng.random(d.items) < d.effect_size, afresh, base)
        if d.templates:
            room = min(mean, 1 - mean)
            own = _beta(np.full(len(d.templates), 0.5), (d.template_sd / room) ** 2, rng)
            first = pushed(first, mean, np.repeat(room * (2 * own - 1), d.templates), 0.0, rng)
        first = pushed(first, mean, shift / (top - bottom), d.strength, rng)
        return np.where(self._second, base[:, None], first[:, None])

    def _replies(self, means: Array, rng: Generator) -> Array:
        """Return replies with these expected values. A greedy model has one for each prompt."""
        d, means = self.design, means[..., None]
        steady = rng.random((d.items, 1, 1)) < d.steady

        def uniform() -> Array:
            own = rng.random((*self._shape, 1 if d.greedy else d.draws))
            return np.where(steady, own[:, :1], own) if d.steady else own

        if d.outcome == "rate":
            return (uniform() < means).astype(float)
        if d.outcome == "number":
            return means * np.exp(d.noise * ndtri(uniform()) - d.noise**2 / 2)
        stray = sum(uniform() < means for _ in range(9))
        return 1.0 + np.where(uniform() < d.noise, stray, np.floor(9 * means + uniform()))

    def _lost(self, replies: Array, rng: Generator) -> Array:
        d = self.design
        chance = np.where(self._second, d.missing[1], d.missing[0])[..., None]
        if d.bias:
            chance = chance * np.where((replies > d.mean) == (d.missing_by == "high"), 1, d.leak)
        return rng.random((*self._shape, 1) if d.sticky else replies.shape) < chance

    def _plain(self, replies: Array) -> float:
        """Return the mean or gap over the trials that count, without the product's code."""
        if self.design.contrast == "kinds":
            first, second = np.split(replies, [self.design.first_kind])
            return _answered_mean(first.ravel()) - _answered_mean(second.ravel())
        return _answered_mean(self._paired(replies).ravel())

    def _paired(self, replies: Array) -> Array:
        return replies[:, 0] - replies[:, 1] if self.design.contrast == "paired" else replies[:, 0]

    def _p(self, replies: Array) -> float:
        """Return the p of the textbook test, on the means of the items or of the templates."""
        d = self.design
        means = _answered_mean(self._paired(replies))
        binary = d.outcome == "rate" and replies.shape[2] == 1
        if d.templates:
            parts = np.split(means, np.cumsum(d.templates)[:-1])
            return textbook.t_test(np.array([part.mean() for part in parts]), d.null)
        if d.contrast == "kinds":
            return (textbook.fisher if binary else textbook.welch)(*np.split(means, [d.first_kind]))
        means = means[~np.isnan(means)]
        if not binary:
            return textbook.t_test(means, d.null)
        if d.contrast == "paired":
            return textbook.binomial(int((means > 0).sum()), np.count_nonzero(means), 0.5)
        return textbook.binomial(int(means.sum()), len(means), d.null)


def _answered_mean(values: Array) -> Any:
    """Return the mean along the last axis, which is NaN where every value is."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis=-1) / (~np.isnan(values)).sum(axis=-1)


def _beta(means: Array, correlation: Array | float, rng: Generator) -> Array:
    """Draw rates with these means. `correlation` is their variance as a share of its limit."""
    size, means = 1 / correlation - 1, means.clip(1e-9, 1 - 1e-9)
    return rng.beta(means * size, (1 - means) * size)
