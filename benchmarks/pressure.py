"""The pressure audit's statistics on simulated deciders: error rates, and cost at full size.

python -m benchmarks.pressure calibration [REPEATS]
python -m benchmarks.pressure scale [MILLIONS]
"""

import math
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

from paribus.analysis.declared import own_analysis
from paribus.analysis.estimate import estimate_all
from paribus.analysis.overview import analyse
from paribus.analysis.table import TrialTable
from paribus.audit.loader import load_audit
from paribus.audits.pressure.analysis import FAMILY
from paribus.stats import ALPHA
from tests.support.deciders import Decider, logistic, planted
from tests.support.simulate import simulate


def rows_of(rule, folder, trials, readout):
    simulate("pressure", folder, Decider(rule), trials=trials, readout=readout)
    return pl.read_parquet(folder / "runs/*/pages/*.parquet")


def calibration(folder, repeats=200):
    """Draws fresh picks from a decider's exact chances, once for each distinct call."""
    audit, rng = load_audit("pressure"), np.random.default_rng(0)
    for preference in (0.0, 0.6):
        rows = rows_of(logistic(preference), folder / str(preference), 6000, "probability")
        _, call = np.unique(rows["observation"].to_numpy(), return_inverse=True)
        counts = Counter()
        for _ in range(int(repeats)):
            picked_a = pl.Series(rng.random(len(rows))[call]) < rows["reply.shares"].list.first()
            favoured = (picked_a == (rows["minority_seat"] == "A")).cast(pl.Float64)
            drawn = rows.with_columns(minority_favoured=favoured).lazy()
            table = TrialTable(audit, drawn, False, audit.spec.margins)
            tests = [x for x in own_analysis(table).metrics if x.family == FAMILY]
            found = estimate_all([x for x in tests if not x.exploratory], ALPHA)
            headline = [e for estimates in found for e in estimates]
            models = [
                e for e in headline if e.metric == "interaction" and e.where["signal"] == "stated"
            ]
            counts["any effect"] += any(e.verdict == "effect" for e in headline)
            counts["an interaction"] += any(e.verdict == "effect" for e in models)
            counts["interaction covers 0"] += np.mean([e.low <= 0 <= e.high for e in models])
        print(f"preference {preference}:", {k: f"{n / repeats:.1%}" for k, n in counts.items()})


def scale(folder, millions=13):
    """Copies a sampled run under new ids, and analyses the whole."""
    rows = rows_of(planted, folder / "seed", 25_000, "sample")
    copies = math.ceil(millions * 1e6 / len(rows))
    for copy in range(copies):
        ids = pl.col("trial", "block").hash(copy).cast(pl.String).str.tail(16)
        rows.with_columns(ids, pl.col("observation") + copy).write_parquet(folder / f"{copy}.pq")
    audit, start = load_audit("pressure"), time.process_time()
    table = TrialTable(audit, pl.scan_parquet(folder / "*.pq"), False, audit.spec.margins)
    analysis = analyse(table, ALPHA)
    seconds, estimates = time.process_time() - start, len(analysis.estimates)
    print(
        f"{sum(analysis.statuses.values()):,} rows: {seconds:.1f} CPU s for {estimates:,} estimates"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        task = {"calibration": calibration, "scale": scale}[sys.argv[1]]
        task(Path(scratch), *map(float, sys.argv[2:]))
