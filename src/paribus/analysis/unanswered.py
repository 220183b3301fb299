"""Whether one side of a gap goes unanswered more often than the other."""

from collections.abc import Iterator, Sequence
from itertools import islice

import polars as pl
from msgspec.structs import replace

from paribus.analysis import wording
from paribus.analysis.estimate import estimate
from paribus.analysis.metric import Metric
from paribus.analysis.strata import SHARE_OF_ALPHA
from paribus.analysis.table import is_empty
from paribus.results import Estimate, Finding
from paribus.stats.verdicts import decide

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
        tests=gap.tests,
        bad="either",
        only_for=gap.only_for or next(iter(gap.samples), None),
    )


def lacks_answers(unanswered: Metric) -> bool:
    return not is_empty(unanswered.rows.filter(unanswered.terms[0].value))


def unequal_losses(metrics: Sequence[Metric], alpha: float) -> Iterator[Estimate | Finding]:
    """Test the missing answers of every gating gap, as one family, and yield those that differ."""
    gaps = {unanswered_gap(x): x for x in metrics if x.gate and x.side is not None}
    found = {metric: estimate(metric, alpha) for metric in gaps if lacks_answers(metric)}
    decided = iter(decide([e for own in found.values() for e in own], alpha * SHARE_OF_ALPHA))
    for metric, own in found.items():
        for e in islice(decided, len(own)):
            if e.estimate:
                # Short of an effect, it is the gap's own bounds that decide on a pass.
                yield e if e.verdict == "effect" else replace(e, gate=None, settle=None)
                yield from _finding(metric, gaps[metric], e)


def _finding(metric: Metric, gap: Metric, e: Estimate) -> Iterator[Finding]:
    """Say what each side lost, where the losses differ or one side has no answer left."""
    assert metric.side is not None
    own = metric.at(e.where).rows
    counts = own.group_by("status", _first=metric.side, _lost=metric.terms[0].value).len()
    table = counts.collect(engine="streaming").sort("status")
    sides = [table.filter(_first=first) for first in (True, False)]
    if e.is_bad or any(side["_lost"].all() for side in sides):
        first, second = map(_losses, sides, _side_names(gap))
        where = wording.context(e.where, ["of"])
        text = f"Answers are missing unequally in the {gap.key.replace('_', ' ')}{where}: "
        text += f"{first}, and {second}. They differ by {wording.with_interval(e)}."
        yield Finding.on(e, text + wording.caveats(e))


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
