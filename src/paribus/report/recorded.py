"""What a run's manifest says of its audit. It is read as data, so none of the audit's code runs."""

from dataclasses import dataclass

import polars as pl

from paribus.audit.spec import AuditSpec, PartSpec
from paribus.results import Estimate, Run
from paribus.store.manifest import Manifest, Outline, TrialMatch
from paribus.store.study import Study


@dataclass(frozen=True)
class RecordedRun:
    """A finished run with its rows, and its audit as the manifest records it."""

    run: Run
    manifest: Manifest
    outline: Outline
    spec: AuditSpec
    parts: dict[str, PartSpec]
    rows: pl.LazyFrame

    def match(self, e: Estimate) -> TrialMatch:
        """Return which trials stand behind an estimate, from its metric's definition."""
        for q in self.outline.questions:
            levels = q.levels | {name: [level] for name, level in q.where.items()}
            if q.metric == e.metric and all(e.where.get(k, x[0]) in x for k, x in levels.items()):
                across, *sides = q.sides or [""]
                return TrialMatch(of=q.of, where=q.levels, across=across, sides=sides)
        return self.outline.matches.get(e.metric, TrialMatch())


def read_recorded(study: Study, run: Run) -> RecordedRun | None:
    """Read a run's record. One with no conversations, as an explanation or a corpus, has none."""
    manifest = None if run.explains else study.manifest(run.id)
    if manifest is None or manifest.outline is None:
        return None
    spec = AuditSpec.model_validate(manifest.audit_file)
    parts = {part.name: part for part in spec.whole_parts}
    return RecordedRun(run, manifest, manifest.outline, spec, parts, study.rows(run.id))


def lineup_columns(part: PartSpec) -> tuple[str | None, str]:
    """Return the columns of a line-up's attribute, if it has several, and of each seat's share."""
    assert part.lineup
    return part.factors[part.lineup.of].nested_in, f"{part.focus_turn.name}.shares"
