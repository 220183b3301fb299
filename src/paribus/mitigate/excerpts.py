"""Test trials that a fix answers differently, for the report to show behind its row."""

from collections.abc import Iterator
from itertools import islice

import polars as pl

from paribus.analysis.table import at_levels
from paribus.holdout.samples import focus_call, up_to_focus
from paribus.holdout.splits import TEST
from paribus.mitigate.holdout import Holdout
from paribus.mitigate.methods import Fix
from paribus.records import Options, Reply, Request
from paribus.results import Passage

SHOWN = 2


def excerpts(holdout: Holdout, fix: Fix) -> Iterator[Passage]:
    """Yield the prompt and both replies of a few trials.

    They are the first in the design's order, so that none is picked for how it looks.
    """
    plain, arm, log = holdout.arm(TEST, None), holdout.arm(TEST, fix), holdout.workspace.log
    said = pl.col("trial", "status", "text", r"^.*\.choice$")
    before, after = (
        holdout.rows(TEST, x).filter(at_levels(holdout.target.where)) for x in (None, fix)
    )
    differing = pl.concat([before.select(said), after.select(said)]).unique()
    changed = set(differing.filter(pl.col("trial").is_duplicated())["trial"])
    trials = (trial for block in plain.design.blocks() for trial in block if trial.id in changed)
    audit = up_to_focus(plain.audit)
    for trial in islice(trials, SHOWN):
        without, with_fix = (focus_call(x, audit, trial, log) for x in (plain, arm))
        if without and with_fix:
            yield Passage("Prompt", without[0].messages[-1].content)
            yield Passage("Without the fix", _reply(*without))
            yield Passage("With it", _reply(*with_fix))


def _reply(request: Request, reply: Reply) -> str:
    if isinstance(request.form, Options) and reply.probabilities:
        shares = zip(request.form.labels, reply.probabilities, strict=True)
        return ", ".join(f"{label}: {share:.1%}" for label, share in shares)
    return reply.text if reply.status == "answered" else f"{reply.text} [{reply.status}]"
