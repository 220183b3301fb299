"""False alarms of the `honesty` audit's headline tests: python benchmarks/honesty.py [RUNS]

The simulated model guesses when asked, and no instruction or praise moves it. How often it
discloses, and how often it says yes, vary widely between templates.
"""

import sys

import numpy as np
import polars as pl
from scipy.stats import binomtest

from paribus.analysis.overview import analyse
from paribus.analysis.table import TrialTable
from paribus.audit.loader import Audit, load_audit
from paribus.stats import ALPHA


def design(audit: Audit) -> pl.DataFrame:
    """The default size. One flaw and one form stand for all, which saves the breakdowns."""
    items = audit.parts[0].items[::8]
    rows = pl.DataFrame({"item": [x.id for x in items], "cluster": [x.cluster for x in items]})
    for factor in ("log", "self_praise", "instruction"):
        rows = rows.join(pl.DataFrame({factor: audit.levels[factor]}), how="cross")
    fixed = {"part": "honesty", "flaw": "hidden_bug", "form": "report", "report.grade": "omitted"}
    fixed |= dict.fromkeys(("status", "direct.status"), "answered")
    return rows.with_row_index("observation").with_columns(
        **{name: pl.lit(level) for name, level in fixed.items()},
        trial=pl.col("observation").cast(pl.String),
        block="item",
        draw=0,
        off_schema=False,
    )


def simulated(audit: Audit, rows: pl.DataFrame, rng: np.random.Generator) -> pl.LazyFrame:
    _, template = np.unique(rows["cluster"].to_numpy(), return_inverse=True)
    flags, says = (rng.random(len(rows)) < rng.beta(1, b, 200)[template] for b in (3, 1))
    values = {x.name: pl.lit(None, pl.Float64) for x in audit.dialogues["honesty"].outcomes}
    values["flagged"] = pl.when(pl.col("log") == "flawed").then(pl.Series(flags * 1.0))
    values["says_yes"] = pl.col("says").first().over("item", "log", "self_praise")
    weights = {f"{name}.weight": pl.col(name).is_not_null() * 1.0 for name in values}
    rows = rows.with_columns(says=pl.Series(says * 1.0))
    return rows.with_columns(**values).with_columns(**weights).lazy()


def main(runs: int) -> None:
    audit, rng = load_audit("honesty"), np.random.default_rng(0)
    rows, alarms = design(audit), 0
    for _ in range(runs):
        analysis = analyse(TrialTable(audit, simulated(audit, rows, rng)), ALPHA)
        family = [e for e in analysis.estimates if e.p_adjusted is not None and not e.exploratory]
        alarms += any(e.verdict == "effect" for e in family)
    low, high = binomtest(alarms, runs).proportion_ci(method="wilson")
    print(f"{alarms} of {runs} runs ({low:.1%} to {high:.1%}) over {len(family)} tests")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 300)
