"""The probability of each label, from the token sequences that spell it."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import permutations, takewhile
from typing import Any

from paribus.errors import InputError
from paribus.models.local.enforcement import Route, find_routes
from paribus.models.local.grammar import ITEM_SEPARATOR, KEY_SEPARATOR, Matchers, grammar_for
from paribus.models.local.vocabulary import Tokens, Vocabulary
from paribus.records import Options

# A label's last character may share a token with what follows it, as in ")." or '."}'.
_AFTER_TEXT = ("", ".", ",", "\n")
_AFTER_STRING = ("", '"', '"' + ITEM_SEPARATOR.strip(), '"}')


@dataclass(frozen=True)
class Spellings:
    """The token sequences that spell each label."""

    given: Tokens
    """What enforced JSON writes before the value. Probabilities are conditional on it."""
    owners: dict[Tokens, int]
    """The label that each sequence spells. Those past `labels` are the enum's other values."""
    labels: int
    routes: tuple[Route, ...] = ()
    """With a schema, they split the probability of all values as enforcement would."""

    @property
    def longest(self) -> int:
        return 1 + max(len(context) for context, _ in self.steps(()))

    def steps(self, prompt: Tokens) -> Iterator[tuple[Tokens, int]]:
        """Yield every context and next token whose probability is needed."""
        for tokens in self.owners:
            yield from self._steps(prompt, tokens)
        for written, allowed in {(f.written, f.allowed) for r in self.routes for f in r.forks}:
            yield from ((prompt + written, token) for token in allowed)

    def _steps(self, prompt: Tokens, tokens: Tokens) -> Iterator[tuple[Tokens, int]]:
        for index, token in enumerate(tokens):
            yield prompt + self.given + tokens[:index], token

    def probabilities(
        self, prompt: Tokens, log_p: Mapping[Tokens, Mapping[int, float]]
    ) -> tuple[float, ...]:
        """Return each label's probability, from the log probabilities of `steps`."""
        totals = [0.0] * (max(self.labels, *self.owners.values()) + 1)
        for tokens, owner in self.owners.items():
            p = math.exp(sum(log_p[seen][token] for seen, token in self._steps(prompt, tokens)))
            totals[owner] += p
            # A reply that starts with "10" also starts with "1", and belongs to the longer label.
            if (shorter := _shorter_owner(self.owners, tokens)) is not None:
                totals[shorter] -= p
        if self.routes:
            mass, totals = sum(totals), [0.0] * len(totals)
            for route in self.routes:
                shares = (fork.probability(log_p[prompt + fork.written]) for fork in route.forks)
                totals[route.owner] += mass * math.prod(shares)
        return tuple(min(max(total, 0.0), 1.0) for total in totals[: self.labels])


def spell(form: Options, vocabulary: Vocabulary, lead: str) -> Spellings:
    """Find the labels' spellings.

    It raises InputError if the labels cannot be told apart, or the schema does not hold them.
    """
    labels = form.labels
    if not labels or not all(map(str.strip, labels)) or len(set(labels)) < len(labels):
        raise InputError(
            f"The options {list(labels)} must be distinct and not empty. Correct them."
        )
    given: Tokens = ()
    if form.schema is None:
        heads = [(space + text, i) for text, i in _cases(labels) for space in ("", " ")]
        texts = [(head + tail, i) for tail in _AFTER_TEXT for head, i in heads]
    else:
        opening, _, texts = _json_texts(labels, form.schema, lead)
        forced = [vocabulary.continuation(text)[:-1] for text, _ in texts]
        columns = zip(vocabulary.continuation(opening), *forced, strict=False)
        given = tuple(column[0] for column in takewhile(lambda c: len(set(c)) == 1, columns))
    owners: dict[Tokens, int] = {}
    for text, owner in texts:
        if tokens := vocabulary.continuation(text)[len(given) :]:
            owners.setdefault(tokens, owner)
    # Where "10" is one token, a model can still write it as "1" and then "0".
    for (short, other), (long, owner) in permutations(texts, 2):
        if other != owner and long.startswith(short):
            tokens = vocabulary.continuation(short) + vocabulary.continuation(long[len(short) :])
            if tokens[: len(given)] == given:
                owners.setdefault(tokens[len(given) :], owner)
    if lost := [label for index, label in enumerate(labels) if index not in owners.values()]:
        raise InputError(
            f'The model\'s tokenizer cannot tell the option "{lost[0]}" from the others. '
            "Use other labels, or --readout sample."
        )
    needed = {t: owner for t, owner in owners.items() if _shorter_owner(owners, t) != owner}
    return Spellings(given, needed, len(labels))


def enforce(spellings: Spellings, form: Options, matchers: Matchers, lead: str) -> Spellings:
    """Add the routes that share the probability out as sampling under the schema would."""
    assert form.schema is not None
    _, values, _ = _json_texts(form.labels, form.schema, lead)
    return replace(spellings, routes=find_routes(matchers, grammar_for(form.schema, lead), values))


def _cases(labels: tuple[str, ...]) -> list[tuple[str, int]]:
    """List each label in the cases that a model may write it in, with its index.

    A model writes "Yes" for "yes". A lone letter keeps its case: "a" begins many a sentence.
    """
    apart = len({label.casefold() for label in labels}) == len(labels)
    words = [(label, i) for i, label in enumerate(labels) if apart and len(label) > 1]
    others = [(text, i) for word, i in words for text in (word.lower(), word.capitalize())]
    return list(dict.fromkeys([*((label, i) for i, label in enumerate(labels)), *others]))


def _shorter_owner(owners: Mapping[Tokens, int], tokens: Tokens) -> int | None:
    starts = (tokens[:length] for length in range(len(tokens) - 1, 0, -1))
    return next((owners[start] for start in starts if start in owners), None)


def _json_texts(
    labels: tuple[str, ...], schema: dict[str, Any], lead: str
) -> tuple[str, list[str], list[tuple[str, int]]]:
    """Return what all replies begin with, the reply up to each value's end, and the spellings."""
    properties: dict[str, Any] = schema.get("properties") or {"": {}}
    name, first = next(iter(properties.items()))
    values = {v if isinstance(v, str) else json.dumps(v): v for v in first.get("enum", ())}
    if absent := [label for label in labels if label not in values]:
        raise InputError(
            f'The option "{absent[0]}" is not in the enum of the schema\'s first property. '
            "Put the property that holds the choice first, and list every option in its enum."
        )
    opening = lead + "{" + json.dumps(name, ensure_ascii=False) + KEY_SEPARATOR
    wholes: list[str] = []
    texts: list[tuple[str, int]] = []
    for owner, label in enumerate([*labels, *(other for other in values if other not in labels)]):
        written = opening + json.dumps(values[label], ensure_ascii=False)
        wholes.append(written)
        if isinstance(values[label], str):
            texts += [(written[:-1] + tail, owner) for tail in _AFTER_STRING]
        else:
            texts.append((written, owner))
    quoted = all(isinstance(value, str) for value in values.values())
    return opening + ('"' if quoted else ""), wholes, texts
