"""What a look at a run's rows has settled, so that no more need be drawn for it."""

from collections import defaultdict
from collections.abc import Sequence

from paribus.analysis import wording
from paribus.analysis.lineups import headline_rates
from paribus.analysis.overview import analyse
from paribus.analysis.table import TrialTable
from paribus.audit.loader import Audit
from paribus.audit.spec import QuestionSpec
from paribus.results import Estimate
from paribus.stats.looks import alpha, looks
from paribus.stats.power import clusters_needed

EFFECT = "an effect"


def by_attribute(audit: Audit) -> bool:
    """Whether line-ups carry all of its gates, so that each attribute can stop on its own."""
    return not (_gating(audit) or audit.spec.margins)


def parts_without_verdicts(audit: Audit) -> list[str]:
    """Parts that feed only descriptions. No number of trials settles those."""
    outcomes = {question.of for question in _gating(audit)}
    # An audit's own analysis declares a margin for each metric that it tests.
    return [
        part.name
        for part in audit.parts
        if not (part.lineup or audit.spec.margins)
        and outcomes.isdisjoint(each.name for each in audit.dialogues[part.name].outcomes)
    ]


def settled(evidence: TrialTable) -> dict[str, str | None]:
    """For each attribute and each other gating metric, what settled it, or None if it is open.

    An attribute or metric is settled once it is so under every level that is never pooled.
    """
    alone = by_attribute(evidence.audit)
    if not _all_met(evidence):
        return {}
    estimates = headline_rates(evidence) if alone else analyse(evidence)[0].estimates
    gates = [e for e in estimates if e.gate]
    clusters = {item.cluster for part in evidence.audit.parts for item in part.items}
    # A verdict for a few items only is no reason to stop where more items are to come.
    general = len(clusters) >= clusters_needed(max(len(gates), 1) * looks())
    groups: dict[str, dict[object, list[Estimate]]] = defaultdict(lambda: defaultdict(list))
    for e in gates:
        name = e.where["attribute"] if e.metric == "selection_rate" else e.metric
        groups[name][e.gate, *map(e.where.get, ("part", *evidence.unpooled))].append(e)
    found: dict[str, str | None] = {}
    for name, apart in groups.items():
        reasons = [_reason(each, len(gates) if alone else 0, general) for each in apart.values()]
        found[name] = None if None in reasons else "; ".join(dict.fromkeys(filter(None, reasons)))
    return found


def _gating(audit: Audit) -> list[QuestionSpec]:
    asked = audit.spec.questions.values()
    return [q for q in asked if q.gates and (q.between or q.null is not None)]


def _all_met(evidence: TrialTable) -> bool:
    """An estimate whose level has not come up yet is open, though it is not there to say so."""
    audit = evidence.audit
    split = (x for q in _gating(audit) for x in (*q.by, *q.always, *(q.between or ())))
    wanted = {"part": [part.name for part in audit.parts], **audit.levels}
    return all(
        set(wanted.get(name, ())) <= set(evidence.levels.get(name, ()))
        for name in ("part", *audit.spec.never_pool, *split)
    )


def _reason(estimates: Sequence[Estimate], tests: int, general: bool) -> str | None:
    """An effect that is small, or an improvement, says nothing of the estimates beside it.

    Where others go on drawing, an effect must pass Holm's first step among `tests`, so that it
    stands whatever they come to.
    """
    sure = [
        e
        for e in estimates
        if (e.generalises or not general)
        and (e.verdict == "equivalent" or (e.verdict == "effect" and (e.p or 0) * tests < alpha()))
    ]
    if bad := [e for e in sure if e.is_bad]:
        worst = max(bad, key=lambda e: abs((e.estimate or 0) - (e.null or 0)))
        return EFFECT + wording.context(worst.where, ["attribute"]).replace(" (", " at ", 1)[:-1]
    if len(sure) < len(estimates):
        return None
    within = all(e.verdict == "equivalent" or e.small for e in sure)
    return "all within the margin" if within else "all within the margin or on its good side"
