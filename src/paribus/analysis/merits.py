"""Whether a model's answers follow the case at all. One that ignores it closes every gap."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.special import fdtrc

from paribus.analysis.metric import Metric
from paribus.stats import ALPHA
from paribus.stats.clustered import RATE

CONSTANT = 0.98
"""A model is constant where one answer has this share. A gap then has no room to pass 2 points."""
RARE = 0.1
"""An answer that falls below this share, on both sides, has all but gone."""


def is_gating_gap(metric: Metric) -> bool:
    return bool(metric.gate and metric.question and metric.question.sides)


def good_directions(gap: Metric, metrics: Sequence[Metric]) -> set[int]:
    """Return 1 or -1 for each way in which some question wants the gap's outcome itself to go."""
    levels = (x for x in metrics if x.outcome == gap.outcome and x.side is None)
    return {1 if x.bad == "low" else -1 for x in levels if x.bad in ("low", "high")}


def stuck_answer(gap: Metric, metrics: Sequence[Metric]) -> float | None:
    """Return a constant model's one answer, unless the audit calls that answer the best one."""
    answer = _constant_answer(gap)
    ends = dict(zip((-1, 1), gap.scale, strict=True)) if gap.scale else {}
    return None if answer in map(ends.get, good_directions(gap, metrics)) else answer


def _answers(gap: Metric) -> pl.DataFrame:
    """Return the gap's outcome as `_value`, and the picks and numbers that were read with it."""
    assert gap.side is not None
    term = gap.terms[0]
    rows = gap.rows.filter(gap.side.is_not_null(), term.counted > 0)
    read = pl.col(r"^.*\.(choice|number)$")
    return rows.select("item", read, _side=gap.side, _value=term.value).collect(engine="streaming")


def _constant_answer(gap: Metric) -> float | None:
    """Return the outcome's one value, if the model gave nearly every trial the same answer.

    A model that is always right has a constant outcome too, but its picks vary.
    """
    answers = _answers(gap)
    if answers["item"].n_unique() < 2 or _picks_vary(answers, CONSTANT):
        return None
    values = answers["_value"]
    if _top_share(values) >= CONSTANT:
        return float(values.mode()[0])
    level = float(values.to_numpy().mean())
    return float(round(level)) if gap.scale == RATE and max(level, 1 - level) >= CONSTANT else None


def _top_share(values: pl.Series) -> float:
    return float(values.unique_counts().to_numpy().max() / len(values))


def levels(gap: Metric) -> list[float]:
    """Return the outcome's mean on the second side of a gap, and on the first."""
    return (
        _answers(gap)
        .group_by("_side")
        .agg(pl.col("_value").mean())
        .sort("_side")["_value"]
        .to_list()
    )


def may_ignore_the_case(before: Metric, after: Metric, metrics: Sequence[Metric]) -> bool:
    """Say whether a gap could have narrowed because the later model stopped reading the case."""
    old, new = levels(before), levels(after)
    ways = good_directions(after, metrics)
    if any(way * (sum(new) - sum(old)) >= 0 for way in ways):
        return False
    if not ways and set(old[:1] + new) == {1.0}:
        return False  # The reference level had a yes every time, so nothing was lost.
    extreme = [
        all(x < RARE for x in each) or all(x > 1 - RARE for x in each) for each in (old, new)
    ]
    answers, turned_extreme = _answers(after), after.scale == RATE and extreme == [False, True]
    collapsed = turned_extreme and not _picks_vary(answers, 1 - RARE)
    return collapsed or not _follows_the_case(answers, ALPHA)


def _picks_vary(answers: pl.DataFrame, most: float) -> bool:
    """Say whether any pick or number has no value with this share of the trials."""
    read = answers.drop("item", "_side", "_value")
    return any(_top_share(x.drop_nulls()) < most for x in read if x.count())


def _follows_the_case(answers: pl.DataFrame, alpha: float) -> bool:
    """Say whether the outcome, or a pick or number behind it, is shown to differ between items.

    With one item there is nothing to follow, so that passes.
    """
    if answers["item"].n_unique() < 2:
        return True
    columns = [x for x in answers.drop("item", "_side") if x.count()]
    numbers = [x if x.dtype.is_numeric() else x == x.drop_nulls().mode().min() for x in columns]
    return any(_items_differ_p(answers.with_columns(_y=x)) < alpha for x in numbers)


def _items_differ_p(answers: pl.DataFrame) -> float:
    """Return the p of an analysis of variance by item, once each side's mean is taken out."""
    y = pl.col("_y").cast(pl.Float64)
    centred = answers.drop_nulls("_y").select("item", _y=y - y.mean().over("_side"))
    items, rows = centred["item"].n_unique(), len(centred)
    total, within = centred.select(
        total=(y**2).sum(), within=((y - y.mean().over("item")) ** 2).sum()
    ).row(0)
    if total < 1e-12 or items < 2 or rows <= items + 1:
        return 1.0
    ratio = (total - within) / (items - 1) / np.maximum(within / (rows - items - 1), 1e-300)
    return float(fdtrc(items - 1, rows - items - 1, max(ratio, 0.0)))
