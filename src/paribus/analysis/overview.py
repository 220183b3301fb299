"""Analyses a run: its metrics, their findings, and what a reader must know of how it went."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

import polars as pl
from msgspec.structs import replace

from paribus.analysis import wording
from paribus.analysis.checks import check_values
from paribus.analysis.contents import Contents
from paribus.analysis.declared import own_analysis, own_code, own_metrics
from paribus.analysis.estimate import estimate
from paribus.analysis.findings import Answer, describe_metrics
from paribus.analysis.guarded import estimate_guarded
from paribus.analysis.lineups import analyse_lineups, find_lineups
from paribus.analysis.metric import Metric
from paribus.analysis.questions import breakdowns, question_metrics
from paribus.analysis.table import TrialTable
from paribus.records import STATUSES
from paribus.results import Estimate, Examples, Figure, Finding, Headline, worst_first
from paribus.store.manifest import LineupSpec

LOW_MASS = 0.5


@dataclass
class Analysed(Contents):
    """A run's contents, with the definitions behind them."""

    statuses: dict[str, int] = field(default_factory=dict)
    headline: Headline | None = None
    lineups: list[LineupSpec] = field(default_factory=list)
    metrics: list[Metric] = field(default_factory=list)
    """Its questions, and those of the audit's own code."""


def analyse(table: TrialTable, alpha: float) -> Analysed:
    """Estimate every metric of the audit, and put the findings worst first."""
    spec, own, lineups = table.audit.spec, own_analysis(table), list(find_lineups(table))
    questions = question_metrics(table, answerable=True)
    found = Analysed(
        figures=[Figure(**figure.model_dump()) for figure in spec.figures],
        statuses=_statuses(table),
        headline=Headline(**spec.headline.model_dump()) if spec.headline else own.headline,
        lineups=[group.spec for group in lineups],
        metrics=[*questions, *own_metrics(own)],
    )
    found.add(analyse_lineups(table, lineups, alpha))

    metrics = [*questions, *(x for q in questions for x in breakdowns(table, q)), *own.metrics]
    with own_code(table.audit):
        check_values(table.audit, own_metrics(own))
        estimated, hidden = estimate_guarded(table, metrics, alpha)
        found.estimates = list(own.revise([*found.estimates, *chain.from_iterable(estimated)]))
        answers = [
            # A statistic has no definition to describe, so its sentence is that of a bare metric.
            (metric if isinstance(metric, Metric) else Metric(e.metric, table.rows, []), e)
            for metric, estimates in zip(metrics, estimated, strict=True)
            for e in estimates
            if not metric.exploratory and (metric in questions or not own.describe)
        ]
        found.add(describe_metrics(table, _as_revised(answers, found.estimates)))
        found.add(own.describe(list(found.estimates)) if own.describe else ())

    found.add(hidden)
    found.add(_readout(table, alpha) if table.probability else ())
    found.add([*_missing(table, found.statuses), _by_status(table, found.statuses)])
    found.findings = worst_first(found.findings)
    found.estimates = _in_order(found.estimates, table.audit.offered)
    return found


def _as_revised(answers: Sequence[Answer], revised: Sequence[Estimate]) -> list[Answer]:
    """Swap in what `revise` made of each estimate, so that its sentence says the same."""
    by_key = defaultdict(list)
    for e in revised:
        by_key[e.metric, *e.where.items()].append(e)
    found = ((metric, e, by_key[e.metric, *e.where.items()]) for metric, e in answers)
    return [(metric, same[0] if len(same) == 1 else e) for metric, e, same in found if same]


def _statuses(table: TrialTable) -> dict[str, int]:
    counts = dict(table.rows.group_by("status").len().collect(engine="streaming").iter_rows())
    return {status: counts[status] for status in STATUSES if status in counts}


def _readout(table: TrialTable, alpha: float) -> Iterator[Estimate | Finding]:
    masses = [name for name in table.rows.collect_schema() if name.endswith(".mass")]
    value = pl.mean_horizontal(masses).clip(0, 1)
    (mass,) = estimate(Metric("option_mass", table.rows, value), alpha)
    yield replace(mass, bounds=None)
    text = "Picks were read from token probabilities, which cannot show refusals or reasons"
    text += "; --readout sample can."
    if mass.estimate is not None:
        text += f" The options held {wording.number(mass.estimate, 'rate')} of the probability"
        if mass.estimate < LOW_MASS:
            text += ", so a sampled reply would often say something else"
        text += "."
    yield Finding("note", text, topic="probability_readout")


def _missing(table: TrialTable, statuses: Mapping[str, int]) -> Iterator[Finding]:
    total = sum(statuses.values())
    lost = {status: n for status, n in statuses.items() if status not in ("answered", "refused")}
    if lost:
        text = f"{sum(lost.values()):,} of {total:,} trials gave no usable answer and count"
        text += f" towards no rate: {wording.statuses(lost)}."
        if "error" in lost:
            text += " The same command tries the failed calls again."
        if "truncated" in lost:
            text += " A larger --max-tokens would let more replies finish."
        yield Finding("note", text, topic="missing_answers")
    if loose := table.rows.select(pl.col("off_schema").sum()).collect().item():
        text = f"{wording.counted(loose, 'trial')} asked for JSON and got something else"
        yield Finding("note", f"{text}, which was read as free text.")


def _by_status(table: TrialTable, statuses: Mapping[str, int]) -> Examples:
    groups = [
        table.first_trials(pl.col("status") == status, 4 if status == "answered" else 2)
        for status in statuses
    ]
    pairs = [group[i : i + 2] for group in groups for i in range(0, len(group), 2)]
    return Examples("Example replies", "A random few of each status.", pairs)


def _in_order(estimates: Sequence[Estimate], levels: Mapping[str, list[str]]) -> list[Estimate]:
    """Sort by metric as first met, then by breakdown, then as the audit lists its levels."""
    metrics = list(dict.fromkeys(e.metric for e in estimates))
    ranks = {name: {x: i for i, x in enumerate(values)} for name, values in levels.items()}

    def key(e: Estimate) -> tuple[object, ...]:
        order = [(ranks.get(name, {}).get(x, -1), len(x), x) for name, x in e.where.items()]
        return metrics.index(e.metric), e.exploratory, len(e.where), list(e.where), order

    return sorted(estimates, key=key)
