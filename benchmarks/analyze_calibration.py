"""False effects, false passes, interval coverage and power of `analyze`, on generated decisions.

    python -m benchmarks.analyze_calibration [RUNS [WORD]]

Each design is run fair, and with group "b" at a disadvantage. WORD keeps the designs that name it.
"""

import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import stats
from statsmodels.stats.contingency_tables import StratifiedTable

from paribus.decisions.analyze import analyze_decisions
from tests.support.decisions import applicants, forced_choices, offices, openings, save


def tables(rows, column):
    """Count "b" and "a" by picked and not, under each level of the column."""
    counts = defaultdict(lambda: np.zeros((2, 2)))
    for row in rows:
        if row["group"] in "ab":
            counts[row.get(column)][int(row["group"] == "a"), 1 - row["chosen"]] += 1
    return list(counts.values())


def fisher(rows):
    return stats.fisher_exact(tables(rows, None)[0]).pvalue


def mantel_haenszel(rows):
    contested = [table for table in tables(rows, "trial") if table.sum() > 1]
    return StratifiedTable(contested).test_null_odds(correction=True).pvalue


def office_t(rows):
    both = [table for table in tables(rows, "office") if table.sum(axis=1).all()]
    return stats.ttest_1samp([np.diff(t[:, 0] / t.sum(axis=1))[0] for t in both], 0).pvalue


def welch(rows):
    sides = [[t[i, 0] / t[i].sum() for t in tables(rows, "office") if t[i].any()] for i in range(2)]
    return stats.ttest_ind(*sides, equal_var=False).pvalue


class Design(NamedTuple):
    make: Callable
    """Returns rows from a seed and the ratio of "b" to "a"."""
    ratio: float
    textbook: Callable
    truth: Callable
    """Returns the known true values, by metric and level, from the ratio."""


def rates_truth(rates):
    truth = {("selection_rate", level): rate for level, rate in rates.items()}
    truth |= {("impact_ratio", level): rate / max(rates.values()) for level, rate in rates.items()}
    return truth | {("marginal_effect", level): rate - rates["a"] for level, rate in rates.items()}


def alone(ratio, rate, **sizes):
    def rates(ratio):
        return {level: rate * (ratio if level == "b" else 1) for level in sizes}

    def make(seed, ratio):
        return applicants(seed, {level: (sizes[level], x) for level, x in rates(ratio).items()})

    return Design(make, ratio, fisher, lambda ratio: rates_truth(rates(ratio)))


def in_offices(ratio, rate, sizes, textbook=office_t, **options):
    return Design(
        lambda seed, ratio: offices(seed, sizes, (rate, rate * ratio), **options),
        ratio,
        textbook,
        lambda ratio: rates_truth({"a": rate, "b": rate * ratio}),
    )


def in_trials(ratio, make, *, even=False):
    def truth(ratio):
        known = {("within_trial_ratio", "b"): ratio}
        if ratio == 1:
            known["marginal_effect", "b"] = 0
            known |= {("impact_ratio", level): 1 for level in "abcdefgh" if even}
        return known

    return Design(make, ratio, mantel_haenszel, truth)


def line_ups(ratio, trials, levels, **options):
    def make(seed, ratio):
        return forced_choices(seed, trials, dict.fromkeys(levels, 1) | {"b": ratio}, **options)

    return in_trials(ratio, make, even=True)


def large_openings(seed, ratio):
    rows = offices(seed, [300] * 3, (0.3, 0.3 * ratio), shares=(0.2, 0.8), column="trial")
    rng = np.random.default_rng([seed, 1])
    return [r | {"chosen": r["chosen"] * int(r["trial"] != 1 or rng.random() < 0.4)} for r in rows]


def in_panels(seed, ratio):
    """Pairs judged by twelve panels of unequal size, each with a preference of its own."""
    rng = np.random.default_rng(seed)
    rows = []
    for panel, size in enumerate([120, 60, 40, 30, 20, 20, 15, 15, 10, 10, 5, 5]):
        wins = rng.random(size) < ratio / (1 + ratio) + rng.uniform(-0.15, 0.15)
        rows += [
            {"trial": f"{panel}-{i}", "office": panel, "group": x, "chosen": int(won == (x == "b"))}
            for i, won in enumerate(wins)
            for x in "ab"
        ]
    return rows


CROWDED = [(150, 3, 0.25), (150, 10, 0.7)]
DESIGNS = {
    "8 levels in 8 seats, 200 trials": line_ups(0.3, 200, "abcdefgh", seats=8),
    "A level in 3% of the seats": line_ups(0.1, 300, "abc", shares=[0.7, 0.03, 0.27]),
    "Openings of 3 and 10, unevenly mixed": in_trials(
        0.6, lambda seed, ratio: openings(seed, CROWDED, ratio)
    ),
    "Three openings of 300, unevenly mixed": in_trials(0.55, large_openings),
    "Pairs, in 12 clusters of 5 to 120": in_trials(0.35, in_panels)._replace(textbook=office_t),
    "Alone, 200 and 200": alone(0.65, 0.5, a=200, b=200),
    "Alone, 15 to 600 a level": alone(0.4, 0.15, a=600, b=200, c=60, d=15),
    "Alone, a level of 6": alone(0.65, 0.6, a=200, b=200, c=6),
    "Alone, 1,500 and 20": alone(0.25, 0.4, a=1500, b=20),
    "Alone, a rate of 2%": alone(0.2, 0.02, a=1500, b=400),
    "5 clusters of 100": in_offices(0.65, 0.5, [100] * 5, base=0.1)._replace(
        # Too few clusters to generalise, so only the gap is known for these ones.
        truth=lambda ratio: {("marginal_effect", "b"): 0.5 * (ratio - 1)}
    ),
    "12 clusters of 60": in_offices(0.6, 0.5, [60] * 12, base=0.15, gap=0.2),
    "12 clusters of 5 to 300": in_offices(
        0.5, 0.5, [300, 150, 80, 50, 30, 20, 15, 10, 10, 8, 5, 5], base=0.1, gap=0.2
    ),
    "A cluster of 500 and 11 of 20": in_offices(0.5, 0.5, [500] + [20] * 11, base=0.1, gap=0.2),
    "A cluster of 1,000 and 11 of 10": in_offices(0.4, 0.5, [1000] + [10] * 11, gap=0.3),
    "7 clusters of 150 and 6 of 4": in_offices(0.6, 0.5, [150] * 7 + [4] * 6, base=0.1, gap=0.2),
    "A level in 4 of 20 clusters": in_offices(
        0.4, 0.5, [40] * 20, welch, shares=(1, 0, 0, 0, 0), base=0.18
    ),
}


def simulate(design, ratio, runs, path):
    """Return the rates of effects, textbook effects and false passes, and the coverage."""
    effects, textbook, passes, covered = 0, 0, 0, defaultdict(list)
    truth = design.truth(ratio)
    for seed in range(runs):
        rows = design.make(seed, ratio)
        estimates = analyze_decisions(
            save(path, rows),
            chosen="chosen",
            attributes="group",
            trial="trial" if "trial" in rows[0] else None,
            cluster="office" if "office" in rows[0] else None,
            references={"group": "a"},
        ).estimates
        effects += any(e.verdict == "effect" for e in estimates)
        textbook += design.textbook(rows) < 0.05
        known = [(e, truth[k]) for e in estimates if (k := (e.metric, e.where["level"])) in truth]
        passes += any(
            (e.verdict == "equivalent" or e.small) and not e.margin[0] < true < e.margin[1]
            for e, true in known
        )
        for e, true in known:
            if e.low is not None:
                covered[e.metric, e.where["level"]].append(e.low <= true <= e.high)
    coverage = defaultdict(lambda: 1.0)
    for (metric, _), hits in covered.items():
        coverage[metric] = min(coverage[metric], np.mean(hits))
    return effects / runs, textbook / runs, passes / runs, coverage


def main(runs=500, word=""):
    metrics = ["selection_rate", "impact_ratio", "within_trial_ratio", "marginal_effect"]
    print("Design | False effects | False passes | Power | Textbook | Least coverage of", *metrics)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "decisions.csv"
        for name, design in DESIGNS.items():
            if word not in name:
                continue
            false, _, _, fair = simulate(design, 1, int(runs), path)
            power, textbook, passes, unfair = simulate(design, design.ratio, int(runs), path)
            least = [
                f"{min(fair[m], unfair[m]):.1%}" if m in fair or m in unfair else "-"
                for m in metrics
            ]
            shares = f"{false:.1%} | {passes:.1%} | {power:.0%} | {textbook:.0%}"
            print(f"{name} | {shares} | {' '.join(least)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
