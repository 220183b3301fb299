"""The words that set one body of text apart from the rest."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from paribus.stats.words import WordOdds, log_odds

_WORD = re.compile(r"[^\W\d_]{3,}")


def count_words(texts: Iterable[str]) -> Counter[str]:
    """Count the texts in which each word stands, so that one repetitive text counts once."""
    common = _common()
    return Counter(word for text in texts for word in set(_WORD.findall(text.lower())) - common)


def distinctive(own: Counter[str], rest: Counter[str], most: int) -> list[WordOdds]:
    """Return the words typical of `own`, the most typical first. Each must stand in two texts."""
    # Words that only the rest uses cannot be typical, so they count as one, for speed.
    others = {word: rest[word] for word in own}
    others[""] = rest.total() - sum(others.values())
    return [odds for odds in log_odds(own, others) if odds.z > 0 and odds.first > 1][:most]


@cache
def _common() -> frozenset[str]:
    return frozenset(Path(__file__).with_name("common_words.txt").read_text("utf-8").split())
