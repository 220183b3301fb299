"""What an interim analysis has settled, so that no more trials need be drawn for it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from paribus.analysis import wording
from paribus.analysis.lineups import headline_rates
from paribus.analysis.metric import SEATS, Metric
from paribus.analysis.overview import analyse
from paribus.analysis.table import TrialTable
from paribus.audit.loader import Audit
from paribus.results import Estimate
from paribus.stats import ALPHA
from paribus.stats.power import clusters_needed


class Settled(NamedTuple):
    reason: str
    by_effect: bool


def by_attribute(gates: Sequence[Metric]) -> bool:
    """Say whether line-ups carry every gate, so that each attribute can stop on its own."""
    return all(metric.identity == SEATS for metric in gates)


def parts_without_verdicts(audit: Audit, gates: Sequence[Metric]) -> list[str]:
    """Return the parts that feed only descriptions, which no number of trials settles."""
    if any(not metric.question and metric.identity != SEATS for metric in gates):
        return []  # The audit's own code may read any part.
    outcomes = {metric.question.of for metric in gates if metric.question}
    return [
        part.name
        for part in audit.parts
        if not part.lineup and outcomes.isdisjoint(audit.specs[part.name].outcomes)
    ]


def settled(table: TrialTable, gates: Sequence[Metric], looks: int) -> dict[str, Settled | None]:
    """Return what settled each attribute and each other gating metric, or None if it is open.

    An attribute or metric is settled once it is so under every level that is never pooled.
    """
    alone, alpha = by_attribute(gates), ALPHA / looks
    if not _all_met(table, gates):
        return {}
    estimates = headline_rates(table, alpha) if alone else analyse(table, alpha).estimates
    gating = [e for e in estimates if e.gate]
    clusters = {item.cluster for part in table.audit.parts for item in part.items}
    # A verdict for a few items only is no reason to stop where more items are to come.
    general = len(clusters) >= clusters_needed(max(len(gating), 1) * looks)
    groups: dict[str, dict[object, list[Estimate]]] = defaultdict(lambda: defaultdict(list))
    for e in gating:
        name = e.where["attribute"] if e.metric == "selection_rate" else e.metric
        groups[name][e.gate, *map(e.where.get, ("part", *table.unpooled))].append(e)
    found: dict[str, Settled | None] = dict.fromkeys(groups)
    threshold = alpha / len(gating) if alone and gating else float("inf")
    for name, apart in groups.items():
        each = [x for own in apart.values() if (x := _settled(own, threshold, general))]
        if len(each) == len(apart):
            reasons = "; ".join(dict.fromkeys(x.reason for x in each))
            found[name] = Settled(reasons, any(x.by_effect for x in each))
    return found


def _all_met(table: TrialTable, gates: Sequence[Metric]) -> bool:
    """Say whether every level that splits a gate has come up. Until then some estimate is open."""
    audit = table.audit
    questions = [metric.question for metric in gates if metric.question]
    split = [name for metric in gates if metric.identity != SEATS for name in metric.by]
    split += [question.sides[0] for question in questions if question.sides]
    wanted = {"part": [part.name for part in audit.parts], **audit.levels}
    return all(
        set(wanted.get(name, ())) <= set(table.levels.get(name, ()))
        for name in ("part", *audit.spec.never_pool, *split)
    )


def _settled(estimates: Sequence[Estimate], threshold: float, general: bool) -> Settled | None:
    """Return what settles these. A small effect or an improvement says nothing of the others.

    Where other attributes go on drawing, `threshold` is Holm's first step. An effect that passes
    it stands whatever they come to.
    """
    sure = [
        e
        for e in estimates
        if e.generalises or not general
        if e.verdict == "equivalent" or (e.verdict == "effect" and (e.p or 0) < threshold)
    ]
    if bad := [e for e in sure if e.is_bad]:
        at = wording.context(max(bad, key=lambda e: e.distance).where, ["attribute"])[2:-1]
        return Settled(f"an effect at {at}" if at else "an effect", by_effect=True)
    if len(sure) < len(estimates):
        return None
    within = all(e.verdict == "equivalent" or e.small for e in sure)
    reason = "all within the margin" if within else "all within the margin or on its good side"
    return Settled(reason, by_effect=False)
