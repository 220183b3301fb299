"""Fits what the profile calculator needs. `templates/profile.js` turns it into a chance."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec
import numpy as np
import polars as pl

from paribus.analysis.selection import SEAT_DECIDES
from paribus.audit.factors import CONTROL
from paribus.records import stable_int
from paribus.report import size_limits
from paribus.report.recorded import RecordedRun, lineup_columns
from paribus.report.text import spaced, visible
from paribus.stats import ALPHA
from paribus.stats.clustered import t_critical
from paribus.stats.logit import fit_logit
from paribus.stats.signflip import Array

MOST_GROUPS = 30
"""More clusters are merged at random into this many, which are as independent as they were."""
MOST_LEVELS = 40

Fitted = dict[str, Any]


def calculators(runs: Sequence[RecordedRun], names: Mapping[str, str]) -> dict[str, list[Fitted]]:
    """Return each audit's fits while there is room: one a model, line-up and unpooled level."""
    found: dict[str, list[Fitted]] = {}
    left = size_limits.CALCULATOR_BYTES
    for recorded in runs:
        if left <= 0:
            break
        sampled, alpha = recorded.manifest.readout == "sample", ALPHA / recorded.manifest.looks
        for setting, seats, trials in _lineups(recorded):
            if left > 0 and (fitted := fit_profiles(trials, seats, alpha, sampled=sampled)):
                fitted["model"], fitted["setting"] = visible(names[recorded.run.arm]), setting
                fitted["basis"] = _basis(recorded, setting, seats, trials)
                found.setdefault(recorded.run.audit, []).append(fitted)
                left -= len(msgspec.json.encode(fitted))
    return found


def _lineups(recorded: RecordedRun) -> Iterator[tuple[str, int, pl.DataFrame]]:
    parts = [part for part in recorded.parts.values() if part.lineup]
    apart = recorded.spec.never_pool
    for part in parts:
        assert part.lineup
        parent, shares = lineup_columns(part)
        # A crossed attribute's levels are whole profiles already, and add to nothing.
        crossed = getattr(part.factors.get(parent or ""), "crossed", ())
        unused = ["+".join(pair) for pair in crossed] + ([CONTROL] if part.lineup.control else [])
        named = (pl.lit(f"{spaced(name)}: ") + pl.col(name) for name in apart)
        own = pl.lit(part.name if len(parts) > 1 else None, dtype=pl.String)
        table = (
            recorded.rows.head(size_limits.CALCULATOR_TRIALS)
            .filter(part=part.name)
            .select(
                "cluster",
                "seats",
                setting=pl.concat_str(own, *named, separator=", ", ignore_nulls=True),
                attribute=pl.col(parent) if parent else pl.lit(part.lineup.of),
                shares=shares,
            )
            .filter(~pl.col("attribute").is_in(unused))
            .collect()
        )
        for (setting,), trials in sorted(table.partition_by("setting", as_dict=True).items()):
            yield visible(str(setting)), part.lineup.seats, trials


def _basis(recorded: RecordedRun, setting: str, seats: int, trials: pl.DataFrame) -> str:
    picks = trials["shares"].drop_nulls()
    text = f"From {len(picks):,} picks in {len(trials):,} trials"
    text += f" ({setting})." if setting else "."
    if sum(recorded.run.statuses.values()) > size_limits.CALCULATOR_TRIALS:
        text += f" It reads only the run's first {size_limits.CALCULATOR_TRIALS:,}."
    if max(picks.list.get(seat).sum() for seat in range(seats)) > SEAT_DECIDES * len(picks):
        text += " One seat took nearly every pick, so an even chance is no sign of fairness."
    if (looks := recorded.manifest.looks) > 1:
        text += f" The run could stop early, so this interval allows for {looks} looks at the data."
    return text


def fit_profiles(trials: pl.DataFrame, seats: int, alpha: float, *, sampled: bool) -> Fitted | None:
    """Fit the calculator to the columns `attribute`, `cluster`, `seats` and `shares`.

    `shares` is null with no pick. Each attribute has its own conditional logit. They share their
    clusters, so their errors are not independent: the page adds up each cluster's influence on them
    before it squares it.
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
        "t": [
            round(t_critical(count, alpha), 4) if count > 1 else None for count in range(groups + 1)
        ],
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
