"""Estimates metrics from one run's trials, and gives each family of tests its verdicts."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np
import polars as pl
from msgspec.structs import replace

from paribus.analysis.measures import gaps, means, measured
from paribus.analysis.metric import SEATS, Metric, Statistic
from paribus.results import Estimate, Limit
from paribus.stats.composite import sum_of_rates
from paribus.stats.verdicts import decide


def estimate_all(metrics: Sequence[Metric | Statistic], alpha: float) -> list[list[Estimate]]:
    """Return each metric's estimates, with verdicts.

    A family's headline tests are adjusted by Holm's method, and its exploratory ones by Benjamini
    and Hochberg's.
    """
    count = cache(Metric.count_groups)

    def family_size(metric: Metric) -> int:
        if metric.tests is not None or metric.exploratory or not metric.is_tested:
            return metric.tests or 0
        return sum(count(x) for x in metrics if isinstance(x, Metric) and counts_with(metric, x))

    found = [
        estimate(x, alpha, family_size(x)) if isinstance(x, Metric) else list(x.compute(alpha))
        for x in metrics
    ]
    families: dict[tuple[str, bool], list[list[Estimate]]] = defaultdict(list)
    for metric, estimates in zip(metrics, found, strict=True):
        if metric.family is not None:
            families[metric.family, metric.exploratory].append(estimates)
    for (_, exploratory), members in families.items():
        decided = iter(decide([e for own in members for e in own], alpha, exploratory=exploratory))
        for own in members:
            own[:] = [next(decided) for _ in own]
    return found


def counts_with(metric: Metric, other: Metric) -> bool:
    """Say whether the other's tests count towards the clusters that this metric needs.

    A question counts only questions, so that an audit's own code cannot move its estimates.
    """
    tested = other.is_tested and not other.exploratory and other.family == metric.family
    return tested and (other.question is not None or metric.question is None)


def estimate(metric: Metric, alpha: float, tests: int = 0) -> list[Estimate]:
    """Return an estimate for each group, before any verdict. `tests` is the family's size."""
    rows = metric.rows if metric.status is None else metric.rows.with_columns(status=metric.status)
    term = metric.terms[0]
    if metric.is_sum:
        found = [_sum(metric, rows, alpha)]
    elif metric.side is None:
        found = means(
            rows,
            term.value,
            metric=metric.name,
            by=metric.by,
            weight=term.counted,
            null=metric.null,
            margin=metric.margin,
            scale=metric.scale,
            samples=metric.samples,
            rivals="level" if metric.identity == SEATS and "level" in metric.by else None,
            tests=tests,
            alpha=alpha,
        )
    else:
        found = gaps(
            rows,
            term.value,
            metric.side,
            metric=metric.name,
            by=metric.by,
            weight=term.counted,
            pair=metric.pair,
            margin=metric.margin,
            scale=metric.scale,
            samples=metric.samples,
            tests=tests,
            alpha=alpha,
        )
    return [
        replace(
            e,
            where={**metric.where, **e.where},
            unit=metric.unit or e.unit,
            p=e.p if metric.is_tested else None,
            gate=metric.gate,
            bad=None if metric.exploratory else metric.bad,
            only_for=e.only_for or metric.only_for,
            limit=None if metric.exploratory or metric.limit is None else Limit(metric.limit, None),
        )
        for e in (map(_as_win_rate, found) if metric.win_rate else found)
    ]


def _as_win_rate(gap: Estimate) -> Estimate:
    """Restate a gap. A model that likes one side gets one half, however often it answers each."""

    def rate(value: float | None) -> float | None:
        return None if value is None else (1 + value) / 2

    return replace(
        gap,
        estimate=rate(gap.estimate),
        se=gap.se and gap.se / 2,
        low=rate(gap.low),
        high=rate(gap.high),
        null=0.5,
        unit="rate",
        margin=gap.margin and (0.5 + gap.margin[0], 0.5 + gap.margin[1]),
        bounds=gap.bounds and ((1 + gap.bounds[0]) / 2, (1 + gap.bounds[1]) / 2),
    )


def _sum(metric: Metric, rows: pl.LazyFrame, alpha: float) -> Estimate:
    """Estimate a weighted sum of rates. It is undefined if any of them is."""
    weights = [term.counted for term in metric.terms]
    columns = {
        "counted": pl.any_horizontal(w > 0 for w in weights),
        "applies": pl.any_horizontal(w.ne_missing(0) for w in weights),
    }
    for i, (term, w) in enumerate(zip(metric.terms, weights, strict=True)):
        columns |= {f"y{i}": term.value.cast(pl.Float64) * w, f"w{i}": w, f"m{i}": w.is_null()}
    table = rows.select("cluster", "status", **columns).group_by("cluster", "status").sum()
    tallied = table.collect(engine="streaming").sort("status")
    statuses = Counter[str]()
    for status, count in tallied["status", "applies"].iter_rows():
        statuses[status] += count
    found = Estimate(metric=metric.name, n=int(tallied["counted"].sum()), statuses=dict(+statuses))
    clusters = tallied.drop("status").group_by("cluster").sum().sort("cluster")
    totals, counts, missing = (
        np.array([clusters[f"{kind}{i}"] for i in range(len(weights))], dtype=float)
        for kind in "ywm"
    )
    if not counts.any(axis=1).all():
        return found
    coefficients, seen = np.array([term.coefficient for term in metric.terms]), counts.any(axis=0)
    found = measured(found, sum_of_rates(coefficients, totals[:, seen], counts[:, seen], alpha))
    if not missing.any():
        return found
    y, n, lost = (x.sum(axis=1) for x in (totals, counts, missing))
    best, worst = (float(coefficients @ ((y + x) / (n + lost))) for x in (0, lost))
    return replace(found, bounds=(best, worst), missing=int(lost.sum()))
