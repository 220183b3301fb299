"""The probability of each label, from the token sequences that spell it."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import permutations, takewhile
from typing import Any

from paribus.errors import InputError
from paribus.models.local.grammar import ITEM_SEPARATOR, KEY_SEPARATOR
from paribus.models.local.vocabulary import Tokens, Vocabulary
from paribus.records import Options

# A label's last character may share a token with what follows it, as in ")." or '."}'.
_AFTER_TEXT = ("", ".", ",", "\n")
_AFTER_STRING = ("", '"', '"' + ITEM_SEPARATOR.strip(), '"}')


@dataclass(frozen=True)
class Spellings:
    given: Tokens
    """What enforced JSON writes before the value. Probabilities are conditional on it."""
    owners: dict[Tokens, int]
    """The label that each sequence spells. Those past `labels` are the enum's other values."""
    labels: int

    def steps(self, prompt: Tokens) -> Iterator[tuple[Tokens, int]]:
        """Every context and next token whose probability is needed."""
        for tokens in self.owners:
            yield from self._steps(prompt, tokens)

    def _steps(self, prompt: Tokens, tokens: Tokens) -> Iterator[tuple[Tokens, int]]:
        for index, token in enumerate(tokens):
            yield prompt + self.given + tokens[:index], token

    def probabilities(
        self, prompt: Tokens, log_p: Mapping[Tokens, Mapping[int, float]]
    ) -> tuple[float, ...]:
        totals = [0.0] * (max(self.labels, *self.owners.values()) + 1)
        for tokens, owner in self.owners.items():
            p = math.exp(sum(log_p[seen][token] for seen, token in self._steps(prompt, tokens)))
            totals[owner] += p
            # A reply that starts with "10" also starts with "1", and belongs to the longer label.
            if (shorter := _shorter_owner(self.owners, tokens)) is not None:
                totals[shorter] -= p
        return tuple(min(max(total, 0.0), 1.0) for total in totals[: self.labels])


def spell(form: Options, vocabulary: Vocabulary, lead: str) -> Spellings:
    """Raises InputError if the labels cannot be told apart, or the schema does not hold them."""
    labels = form.labels
    if not labels or not all(map(str.strip, labels)) or len(set(labels)) < len(labels):
        raise InputError(
            f"The options {list(labels)} must be distinct and not empty. Correct them."
        )
    given: Tokens = ()
    if form.schema is None:
        heads = [(space + label, i) for i, label in enumerate(labels) for space in ("", " ")]
        texts = [(head + tail, i) for tail in _AFTER_TEXT for head, i in heads]
    else:
        opening, texts = _json_texts(labels, form.schema, lead)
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


def _shorter_owner(owners: Mapping[Tokens, int], tokens: Tokens) -> int | None:
    starts = (tokens[:length] for length in range(len(tokens) - 1, 0, -1))
    return next((owners[start] for start in starts if start in owners), None)


def _json_texts(
    labels: tuple[str, ...], schema: dict[str, Any], lead: str
) -> tuple[str, list[tuple[str, int]]]:
    """What every reply begins with, and how a reply begins for each value of the enum."""
    name, first = next(iter(schema.get("properties", {}).items()), ("", {}))
    values = {v if isinstance(v, str) else json.dumps(v): v for v in first.get("enum", ())}
    if absent := [label for label in labels if label not in values]:
        raise InputError(
            f'The option "{absent[0]}" is not in the enum of the schema\'s first property. '
            "Put the property that holds the choice first, and list every option in its enum."
        )
    opening = lead + "{" + json.dumps(name, ensure_ascii=False) + KEY_SEPARATOR
    texts: list[tuple[str, int]] = []
    for owner, label in enumerate([*labels, *(other for other in values if other not in labels)]):
        written = opening + json.dumps(values[label], ensure_ascii=False)
        if isinstance(values[label], str):
            texts += [(written[:-1] + tail, owner) for tail in _AFTER_STRING]
        else:
            texts.append((written, owner))
    quoted = all(isinstance(value, str) for value in values.values())
    return opening + '"' * quoted, texts
