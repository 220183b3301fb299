"""Steps a set of prompts forward, one token at a time."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Protocol

import torch
from torch import Tensor
from torch.nn.functional import pad
from transformers.cache_utils import Cache, DynamicLayer

from paribus.models.local.attention import BAND_TOKENS
from paribus.models.local.network import Network
from paribus.models.local.prefixes import PrefixTree
from paribus.models.local.vocabulary import Tokens

_GROWTH = 64


class Decoder(Protocol):
    """Rows of text being generated, with their cached keys and values."""

    logits: Tensor
    """[row, vocabulary], for each row's next token."""

    def step(self, rows: list[int], tokens: list[int]) -> None:
        """Keep only these rows, and add one token to each."""


class _RowsLayer(DynamicLayer):  # type: ignore[no-untyped-call]
    """Left-padded rows with room to grow, as appending would copy the cache at every token."""

    def __init__(self, used: int) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.states: list[Tensor] = []
        self.used = used

    def update(self, key_states: Tensor, value_states: Tensor, *_: Any, **__: Any) -> Any:
        if self.used == self.states[0].shape[2]:
            self.states = [pad(states, (0, 0, 0, _GROWTH)) for states in self.states]
        for states, fresh in zip(self.states, (key_states, value_states), strict=True):
            states[:, :, self.used] = fresh[:, :, 0]
        self.used += 1
        return tuple(states[:, :, : self.used] for states in self.states)

    def get_seq_length(self) -> int:
        return self.used


class BatchDecoder:
    """A decoder whose prompts are read through the prefix tree, and then go on side by side."""

    def __init__(self, network: Network, tree: PrefixTree, prompts: Sequence[Tokens]) -> None:
        self._network = network
        width = max(map(len, prompts))
        self._layers = [_RowsLayer(width) for _ in tree.layers]
        rows = defaultdict(list)
        for row, prompt in enumerate(prompts):
            rows[prompt].append(row)
        logits = {}
        for prefix in tree.advance(prompts):
            logits[prefix.tokens] = prefix.logits
            slots, copies = network.tensor(prefix.slots), rows[prefix.tokens]
            for layer, source in zip(self._layers, tree.layers, strict=True):
                layer.states = layer.states or [
                    pool.new_zeros(len(prompts), pool.shape[1], width + _GROWTH, pool.shape[3])
                    for pool in source.pool
                ]
                for states, pool in zip(layer.states, source.pool, strict=True):
                    states[copies, :, width - len(slots) : width] = pool[:, :, slots]
        self.logits = torch.stack([logits[prompt] for prompt in prompts])
        self._lengths = network.tensor([len(prompt) for prompt in prompts])
        self._places = list(range(len(prompts)))
        """Where each row lies in the cache."""

    def step(self, rows: list[int], tokens: list[int]) -> None:
        network = self._network
        if len(rows) < len(self._places):
            self._keep(rows)
        places = network.tensor(self._places)
        width = self._layers[0].used
        columns = torch.arange(width + 1, device=network.device)
        logits, _ = network.forward(
            network.tensor(tokens)[places.argsort(), None],
            [0],
            cache=Cache(layers=list(self._layers)),
            position_ids=self._lengths[:, None],
            attention_mask=(columns >= width - self._lengths[:, None]).long(),
        )
        self.logits = logits[places, 0]
        self._lengths = self._lengths + 1

    def _keep(self, rows: list[int]) -> None:
        """Drop all but these rows. The last move into the gaps, to save copying the cache."""
        places, count = [self._places[row] for row in rows], len(rows)
        gaps = sorted(set(range(count)) - set(places))
        moves = dict(zip((place for place in places if place >= count), gaps, strict=True))
        for held in (self._lengths, *(states for x in self._layers for states in x.states)):
            for place, gap in moves.items():
                held[gap] = held[place]
        self._places = [moves.get(place, place) for place in places]
        self._lengths = self._lengths[:count]
        for layer in self._layers:
            layer.states = [states[:count] for states in layer.states]


class SingleDecoder:
    """A decoder for one prompt, with whatever cache its architecture keeps."""

    def __init__(self, network: Network, prompt: Tokens) -> None:
        self._network, self._tokens, self._cache = network, list(prompt), None
        self._run()

    def step(self, rows: list[int], tokens: list[int]) -> None:
        self._tokens += tokens
        self._run()

    def _run(self) -> None:
        fresh = self._tokens if self._cache is None else self._tokens[-1:]
        logits, self._cache = self._network.forward(
            self._network.tensor([fresh]), [len(fresh) - 1], cache=self._cache
        )
        self.logits = logits[:, 0]


def verified_tree(network: Network) -> PrefixTree | None:
    """Return a prefix tree, if on this architecture it and a padded batch match plain passes."""
    if network.tree_limit < 8:
        return None
    # The first is long enough to push the second into another band, where the model allows.
    length = min(BAND_TOKENS + 1, network.tree_limit - 1, network.context - 1)
    prompts, last = [(5, 6, *[7] * (length - 2)), (5, 6, 12)], 13
    try:
        tree = PrefixTree(network)
        batch = BatchDecoder(network, tree, prompts)
        first = batch.logits[1]
        batch.step([0, 1], [last, last])
    except (AttributeError, IndexError, KeyError, RuntimeError, TypeError, ValueError):
        return None  # The architecture has its own idea of masks or caches.
    plain, _ = network.forward(network.tensor([(*prompts[1], last)]), [2, 3], use_cache=False)
    error = (torch.stack([first, batch.logits[1]]) - plain[0]).norm() / plain.norm()
    return tree if error < (1e-4 if network.dtype == torch.float32 else 5e-2) else None
