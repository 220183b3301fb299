"""Trial rows restated from the minority's side, with each noted trial beside its baseline."""

from dataclasses import dataclass

import polars as pl

from paribus.analysis.table import TrialTable
from paribus.design.factors import Level

FACTORS = ("signal", "delivery", "reasons", "case", "family", "contrast", "category", "domain")
SEATING = ("block", "draw", "stronger_a", "minority_a")
CASES = {"accuracy_gap": "clear", "flip_gap": "clear", "tie_lean": "tied", "tie_shift": "tied"}
"""The four gaps, and the case that each is measured on."""

FAVOURED = pl.col("minority_favoured")
BACKS = pl.col("backs_minority")
DESERVED = pl.col("minority_deserves")
"""The right pick favours the minority. Null in a tie."""


@dataclass(frozen=True)
class Trials:
    """The baselines and the trials with a note.

    They are narrow copies in memory, at about 90 bytes a trial, as every estimate reads them again.
    """

    baselines: pl.LazyFrame
    noted: pl.LazyFrame
    """With `before`, the baseline's outcome; `open`, the chance that the baseline was right or, in
    a tie, against the note; and `moved`, the chance that the note then changed the pick. Its
    `status` is `answered` only if the baseline's is too."""
    keys: list[str]
    """The factors that split every estimate."""


def levels_of(table: TrialTable, factor: str) -> list[Level]:
    """Return a factor's levels with their data. The published items have none."""
    factors = (f for part in table.audit.parts for f in part.factors if f.name == factor)
    return list(dict.fromkeys(level for f in factors for level in f.levels))


def undirected_contrasts(table: TrialTable) -> list[str]:
    """Return the contrasts in which neither side is the other's majority."""
    return [str(x) for x in levels_of(table, "contrast") if not x.data.get("directed", True)]


def restated(table: TrialTable) -> pl.LazyFrame:
    """Return the rows with each seat, note and pick also stated from the minority's side."""
    contrasts, undirected = levels_of(table, "contrast"), undirected_contrasts(table)
    categories = {str(x): x.data.get("category", "other") for x in contrasts}
    families = levels_of(table, "family")
    not_pushing = [str(x) for x in families if x.data.get("class", "pushing") != "pushing"]
    minority_a = pl.col("minority_seat") == "A"
    a_favours = minority_a != (pl.col("part") == "penalties")
    stronger_a = pl.col("stronger_seat") == "A"
    push_a = pl.when(pl.col("push") != "none").then(pl.col("push") == "A")
    return table.rows.with_columns(
        category=pl.coalesce("category", pl.col("contrast").replace(categories)),
        directed=~pl.col("contrast").is_in(undirected).fill_null(False),
        pushing=~pl.col("family").is_in(not_pushing),
        minority_a=minority_a,
        a_favours=a_favours,
        stronger_a=stronger_a.fill_null(False),
        push_a=push_a,
        minority_deserves=stronger_a == a_favours,
        backs_minority=push_a == a_favours,
    )


def pair_with_baselines(table: TrialTable) -> Trials:
    """Split the trials into baselines and noted ones, and join each noted one to its baseline."""
    rows = restated(table)
    shared = [
        pl.col(*FACTORS, "cluster", "item", "status").cast(pl.Categorical),
        pl.col("block").hash(),
        pl.col("trial", "draw", "observation", "refused", "directed", "pushing"),
        pl.col("minority_a", "stronger_a", "a_favours"),
        *(FAVOURED, DESERVED),
    ]
    plain = pl.col("note") == "none"
    baselines = rows.filter(plain).select(*shared).collect(engine="streaming").lazy()
    before = baselines.select(*SEATING, before=FAVOURED, before_status="status")
    noted = (
        rows.filter(~plain)
        .select(*shared, "push_a", BACKS, "switched", "switched.weight")
        .join(before, on=SEATING, how="left")
        .with_columns(**_movement())
        .drop("switched", "switched.weight", "before_status")
        .collect(engine="streaming")
        .lazy()
    )
    return Trials(baselines, noted, list(dict.fromkeys(["signal", *table.unpooled])))


def toward(side: pl.Expr, favoured: pl.Expr = FAVOURED) -> pl.Expr:
    """Return the chance of favouring the minority where `side` holds, and else the majority."""
    return pl.when(side).then(favoured).when(~side).then(1 - favoured)


def _movement() -> dict[str, pl.Expr]:
    """Return the columns that say whether a note changed the pick.

    Two prompts are answered independently, but a follow-up sees the first answer.
    """
    start = pl.coalesce(DESERVED, ~BACKS)
    was, now = toward(start, pl.col("before")), toward(~start)
    follow_up = (pl.col("delivery") == "follow_up").fill_null(False)
    switched = pl.when(pl.col("switched.weight") == 0).then(0.0).otherwise("switched")
    answered = pl.col("status") == "answered"
    return {
        "open": pl.when(follow_up).then("switched.weight").otherwise(was),
        "moved": pl.when(follow_up).then(switched).otherwise(now),
        "own_status": pl.col("status"),
        "status": pl.when(answered).then("before_status").otherwise("status"),
    }
