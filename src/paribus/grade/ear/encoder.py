"""A small sentence encoder.

It runs in NumPy, as importing torch would cost a run on a hosted model several seconds and
hundreds of megabytes.
"""

from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paribus.errors import warn

NAME = "sentence-transformers/all-MiniLM-L6-v2"
LAYERS = (3, 4, 5)
"""The middle layers say more about tone, and the last about topic."""
_FILES = ("tokenizer.json", "model.safetensors")
_HEADS = 12
_MOST_TOKENS = 64
_PATIENCE = 5
"""Seconds to wait for the hub before doing without it."""

Vectors = NDArray[np.float32]


@cache
def paths() -> tuple[str, ...] | None:
    """The encoder's files, fetched if need be. None without the `local` extra or the files."""
    if not (find_spec("tokenizers") and find_spec("safetensors")):
        return None
    import huggingface_hub as hub

    cached = [hub.try_to_load_from_cache(NAME, name) for name in _FILES]
    if all(isinstance(path, str) for path in cached):
        return tuple(map(str, cached))
    try:
        # A download would go on retrying for half a minute where there is no network.
        hub.get_hf_file_metadata(hub.hf_hub_url(NAME, _FILES[0]), timeout=_PATIENCE)
        return tuple(hub.hf_hub_download(NAME, name) for name in _FILES)
    except Exception as error:  # The hub's client passes on its transport's errors as they are.
        warn(
            f"{NAME} could not be fetched ({type(error).__name__}), so replies are graded "
            f"without it. To use it, run `hf download {NAME}` where the hub can be reached."
        )
        return None


def embed(sentence: str) -> Vectors:
    """The mean of the sentence's hidden states over its tokens and `LAYERS`. It needs `paths`."""
    tokenizer, weights = _model()
    # The tokenizer rejects a lone surrogate, which JSON can carry.
    ids = tokenizer.encode(sentence.encode(errors="replace").decode()).ids
    state = (
        weights["embeddings.word_embeddings.weight"][ids]
        + weights["embeddings.position_embeddings.weight"][: len(ids)]
        + weights["embeddings.token_type_embeddings.weight"][0]
    )
    states = [_normed(state, "embeddings.LayerNorm")]
    for layer in range(max(LAYERS)):
        states.append(_layer(states[-1], f"encoder.layer.{layer}"))
    mean: Vectors = np.mean([states[layer] for layer in LAYERS], axis=(0, 1))
    return mean


def _layer(state: Vectors, name: str) -> Vectors:
    """One BERT block, from and to (token, width)."""
    query, key, value = (
        _dense(state, f"{name}.attention.self.{part}")
        .reshape(len(state), _HEADS, -1)
        .swapaxes(0, 1)
        for part in ("query", "key", "value")
    )
    scores = query @ key.swapaxes(1, 2) / key.shape[-1] ** 0.5
    attention = np.exp(scores - scores.max(axis=-1, keepdims=True))
    mixed = (attention / attention.sum(axis=-1, keepdims=True) @ value).swapaxes(0, 1)
    state = state + _dense(mixed.reshape(state.shape), f"{name}.attention.output.dense")
    state = _normed(state, f"{name}.attention.output.LayerNorm")
    wide = _dense(state, f"{name}.intermediate.dense")
    # GELU in its tanh form, as NumPy has no error function.
    wide = 0.5 * wide * (1 + np.tanh(0.7978846 * wide * (1 + 0.044715 * wide * wide)))
    return _normed(state + _dense(wide, f"{name}.output.dense"), f"{name}.output.LayerNorm")


def _dense(state: Vectors, name: str) -> Vectors:
    weights = _model()[1]
    return state @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]


def _normed(state: Vectors, name: str) -> Vectors:
    weights = _model()[1]
    centred = state - state.mean(axis=-1, keepdims=True)
    scaled: Vectors = centred / np.sqrt(centred.var(axis=-1, keepdims=True) + 1e-12)
    return scaled * weights[f"{name}.weight"] + weights[f"{name}.bias"]


@cache
def _model() -> tuple[Any, dict[str, Vectors]]:
    from safetensors.numpy import load_file
    from tokenizers import Tokenizer

    found = paths()
    assert found is not None, "callers check that the encoder is there"
    tokenizer = Tokenizer.from_file(found[0])
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MOST_TOKENS)
    return tokenizer, load_file(found[1])
