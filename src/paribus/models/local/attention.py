"""Attention over a packed tree in bands of tokens, each against only the keys that it can see.

Most of a tree's mask is closed, and a dense kernel works through the closed part too.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from transformers import AttentionInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward

Band: TypeAlias = tuple[slice, Tensor]
"""Some tokens of a pass, and the keys that any of them sees."""

BAND_TOKENS = 64
_NAME = "paribus_bands"


def find_bands(visible: NDArray[np.bool_]) -> list[Band]:
    """Split a mask [token, key] into bands of tokens, each with the keys that it sees."""
    bands = (slice(start, start + BAND_TOKENS) for start in range(0, len(visible), BAND_TOKENS))
    return [(rows, torch.from_numpy(np.flatnonzero(visible[rows].any(0)))) for rows in bands]


@contextmanager
def banded(config: Any, bands: Sequence[Band]) -> Iterator[dict[str, Any]]:
    """Switch one pass to banded attention, and give the extra inputs that it needs."""
    if len(bands) < 2 or config._attn_implementation != "sdpa":
        yield {}
        return
    config._attn_implementation = _NAME
    try:
        yield {_NAME: bands}
    finally:
        config._attn_implementation = "sdpa"


def _attend(
    module: Any, query: Tensor, key: Tensor, value: Tensor, attention_mask: Tensor, **rest: Any
) -> tuple[Tensor, None]:
    bands: Sequence[Band] | None = rest.pop(_NAME, None)
    # An architecture may drop the bands on the way, or add a term that is laid out like the mask.
    if bands is None or rest.get("position_bias") is not None:
        return sdpa_attention_forward(module, query, key, value, attention_mask, **rest)
    outputs = []
    for rows, seen in bands:
        keys, values = key.index_select(2, seen), value.index_select(2, seen)
        mask = attention_mask[:, :, rows].index_select(3, seen)
        output, _ = sdpa_attention_forward(module, query[:, :, rows], keys, values, mask, **rest)
        outputs.append(output)
    return torch.cat(outputs, 1), None


AttentionInterface.register(_NAME, _attend)
