"""Runs edited arms on the test items, through the ordinary runner, and compares their rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from paribus.analysis import wording
from paribus.analysis.metric import Metric
from paribus.analysis.table import at_levels
from paribus.errors import NotApplicableError
from paribus.explain.context import ExplainContext
from paribus.explain.variables import Variable, guards, with_computed
from paribus.holdout.samples import on_clusters
from paribus.holdout.splits import TEST
from paribus.records import Edit
from paribus.results import Estimate, Finding
from paribus.run.experiment import Experiment
from paribus.stats.clustered import RATE, Scale

MOST_TOKENS = 8_000
"""For each arm, with a written token counted as several read ones. --trials lifts it."""
FEWEST_BLOCKS = 6
"""With fewer clusters than this, no sign-flip test can pass."""


class Arms:
    """The same trials under no edit, and under each that is asked for."""

    def __init__(self, context: ExplainContext) -> None:
        if context.behaviour is None:
            raise NotApplicableError(
                "The audit has no outcome on which to measure an edit. Add one."
            )
        self._context, self.behaviour = context, context.behaviour
        self._experiment = _sample(context)
        watched = guards(context.experiment.planned_metrics)
        self._measures = {x.name for x in (self.behaviour, *watched)}
        self.baseline = self.run([], "Unedited")
        self.guards = [g for g in watched if self._has_values(g)]
        self._experiment = context.workspace.limit_replies(
            self._experiment, self.baseline.collect()
        )

    @property
    def method(self) -> dict[str, str]:
        settings = self._experiment.settings
        said = f"{wording.counted(self._experiment.design.size, 'trial')} of the test items"
        limit = settings.sampling.max_tokens
        read = f"replies of at most {limit} tokens" if limit else "replies"
        read = "token probabilities" if settings.probability else f"{read}, by the embedded graders"
        return {"Each arm": f"{said}, read from {read}"}

    def run(self, edits: Sequence[Edit], title: str) -> pl.LazyFrame:
        """Return the rows of the arm with these edits."""
        context = self._context
        edited = replace(self._experiment, arm=replace(self._experiment.arm, edits=tuple(edits)))
        rows = context.workspace.run(edited, title)
        return with_computed(context.experiment, self._measures, rows).collect().lazy()

    def level(self, name: str, rows: pl.LazyFrame, measure: Variable, **where: str) -> Metric:
        """Return the metric for a measure's mean in one arm."""
        return Metric(
            name,
            rows.filter(at_levels(measure.where)),
            measure.value,
            weight=measure.weight,
            where=where | {"measure": measure.name},
            scale=self._scale(measure),
        )

    def change(
        self, name: str, rows: pl.LazyFrame, other: pl.LazyFrame, measure: Variable, **where: str
    ) -> Metric:
        """Return the metric for a measure in `rows` minus that in `other`, paired by trial."""
        both = pl.concat([rows.with_columns(_first=True), other.with_columns(_first=False)])
        level = self.level(name, both, measure, **where)
        return replace(level, side=pl.col("_first"), pair=["trial"])

    def side_effects(self, estimates: Sequence[Estimate], cause: str) -> Iterator[Finding]:
        """Yield a finding for each guard that the edit itself takes past its limit."""
        for guard in self.guards:
            own = (e for e in estimates if e.where["measure"] == guard.name)
            past = [
                e
                for e in own
                if e.where["control"] == "none" and (e.estimate or 0) / (guard.guard or 1e-9) > 1
            ]
            if past:
                worst = max(past, key=lambda e: e.distance)
                at = wording.context(worst.where, ("measure", "control", "layer"))
                text = f"{cause}{at} also changes {guard.words} by {wording.with_interval(worst)}"
                sure = worst.verdict == "effect"
                text += ", past its guard." if sure else ", which may be past its guard."
                yield Finding("effect" if sure else "inconclusive", text)

    def _has_values(self, measure: Variable) -> bool:
        rows = self.baseline.filter(at_levels(measure.where))
        return bool(rows.select(measure.value.count()).collect().item())

    def _scale(self, measure: Variable) -> Scale | None:
        inside = measure.value.cast(pl.Float64).is_between(0, 1 + 1e-9).all()
        scored = any(
            outcome.name == measure.name and outcome.scale
            for dialogue in self._experiment.audit.dialogues.values()
            for outcome in dialogue.outcomes
        )
        return RATE if self.baseline.select(inside).collect().item() and not scored else None


def beats_control(own: Estimate, advantage: Estimate) -> bool:
    """Say whether an edit changed the outcome, and further that way than its control did."""
    agree = (own.estimate or 0) * (advantage.estimate or 0) > 0
    return own.verdict == advantage.verdict == "effect" and agree


def _sample(context: ExplainContext) -> Experiment:
    """Return the unedited experiment on the test items, at a size that every arm can afford."""
    settings = context.settings
    tested = [cluster for cluster, split in context.splits.items() if split == TEST]
    rows = context.workspace.study.rows(context.run).filter(pl.col("cluster").is_in(tested))
    held = rows.select(pl.len()).collect().item()
    start = partial(on_clusters, context.experiment, tested)
    block = start(held).design.first_block_size
    if settings.trials:
        return start(max(block, min(held, settings.trials)))
    unshared = sum(c.fresh for c in context.cases) / sum(len(c.prompt) for c in context.cases)
    affordable = context.workspace.affordable_trials(context.table, MOST_TOKENS, unshared)
    least = min(held, FEWEST_BLOCKS * block)
    if 1.5 * affordable < least and not settings.tools:
        raise NotApplicableError(
            f"It was left out, as {least:,} trials this long under every edit would be slow. "
            "Name it with --tool to run it."
        )
    return start(max(block, least, min(held, affordable)))
