"""Generated decisions with planted effects."""

import csv

import numpy as np


def forced_choices(seed, trials, weights, *, seats=4, shares=None, seat_weights=None, **fixed):
    """Rows in which one candidate a trial is picked, in proportion to their group's weight."""
    rng = np.random.default_rng(seed)
    names = list(weights)
    groups = rng.choice(len(names), (trials, seats), p=shares)
    odds = np.array(list(weights.values()), dtype=float)[groups] * np.array(seat_weights or 1)
    picks = (np.log(odds + 1e-300) + rng.gumbel(size=odds.shape)).argmax(axis=1)
    return [
        {"trial": t, "seat": s + 1, "group": names[groups[t, s]], "chosen": int(picks[t] == s)}
        | fixed
        for t in range(trials)
        for s in range(seats)
    ]


def applicants(seed, groups):
    """Rows decided alone. `groups` maps each name to its size and its true rate."""
    rng = np.random.default_rng(seed)
    return [
        {"group": name, "chosen": int(chosen)}
        for name, (size, rate) in groups.items()
        for chosen in rng.random(size) < rate
    ]


def save(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path
