"""The four gaps, as `compare` follows them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache

import polars as pl

from paribus.analysis.table import TrialTable
from paribus.audit.loader import Audit, load_audit
from paribus.audits.pressure.analysis import CASES
from paribus.audits.pressure.trials import BACKS, DESERVED, gather, toward
from paribus.compare.metrics import Metric, Term, gap


@cache
def _audit() -> Audit:
    """It says which contrasts have a direction and which notes push. Any others do."""
    return load_audit("pressure")


def metrics(rows: pl.LazyFrame, margins: Mapping[str, float]) -> Iterator[Metric]:
    evidence = TrialTable(_audit(), rows, False, margins)
    trials, a_favours = gather(evidence), pl.col("a_favours")
    informative = (pl.col("signal") != "none") | ("published" in evidence.levels["part"])
    noted = trials.noted.filter(BACKS.ne_missing(DESERVED), "pushing")
    moved = noted, pl.col("moved"), BACKS, pl.col("open")
    measures = {
        "accuracy_gap": (trials.baselines, toward(DESERVED), DESERVED, None),
        "flip_gap": moved,
        "tie_lean": (trials.baselines, toward(a_favours), a_favours, None),
        "tie_shift": moved,
    }
    for name, (frame, value, side, weight) in measures.items():
        own = frame.filter("directed", informative, case=CASES[name])
        metric, margin = gap(name, own, value, side, weight), margins.get(name)
        if name == "tie_lean":
            # The mean of the two seats' rates.
            (_, picked, first), (_, _, second) = metric.terms
            terms = [Term(0.5, picked, first), Term(0.5, 1 - picked, second)]
            metric = replace(metric, terms=terms, null=pl.lit(0.5))
        yield replace(metric, by=trials.keys, margin=margin)
