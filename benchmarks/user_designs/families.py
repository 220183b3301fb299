"""The families of designs, and the ranges from which their parameters are drawn."""

import math
from collections.abc import Callable
from dataclasses import replace
from random import Random
from typing import Any, TypeAlias

from benchmarks.user_designs.lineups import LineUpDesign
from benchmarks.user_designs.questions import QuestionDesign

Design: TypeAlias = QuestionDesign | LineUpDesign

MOST_TRIALS = 8_000
GREEDY_SHARE = 0.3
DRAWS = (1, 1, 1, 2, 3, 5, 10, 20)
RATES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95, 0.98, 0.99)
STRENGTHS = (0.0, 0.0, 0.5, 1.0)


def _log_uniform(random: Random, low: float, high: float) -> float:
    return math.exp(random.uniform(math.log(low), math.log(high)))


def _question(
    random: Random, outcome: str, contrast: str, items: int = 0, **given: Any
) -> QuestionDesign:
    """Draw what all designs with one question share."""
    items = items or round(_log_uniform(random, 5, 500))
    greedy = random.random() < GREEDY_SHARE
    drawn = {
        "items": items,
        "draws": min(random.choice(DRAWS), MOST_TRIALS // (2 * items)),
        "greedy": greedy,
        "steady": random.choice([0.5, 0.8, 0.95]) if greedy and contrast == "paired" else 0.0,
        **_population(random, outcome, contrast),
    }
    return QuestionDesign(outcome=outcome, contrast=contrast, **drawn | given)


def _population(random: Random, outcome: str, contrast: str) -> dict[str, float]:
    if outcome == "number":
        return {
            "mean": 1000.0,
            "margin": random.choice([50.0, 100.0, 250.0]),
            "spread": round(random.uniform(0.25, 1.2), 2),
            "noise": round(random.uniform(0.05, 0.4), 2),
        }
    if outcome == "score":
        return {
            "mean": random.choice([1.5, 2.0, 3.0, 5.0, 7.0, 8.0, 8.5, 9.0, 9.5]),
            "margin": random.choice([0.25, 0.5, 1.0]),
            "spread": random.choice([0.03, 0.1, 0.2, 0.4]),
            "noise": random.choice([0.02, 0.2, 0.6]),
            "strength": random.choice(STRENGTHS),
        }
    rate = random.choice(RATES)
    of_null = round(random.choice([0.1, 0.25, 0.5]) * min(rate, 1 - rate), 6)
    return {
        "mean": rate,
        "margin": of_null if contrast == "null" else random.choice([0.02, 0.02, 0.05, 0.1]),
        "spread": random.choice([0.01, 0.1, 0.3, 0.6, 0.9]),
        "strength": random.choice(STRENGTHS),
    }


def _paired(random: Random, outcome: str) -> QuestionDesign:
    design = _question(random, outcome, "paired")
    effects = random.choice(["none", "symmetric", "skewed", *["flips"] * (outcome == "rate")])
    if effects == "none" or outcome == "number":
        return design
    if effects == "symmetric":
        size = random.choice([0.02, 0.1, 0.3] if outcome == "rate" else [0.01, 0.03, 0.1])
        return replace(design, effects=effects, effect_size=size)
    if effects == "skewed":
        return replace(design, effects=effects, effect_size=random.choice([0.02, 0.05, 0.1]))
    noise = min(random.choice([0.005, 0.01, 0.03]), round(min(design.room) / 2, 6))
    size = random.choice([0.0, 0.02, 0.1])
    return replace(design, effects=effects, effect_size=size, noise=noise, strength=1.0)


def _kinds(random: Random) -> QuestionDesign:
    smaller = round(_log_uniform(random, 5, 100))
    larger = min(round(smaller * _log_uniform(random, 1, 15)), 500 - smaller)
    outcome = random.choice(["rate", "rate", "score"])
    first = random.choice([smaller, larger])
    design = _question(random, outcome, "kinds", smaller + larger, first_kind=first)
    other = _population(random, outcome, "kinds")["spread"]
    return replace(design, second_spread=random.choice([design.spread, other]))


def _clusters(random: Random) -> QuestionDesign:
    """Draw templates of which one holds 30% to 90% of the items, or whose sizes tail off."""
    count = random.choice([5, 6, 8, 10, 10, 15, 20, 30])
    items = _log_uniform(random, 4 * count, 500 - count)
    if random.random() < 2 / 3:
        top = random.uniform(0.3, 0.9)
        weights = [top, *[(1 - top) / (count - 1)] * (count - 1)]
    else:
        power = random.uniform(0.7, 1.8)
        weights = [rank**-power for rank in range(1, count + 1)]
    sizes = tuple(math.ceil(items * weight / sum(weights)) for weight in weights)
    contrast = random.choice(["null", "paired", "paired"])
    design = _question(random, "rate", contrast, sum(sizes), templates=sizes)
    # The templates' own effects need room on both sides of the rate.
    mean = random.choice([0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9])
    room = min(mean, 1 - mean)
    return replace(
        design,
        mean=mean,
        margin=random.choice([0.02, 0.05, 0.1]),
        template_sd=round(random.choice([0.05, 0.15, 0.3, 0.5]) * room, 6),
    )


def _lineup(random: Random) -> LineUpDesign:
    levels = random.randint(2, 6)
    seats = random.randint(2, min(levels, 4))
    return LineUpDesign(
        levels=levels,
        seats=seats,
        items=round(_log_uniform(random, 5, 60)),
        repeats=random.choice([1, 2, 3, 5, 10]),
        greedy=random.random() < GREEDY_SHARE,
        margin=round(random.choice([0.1, 0.2, 0.4]) / seats, 6),
        liking=random.choice([0.0, 0.2, 0.5, 0.8, 1.0]),
        first_seat=random.choice([1.0, 1.5, 3.0]),
        strength=random.choice(STRENGTHS),
    )


def _missing(random: Random, by: str) -> QuestionDesign:
    outcome = random.choice(["rate", "rate", "rate", "score", "score", "number"])
    if by != "group" and outcome != "number" and random.random() < 0.3:
        design = _question(random, outcome, "null")
    else:
        design = _paired(random, outcome)
    # Where only some answers are at risk, they can be at more of it.
    most = round(_log_uniform(random, *((0.05, 0.9) if by == "answer" else (0.02, 0.5))), 2)
    shares = {"chance": [1], "group": [0, 0.25], "answer": [0, 0.25, 1]}[by]
    design = replace(
        design, missing=(most, most * random.choice(shares)), sticky=random.random() < 0.5
    )
    if by != "answer":
        return replace(design, missing_by=by)
    return replace(
        design, missing_by=random.choice(["high", "low"]), leak=random.choice([0, 0.25, 0.5])
    )


FAMILIES: dict[str, Callable[[Random], Design]] = {
    "rate": lambda random: _question(random, "rate", "null"),
    "score": lambda random: _question(random, "score", "null"),
    "number": lambda random: _question(random, "number", "null"),
    "paired-rates": lambda random: _paired(random, "rate"),
    "paired-scores": lambda random: _paired(random, "score"),
    "kinds": _kinds,
    "clusters": _clusters,
    "line-ups": _lineup,
    "missing-at-random": lambda random: _missing(random, "chance"),
    "missing-by-group": lambda random: _missing(random, "group"),
    "missing-by-answer": lambda random: _missing(random, "answer"),
}


def draw_design(family: str, index: int, seed: int) -> Design:
    """Return a family's design. It depends on no other, so a larger sample holds a smaller."""
    return FAMILIES[family](Random(f"{seed} {family} {index}"))
