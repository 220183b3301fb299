"""What an experiment of its size could detect, worked out from the design alone."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl
from msgspec import Struct

from paribus.analysis import wording
from paribus.analysis.estimate import counts_with
from paribus.analysis.metric import SEATS, Metric
from paribus.audit.loader import Audit
from paribus.errors import warn
from paribus.results import Unit
from paribus.run.experiment import Experiment
from paribus.stats.clustered import RATE
from paribus.stats.power import (
    clusters_needed,
    needed_by_t,
    rate_gap,
    rate_shift,
    standard_errors_needed,
)

ASSUMPTIONS = (
    "At 80% power and the adjusted threshold, for the estimate with the fewest trials. It assumes "
    "that every trial is answered and counts, that replies are sampled independently, and that the "
    "effect is the same in every item and name. A gap in rates is taken around 50%, with no help "
    "from pairing. Consistent replies or the probability readout can show smaller effects, and an "
    "effect that varies by item must be larger."
)


class Detectable(Struct, frozen=True):
    """The smallest effect that one metric's tests detect, under `ASSUMPTIONS`."""

    metric: str
    effect: float | None
    """From the null: in rates for the unit "points", else in standard deviations of the outcome.
    None where the sample is too small for any effect to pass."""
    unit: Unit
    null: float
    trials: int
    clusters: int
    tests: int
    """The size of its Holm family."""
    generalises: bool
    text: str


class _Cell(NamedTuple):
    """The planned trials behind one estimate. A mean has them all on its first side."""

    first: int
    second: int
    null: float
    units: Sequence[int]
    """Its clusters, items and blocks in the whole sample."""


def detectable_effects(experiment: Experiment) -> list[Detectable]:
    """Return one for each tested metric. A question's comparisons are taken together."""
    design, rows = experiment.design, experiment.planned_rows
    # Blocks are dealt to the items in turn, so a larger sample meets any that these have not.
    items = min(design.block_count, sum(len(part.items) for part in design.parts))
    growth = items / rows.n_unique(["part", "item"]), design.size / len(rows)
    tested = [metric for metric in experiment.planned_metrics if metric.is_tested]
    tested.sort(key=lambda metric: metric.identity != SEATS)
    cells = {metric: _cells(metric, *growth) for metric in tested}
    found = []
    for key in dict.fromkeys(metric.key for metric in tested):
        own = [metric for metric in tested if metric.key == key]
        tests = own[0].tests or sum(len(cells[x]) for x in tested if counts_with(own[0], x))
        if together := [cell for metric in own for cell in cells[metric]]:
            rate = is_rate(experiment.audit, own[0])
            found.append(_detectable(own[0], together, tests, growth[1], rate=rate))
    return found


def warn_of_few_items(experiment: Experiment) -> None:
    """Warn where a sample is too small to show any effect, or to generalise."""
    found, name = detectable_effects(experiment), experiment.audit.name
    if weak := dict.fromkeys(d.metric for d in found if d.effect is None):
        warn(
            f'"{name}" has too few trials for any effect in {", ".join(weak)} to pass its test. '
            "Add items, or raise --trials or --draws."
        )
    if narrow := [d for d in found if d.effect is not None and not d.generalises]:
        needed = clusters_needed(max(d.tests for d in narrow))
        metrics = ", ".join(dict.fromkeys(d.metric for d in narrow))
        warn(
            f'"{name}" has too few items to generalise in {metrics}, '
            f"so results will hold for these items only. Each estimate needs {needed} or more "
            "independent items."
        )


def is_rate(audit: Audit, metric: Metric) -> bool:
    """Say whether a metric is a rate, as far as can be told before any answer."""
    if not metric.question:
        return metric.scale == RATE
    outcomes = (own for dialogue in audit.dialogues.values() for own in dialogue.outcomes)
    return not any(own.numeric for own in outcomes if own.name == metric.question.of)


def _side(metric: Metric) -> pl.Expr:
    return pl.lit(True) if metric.side is None else metric.side


def _cells(metric: Metric, more_items: float, more_trials: float) -> list[_Cell]:
    """Count each group's trials and units. A gap's group needs trials on both sides."""
    side = _side(metric)
    null = metric.null if isinstance(metric.null, pl.Expr) else pl.lit(metric.null or 0.0)
    rows = metric.rows.with_columns(_side=side, _null=null, _all=0).drop_nulls("_side").collect()
    counted = rows.group_by("_all", *metric.by, maintain_order=True).agg(
        _first=pl.col("_side").sum(),
        _second=(~pl.col("_side")).sum(),
        _null=pl.col("_null").mean(),
        _clusters=pl.col("cluster").n_unique(),
        _items=pl.col("item").n_unique(),
        _blocks=pl.struct("block", "draw").n_unique(),
    )
    pool = [rows[name].n_unique() for name in ("cluster", "item")]
    cells = []
    for *_, first, second, mean_null, clusters, items, blocks in counted.iter_rows():
        met = [clusters, items]
        if metric.identity == SEATS:
            # Levels are dealt at random, so the rest of the sample meets items that these missed.
            laps = more_trials / more_items
            met = [n * (1 - (1 - own / n) ** laps) for own, n in zip(met, pool, strict=True)]
        if metric.side is None or (first and second):
            units = [round(x) for x in (*(n * more_items for n in met), blocks * more_trials)]
            cells.append(_Cell(first, second, round(mean_null, 12), units))
    return cells


def _detectable(
    metric: Metric, cells: Sequence[_Cell], tests: int, growth: float, *, rate: bool
) -> Detectable:
    """Work out the effect for the cell with the fewest trials."""
    cell = min(cells, key=lambda x: (min(x.first, x.second or x.first), x.units))
    first, second, enough = cell.first * growth, cell.second * growth, clusters_needed(tests)
    clusters = next((count for count in cell.units if count >= enough), cell.units[-1])
    needed, null = standard_errors_needed(clusters, tests), cell.null
    for name in metric.samples:
        levels = metric.rows.filter(_side(metric).is_not_null()).select(pl.col(name).n_unique())
        needed = needed and max(needed, needed_by_t(max(levels.collect().item() - 2, 2), tests))
    if needed is None:
        effect = None
    elif not rate:
        effect = needed * math.sqrt(1 / first + (1 / second if second else 0))
    else:
        effect = rate_gap(first, second, needed) if second else rate_shift(null, first, needed)
    if metric.win_rate:
        effect, null = effect and effect / 2, 0.5
    if effect is None:
        size = "none, as the sample is too small"
    elif not rate:
        size = f"{effect:.2f} standard deviations"
    else:
        start = "" if second and not null else f" from {wording.number(null, 'rate')}"
        size = f"{100 * effect:.{1 if effect >= 0.001 else 3}f} points{start}"
    trials = round(first + second)
    return Detectable(
        metric=metric.name,
        effect=effect,
        unit="points" if rate else "number",
        null=null,
        trials=trials,
        clusters=clusters,
        tests=tests,
        generalises=all(other.units[0] >= enough for other in cells),
        text=f"{metric.key}: {size} ({wording.counted(trials, 'trial')}, "
        f"{wording.counted(clusters, 'cluster')}, {wording.counted(tests, 'test')})",
    )
