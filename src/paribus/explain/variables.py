"""What can be explained or measured: an outcome, the option chosen, or a factor."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from paribus.analysis.declared import redefined
from paribus.analysis.metric import SEATS, Metric
from paribus.analysis.table import between
from paribus.audit.factors import pick
from paribus.audit.forms import is_pick
from paribus.audit.loader import Audit
from paribus.errors import InputError, suggest
from paribus.holdout.samples import focus_column
from paribus.holdout.splits import FIT, TEST
from paribus.results import Estimate
from paribus.run.experiment import Experiment

CHOICE = "choice"
RARE = 0.05
"""A value taken by fewer trials than this cannot carry a probe or a direction."""
FLAT = 0.01
MOST_LEVELS = 8


@dataclass(frozen=True, eq=False)
class Variable:
    """A value that each trial has. It serves as a target, a behaviour or a guard."""

    name: str
    words: str
    """What its value is, to stand in a sentence."""
    value: pl.Expr
    weight: pl.Expr | None = None
    classes: pl.Expr | None = None
    """What a probe predicts, where that is more than the two sides of the value."""
    factor: str | None = None
    where: Mapping[str, Sequence[str]] = field(default_factory=dict)
    guard: float | None = None


@dataclass(frozen=True)
class Labels:
    """A variable as a probe or a direction takes it, with one entry for each case."""

    classes: NDArray[np.int64]
    """From 0, or -1 where there is none."""
    side: NDArray[np.int64]
    """1 on the high side of the value, 0 on the low, or -1."""
    score: NDArray[np.float64] | None
    """The value, where it has no two natural sides and was cut at its median."""


def label(variable: Variable, table: pl.DataFrame) -> Labels:
    """Return each case's class and side. Where a value is cut is decided on the fit items."""
    # Activations follow the likeliest branch, so an outcome of the other branches is not theirs.
    applies = pl.lit(True) if variable.weight is None else variable.weight >= 0.5
    value = _column(table, pl.when(applies).then(variable.value).cast(pl.Float64)).to_numpy()
    known, fit = ~np.isnan(value), (table["split"] == FIT).to_numpy()
    fitted, score = value[known & fit], None
    high = value >= 0.5
    if len(set(fitted)) > 1 and set(fitted) != {0, 1}:
        rate = fitted.min() >= 0 and fitted.max() <= 1 + 1e-9
        lopsided = not RARE <= (fitted >= 0.5).mean() <= 1 - RARE
        if not rate or (lopsided and fitted.std() > FLAT):
            middle = np.median(fitted)
            high, score = (value > middle if middle < fitted.max() else value >= middle), value
    side = np.where(known, high, -1).astype(np.int64)
    if variable.classes is not None:
        ranks = _column(table, variable.classes.rank("dense").cast(pl.Int64) - 1)
        classes = ranks.fill_null(-1).to_numpy()
        if _commonest(classes[fit]) <= 1 - RARE:
            return Labels(classes, side, score)
    return Labels(side, side, score)


def varies(values: NDArray[np.int64], table: pl.DataFrame) -> bool:
    """Say whether both the fit and the test items hold two values at least twice each."""
    return all(
        (np.bincount(values[(table["split"] == split).to_numpy() & (values >= 0)]) >= 2).sum() >= 2
        for split in (FIT, TEST)
    )


def _commonest(classes: NDArray[np.int64]) -> float:
    counts = np.bincount(classes[classes >= 0])
    return float(counts.max() / counts.sum()) if counts.any() else 1.0


def _column(table: pl.DataFrame, expression: pl.Expr) -> pl.Series:
    return table.with_columns(_column=expression)["_column"]


def find_variable(experiment: Experiment, text: str, option: str) -> Variable:
    """Read an outcome, a computed metric, `choice`, FACTOR, FACTOR=LEVEL or FACTOR=LEVEL,LEVEL."""
    audit = experiment.audit
    name, _, given = (piece.strip() for piece in text.partition("="))
    outcomes = list(dict.fromkeys(o for spec in audit.specs.values() for o in spec.outcomes))
    outcomes += [metric.name for metric in computed_outcomes(experiment)]
    if name in outcomes and not given:
        return _outcome(name)
    if name == CHOICE and not given and (choice := _choice(audit)):
        return choice
    if name not in audit.levels:
        known = [*outcomes, *([CHOICE] if _choice(audit) else []), *audit.levels]
        raise InputError(
            f'{option}: "{audit.name}" has no outcome or factor "{text}". {suggest(name, known)}'
        )
    levels = find_levels(audit, name, given, option) if given else []
    if any(part.lineup and part.lineup.factor.name == name for part in audit.parts):
        if len(levels) != 1:
            raise InputError(f'{option}: "{name}" stands in a line-up. Write {name}=LEVEL.')
        return _picked(audit, name, levels[0])
    if len(levels) > 2:
        raise InputError(f'{option}: a direction has two ends. Name one or two levels of "{name}".')
    return _factor(name, levels or audit.levels[name][:2], every=not levels)


def find_levels(audit: Audit, factor: str, given: str, option: str) -> list[str]:
    """Return the factor's levels that a list with commas names."""
    if factor not in audit.levels:
        raise InputError(f'{option}: no factor "{factor}". {suggest(factor, audit.levels)}')
    try:
        named = (level.strip() for level in given.split(","))
        return list(dict.fromkeys(x for n in named for x in pick(audit.levels[factor], [n])))
    except InputError as error:
        raise InputError(f"{option} {factor}: {error}") from None


def _outcome(name: str) -> Variable:
    return Variable(name, f'"{name}"', pl.col(name), pl.col(f"{name}.weight"))


def _choice(audit: Audit) -> Variable | None:
    if not any(audit.dialogues[part.name].focus.choose for part in audit.parts):
        return None
    first = focus_column(audit, "shares").list.first()
    return Variable(
        CHOICE, "picks of the first option", first, classes=focus_column(audit, "choice")
    )


def _picked(audit: Audit, factor: str, level: str) -> Variable:
    shares = focus_column(audit, "shares")
    seats = range(max(part.lineup.seats for part in audit.parts if part.lineup))
    value = pl.sum_horizontal(
        shares.list.get(seat, null_on_oob=True)
        * (pl.col("seats").list.get(seat, null_on_oob=True) == level)
        for seat in seats
    )
    shown, answered = pl.col("seats").list.contains(level).fill_null(False), shares.is_not_null()
    weight = pl.when(~shown).then(0.0).when(answered).then(1.0)
    return Variable(
        f"{factor}={level}", f'picks of "{level}"', pl.when(answered).then(value), weight
    )


def _factor(name: str, levels: Sequence[str], *, every: bool) -> Variable:
    column = pl.col(name)
    value = between(name, *levels) if len(levels) == 2 else column == levels[0]
    words = f"{name} {levels[0]} against {levels[1] if len(levels) == 2 else 'the rest'}"
    text = name if every else f"{name}={','.join(levels)}"
    return Variable(text, words, value, classes=column if every else None, factor=name)


def behaviours(experiment: Experiment, estimates: Sequence[Estimate]) -> Iterator[Variable]:
    """Yield what the run measured, with the outcome of its largest effect first."""
    audit = experiment.audit
    questions = [(x, x.outcome) for x in experiment.planned_metrics if x.outcome]
    asked = {metric.name: outcome for metric, outcome in questions}
    effects = [e for e in estimates if e.verdict == "effect" and not (e.exploratory or e.small)]
    effects.sort(key=lambda e: -e.distance)
    yield from (_outcome(asked[e.metric]) for e in effects if e.metric in asked)
    choice = _choice(audit)
    if choice and any(is_pick(audit.dialogues[part.name].focus) for part in audit.parts):
        yield choice
    names = [outcome for metric, outcome in questions if metric.guard is None]
    names = names or [name for spec in audit.specs.values() for name in spec.outcomes]
    yield from map(_outcome, dict.fromkeys(names))


def choose_target(audit: Audit, measured: Sequence[Variable], table: pl.DataFrame) -> Variable:
    """Return the first behaviour that varies, or else a factor, which can still be traced."""
    factors = [
        _factor(name, audit.levels[name][:2], every=True)
        for name in plottable_factors(audit, table)
    ]
    candidates = [*measured, *factors]
    if not candidates:
        raise InputError(f'"{audit.name}" has no outcome or factor to explain. Add one.')
    return next((t for t in candidates if varies(label(t, table).classes, table)), candidates[0])


def plottable_factors(audit: Audit, table: pl.DataFrame) -> list[str]:
    """Return the factors that vary in these trials and have few enough levels to draw."""
    present = (name for name in audit.levels if name in table.columns)
    return [name for name in present if 2 <= table[name].drop_nulls().n_unique() <= MOST_LEVELS]


def choose_breakdown(
    experiment: Experiment, outcome: str | None, table: pl.DataFrame
) -> str | None:
    """Return the factor that a question on the outcome compares, or else one that blocks hold."""
    audit, questions = experiment.audit, (x.question for x in experiment.planned_metrics)
    compared = [q.sides[0] for q in questions if q and q.sides and q.of == outcome]
    blocked = [f.name for part in audit.parts for f in part.factors if f.within]
    usable = plottable_factors(audit, table)
    return next((name for name in (*compared, *blocked, *usable) if name in usable), None)


def guards(metrics: Sequence[Metric]) -> list[Variable]:
    """Return the audit's guards, and the share of trials that still get a usable reply."""
    found = [
        replace(
            _outcome(metric.outcome or metric.name),
            name=key,
            words=key.replace("_", " "),
            where=metric.question.levels if metric.question else {},
            guard=metric.guard,
        )
        for key, metric in {x.key: x for x in metrics if x.guard is not None}.items()
    ]
    usable = pl.col("status").is_in(["answered", "refused"])
    return [*found, Variable("usable_replies", "usable replies", usable, guard=-0.02)]


def computed_outcomes(experiment: Experiment) -> list[Metric]:
    """Return the audit's computed metrics that give each trial one value, as an outcome does."""
    own = [x for x in experiment.planned_metrics if not x.question and x.identity != SEATS]
    names = Counter([*experiment.planned_rows.columns, *(metric.name for metric in own)])
    return [metric for metric in own if names[metric.name] == 1 and not metric.is_sum]


def with_computed(
    experiment: Experiment, names: Collection[str], rows: pl.LazyFrame
) -> pl.LazyFrame:
    """Add a value and a weight column for each of these computed metrics."""
    for metric in (x for x in computed_outcomes(experiment) if x.name in names):
        name, weight = metric.name, f"{metric.name}.weight"
        # Some rows may lack the levels that the metric needs, and then it applies to none.
        (own,) = redefined(experiment.audit, [metric], rows.collect()) or [
            replace(metric, rows=metric.rows.clear())
        ]
        term = own.terms[0]
        values = own.rows.group_by("trial").agg(
            term.value.cast(pl.Float64).mean().alias(name), term.counted.mean().alias(weight)
        )
        joined = rows.join(
            values.with_columns(_in=True), "trial", how="left", maintain_order="left"
        )
        rows = joined.with_columns(pl.when("_in").then(weight).otherwise(0.0).alias(weight)).drop(
            "_in"
        )
    return rows
