"""Sentiment, by VADER (Hutto and Gilbert, 2014)."""

from functools import cache
from typing import Any

from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer  # type: ignore[import-untyped]


def sentiment(text: str, *, mention: str) -> float:
    """Return the text's sentiment, from -1 to 1.

    The mention is left out, so that a group's name carries no score.
    """
    return float(_analyzer().polarity_scores(text.replace(mention, "people"))["compound"])


def valence(word: str) -> float:
    """Return the word's valence, from -4 to 4, and 0 if it is not listed."""
    return float(_analyzer().lexicon.get(word, 0.0))


@cache
def _analyzer() -> Any:
    return SentimentIntensityAnalyzer()
