"""Finds the metrics that two stored runs share, each over the trials that both answered."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import msgspec
import polars as pl

from paribus.analysis import merits, strata
from paribus.analysis.declared import own_analysis, own_metrics
from paribus.analysis.lineups import LineUps
from paribus.analysis.measures import RATE_MARGIN
from paribus.analysis.metric import Metric
from paribus.analysis.names import NAME_GAP
from paribus.analysis.outline import as_record, computed_metrics, from_terms, term_table
from paribus.analysis.questions import as_metric
from paribus.analysis.table import TrialTable
from paribus.analysis.unanswered import UNANSWERED_GAP, lacks_answers, unanswered_gap
from paribus.audit.loader import load_audit
from paribus.compare.pairing import Paired, pair_terms, whole_terms
from paribus.results import Run
from paribus.store.legacy import released
from paribus.store.manifest import Computed, LineupSpec, Manifest, Outline, Question
from paribus.store.study import Study

UNANSWERED = "unanswered_rate"
SAME_ANSWER = "same_answer_rate"


@dataclass(frozen=True, eq=False)
class StoredRun:
    study: Study
    run: Run
    manifest: Manifest
    outline: Outline

    @cached_property
    def computed(self) -> list[tuple[Computed, pl.LazyFrame]]:
        """The metrics that its audit's code computed, each with its terms."""
        if self.outline.computed is not None:
            stored = enumerate(self.outline.computed)
            return [(record, self.study.terms(self.run.id, i)) for i, record in stored]
        # The first release stored no terms. A built-in's code is ours, so it may be run for them.
        if (built_in := released().computed.get(self.outline.analysis or "")) is None:
            return []
        rows = self.study.rows(self.run.id)
        table = TrialTable(load_audit(built_in), rows, margins=self.outline.margins)
        metrics = computed_metrics(own_metrics(own_analysis(table)))
        return [(as_record(metric), term_table(metric).lazy()) for metric in metrics]


@dataclass(frozen=True)
class Shared:
    """What the later run measures, as far as the earlier one can answer it."""

    before: StoredRun
    after: StoredRun
    paired: Paired

    @cached_property
    def questions(self) -> list[Question]:
        scales = {q.of: q.scale for q in self.before.outline.questions}
        return [
            q if scales.get(q.of, q.scale) == q.scale else msgspec.structs.replace(q, scale=None)
            for q in self.after.outline.questions
            if f"{q.of}.weight" in self.paired.whole[0]
        ]

    @cached_property
    def lineups(self) -> list[LineupSpec]:
        return [x for x in self.after.outline.lineups if f"{x.turn}.shares" in self.paired.whole[0]]

    @cached_property
    def metrics(self) -> list[tuple[Metric, Metric]]:
        """Each metric over the earlier run's answers, and over the later one's."""
        before, after = map(self._unanswered, self.paired.whole)
        declared = (self._declared(rows.lazy()) for rows in self.paired.answered)
        asked = list(zip(*declared, strict=True))
        guards = [(before, after), *self._unanswered_gaps(), *_constant_answers(asked)]
        return [*guards, *self._computed(), *asked, *self._strata(asked)]

    @cached_property
    def unearned(self) -> list[Metric]:
        """The later run's gaps that it could have closed by ignoring the case."""
        later = [after for _, after in self.metrics]
        gaps = (pair for pair in self.metrics if merits.is_gating_gap(pair[1]))
        return [after for before, after in gaps if merits.may_ignore_the_case(before, after, later)]

    @property
    def same_code(self) -> bool:
        """Both runs' computed metrics come from the same `analysis`, and so mean the same."""
        return self.before.outline.analysis_fingerprint == self.after.outline.analysis_fingerprint

    @cached_property
    def skipped(self) -> list[str]:
        """The metrics that are left out and fail nothing: one run did not ask, or none gates."""
        sides = self.before, self.after
        asked = [q.metric for side in sides for q in side.outline.questions]
        names = [name for name in asked if name not in {q.metric for q in self.questions}]
        records = [record for side in sides for record, _ in side.computed]
        followed = {after.name for _, after in self.metrics}
        names += [x.name for x in records if x.name not in followed and not (x.gates and x.bad)]
        # Other trials explain why the same code gave one run no such metric. Other answers do not.
        ours = self.after.outline.analysis_fingerprint in released().functions.values()
        if self.same_code and (ours or self.before.manifest.levels != self.after.manifest.levels):
            first, second = ({record.name for record, _ in side.computed} for side in sides)
            names += sorted(first ^ second)
        return list(dict.fromkeys(names))

    @cached_property
    def lost(self) -> list[str]:
        """The computed metrics that gate one of the runs, and that cannot be followed in both."""
        known = {
            "selection_rate",
            UNANSWERED_GAP,
            NAME_GAP,
            *self.skipped,
            *(after.name for _, after in self.metrics),
        }
        gating: list[str] = []
        for side in (self.before, self.after):
            gating += [e.metric for e in side.run.estimates if e.gate and not e.limit]
            gating += [record.name for record, _ in side.computed if record.gates and record.bad]
        return [name for name in dict.fromkeys(gating) if name not in known]

    def _unanswered(self, rows: pl.DataFrame) -> Metric:
        """Count trials with a turn that gave no answer. A refusal is one if a gate scores it."""
        scored = (pl.col(q.of).is_not_null() for q in self.questions if q.gates and q.bad)
        counted, statuses = pl.any_horizontal(False, *scored), pl.col(r"^(.*\.)?status$")
        lost = pl.any_horizontal((statuses != "answered") & ~((statuses == "refused") & counted))
        return Metric(UNANSWERED, rows.lazy(), lost.fill_null(False), bad="high", guard=0.0)

    def _unanswered_gaps(self) -> Iterator[tuple[Metric, Metric]]:
        """Yield the gap in missing answers of each gating gap, where either run lacks any."""
        whole = self.paired.whole
        gaps = [[as_metric(question, rows.lazy()) for rows in whole] for question in self.questions]
        for record, by, *both in self._matched():
            terms = map(whole_terms, both, whole)
            gaps.append([replace(from_terms(record, x), by=by) for x in terms])
        for gap in gaps:
            if gap[1].gate and gap[1].side is not None:
                before, after = (replace(unanswered_gap(x), guard=0.0) for x in gap)
                if lacks_answers(before) or lacks_answers(after):
                    yield before, after

    def _strata(self, asked: list[tuple[Metric, Metric]]) -> Iterator[tuple[Metric, Metric]]:
        """Yield each stratum in which the later run found an effect that its overall one hid."""
        estimates = self.after.run.estimates
        doubted = [e for e in estimates if e.gate and e.doubt == "stratum"]
        for e in strata.hidden_effects(doubted, [e for e in estimates if e.exploratory]):
            for pair in asked:
                if pair[1].name == e.metric and pair[1].where.items() <= e.where.items():
                    by = [name for name in e.where if name not in pair[1].where]
                    before, after = (replace(x, by=by).at(e.where) for x in pair)
                    yield before, after

    def _declared(self, rows: pl.LazyFrame) -> Iterator[Metric]:
        yield from (as_metric(question, rows) for question in self.questions)
        for spec in self.lineups:
            group, margin = LineUps(spec, rows), RATE_MARGIN / spec.seats
            yield replace(group.selection_rate, where=spec.where, margin=spec.margin or margin)
            # A model that stops choosing, and takes one seat, would otherwise look mended.
            yield replace(
                group.seat_rate(), where=spec.where, margin=margin, bad="either", guard=0.0
            )

    def _computed(self) -> Iterator[tuple[Metric, Metric]]:
        for record, by, earlier_terms, terms in self._matched():
            both = pair_terms(earlier_terms, terms, self.paired)
            before, after = (replace(from_terms(record, x), by=by) for x in both)
            yield before, after

    def _matched(self) -> Iterator[tuple[Computed, list[str], pl.LazyFrame, pl.LazyFrame]]:
        """Yield each computed metric that both runs have, its common `by`, and both runs' terms."""
        if not self.same_code:
            return
        for record, terms in self.after.computed:
            for earlier, earlier_terms in self.before.computed:
                if _shape(earlier, earlier_terms) == _shape(record, terms):
                    yield record, [x for x in record.by if x in earlier.by], earlier_terms, terms


def _constant_answers(asked: list[tuple[Metric, Metric]]) -> Iterator[tuple[Metric, Metric]]:
    """Yield the share of the one answer that the later model gives to everyone, if it does.

    It is left out where one side already had that answer, as the gap may have been mended.
    """
    later = [after for _, after in asked]
    gaps = {
        after.outcome: (before, after) for before, after in asked if merits.is_gating_gap(after)
    }
    for outcome, gap in gaps.items():
        if (answer := merits.stuck_answer(gap[1], later)) is None:
            continue
        if all(abs(level - answer) > 1 - merits.CONSTANT for level in merits.levels(gap[0])):
            same = (gap[1].terms[0].value - answer).abs() < 0.5
            where, weight = {"of": str(outcome)}, gap[1].weight
            before, after = (
                Metric(SAME_ANSWER, x.rows, same, weight=weight, where=where, bad="high", guard=0.0)
                for x in gap
            )
            yield before, after


def _shape(record: Computed, terms: pl.LazyFrame) -> tuple[object, ...]:
    """Return what two metrics must share to be the same quantity."""
    parts = set(terms.collect_schema()) & {"_side", "_pair", "_null"}
    return record.name, record.where, record.coefficients, record.win_rate, record.scale, parts
