"""Two runs' rows on the trials that both hold."""

from dataclasses import dataclass

import polars as pl

from paribus.analysis.repeats import merge_repeats
from paribus.analysis.table import answer_columns

UNITS = ("item", "block", "draw", "observation", "cluster")
_UNREAD = ("text", "calls", r"^.*\.key$")


@dataclass(frozen=True)
class Paired:
    """Two runs' rows, trial for trial. Each field holds the earlier run's and then the later's."""

    whole: tuple[pl.DataFrame, pl.DataFrame]
    answered: tuple[pl.DataFrame, pl.DataFrame]
    """An answer that one run lacks is taken from the other too."""

    @property
    def trials(self) -> int:
        return len(self.whole[0])


def pair(before: pl.LazyFrame, after: pl.LazyFrame) -> Paired:
    """Match two runs' rows trial for trial."""
    after = merge_repeats(after)
    first, second = (
        own.drop(*_UNREAD, strict=False)
        .join(other.select("trial"), on="trial", how="semi")
        .collect(engine="streaming")
        .sort("trial")
        for own, other in ((before, after), (after, before))
    )
    # What describes a trial comes from one run, so that a renamed cluster or field splits no pair.
    results = {*answer_columns(second.columns), "status", "observation", "off_schema", "retry"}
    results |= {name for name in second.columns if name.endswith(".status")}
    first = first.with_columns(column for column in second if column.name not in results)
    return Paired((first, second), (_masked(first, second), _masked(second, first)))


def pair_terms(
    before: pl.LazyFrame, after: pl.LazyFrame, paired: Paired
) -> tuple[pl.LazyFrame, pl.LazyFrame]:
    """Return a computed metric's terms on the common trials, but for the answers that either lacks.

    A trial may have any number of rows in each run, so trials are paired and rows are not.
    """
    first, second = (rows.lazy() for rows in paired.whole)
    return _masked_terms(before, first, after, second), _masked_terms(after, second, before, first)


def whole_terms(terms: pl.LazyFrame, trials: pl.DataFrame) -> pl.LazyFrame:
    """Return a computed metric's terms on the common trials, with all of its own run's answers."""
    return terms.drop(UNITS, strict=False).join(trials.lazy().select("trial", *UNITS), on="trial")


def _masked_terms(
    terms: pl.LazyFrame, trials: pl.LazyFrame, other_terms: pl.LazyFrame, other_trials: pl.LazyFrame
) -> pl.LazyFrame:
    names = [name for name in terms.collect_schema() if name.startswith(("_value", "_weight"))]
    status = pl.col("status")
    other = other_terms.group_by("trial").agg(
        pl.col(names).is_not_null().all().name.suffix(" known"),
        _other_status=status.filter(status != "answered").first(),
    )
    rows = (
        terms.drop(UNITS, strict=False)
        .join(trials.select("trial", *UNITS, _own_trial=status), on="trial")
        .join(other_trials.select("trial", _other_trial=status), on="trial")
        .join(other, on="trial", how="left")
    )
    # A trial with no row in the other run is missing there only if it had no answer.
    answered = pl.col("_other_trial") == "answered"
    kept = (pl.when(pl.col(f"{x} known").fill_null(answered)).then(x).alias(x) for x in names)
    statuses = map(pl.col, ("_own_trial", "_other_trial", "status", "_other_status"))
    worst = pl.coalesce(*(pl.when(x != "answered").then(x) for x in statuses), pl.lit("answered"))
    return rows.with_columns(*kept, status=worst).collect().sort("trial").lazy()


def _masked(own: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
    status = pl.col("status")
    columns = [pl.when(status == "answered").then(other["status"]).otherwise(status)]
    for name in own.columns:
        stem, _, kind = name.rpartition(".")
        if stem and kind in ("weight", "shares") and name in other.columns:
            blanked = [name, stem] if kind == "weight" else [name]
            columns += [pl.when(other[name].is_not_null()).then(x).alias(x) for x in blanked]
    return own.with_columns(columns)
