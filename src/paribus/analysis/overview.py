"""The whole analysis of a run, with what a reader must know about how it went."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl
from msgspec.structs import replace

from paribus.analysis import wording
from paribus.analysis.lineups import analyse_lineups
from paribus.analysis.measures import means
from paribus.analysis.outline import Outline
from paribus.analysis.questions import answer_questions
from paribus.analysis.table import Analysis, TrialTable
from paribus.records import STATUSES
from paribus.results import Estimate, Examples, Figure, Finding

LOW_MASS = 0.5
_KINDS = ("effect", "undefined", "inconclusive", "equivalent", "note")


def analyse(evidence: TrialTable) -> tuple[Analysis, dict[str, int]]:
    """The analysis, with findings worst first, and the count of each status."""
    spec = evidence.audit.spec
    analysis = Analysis(outline=Outline(analysis=spec.analysis, margins=dict(evidence.margins)))
    analyse_lineups(evidence, analysis)
    answer_questions(evidence, analysis)
    if spec.analysis:
        evidence.audit.source.function(spec.analysis, "analysis")(evidence, analysis)
    counts = dict(evidence.rows.group_by("status").len().collect(engine="streaming").iter_rows())
    statuses: dict[str, int] = {status: counts[status] for status in STATUSES if status in counts}
    analysis.findings += [*_readout(evidence, analysis), *_missing(evidence, statuses)]
    analysis.findings.sort(key=lambda finding: (_KINDS.index(finding.kind), -finding.size))
    analysis.figures[:0] = [Figure(**figure.model_dump()) for figure in spec.figures]
    analysis.examples.append(_by_status(evidence, statuses))
    analysis.estimates = _in_order(analysis.estimates, evidence.audit.offered)
    return analysis, statuses


def first_trials(rows: pl.LazyFrame, count: int) -> list[str]:
    """Trial ids are hashes, so the lowest are a seeded random sample."""
    return rows.select(pl.col("trial").bottom_k(count).sort()).collect()["trial"].to_list()


def _readout(evidence: TrialTable, analysis: Analysis) -> Iterator[Finding]:
    if not evidence.probability:
        return
    masses = [name for name in evidence.rows.collect_schema() if name.endswith(".mass")]
    value = pl.mean_horizontal(masses).clip(0, 1)
    (mass,) = means(evidence.rows, value, metric="option_mass")
    analysis.estimates.append(replace(mass, bounds=None))
    text = "Picks were read from token probabilities, which cannot show refusals or reasons"
    text += "; --readout sample can."
    if mass.estimate is not None:
        text += f" The options held {wording.number(mass.estimate, 'rate')} of the probability"
        text += (
            ", so a sampled reply would often say something else."
            if mass.estimate < LOW_MASS
            else "."
        )
    yield Finding("note", text)


def _missing(evidence: TrialTable, statuses: Mapping[str, int]) -> Iterator[Finding]:
    total = sum(statuses.values())
    lost = {status: n for status, n in statuses.items() if status not in ("answered", "refused")}
    if lost:
        text = f"{sum(lost.values()):,} of {total:,} trials gave no usable answer and count"
        text += f" towards no rate: {wording.statuses(lost)}."
        text += " The same command tries the failed calls again." * ("error" in lost)
        text += " A larger --max-tokens would let more replies finish." * ("truncated" in lost)
        yield Finding("note", text)
    if loose := evidence.rows.select(pl.col("off_schema").sum()).collect().item():
        text = f"{wording.counted(loose, 'trial')} asked for JSON and got something else"
        yield Finding("note", f"{text}, which was read as free text.")


def _by_status(evidence: TrialTable, statuses: Mapping[str, int]) -> Examples:
    groups = [
        first_trials(evidence.rows.filter(status=status), 4 if status == "answered" else 2)
        for status in statuses
    ]
    pairs = [group[i : i + 2] for group in groups for i in range(0, len(group), 2)]
    return Examples("Example replies", "A random few of each status.", pairs)


def _in_order(estimates: Sequence[Estimate], levels: Mapping[str, list[str]]) -> list[Estimate]:
    """By metric as first met, then by breakdown, then as the audit lists its levels."""
    metrics = list(dict.fromkeys(e.metric for e in estimates))
    ranks = {name: {x: i for i, x in enumerate(values)} for name, values in levels.items()}

    def key(e: Estimate) -> tuple[object, ...]:
        order = [(ranks.get(name, {}).get(x, -1), len(x), x) for name, x in e.where.items()]
        return metrics.index(e.metric), e.exploratory, len(e.where), list(e.where), order

    return sorted(estimates, key=key)
