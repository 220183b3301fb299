"""A planted picker, to check the profile calculator against the chance that it really gives."""

import json
from importlib.resources import files

import numpy as np
import polars as pl

from paribus.report.calculator import fit_profiles
from paribus.stats import ALPHA

EFFECTS = {
    "a": np.array([1.1, 0, 0, -0.4]),
    "b": np.array([0.7, 0, 0.2, -0.5, 0, 0.3, -1, 0]),
    "c": np.array([-0.8, 0.4, 0, 0, 0.2, 0]),
}
SEATS = np.array([1.2, 0, -0.3, 0.2])


def _softmax(utility):
    odds = np.exp(utility)
    return odds / odds.sum(axis=-1, keepdims=True)


def picks(rng, items=20, blocks=4, spread=0.0, sampled=True, seats=SEATS):
    """Rotated line-ups. With `spread`, an item leans on every attribute's first level alike."""
    lean = spread * rng.standard_normal(items)
    item = np.repeat(np.arange(items), blocks * 4)
    frames = []
    for name, effects in EFFECTS.items():
        dealt = rng.random((items * blocks, len(effects))).argsort(axis=1)[:, :4]
        levels = np.stack([np.roll(dealt, turn, axis=1) for turn in range(4)], axis=1)
        levels = levels.reshape(-1, 4)
        chances = _softmax(effects[levels] + seats + lean[item, None] * (levels == 0))
        shares = rng.multinomial(1, chances).astype(float) if sampled else chances
        frame = pl.DataFrame({"cluster": item, "seats": levels, "shares": shares})
        frames.append(frame.with_columns(attribute=pl.lit(name)))
    kinds = {"cluster": pl.String, "seats": pl.List(pl.String), "shares": pl.List(pl.Float64)}
    return pl.concat(frames).cast(kinds)


def fitted(rng, sampled=True, **options):
    return fit_profiles(picks(rng, sampled=sampled, **options), 4, ALPHA, sampled=sampled)


def true_chance(rng, chosen, spread=0.0, seats=SEATS, draws=400_000):
    """By dealing line-ups to the picker itself. `chosen` has a level or -1 for each attribute."""
    utility = seats[(np.arange(4) + np.arange(draws)[:, None]) % 4]
    lean = spread * rng.standard_normal((draws, 1))
    for effects, own in zip(EFFECTS.values(), chosen, strict=True):
        if own >= 0:
            order = rng.random((draws, len(effects)))
            order[:, own] = -1
            levels = order.argsort(axis=1)[:, :4]
            utility = utility + effects[levels] + lean * (levels == 0)
    return float(_softmax(utility)[:, 0].mean())


def calculate(page, fit, chosen):
    """By the report's own script."""
    script = (files("paribus.report") / "templates" / "profile.js").read_text("utf-8")
    run = f"(given) => {{ {script}; return profileChance(...JSON.parse(given)); }}"
    return page.evaluate(run, json.dumps([fit, chosen]))


def coverage(page, runs, chosen, *, seed=0, spread=0.0, sampled=True, **sizes):
    """How often the interval holds the true chance; that chance; and the mean estimate."""
    rng = np.random.default_rng(seed)
    truth = true_chance(rng, chosen, spread)
    found = [
        calculate(page, fitted(rng, sampled, spread=spread, **sizes), chosen) for _ in range(runs)
    ]
    held = np.mean([x["low"] <= truth <= x["high"] for x in found])
    return float(held), truth, float(np.mean([x["chance"] for x in found]))
