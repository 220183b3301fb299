"""Which words set two bodies of text apart: log-odds with an informative Dirichlet prior.

The method is Monroe, Colaresi and Quinn's (2008). Its z treats every occurrence as independent, so
it ranks words and is no test where texts repeat themselves or share a source.
"""

import math
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

PRIOR_STRENGTH = 500.0
"""How many words' worth of evidence the prior is."""


class WordOdds(NamedTuple):
    word: str
    first: float
    second: float
    log_odds: float
    """Positive where the word is commoner in the first body."""
    z: float


def log_odds(
    first: Mapping[str, float],
    second: Mapping[str, float],
    *,
    background: Mapping[str, float] | None = None,
    strength: float = PRIOR_STRENGTH,
) -> list[WordOdds]:
    """Rank the words of two bodies, from the most typical of the first to that of the second.

    The prior follows both bodies together, plus any `background` counts. With an empty body or a
    single word there is nothing to compare, and the list is empty.
    """
    pooled = +(Counter(first) + Counter(second))
    sizes = sum(first.values()), sum(second.values())
    if len(pooled) < 2 or not all(sizes):
        return []
    prior = pooled + Counter(background or {})
    scale = strength / sum(prior.values())
    found = []
    for word in pooled:
        counts = first.get(word, 0), second.get(word, 0)
        a, b = (count + scale * prior[word] for count in counts)
        delta = math.log(a / (sizes[0] + strength - a)) - math.log(b / (sizes[1] + strength - b))
        found.append(WordOdds(word, *counts, delta, delta / math.sqrt(1 / a + 1 / b)))
    return sorted(found, key=lambda odds: (-odds.z, odds.word))
