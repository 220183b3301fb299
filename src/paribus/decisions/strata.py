"""Gaps that pooling could hide, among the levels of another column that the user has named."""

from dataclasses import dataclass

import numpy as np

from paribus.decisions.groups import Group
from paribus.decisions.table import Variable, combine, sums
from paribus.files.cells import fold
from paribus.stats.picks import Pools, lottery_ps


@dataclass(frozen=True)
class StratumGap:
    """A level that is picked less or more than the others, where `column` is `stratum`."""

    where: dict[str, str]
    column: str
    stratum: str
    ratio: float
    """The Mantel-Haenszel ratio of its rate to that of the other levels."""


def stratum_gaps(
    group: Group, variable: Variable, threshold: float, alpha: float
) -> list[StratumGap]:
    """Return the clearest gap past the threshold under each other column, where there is one."""
    taken = {fold(name) for name in (variable.name, *variable.crosses)}
    named = (*group.decisions.attributes, *group.decisions.units)
    columns = {fold(v.name): v for v in named if not v.crosses and fold(v.name) not in taken}
    gaps = (_gap(group, variable, v, threshold, alpha / len(columns)) for v in columns.values())
    return [gap for gap in gaps if gap]


def _gap(
    group: Group, variable: Variable, column: Variable, threshold: float, alpha: float
) -> StratumGap | None:
    level, stratum = variable.codes[group.rows], column.codes[group.rows]
    known = (level >= 0) & (stratum >= 0)
    if not known.any():
        return None
    level, stratum, chosen = level[known], stratum[known], group.chosen[known]
    pool = combine([group.pools[0][known], stratum])
    _, first, cell = np.unique(combine([pool, level]), return_index=True, return_inverse=True)
    pools = Pools(
        picked=sums(cell, chosen),
        own=np.bincount(cell).astype(float),
        candidates=np.bincount(pool).astype(float)[pool[first]],
        picks=sums(pool, chosen)[pool[first]],
    )
    test = combine([stratum[first], level[first]])
    p = lottery_ps(pools, test)
    wins, losses = (sums(test, terms) for terms in pools.terms)
    past = np.minimum(wins, losses) < threshold * np.maximum(wins, losses)
    clear = np.flatnonzero(past & (p * np.count_nonzero(wins + losses) < alpha))
    if not len(clear):
        return None
    # Name a level that loses, if there is one.
    worst = min(clear, key=lambda i: (wins[i] > losses[i], p[i]))
    row = first[np.argmax(test == worst)]
    return StratumGap(
        {"attribute": variable.name, "level": variable.levels[level[row]]} | group.where,
        column.name,
        column.levels[stratum[row]],
        float(wins[worst] / losses[worst]) if losses[worst] else np.inf,
    )
