"""Designs whose smallest detectable effect is checked by simulation."""

import numpy as np

from paribus.audits.scaffold import EXAMPLES
from paribus.run.power import detectable_effects
from paribus.run.prepare import prepare
from paribus.stats import ALPHA
from paribus.stats.clustered import difference, mean
from paribus.stats.samples import Cells, sample_error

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

    def with_names():
        """The loan example has four names a side, which are a sample."""
        side, item, name = (x.ravel() for x in np.indices((2, d.clusters, 4)))
        asked = np.full(len(side), n / 4)
        yes = rng.binomial(n // 4, 0.5 + (0.5 - side) * d.effect).astype(float)
        error = sample_error(Cells(side, item, name + 4 * side, yes, asked))
        sides = [(np.bincount(item, yes * (side == x)), weights) for x in (0, 1)]
        return difference(*sides, binary=True, alpha=ALPHA, samples=[error]).p

    def p():
        if d.metric == "approval_gap":
            return with_names()
        if d.null:
            return mean(totals(d.null + d.effect), weights, weights * d.null, alpha=ALPHA).p
        sides = [(totals(0.5 + sign * d.effect / 2), weights) for sign in (1, -1)]
        return difference(*sides, scale=None, alpha=ALPHA).p

    return np.mean([p() < 0.05 / d.tests for _ in range(runs)])
