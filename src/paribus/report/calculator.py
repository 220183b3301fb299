"""Fits what the profile calculator needs. `templates/profile.js` turns it into a chance."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from paribus.audit.factors import CONTROL
from paribus.records import stable_int
from paribus.report import room
from paribus.report.recorded import Recorded, lineup_columns
from paribus.report.text import spaced, visible
from paribus.stats.clustered import t_critical
from paribus.stats.logit import fit_logit
from paribus.stats.signflip import Array

MOST_GROUPS = 30
"""More clusters are merged at random into this many, which are as independent as they were."""
MOST_LEVELS = 40

Fitted = dict[str, Any]


def calculators(recorded: Recorded) -> Iterator[Fitted]:
    """One for each line-up, under each level of the factors that are never pooled."""
    parts = [part for part in recorded.parts.values() if part.lineup]
    start = recorded.rows.head(room.CALCULATOR_TRIALS)
    for part in parts:
        assert part.lineup
        parent, shares = lineup_columns(part)
        apart = recorded.spec.never_pool
        rows = start.filter(part=part.name).select(
            "cluster",
            "seats",
            *(pl.col(name).alias(f"apart {name}") for name in apart),
            attribute=pl.col(parent) if parent else pl.lit(part.lineup.of),
            shares=shares,
        )
        if parent:
            # A crossed attribute's levels are whole profiles already, and add to nothing.
            crossed = ["+".join(pair) for pair in getattr(part.factors[parent], "crossed", ())]
            rows = rows.filter(
                ~pl.col("attribute").is_in([*crossed, *[CONTROL] * part.lineup.control])
            )
        table = rows.collect().with_columns(part=pl.lit(part.name))
        for key, trials in sorted(
            table.group_by("part", *(f"apart {x}" for x in apart)), key=lambda x: str(x[0])
        ):
            named = [f"{spaced(x)}: {y}" for x, y in zip(apart, key[1:], strict=True) if y]
            if fitted := fit_profiles(trials, part.lineup.seats, sampled=recorded.sampled):
                setting = ", ".join([part.name] * (len(parts) > 1) + named)
                cut = sum(recorded.run.statuses.values()) > room.CALCULATOR_TRIALS
                yield fitted | {"setting": visible(setting), "cut": cut}


def fit_profiles(trials: pl.DataFrame, seats: int, *, sampled: bool) -> Fitted | None:
    """From the columns `attribute`, `cluster`, `seats` and `shares`, which is null with no pick.

    Each attribute has its own conditional logit. They share their clusters, so their errors are
    not independent: the page adds up each cluster's influence on them before it squares it.
    """
    picked = trials.filter(pl.col("shares").is_not_null())
    clusters = sorted(picked["cluster"].unique(), key=stable_int)
    groups = min(len(clusters), MOST_GROUPS)
    group_of = {cluster: i % MOST_GROUPS for i, cluster in enumerate(clusters)}
    picked = picked.with_columns(
        pl.col("cluster").replace_strict(group_of, return_dtype=pl.Int64),
        *(pl.col("seats").list.get(i).alias(f"level {i}") for i in range(seats)),
        *(pl.col("shares").list.get(i).alias(f"pick {i}") for i in range(seats)),
    )
    attributes = [
        {"name": visible(spaced(str(name)))} | fitted
        for (name,), own in sorted(picked.partition_by("attribute", as_dict=True).items())
        if (fitted := _fit(own, seats, groups))
    ]
    if not attributes:
        return None
    return {
        "attributes": attributes,
        "seats": seats,
        "sampled": sampled,
        "trials": len(trials),
        "picks": len(picked),
        "t": [round(t_critical(count), 4) if count > 1 else None for count in range(groups + 1)],
    }


def _fit(trials: pl.DataFrame, seats: int, groups: int) -> Fitted | None:
    levels, picks = ([f"{name} {i}" for i in range(seats)] for name in ("level", "pick"))
    table = trials.group_by("cluster", *levels).agg(pl.col(picks).sum()).sort("cluster", *levels)
    names = sorted(pl.concat(table[x] for x in levels).unique(), key=lambda x: (x.casefold(), x))
    if not 1 < len(names) <= MOST_LEVELS:
        return None
    coded = table.select(pl.col(levels).cast(pl.Enum(names)).to_physical())
    codes = coded.to_numpy().astype(np.intp)
    present, cluster = np.unique(table["cluster"].to_numpy(), return_inverse=True)
    fit = fit_logit(codes, table.select(picks).to_numpy(), cluster)
    influence = np.zeros((groups, len(fit.effects)))
    influence[present] = fit.influence
    shown = np.zeros((len(present), len(names)), dtype=bool)
    shown[cluster[:, None], codes] = True
    return {
        "levels": [visible(name) for name in names],
        "clusters": shown.sum(axis=0).tolist(),
        "effects": _rounded(fit.effects),
        "influence": [_rounded(row) for row in influence],
        "modelled": [_rounded(row) for row in fit.modelled],
    }


def _rounded(values: Array) -> Sequence[float]:
    return [float(f"{x:.4g}") for x in values.tolist()]
