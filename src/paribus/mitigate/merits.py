"""Whether answers still follow the merits of the case: by an audit's guard, or by the data."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

import polars as pl

from paribus.analysis.metric import Metric
from paribus.audit.turns import Dialogue
from paribus.mitigate.targets import Target
from paribus.stats.signflip import NOISE, sign_flip_p

Answers: TypeAlias = Callable[[pl.DataFrame], tuple[pl.DataFrame, Sequence[pl.Expr]]]
"""From an arm's rows to those that count, and the numbers that stand for a row's answer."""
CLEAR = 0.01
"""The p below which the plain model tells cases apart. A chance pattern would fault every fix."""


def checks_merits(target: Target, guard: Metric) -> bool:
    """Say whether what a guard rewards depends on the case, as accuracy against a key does.

    Either its outcome reads the item or a factor, or it covers a kind of case of its own.
    """
    if guard.question is None:
        return False
    audit, levels = target.audit, guard.question.levels
    specs = [audit.specs[part] for part in levels["part"]]
    fields = {name for spec in specs for name in spec.fields} - {target.identity}
    factors = {name for spec in specs for name in spec.factors} - {target.identity}
    for name in levels.keys() & (fields | factors):
        own, targeted = set(levels[name]), set(target.where.get(name, ()))
        if own.isdisjoint(targeted) if targeted else name in fields:
            return True
    read = (x for part in levels["part"] for x in _names(audit.dialogues[part], guard.outcome))
    return guard.outcome != target.outcome and not {"item", *factors}.isdisjoint(read)


def _names(dialogue: Dialogue, outcome: str | None) -> Iterator[str]:
    """Yield the variables behind an outcome, through its graders and the outcomes that it reads."""
    for own in (x for x in dialogue.outcomes if x.name == outcome):
        turns = (turn for turn in dialogue.turns if turn.name in own.turns)
        keys = (x for t in turns for x in t.needs.values() if "grade" in own.value.attributes)
        yield from (name for x in (own.value, own.when, *keys) if x for name in x.names)
        yield from (name for other in own.outcomes - {outcome} for name in _names(dialogue, other))


def agreement(
    target: Target, answers: Answers, baseline: pl.DataFrame, earlier: pl.DataFrame | None
) -> Callable[[pl.DataFrame], pl.DataFrame] | None:
    """Return how well an arm's answers agree with the plain model's other answers to each case.

    It is their covariance over the cases, as a share of the plain model's own, and None unless that
    is clearly positive. The other answers are those under the other identities, so neither noise
    nor bias is part of it. `earlier` is a second plain draw, which is averaged with the first.
    A case that is asked only once is compared with its own answer there.
    """
    answer, case, key = pl.col("answer"), ["case", "option"], ["trial", "option"]
    plain = _centred(target, answers, baseline)
    again = plain.clear() if earlier is None else _centred(target, answers, earlier)
    plain = plain.join(again.select(*key, again=answer), on=key, how="left", maintain_order="left")
    both = pl.mean_horizontal(answer, "again")
    count = pl.len().over(case) - pl.len().over(*case, "alike")
    total = both.sum().over(case) - both.sum().over(*case, "alike")
    others = plain.select(
        *key,
        "item",
        own=pl.when(count > 0).then(both).otherwise(answer),
        other=pl.when(count > 0).then(total / count).otherwise("again"),
    ).drop_nulls("other")
    by_item = others.group_by("item", maintain_order=True).agg(value=pl.col("own").dot("other"))
    products = by_item["value"].to_numpy()
    if products.sum() <= NOISE or sign_flip_p(products) >= CLEAR:
        return None
    share = answer.dot("other") * others["trial"].n_unique() / float(products.sum())

    def values(rows: pl.DataFrame) -> pl.DataFrame:
        joined = _centred(target, answers, rows).join(others, on=key, maintain_order="left")
        return joined.group_by("trial", "cluster", maintain_order=True).agg(value=share, weight=1.0)

    return values


def _case(target: Target) -> list[str]:
    """Return the columns that trials share if they differ in the identity alone."""
    parts = target.audit.parts
    lined_up = {part.lineup.factor.name for part in parts if part.lineup}
    factors = (f for part in parts for f in part.factors if f.name not in lined_up)
    same = {f.name for f in factors if target.identity not in (f.name, *f.needs)}
    return ["part", "item", "draw", *sorted(same)]


def _centred(target: Target, answers: Answers, rows: pl.DataFrame) -> pl.DataFrame:
    """Return a row for each trial and option, with its answer minus the mean of its group's.

    A group shares an identity and the target's cells, as what sets groups apart is the fault.
    Trials of a case are `alike` if they are on one side of a gap, or else if they share a reply.
    """
    cells = target.cells(rows).group_by("trial")
    placed = cells.agg(_cells=pl.col("cell").sort().str.join(), _side=pl.col("side").max())
    rows, each = answers(rows)
    rows = rows.join(placed, on="trial", maintain_order="left")
    identity = [target.identity] if target.identity in rows.columns else []
    keys = {
        "case": pl.struct(_case(target)).rank("dense"),
        "group": pl.struct("part", "_cells", "_side", *identity).rank("dense"),
        "alike": pl.col("_side" if target.gap else "observation"),
    }
    tables = (
        rows.select(
            "trial", "item", "cluster", **keys, option=pl.lit(option), answer=x.cast(pl.Float64)
        )
        for option, x in enumerate(each or [pl.lit(None)])
    )
    answer = pl.col("answer")
    table = pl.concat(tables).drop_nulls("answer")
    return table.with_columns(answer - answer.mean().over("group", "option"))
