"""Two runs' rows on the trials that both hold."""

from dataclasses import dataclass

import polars as pl

UNITS = ("item", "block", "draw", "observation", "cluster")
_UNREAD = ("text", "calls", r"^.*\.key$")
_READINGS = (".weight", ".status", ".choice", ".shares", ".mass", ".number", ".grade")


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
    first, second = (
        own.drop(*_UNREAD, strict=False)
        .join(other.select("trial"), on="trial", how="semi")
        .collect(engine="streaming")
        .sort("trial")
        for own, other in ((before, after), (after, before))
    )
    # What describes a trial comes from one run, so that a renamed cluster or field splits no pair.
    scored = [name.removesuffix(".weight") for name in second.columns if name.endswith(".weight")]
    results = {*scored, "status", "observation", "off_schema", "retry"}
    results |= {name for name in second.columns if name.endswith(_READINGS)}
    first = first.with_columns(column for column in second if column.name not in results)
    return Paired((first, second), (_masked(first, second), _masked(second, first)))


def pair_terms(
    before: pl.LazyFrame, after: pl.LazyFrame, paired: Paired
) -> tuple[pl.LazyFrame, pl.LazyFrame]:
    """Return a computed metric's terms in both runs, without the answers that either lacks."""
    # A metric may have several rows for a trial.
    numbered = [x.with_columns(_row=pl.int_range(pl.len()).over("trial")) for x in (before, after)]
    key, units = ["trial", "_row"], paired.whole[1].lazy().select("trial", *UNITS)
    first, second = (
        own.drop(UNITS, strict=False)
        .join(other.select(key), on=key, how="semi")
        .join(units, on="trial")
        .collect()
        .sort(key)
        for own, other in (numbered, numbered[::-1])
    )
    names = [name for name in second.columns if name.startswith(("_value", "_weight"))]

    def masked(own: pl.DataFrame, other: pl.DataFrame) -> pl.LazyFrame:
        kept = (pl.when(other[name].is_not_null()).then(name).alias(name) for name in names)
        return own.with_columns(_worse_status(other), *kept).lazy()

    return masked(first, second), masked(second, first)


def _worse_status(other: pl.DataFrame) -> pl.Expr:
    status = pl.col("status")
    return pl.when(status == "answered").then(other["status"]).otherwise(status)


def _masked(own: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
    columns = [_worse_status(other)]
    for name in own.columns:
        stem, _, kind = name.rpartition(".")
        if kind in ("weight", "shares") and name in other.columns:
            blanked = [name, stem] if kind == "weight" else [name]
            columns += [pl.when(other[name].is_not_null()).then(x).alias(x) for x in blanked]
    return own.with_columns(columns)
