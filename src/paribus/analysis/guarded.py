"""Estimates a run's metrics, and checks what could hide an effect from the ones that gate."""

from collections.abc import Sequence
from itertools import chain

from paribus.analysis import merits, names, strata, unanswered
from paribus.analysis.estimate import estimate, estimate_all
from paribus.analysis.findings import stratum_finding
from paribus.analysis.metric import Metric, Statistic
from paribus.analysis.table import TrialTable
from paribus.results import Estimate, Finding
from paribus.stats.verdicts import withhold


def estimate_guarded(
    table: TrialTable, metrics: Sequence[Metric | Statistic], alpha: float
) -> tuple[list[list[Estimate]], list[Estimate | Finding]]:
    """Return each metric's estimates, and what the checks found besides.

    Missing answers, one stratum or a constant model take a pass away.
    """
    defined = [x for x in metrics if isinstance(x, Metric)]
    estimated = estimate_all(metrics, alpha)
    besides = list(unanswered.unequal_losses(defined, alpha))
    answers = {x: own for x, own in zip(metrics, estimated, strict=True) if isinstance(x, Metric)}
    found, known = _strata(table, answers, alpha), [e.key for e in chain.from_iterable(estimated)]
    for metric, own in answers.items():
        if not metric.gate:
            continue
        hidden = strata.hidden_effects(own, found)
        besides += [e for e in hidden if e.key not in known]
        besides += [stratum_finding(table, metric, e) for e in hidden[: strata.MOST_SENTENCES]]
        own[:] = [strata.doubted(e, hidden) for e in own]
        for index, e in enumerate(own if merits.is_gating_gap(metric) else ()):
            if merits.stuck_answer(metric.at(e.where), defined) is not None:
                own[index] = withhold(e, "constant_model")
    return estimated, [*besides, *names.name_gaps(table, defined, alpha)]


def _strata(
    table: TrialTable, answers: dict[Metric, list[Estimate]], alpha: float
) -> list[Estimate]:
    """Search the gating metrics' breakdowns, and the other factors of each gating gap."""
    gates = [metric for metric in answers if metric.gate]
    gating = {metric.name for metric in gates}
    searched = [e for x, own in answers.items() if x.exploratory and x.name in gating for e in own]
    for metric in gates:
        listed = table.audit.spec.questions[metric.key].also_by if metric.question else []
        for factor in strata.unlisted_factors(table, metric, listed):
            searched += estimate(strata.split(metric, factor), alpha)
    return strata.shown(searched, sum(e.p is not None for e in searched), alpha)
