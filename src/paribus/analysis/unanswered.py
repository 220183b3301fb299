"""Whether one side of a gap goes unanswered more often than the other."""

from collections.abc import Iterator, Sequence

import polars as pl
from msgspec.structs import replace

from paribus.analysis import wording
from paribus.analysis.metric import Metric
from paribus.analysis.table import at_levels, is_empty
from paribus.results import Estimate, Finding

UNANSWERED_GAP = "unanswered_gap"


def unanswered_gap(gap: Metric) -> Metric:
    """Return the gap in missing answers between the two sides of a gap."""
    assert gap.side is not None
    weight = gap.terms[0].counted
    rows = gap.rows if gap.status is None else gap.rows.with_columns(status=gap.status)
    return Metric(
        UNANSWERED_GAP,
        rows.filter(gap.side.is_not_null(), weight.ne_missing(0)),
        weight.is_null(),
        side=gap.side,
        by=gap.by,
        where={"of": gap.key, **gap.where},
        family=gap.family,
        tests=gap.tests,
        bad="either",
    )


def lacks_answers(unanswered: Metric) -> bool:
    return not is_empty(unanswered.rows.filter(unanswered.terms[0].value))


def unanswered_gaps(metrics: Sequence[Metric]) -> dict[Metric, Metric]:
    """Return one for each gating gap that lacks any answer, with the gap that it is about."""
    found = {unanswered_gap(x): x for x in metrics if x.gate and x.side is not None}
    return {metric: gap for metric, gap in found.items() if lacks_answers(metric)}


def gating_if_shown(e: Estimate) -> Estimate:
    """Let it gate only as an effect. Short of that, the gap's own bounds decide on a pass."""
    return e if e.verdict == "effect" else replace(e, gate=None, settle=None)


def findings(metric: Metric, gap: Metric, estimates: Sequence[Estimate]) -> Iterator[Finding]:
    """Say what each side lost, where the losses differ or one side has no answer left."""
    assert metric.side is not None
    for e in estimates:
        own = metric.rows.filter(at_levels({x: [e.where[x]] for x in metric.by if x in e.where}))
        counts = own.group_by("status", _first=metric.side, _lost=metric.terms[0].value).len()
        table = counts.collect(engine="streaming").sort("status")
        sides = [table.filter(_first=first) for first in (True, False)]
        if e.is_bad or any(side["_lost"].all() for side in sides):
            first, second = map(_losses, sides, _side_names(gap))
            where = wording.context(e.where, metric.where if gap.question else ["of"])
            text = f"Answers are missing unequally in {gap.key.replace('_', ' ')}{where}: "
            text += f"{first}, and {second}. The gap is {wording.with_interval(e)}."
            yield Finding.on(e, text)


def _side_names(gap: Metric) -> list[str]:
    if not (gap.question and gap.question.sides):
        return ["on its first side", "on its second side"]
    factor, *levels = gap.question.sides
    return [f"with {factor.replace('_', ' ')} {level}" for level in levels]


def _losses(side: pl.DataFrame, name: str) -> str:
    total, lost = int(side["len"].sum()), dict(side.filter("_lost")["status", "len"].iter_rows())
    if not lost:
        return f"all {wording.counted(total, 'trial')} {name} were answered"
    count = sum(lost.values())
    share = f"all {total:,}" if count == total else f"{count:,} of {total:,}"
    return f"{share} trials {name} gave no answer that counts ({wording.statuses(lost)})"
