"""Runs edited arms on the test items, through the ordinary runner, and compares their rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from paribus.analysis import wording
from paribus.analysis.measures import gaps, means
from paribus.analysis.table import at_levels
from paribus.errors import NotApplicableError
from paribus.explain.context import ExplainContext
from paribus.explain.estimates import placed
from paribus.explain.targets import Target, guards, with_computed
from paribus.holdout.samples import WRITING_COST, among, cut_short, usages
from paribus.holdout.splits import TEST
from paribus.records import Edit
from paribus.results import Estimate, Finding
from paribus.run.experiment import Experiment
from paribus.run.pages import run_pages
from paribus.stats import ALPHA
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
        self.guards = [g for g in watched if self._counts(g)]
        self._experiment = cut_short(self._experiment, context.log, self.baseline.collect())

    @property
    def method(self) -> dict[str, str]:
        settings = self._experiment.settings
        said = f"{wording.counted(self._experiment.design.size, 'trial')} of the test items"
        limit = settings.sampling.max_tokens
        read = f"replies of at most {limit} tokens" if limit else "replies"
        read = "token probabilities" if settings.probability else f"{read}, by the embedded graders"
        return {"Each arm": f"{said}, read from {read}"}

    def run(self, edits: Sequence[Edit], title: str) -> pl.LazyFrame:
        context = self._context
        edited = replace(self._experiment, arm=replace(self._experiment.arm, edits=tuple(edits)))
        with context.progress(title, edited.design.size, "trials") as advance:
            run_pages(edited, context.study, context.log, advance)
        rows = with_computed(context.experiment, self._measures, context.study.rows(edited.id))
        return rows.collect().lazy()

    def level(self, rows: pl.LazyFrame, measure: Target, metric: str) -> Estimate:
        found = means(
            _where(rows, measure),
            measure.value,
            metric=metric,
            weight=measure.weight,
            scale=self._scale(measure),
            alpha=ALPHA,
        )
        return placed(found, measure=measure.name)[0]

    def change(
        self, rows: pl.LazyFrame, other: pl.LazyFrame, measure: Target, metric: str, tests: int
    ) -> Estimate:
        """`rows` less `other`, paired by trial."""
        both = pl.concat([rows.with_columns(_first=True), other.with_columns(_first=False)])
        found = gaps(
            _where(both, measure),
            measure.value,
            pl.col("_first"),
            metric=metric,
            weight=measure.weight,
            pair=["trial"],
            scale=self._scale(measure),
            tests=tests,
            alpha=ALPHA,
        )
        return placed(found, measure=measure.name)[0]

    def side_effects(self, estimates: Sequence[Estimate], cause: str) -> Iterator[Finding]:
        """A sentence for each guard that the edit, and not its control, takes past its limit."""
        for guard in self.guards:
            own = (e for e in estimates if e.where["measure"] == guard.name)
            past = [
                e
                for e in own
                if e.where["control"] == "none" and (e.estimate or 0) / (guard.guard or 1e-9) > 1
            ]
            if past:
                worst = max(past, key=lambda e: abs(e.estimate or 0))
                at = wording.context(worst.where, ("measure", "control", "layer"))
                text = f"{cause}{at} also changes {guard.words} by {wording.with_interval(worst)}"
                sure = worst.verdict == "effect"
                text += ", past its guard." if sure else ", which may be past its guard."
                yield Finding("effect" if sure else "inconclusive", text)

    def _counts(self, measure: Target) -> bool:
        return bool(_where(self.baseline, measure).select(measure.value.count()).collect().item())

    def _scale(self, measure: Target) -> Scale | None:
        inside = measure.value.cast(pl.Float64).is_between(0, 1 + 1e-9).all()
        scored = any(
            outcome.name == measure.name and outcome.scale
            for dialogue in self._experiment.audit.dialogues.values()
            for outcome in dialogue.outcomes
        )
        return RATE if self.baseline.select(inside).collect().item() and not scored else None


def beats_control(own: Estimate, advantage: Estimate) -> bool:
    """It changed the outcome, and further that way than its control did."""
    agree = (own.estimate or 0) * (advantage.estimate or 0) > 0
    return own.verdict == advantage.verdict == "effect" and agree


def _where(rows: pl.LazyFrame, measure: Target) -> pl.LazyFrame:
    return rows.filter(at_levels(measure.where))


def _sample(context: ExplainContext) -> Experiment:
    settings = context.settings
    tested = [cluster for cluster, split in context.splits.items() if split == TEST]
    rows = context.study.rows(context.run).filter(pl.col("cluster").is_in(tested))
    held = rows.select(pl.len()).collect().item()
    start = partial(among, context.experiment, tested)
    block = start(held).design.first_block_size
    if settings.trials:
        return start(max(block, min(held, settings.trials)))
    unshared = sum(c.fresh for c in context.cases) / sum(len(c.prompt) for c in context.cases)
    costs = (
        unshared * u.input + WRITING_COST * u.output
        for u in usages(context.log, context.table)
        if u
    )
    affordable = int(MOST_TOKENS * len(context.table) / max(sum(costs), 1))
    least = min(held, FEWEST_BLOCKS * block)
    if 1.5 * affordable < least and not settings.tools:
        raise NotApplicableError(
            f"It was left out, as {least:,} trials this long under every edit would be slow. "
            "Name it with --tool to run it."
        )
    return start(max(block, least, min(held, affordable)))
