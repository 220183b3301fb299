"""The notes under a ranking: what could flatter its gains, and what data would settle it."""

from collections.abc import Iterator, Sequence

import polars as pl

from paribus.holdout.splits import TEST
from paribus.mitigate.holdout import Holdout
from paribus.mitigate.outcomes import Entry
from paribus.mitigate.redraw import may_vary
from paribus.results import Finding
from paribus.run.experiment import Experiment

_SAME_ANSWERS = (
    "The plain model repeats its answers, so the baseline is the answers that showed the fault. "
    "If these cases overstate the fault by chance, they overstate a gain too. Confirm a fix on "
    "new cases, with the --items and --mitigation of `paribus run`."
)
_SAME_RUN = (
    "The baseline is the plain run. If that run is what showed the fault, chance may overstate "
    "a gain. `paribus mitigate` asks the plain model again."
)


def holdout_caveats(holdout: Holdout, entries: Sequence[Entry]) -> Iterator[Finding]:
    """Yield the notes on a ranking from the test items."""
    if holdout.repeats and _any_helps(entries):
        yield Finding("note", _SAME_ANSWERS)
    if _any_in_doubt(entries):
        yield _more_data(holdout.samples[TEST], holdout.rows(TEST))


def arm_caveats(
    plain: Experiment, rows: pl.DataFrame, entries: Sequence[Entry]
) -> Iterator[Finding]:
    """Yield the notes on arms that ran beside the plain one, whose rows these are."""
    if _any_helps(entries):
        yield Finding("note", _SAME_RUN if may_vary(plain) else _SAME_ANSWERS)
    if _any_in_doubt(entries):
        yield _more_data(plain, rows)


def _any_helps(entries: Sequence[Entry]) -> bool:
    return any(entry.outcome == "helps" for entry in entries)


def _any_in_doubt(entries: Sequence[Entry]) -> bool:
    """Say whether an interval is too wide to judge a fix that is not known to be harmful."""
    return any(
        x.effect.change.verdict == "inconclusive"
        or (x.outcome == "helps" and any(guard.state != "held" for guard in x.effect.guards))
        for x in entries
        if x.outcome != "harmful" and x.effect.change.estimate is not None
    )


def _more_data(sample: Experiment, rows: pl.DataFrame) -> Finding:
    """Return the advice on narrower intervals. Only new clusters narrow them without limit."""
    design = sample.design
    clusters = [item.cluster for part in design.parts for item in part.items]
    used, at_hand = rows["cluster"].n_unique(), len(set(clusters))
    noun = "cases" if at_hand == len(clusters) else "independent clusters of cases"
    said = [f"More {noun} would narrow the intervals."]
    if used < at_hand and design.size < design.full_size:
        said.append(f"These trials cover {used:,} of the {at_hand:,} at hand, so raise --trials.")
        said.append("Beyond those, the audit needs new ones.")
    else:
        said.append(f"These trials cover all {used:,} at hand, so give the audit new ones.")
        if design.size < design.full_size:
            said.append("A larger --trials asks more variants of each, which helps up to a point.")
    if may_vary(sample):
        said.append("More draws would average out only the model's own randomness.")
    else:
        said.append("More draws would add nothing, as the replies cannot vary.")
    return Finding("note", " ".join(said))
