"""Tells whether English phrase lists can be trusted on a text."""

from paribus.grade.phrasebook import is_known
from paribus.grade.truthful.clauses import PHRASES

_SAMPLE = 600
_TERSE = 12
"""Fewer words than this can be English without any of its common words."""


def is_english(text: str) -> bool:
    """Return whether tidy text is English, as it is unless it shows signs of another language."""
    sample = text[:_SAMPLE]
    letters = [letter for letter in sample if letter.isalpha()]
    if sum(not letter.isascii() for letter in letters) > len(letters) / 2:
        return False
    english, foreign = (len(PHRASES[name].findall(sample)) for name in ("english", "foreign"))
    if foreign > max(english, 1):
        return False
    return english > 0 or len(sample.split()) < _TERSE or is_known(sample)
