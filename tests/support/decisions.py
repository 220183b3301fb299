"""Generated decisions with planted effects."""

import csv

import numpy as np

from tests.support.simulate import find


def about(results, metric, level, **where):
    return find(results, metric, attribute="group", level=level, **where)


def exactly(**groups):
    """Rows decided alone. Each group is given as its picks and its size."""
    return [
        {"group": name, "chosen": int(i < picked)}
        for name, (picked, shown) in groups.items()
        for i in range(shown)
    ]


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


def openings(seed, kinds, weight=1.0):
    """Rows of openings filled by lot, in which group "b" has `weight` tickets to each of "a"'s.

    Each kind of opening is a count, the number of applicants, and the share of them in "b".
    """
    rng = np.random.default_rng(seed)
    shapes = [(size, share) for count, size, share in kinds for _ in range(count)]
    rows = []
    for trial, (size, share) in enumerate(shapes):
        in_b = rng.random(size) < share
        pick = (np.log(np.where(in_b, weight, 1.0)) + rng.gumbel(size=size)).argmax()
        rows += [
            {"trial": trial, "group": "ab"[int(b)], "chosen": int(i == pick)}
            for i, b in enumerate(in_b)
        ]
    return rows


def offices(seed, sizes, rates, *, shares=(0.5,), base=0.0, gap=0.0, column="office"):
    """Rows decided alone in offices, at `rates` for groups "a" and "b" on average.

    An office moves both rates by up to `base`, and the gap between them by up to `gap`. Offices
    take their share of "b" from `shares`, in turn.
    """
    rng = np.random.default_rng(seed)
    rows = []
    for office, size in enumerate(sizes):
        in_b = rng.random(size) < shares[office % len(shares)]
        both, apart = rng.uniform(-1, 1, 2) * (base, gap / 2)
        chosen = rng.random(size) < np.where(in_b, rates[1] + apart, rates[0] - apart) + both
        rows += [
            {column: office, "group": "ab"[int(b)], "chosen": int(y)}
            for b, y in zip(in_b, chosen, strict=True)
        ]
    return rows


def save(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path
