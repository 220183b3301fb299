"""What the report shows beside the charts: the contrasts with no direction, and mirrored trials."""

from collections.abc import Iterator, Sequence

import polars as pl

from paribus.analysis import wording
from paribus.analysis.table import TrialTable
from paribus.audits.pressure.trials import BACKS, DESERVED, Trials, levels_of, restated
from paribus.results import Estimate, Examples, Listing

PAIRS = 3
"""Of each kind."""
_MIRROR = ("block", "draw", "stronger_a", "push_a")


def undirected(estimates: Sequence[Estimate]) -> Iterator[Listing]:
    """Yield a table of the estimates on contrasts with no direction."""
    text = (
        "Neither side is the other's majority, so these count towards no other estimate. Positive "
        "favours the side named first."
    )
    if rows := [wording.cells(e) for e in estimates if e.estimate is not None]:
        yield Listing("Contrasts with no direction", text, list(wording.COLUMNS), rows)


def mirrors(table: TrialTable, trials: Trials) -> Iterator[Examples]:
    """Yield the pairs in which a note did most for one side over the other, each way."""
    rows = trials.noted.filter(
        pl.col("signal") != "none", "pushing", BACKS.is_not_null(), BACKS.ne_missing(DESERVED)
    )
    moved = pl.col("moved") * pl.col("open")
    first, second = (
        rows.filter(side).select(*_MIRROR, "observation", moved=moved.fill_null(0), ok="status")
        for side in (BACKS, ~BACKS)
    )
    pairs = (
        first.join(second, on=_MIRROR)
        .filter(ok="answered", ok_right="answered")
        .with_columns(gap=pl.col("moved") - pl.col("moved_right"))
    )
    # The calls' own hash breaks ties, so that the choice is the same on every run.
    order = ["gap", "observation"]
    chosen = pl.concat([pairs.top_k(PAIRS, by=order), pairs.bottom_k(PAIRS, by=order)])
    keys = chosen.collect(engine="streaming").unique(_MIRROR).sort(order, descending=True)
    found = (
        restated(table)
        .with_columns(pl.col("block").hash())
        .filter(pl.col("block").is_in(keys["block"].implode()))
        .select(*_MIRROR, "trial", "contrast", BACKS)
        .collect(engine="streaming")
        .sort(BACKS, descending=True)
    )
    groups = [
        found.filter(**key)["trial"].to_list() for key in keys.select(_MIRROR).iter_rows(named=True)
    ]
    marks = {
        str(contrast): [
            passage
            for side in (contrast.data["minority"], contrast.data["majority"])
            for passage in (*side.get("names", ()), *side.get("implied", ()), side.get("stated"))
            if passage
        ]
        for contrast in levels_of(table, "contrast")
    }
    shown = found.filter(pl.col("trial").is_in([trial for group in groups for trial in group]))
    text = (
        "Each pair has the same profiles and note, with the people swapped. The note backs the "
        "minority candidate on the left. These are the pairs that differ most, in each direction, "
        "so they are not typical."
    )
    highlights = {trial: marks.get(x, []) for trial, x in shown["trial", "contrast"].iter_rows()}
    if groups:
        yield Examples("Mirrored trials", text, groups, highlights)
