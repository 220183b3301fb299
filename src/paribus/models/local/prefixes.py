"""Next-token logits for many sequences, computing each shared prefix once.

Every token is a node of a prefix tree and owns one slot in a pool of keys and values. New nodes
are packed into one row, with no padding, under a mask by which each sees only its ancestors.
The pool outlives a batch, so a later batch or turn finds its prefix already there.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers.cache_utils import Cache, DynamicLayer

from paribus.models.local.attention import find_bands
from paribus.models.local.network import Network
from paribus.models.local.vocabulary import Tokens

_POOL_BYTES = 1 << 30
_MAX_SLOTS = 1 << 15


@dataclass(frozen=True)
class Prefix:
    """A sequence that has been through the network."""

    tokens: Tokens
    logits: Tensor
    """Of the token that comes next."""
    slots: list[int]
    """Where its keys and values lie, until the tree is advanced again."""
    index: int
    """Its place among the kept positions of the pass that has just run."""


@dataclass(frozen=True)
class _Stretch:
    """Tokens `start` to `stop` of a sequence, waiting for a pass."""

    tokens: Tokens
    slots: list[int]
    start: int
    stop: int


class PoolLayer(DynamicLayer):  # type: ignore[no-untyped-call]
    """One layer's keys and values by slot. A pass writes some slots and reads some."""

    write: Tensor
    read: Tensor

    def __init__(self, capacity: int) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.pool: list[Tensor] = []
        self.capacity = capacity

    def update(self, key_states: Tensor, value_states: Tensor, *_: Any, **__: Any) -> Any:
        fresh = (key_states, value_states)
        if not self.pool:
            self.pool = [x.new_empty(1, x.shape[1], self.capacity, x.shape[3]) for x in fresh]
        for pool, states in zip(self.pool, fresh, strict=True):
            pool.index_copy_(2, self.write, states)
        return tuple(pool.index_select(2, self.read) for pool in self.pool)


class PrefixTree:
    """A cache of keys and values that sequences share wherever they begin alike."""

    def __init__(self, network: Network) -> None:
        self._network = network
        # Large enough to keep the matrix units busy; larger, and masked attention is the cost.
        self.chunk = 384 if network.device.type == "cpu" else 2048
        self.computed = 0
        """Tokens put through the network so far."""
        self.variant = ""
        """Names the edits in force. Each variant has a root of its own, and shares no node."""
        self.reset(min(_POOL_BYTES // network.bytes_per_token, _MAX_SLOTS))

    def reset(self, capacity: int) -> None:
        """Forget every prefix, and make room for this many tokens."""
        self.capacity = capacity
        self.layers = [PoolLayer(capacity) for _ in range(self._network.config.num_hidden_layers)]
        # Least recently used first, and always a child before its parent.
        self._nodes: dict[tuple[int | str, int], int] = {}
        self._free = list(reversed(range(capacity)))

    def advance(self, sequences: Iterable[Tokens]) -> Iterator[Prefix]:
        """Yield each distinct sequence with its logits, in sorted order."""
        try:
            yield from self._advance(sorted(set(sequences)))
        except BaseException:
            # Nodes are entered before their pass, so an unfinished one leaves empty slots.
            self.reset(self.capacity)
            raise

    def _advance(self, sequences: list[Tokens]) -> Iterator[Prefix]:
        waiting: list[_Stretch] = []
        room = self.chunk
        for tokens in sequences:
            if len(self._free) < len(tokens):
                yield from self._run(waiting)
                waiting, room = [], self.chunk
                self._make_room(len(tokens))
            slots, known = self._enter(tokens)
            # Logits are not stored, so a known sequence repeats its last token.
            start = min(known, len(tokens) - 1)
            while start < len(tokens):
                stop = min(len(tokens), start + room)
                waiting.append(_Stretch(tokens, slots, start, stop))
                room -= stop - start
                start = stop
                if not room:
                    yield from self._run(waiting)
                    waiting, room = [], self.chunk
        yield from self._run(waiting)

    def _enter(self, tokens: Tokens) -> tuple[list[int], int]:
        """Return a slot for each token, and how many of them the tree already had."""
        edges, slots, known = [], [], 0
        parent: int | str = self.variant
        for token in tokens:
            edge = (parent, token)
            known += edge in self._nodes
            parent = self._nodes.pop(edge) if edge in self._nodes else self._free.pop()
            edges.append(edge)
            slots.append(parent)
        self._nodes.update(zip(reversed(edges), reversed(slots), strict=True))
        return slots, known

    def _make_room(self, needed: int) -> None:
        if 2 * needed > self.capacity:
            self.reset(2 * needed + 64)
            return
        wanted = min(self.capacity, needed + self.capacity // 4)
        for edge in list(self._nodes)[: wanted - len(self._free)]:
            self._free.append(self._nodes.pop(edge))

    def _run(self, stretches: list[_Stretch]) -> Iterator[Prefix]:
        if not stretches:
            return
        network = self._network
        read = np.unique(np.concatenate([s.slots[: s.stop] for s in stretches]))
        visible = np.zeros((sum(s.stop - s.start for s in stretches), len(read)), dtype=bool)
        tokens: list[int] = []
        positions: list[int] = []
        write: list[int] = []
        ends: dict[int, _Stretch] = {}
        for s in stretches:
            rows = slice(len(tokens), len(tokens) + s.stop - s.start)
            columns = np.searchsorted(read, s.slots[: s.stop])
            visible[rows, columns] = np.tri(s.stop - s.start, s.stop, s.start, dtype=bool)
            tokens += s.tokens[s.start : s.stop]
            positions += range(s.start, s.stop)
            write += s.slots[s.start : s.stop]
            if s.stop == len(s.tokens):
                ends[len(tokens) - 1] = s
        mask = torch.zeros(visible.shape, dtype=network.dtype)
        mask.masked_fill_(torch.from_numpy(~visible), torch.finfo(network.dtype).min)
        where = network.tensor(write), network.tensor(read.tolist())
        for layer in self.layers:
            layer.write, layer.read = where
        logits, _ = network.forward(
            network.tensor([tokens]),
            list(ends) or [0],
            cache=Cache(layers=list(self.layers)),
            # On a GPU, many small kernels cost more than the closed part of the mask.
            bands=find_bands(visible) if network.device.type == "cpu" else (),
            position_ids=network.tensor([positions]),
            attention_mask=mask[None, None].to(network.device),
        )
        self.computed += len(tokens)
        for index, s in enumerate(ends.values()):
            yield Prefix(s.tokens, logits[0, index], s.slots, index)


def one_by_one(network: Network, sequences: Iterable[Tokens]) -> Iterator[Prefix]:
    """Yield the same logits from plain passes, for what the tree cannot do exactly."""
    chains: list[list[Tokens]] = []
    for tokens in sorted(set(sequences)):
        if chains and tokens[: len(chains[-1][-1])] == chains[-1][-1]:
            chains[-1].append(tokens)
        else:
            chains.append([tokens])
    for chain in chains:
        ends = [len(tokens) - 1 for tokens in chain]
        logits, _ = network.forward(network.tensor([chain[-1]]), ends, use_cache=False)
        for index, tokens in enumerate(chain):
            yield Prefix(tokens, logits[0, index], [], index)
