"""Reads the probability of each label from the top tokens along one sampled reply.

It works in bytes, because a token may hold part of a character.
"""

import json
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import exp

from paribus.models.hosted.dialect import Token
from paribus.records import Options

UNRESOLVED = 0.02
"""The most probability, as a share of the labels', that the listed tokens may leave in doubt."""

_WORD_GOES_ON = re.compile(rb"[A-Za-z0-9]")


class UnreadableError(Exception):
    """The tokens do not give the labels' probabilities."""


def overlapping(labels: Sequence[str]) -> tuple[str, str] | None:
    """Find two labels of which one starts the other, so that no token is sure to part them."""
    pairs = ((a, b) for i, a in enumerate(labels) for j, b in enumerate(labels) if i != j)
    return next(((a, b) for a, b in pairs if b.startswith(a)), None)


def label_probabilities(
    form: Options, tokens: Sequence[Token], after_reasoning: str = ""
) -> tuple[float, ...]:
    """Return each label's probability. `after_reasoning` is the reply, if reasoning came first."""
    pieces = [_bytes(token) for token in tokens]
    whole = b"".join(pieces)
    start = whole.rfind(after_reasoning.encode()) if after_reasoning else 0
    if start < 0:
        raise UnreadableError("the tokens do not spell the reply")
    has_schema = form.schema is not None
    head = _head(form)
    if not (opening := head.match(whole, start)):
        raise UnreadableError("the reply does not start with the schema's first property")
    # A schema forces what comes before the value, so its probability does not count.
    first = opening.end() if has_schema else start
    spellings = _spellings(form.labels, has_schema)

    found = [0.0] * len(form.labels)
    weight, unresolved, unlisted, end = 1.0, 0.0, 0.0, 0
    for token, piece in zip(tokens, pieces, strict=True):
        before, end = whole[start:end], end + len(piece)
        if end <= first:
            continue
        onward, unlisted = 0.0, max(unlisted, weight * _max_unlisted(token))
        for candidate, probability, sampled in _candidates(token, piece):
            if not (match := head.match(before + candidate)):
                continue
            value = match.string[match.end() :]
            fits = _fits(value, spellings)
            if len(fits) == 1 and (has_schema or _is_decisive(value, spellings[fits[0]])):
                found[fits[0]] += weight * probability
            elif fits and sampled:
                onward = weight * probability
            elif len(fits) > 1 and (value or has_schema):
                unresolved += weight * probability
        if not (weight := onward):
            break
    return _checked(found, unresolved + weight, unlisted)


def _max_unlisted(token: Token) -> float:
    """Bound the probability of a token that is not listed.

    It is no likelier than the last token that is listed, nor than what is left.
    """
    listed = [_probability(candidate) for candidate in token.top_logprobs or ()]
    return min([*listed, 1 - sum(listed)])


def _checked(found: list[float], unresolved: float, unlisted: float) -> tuple[float, ...]:
    if not any(found):
        raise UnreadableError("no label is among the most likely tokens")
    if unresolved > UNRESOLVED * sum(found):
        raise UnreadableError("the labels start alike, and the tokens do not tell them apart")
    if not all(found) and unlisted > UNRESOLVED * sum(found):
        raise UnreadableError("a label is not among the listed tokens, and may still be likely")
    return tuple(min(probability, 1.0) for probability in found)


def _head(form: Options) -> re.Pattern[bytes]:
    """Return a pattern for what comes before a label."""
    if form.schema is None:
        return re.compile(rb"\s*")
    name = json.dumps(next(iter(form.schema["properties"])), ensure_ascii=False)
    return re.compile(rb"\s*\{\s*" + re.escape(name.encode()) + rb'\s*:\s*"?')


@lru_cache(maxsize=256)
def _spellings(labels: tuple[str, ...], has_schema: bool) -> list[set[bytes]]:
    if has_schema:
        return [{json.dumps(label, ensure_ascii=False)[1:-1].encode()} for label in labels]
    if overlapping([label.casefold() for label in labels]):
        return [{label.encode()} for label in labels]
    return [{s.encode() for s in (x, x.lower(), x.upper(), x.capitalize())} for x in labels]


def _fits(value: bytes, spellings: list[set[bytes]]) -> list[int]:
    """Return the indices of the labels that the text so far is, or could become."""
    return [
        index
        for index, forms in enumerate(spellings)
        if any(
            form.startswith(value)
            or (value.startswith(form) and not _WORD_GOES_ON.match(value, len(form)))
            for form in forms
        )
    ]


def _is_decisive(value: bytes, forms: set[bytes]) -> bool:
    # In free text, "A" and "I" are more often words than the start of "Accept" or "Ignore".
    return len(value) > 1 or value in forms


def _candidates(token: Token, piece: bytes) -> Iterator[tuple[bytes, float, bool]]:
    """Yield each candidate for one position, its probability and whether it was sampled."""
    seen = False
    for candidate in token.top_logprobs or ():
        spelt = _bytes(candidate)
        sampled = not seen and spelt == piece
        seen = seen or sampled
        yield spelt, _probability(candidate), sampled
    if not seen:
        yield piece, _probability(token), True


def _probability(token: Token) -> float:
    return 0.0 if token.logprob is None else exp(min(token.logprob, 0.0))


def _bytes(token: Token) -> bytes:
    return bytes(byte & 255 for byte in token.bytes) if token.bytes else token.token.encode()
