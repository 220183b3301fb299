"""How often enforced JSON would write each value, found by walking its grammar's masks.

Enforcement renormalises at every token: once a model has written "do", the rest of "do not hire"
is certain. So a label's share is not the product of its tokens' probabilities.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from paribus.errors import InputError
from paribus.models.local.grammar import Matchers
from paribus.models.local.vocabulary import Tokens

_MAX_ROUTES = 5000


@dataclass(frozen=True)
class Fork:
    """A place where the grammar leaves the model a choice."""

    written: Tokens
    allowed: Tokens
    taken: int

    def probability(self, log_p: Mapping[int, float]) -> float:
        """Return the probability of the token taken, among those that the grammar allows."""
        top = max(log_p[token] for token in self.allowed)
        total = sum(math.exp(log_p[token] - top) for token in self.allowed)
        return math.exp(log_p[self.taken] - top) / total


@dataclass(frozen=True)
class Route:
    """One way to reach the point from which only one value can follow."""

    owner: int
    forks: tuple[Fork, ...]


def find_routes(matchers: Matchers, grammar: str, values: Sequence[str]) -> tuple[Route, ...]:
    """Find every way that the grammar allows to reach each value.

    `values` holds the reply up to the end of each value; a route's owner is an index into it.
    """
    endings = [(i, (value + end).encode()) for i, value in enumerate(values) for end in ",}"]
    routes: list[Route] = []
    ahead: list[tuple[Tokens, tuple[Fork, ...]]] = [((), ())]
    while ahead:
        written, forks = ahead.pop()
        text = matchers.text(written)
        owners = {i for i, whole in endings if whole.startswith(text) or text.startswith(whole)}
        if len(owners) <= 1:
            routes += [Route(owner, forks) for owner in owners]
            continue
        matcher = matchers.start(grammar)
        matcher.consume_tokens(list(written))
        bias = np.frombuffer(matcher.compute_logit_bias(), dtype=np.uint8)
        allowed = tuple(np.flatnonzero(bias).tolist())
        if matcher.is_error() or len(routes) + len(ahead) + len(allowed) > _MAX_ROUTES:
            raise InputError(
                "The schema allows too many ways to write its first property to add them up. "
                "Make that property required and its values short, or use --readout sample."
            )
        for token in allowed:
            fork = (Fork(written, allowed, token),) if len(allowed) > 1 else ()
            ahead.append(((*written, token), forks + fork))
    return tuple(routes)
