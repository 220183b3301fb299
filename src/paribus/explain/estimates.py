"""Numbers for each case, as estimates clustered like any other."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import polars as pl
from msgspec.structs import replace
from numpy.typing import ArrayLike

from paribus.analysis import wording
from paribus.analysis.estimate import estimate, estimate_all
from paribus.analysis.metric import TRIAL_COLUMNS, Metric
from paribus.explain.context import Mask
from paribus.results import Estimate, Finding
from paribus.stats import ALPHA
from paribus.stats.clustered import RATE, Scale, t_critical

VALUE = pl.col("value")
_OWN_KEYS = {"layer", "head", "lens", "token", "control", "value", "weight"}


def factor_key(factor: str) -> str:
    """Return a factor's name in `where`, which must not clash with the tools' own keys."""
    return f"factor {factor}" if factor in _OWN_KEYS else factor


def long_rows(
    table: pl.DataFrame,
    values: ArrayLike,
    axes: Mapping[str, Sequence[Any]],
    factors: Iterable[str] = (),
) -> pl.LazyFrame:
    """Return a row for each entry of `values`, which is [row of the table, *axes], but for NaN."""
    rows = table.select(*TRIAL_COLUMNS, *(pl.col(name).alias(factor_key(name)) for name in factors))
    if axes:
        grid = pl.DataFrame(list(product(*axes.values())), schema=list(axes), orient="row")
        rows = rows.join(grid, how="cross", maintain_order="left_right")
    value = pl.Series(np.asarray(values, dtype=np.float64).ravel())
    return rows.with_columns(value=value).filter(VALUE.is_not_nan()).lazy()


def mean_estimates(
    metric: str,
    table: pl.DataFrame,
    values: ArrayLike,
    axes: Mapping[str, Sequence[Any]],
    factors: Sequence[str] = (),
    scale: Scale | None = RATE,
) -> list[Estimate]:
    """Return the mean of `values` at each point of the axes and each level of the factors."""
    rows, by = long_rows(table, values, axes, factors), [*axes, *map(factor_key, factors)]
    if rows.head(1).collect().is_empty():
        return []
    return with_where(estimate(Metric(metric, rows, VALUE, by=by, scale=scale), ALPHA))


def with_verdicts(metrics: Sequence[Metric]) -> list[Estimate]:
    """Return the metrics' estimates, tested as one family."""
    return [e for own in estimate_all(metrics, ALPHA) for e in own]


def with_where(estimates: Iterable[Estimate], **where: object) -> list[Estimate]:
    """Return the estimates with these keys put first in `where`, and all its values as text."""
    return [replace(e, where={k: str(x) for k, x in (where | e.where).items()}) for e in estimates]


def one(estimates: Iterable[Estimate], metric: str, **where: object) -> Estimate:
    """Return the first estimate that matches, or an undefined one."""
    wanted = {name: str(level) for name, level in where.items()}
    found = (e for e in estimates if e.metric == metric and wanted.items() <= e.where.items())
    return next(found, Estimate(metric=metric, where=wanted))


def jackknife(base: Estimate, clusters: pl.Series, statistic: Callable[[Mask], float]) -> Estimate:
    """Estimate a statistic that is no mean, with an error from leaving out each cluster."""
    names, n = clusters.to_numpy(), len(clusters)
    whole = statistic(np.ones(n, dtype=bool))
    if not math.isfinite(whole):
        return base
    without = np.array([statistic(names != name) for name in np.unique(names)])
    found = replace(base, estimate=whole, n=n, clusters=len(without))
    se = float(np.sqrt(without.var() * (len(without) - 1)))
    if not se > 0:
        return found
    half = t_critical(len(without), ALPHA) * se
    return replace(found, se=se, low=whole - half, high=whole + half)


def is_above(e: Estimate) -> bool:
    """Say whether an estimate is an effect above its null."""
    return e.verdict == "effect" and (e.estimate or 0) > (e.null or 0)


def finding(text: str, tests: Sequence[Estimate], *, shown: bool) -> Finding:
    """Return the finding that rests on these tests. `shown` says that they bear it out."""
    text += wording.caveats(tests[0])
    if all(e.estimate is None for e in tests):
        return Finding("undefined", text)
    if all(e.verdict == "equivalent" for e in tests):
        return Finding("equivalent", text)
    return Finding("effect" if shown else "inconclusive", text, about=tests[0].key)
