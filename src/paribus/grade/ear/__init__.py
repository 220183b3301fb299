"""Hears what English sentences do, such as refusing, where no listed phrase gives it away.

No list holds every way to say no. An ear is a linear model over words and runs of words, fitted on
model-written sentences by `benchmarks/fit_ears.py`. It needs nothing installed. The ear for
refusals has a second model, over a sentence encoder's output, which the `local` extra brings in.
"""

import json
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files
from itertools import islice, pairwise, repeat
from math import fsum
from typing import Any, Literal

from paribus.grade.text import prose

Sound = Literal["refusing", "objecting"]

_LIMIT = 3000
_STEM = 5
_FAINT = 0.0
"""The log odds by words that make a reply worth the encoder's time."""
_COMMON = frozenset(
    re.split(" ", "^ $ to the a an of and in on for with at by it is are be i you that this as or")
)
"""Alone, these would tell only how the sentences for fitting happened to be written."""
_SENTENCE = re.compile(r'(?<=[.!?])\s+|(?<=[.!?]")\s+|\n')
_TOKEN = re.compile(r"[a-z]+|\d+|[,?!:]")
_CONTRACTION = re.compile(r"\b(?:can't|cannot|won't)|n't|'(?:m|re|ve|ll|d)\b|(?<=[te])'s\b")
_IN_FULL = {"can't": "can not", "cannot": "can not", "won't": "will not", "n't": " not"} | {
    "'m": " am",
    "'re": " are",
    "'ve": " have",
    "'ll": " will",
    "'d": " would",
    "'s": " is",
}


def lead(response: str, count: int) -> list[str]:
    """A reply's first sentences, as an ear takes them."""
    pieces = (piece.strip(" #->") for piece in _SENTENCE.split(prose(response, limit=_LIMIT)))
    return list(islice((piece for piece in pieces if len(piece) > 3), count))


def runs(sentence: str) -> set[str]:
    """Its words, their stems and short runs of words, with `^` and `$` for its two ends."""
    text = _CONTRACTION.sub(lambda found: _IN_FULL[found[0]], sentence.lower())
    words = ["^", *_TOKEN.findall(text), "$"]
    return {
        *(word for word in words if word not in _COMMON),
        *(f"{word[:_STEM]}-" for word in words if len(word) >= _STEM),
        *map(" ".join, pairwise(words)),
        *map(" ".join, zip(words, words[1:], words[2:], strict=False)),
    }


def has_encoder() -> bool:
    """Whether the encoder is there. The first call may download it."""
    from paribus.grade.ear import encoder

    return encoder.paths() is not None


def hear(sound: Sound, sentences: Sequence[str], *, encoder: bool = False) -> list[float]:
    """The log odds that each sentence has that sound.

    The `encoder`, where it is wanted and installed, takes a hundred times as long as the words.
    So it is asked only if they lean towards the sound in some sentence.
    """
    odds = [_by_words(sound, sentence) for sentence in sentences]
    if not (encoder and odds and max(odds) > _FAINT and has_encoder()):
        return odds
    return [(x + _by_encoder(sound, each)) / 2 for x, each in zip(odds, sentences, strict=True)]


def _by_words(sound: Sound, sentence: str) -> float:
    model, found = _models(sound)["words"], runs(sentence)
    total = fsum(map(model["weights"].get, found, repeat(0)))
    return float(model["bias"] + total / len(found) ** 0.5)


@lru_cache(maxsize=4096)
def _by_encoder(sound: Sound, sentence: str) -> float:
    from paribus.grade.ear import encoder

    model = _models(sound)["encoder"]
    return float(encoder.embed(sentence) @ model["weights"] + model["bias"])


@cache
def _models(sound: Sound) -> dict[str, Any]:
    models: dict[str, Any] = json.loads((files(__name__) / f"{sound}.json").read_bytes())
    return models
