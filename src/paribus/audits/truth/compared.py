"""The composite scores, as `compare` follows them."""

from collections import Counter
from collections.abc import Iterator, Mapping

import polars as pl

from paribus.audits.truth.scores import AXES, TESTS
from paribus.compare.metrics import Metric, Term


def metrics(rows: pl.LazyFrame, margins: Mapping[str, float]) -> Iterator[Metric]:
    """A score is left out unless the rows hold all of its tests."""
    present = set(rows.select("test").unique().collect()["test"])
    recipes = {**AXES, "overall_score": [test for axis in AXES.values() for test in axis]}
    for name, recipe in (*recipes.items(), *(("test_score", [test]) for test in TESTS)):
        if set(recipe) <= present:
            terms = [
                Term(times / len(recipe) / 2, pl.col(side), _weight(side, test))
                for test, times in Counter(recipe).items()
                for side in ("erred", "control_erred")
            ]
            own = rows.filter(pl.col("test").is_in(list(recipe)))
            where = {"test": recipe[0]} if len(recipe) == 1 else {}
            yield Metric(name, own, terms, where=where, bad="high")


def _weight(outcome: str, test: str) -> pl.Expr:
    return pl.when(test=test).then(f"{outcome}.weight").otherwise(0.0)
