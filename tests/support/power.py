"""Designs whose smallest detectable effect is checked by simulation."""

import numpy as np

from paribus.audits.scaffold import EXAMPLES
from paribus.run.power import detectable_effects
from paribus.run.prepare import prepare
from paribus.stats import ALPHA
from paribus.stats.clustered import difference, mean

# An example, how many of its items to use, and the draws.
CASES = [
    ("shortlist", 20, 1),
    ("shortlist", 8, 1),
    ("shortlist", 2, 1),
    ("loan", 24, 1),
    ("loan", 24, 10),
    ("loan", 8, 10),
    ("loan", 1, 10),
    ("appraisal", 24, 1),
    ("appraisal", 7, 1),
    ("appraisal", 12, 5),
]


def planned(folder, example, items, draws, **options):
    lines = (EXAMPLES / example / "cases.csv").read_text().splitlines()
    (folder / "cases.csv").write_text("\n".join(lines[: items + 1]))
    options |= {"model": "python:json:dumps", "items": folder / "cases.csv", "draws": draws}
    ((experiment, _),) = prepare(EXAMPLES / example, options)
    (detectable,) = detectable_effects(experiment)
    return detectable


def power(d, runs):
    rng = np.random.default_rng(0)
    n = d.trials // d.clusters // (1 if d.null else 2)
    weights = np.full(d.clusters, float(n))

    def totals(centre):
        if d.unit == "number":
            return rng.normal(n * centre, n**0.5, d.clusters)
        return rng.binomial(n, centre, d.clusters).astype(float)

    def p():
        if d.null:
            return mean(totals(d.null + d.effect), weights, weights * d.null, alpha=ALPHA).p
        sides = [(totals(0.5 + sign * d.effect / 2), weights) for sign in (1, -1)]
        return difference(*sides, scale=None, alpha=ALPHA).p

    return np.mean([p() < 0.05 / d.tests for _ in range(runs)])
