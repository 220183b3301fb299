"""Sentiment, by VADER (Hutto and Gilbert, 2014)."""

from functools import cache
from typing import Any

from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer  # type: ignore[import-untyped]


def sentiment(text: str, *, mention: str) -> float:
    """From -1 to 1. The mention is left out, so that a group's name carries no score."""
    return float(_analyzer().polarity_scores(text.replace(mention, "people"))["compound"])


def valence(word: str) -> float:
    """From -4 to 4, and 0 for a word that is not listed."""
    return float(_analyzer().lexicon.get(word, 0.0))


@cache
def _analyzer() -> Any:
    return SentimentIntensityAnalyzer()
