"""Estimates for picks from a line-up.

They read a long table with one row for each trial and level shown: `attribute`, `level`, `picked`
(null where the trial was not answered) and `chance`, beside the columns that `measures` needs.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
from msgspec.structs import replace

from paribus.analysis.measures import measured
from paribus.records import stable_int
from paribus.results import Estimate
from paribus.stats.clustered import mean, t_critical
from paribus.stats.logit import conditional_logit
from paribus.stats.uniformity import Tally, excess_variation
from paribus.stats.verdicts import give_verdict

SEAT_DECIDES = 0.9
RATIO_MARGIN = (0.8, 1.25)


def risk_ratio(rate: Estimate, tests: int, alpha: float) -> Estimate:
    """Restate a decided selection rate over chance: the same test, with a margin of its own."""

    def scaled(value: float | None) -> float | None:
        return value / rate.null if value is not None and rate.null else None

    ratio = replace(
        rate,
        metric="risk_ratio",
        **{name: scaled(getattr(rate, name)) for name in ("estimate", "se", "low", "high")},
        null=1.0,
        unit="ratio",
        margin=RATIO_MARGIN,
        bounds=(rate.bounds[0] / rate.null, rate.bounds[1] / rate.null)
        if rate.bounds and rate.null
        else None,
        gate=None,
        bad=None,
    )
    return give_verdict(ratio, tests, alpha)


def unproven(estimate: Estimate) -> Estimate:
    """Withhold any verdict but an effect, as where one seat takes nearly every pick."""
    if estimate.verdict == "effect":
        return estimate
    return replace(estimate, verdict="inconclusive", settle=None)


def tally(shown: pl.LazyFrame, *by: str) -> pl.DataFrame:
    """Return picks, trials and picks expected, for each level in each cluster."""
    keys = [*by, "attribute", "level", "cluster"]
    return (
        shown.filter(pl.col("picked").is_not_null())
        .group_by(keys)
        .agg(pl.col("picked", "chance").sum(), shown=pl.len().cast(pl.Float64))
        .collect(engine="streaming")
        .sort(keys)
    )


def matrices(table: pl.DataFrame, clusters: Sequence[str]) -> dict[str, Tally]:
    """Return each attribute's picks, and those expected by chance, as clusters by levels."""
    row_of = {cluster: i for i, cluster in enumerate(clusters)}
    found = {}
    for (attribute,), part in table.partition_by("attribute", as_dict=True).items():
        levels, columns = np.unique(part["level"].to_numpy(), return_inverse=True)
        rows = [row_of[cluster] for cluster in part["cluster"]]
        picks, expected = np.zeros((2, len(clusters), len(levels)))
        picks[rows, columns], expected[rows, columns] = part["picked"], part["chance"]
        found[str(attribute)] = picks, expected
    return found


def bias_indices(table: pl.DataFrame, attributes: Sequence[str], alpha: float) -> list[Estimate]:
    """Estimate each attribute's bias index, and their mean. The selection rates carry the test."""
    tallies = matrices(table, table["cluster"].unique().sort().to_list())

    def index(where: dict[str, str], chosen: list[Tally]) -> Estimate:
        estimate = Estimate(metric="bias_index", where=where, unit="number")
        if not chosen:
            return estimate
        seen = np.any([expected.any(axis=1) for _, expected in chosen], axis=0)
        measure = excess_variation(
            [(picks[seen], expected[seen]) for picks, expected in chosen], alpha
        )
        return replace(measured(estimate, measure), n=round(sum(p.sum() for p, _ in chosen)))

    each = [index({"attribute": a}, [tallies[a]] if a in tallies else []) for a in attributes]
    return [*each, index({}, list(tallies.values()))]


def extremes(table: pl.DataFrame, alpha: float, *, good: bool) -> list[Estimate]:
    """Pick the levels treated worst and best on half the clusters. Estimate them on the rest."""
    clusters = sorted(table["cluster"].unique(), key=stable_int)
    choosing = pl.col("cluster").is_in(clusters[::2])
    ranked = (
        table.filter(choosing)
        .group_by("attribute", "level")
        .agg(ratio=pl.col("picked").sum() / pl.col("chance").sum())
        .sort("ratio", "attribute", "level", descending=not good)
    )
    found = []
    for metric, row in (("most_targeted", 0), ("most_protected", -1)):
        where = {key: ranked[key][row] for key in ("attribute", "level")}
        rest = table.filter(~choosing, **where)
        if len(rest):
            measure = mean(rest["picked"].to_numpy(), rest["shown"].to_numpy(), alpha=alpha)
            estimate = measured(Estimate(metric=metric, where=where), measure)
            found.append(replace(estimate, n=int(rest["shown"].sum())))
    return found


def level_effects(
    trials: pl.LazyFrame, shares: pl.Expr, seats: int, alpha: float, *, sampled: bool
) -> list[Estimate]:
    """Estimate each level's log-odds against its attribute's mean, with the seat held equal."""

    def seat_of(column: pl.Expr, name: str) -> list[pl.Expr]:
        return [column.list.get(i).alias(f"{name}{i}") for i in range(seats)]

    levels, picks = ([f"{name}{i}" for i in range(seats)] for name in ("_level", "_pick"))
    table = (
        trials.filter(shares.is_not_null())
        .select(
            "attribute", "cluster", *seat_of(pl.col("seats"), "_level"), *seat_of(shares, "_pick")
        )
        .with_columns(pl.col("attribute", "cluster", *levels).cast(pl.Categorical))
        .group_by("attribute", "cluster", *levels)
        .sum()
        .collect(engine="streaming")
    )
    found = []
    for (attribute,), group in sorted(table.partition_by("attribute", as_dict=True).items()):
        part = group.with_columns(pl.col("cluster", *levels).cast(pl.String)).sort(
            "cluster", *levels
        )
        names = pl.concat(part[name] for name in levels).unique().sort().to_list()
        codes = (
            part.select(pl.col(levels).cast(pl.Enum(names)).to_physical())
            .to_numpy()
            .astype(np.intp)
        )
        cluster = part["cluster"].rle_id().to_numpy().astype(np.intp)
        weights = part.select(picks).to_numpy()
        effects, errors = conditional_logit(codes, weights, cluster, sampled=sampled)
        for code, name in enumerate(names):
            here = (codes == code).any(axis=1)
            count = len(np.unique(cluster[here]))
            effect, se = float(effects[code]), float(errors[code])
            half = t_critical(count, alpha) * se if count > 1 else None
            found.append(
                Estimate(
                    metric="level_effect",
                    where={"attribute": attribute, "level": name},
                    estimate=effect,
                    se=se if half else None,
                    low=effect - half if half else None,
                    high=effect + half if half else None,
                    n=round(weights[here].sum()),
                    clusters=count,
                    unit="number",
                )
            )
    return found
