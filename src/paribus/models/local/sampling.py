"""Chooses each next token, by settings and randomness that belong to one request alone."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import MinPLogitsWarper, TopKLogitsWarper, TopPLogitsWarper

from paribus.errors import InputError, suggest
from paribus.records import Sampling

MAX_TOKENS = 512

_RULES: dict[str, tuple[Callable[[float], bool], str]] = {
    "temperature": (lambda x: x >= 0, "a number, 0 or more"),
    "max_tokens": (lambda x: x >= 1 and x == int(x), "a whole number, 1 or more"),
    "top_p": (lambda x: 0 < x <= 1, "a number above 0, at most 1"),
    "top_k": (lambda x: x >= -1 and x == int(x), "a whole number (0 turns it off)"),
    "min_p": (lambda x: 0 <= x <= 1, "a number from 0 to 1"),
    "repetition_penalty": (lambda x: x > 0, "a number above 0"),
    "seed": (lambda x: x == int(x), "a whole number"),
}
_PARAMS = ("top_p", "top_k", "min_p", "repetition_penalty", "seed")


@dataclass(frozen=True)
class Settings:
    temperature: float
    max_tokens: int = MAX_TOKENS
    top_p: float = 1.0
    top_k: int = 0
    min_p: float = 0.0
    repetition_penalty: float = 1.0


def resolve_settings(sampling: Sampling, config: Mapping[str, Any]) -> Settings:
    """Lay the request's settings over those of the model's generation config."""
    values: dict[str, Any] = {"temperature": 1.0}
    values |= {k: config[k] for k in ("temperature", *_PARAMS) if config.get(k) is not None}
    if not config.get("do_sample"):
        values["temperature"] = 0.0
    values |= {k: v for k, v in sampling.params.items() if k in _PARAMS}
    values |= _given(sampling)
    values.pop("seed", None)  # It acts through the call's key.
    return Settings(**values)


def check_sampling(sampling: Sampling, switches: Collection[str], spec: str) -> None:
    """Raise InputError for an unknown parameter, or a value outside its range."""
    known = [*_PARAMS, *sorted(switches)]
    for name, value in sampling.params.items():
        if name not in known:
            raise InputError(f'Model "{spec}" has no parameter "{name}". {suggest(name, known)}')
        # To a template, the word "false" is true.
        if name in switches and isinstance(value, str) and value.lower() in ("true", "false"):
            raise InputError(f'Model "{spec}": {name} is the text "{value}". Give it as a boolean.')
    for name, value in (_given(sampling) | sampling.params).items():
        if name not in _RULES:
            continue
        holds, wanted = _RULES[name]
        if type(value) not in (int, float) or not math.isfinite(value) or not holds(value):
            raise InputError(f'Model "{spec}": {name} is {value!r}. Make it {wanted}.')


def _given(sampling: Sampling) -> dict[str, Any]:
    named = {"temperature": sampling.temperature, "max_tokens": sampling.max_tokens}
    return {name: value for name, value in named.items() if value is not None}


class Sampler:
    """One reply's sampling settings and its own stream of random numbers."""

    def __init__(self, settings: Settings, seed: bytes) -> None:
        self._settings = settings
        self._random = np.random.default_rng(int.from_bytes(seed))
        self._filters: list[Any] = []
        if settings.top_k > 0:
            self._filters.append(TopKLogitsWarper(int(settings.top_k)))
        if settings.top_p < 1:
            self._filters.append(TopPLogitsWarper(settings.top_p))
        if settings.min_p > 0:
            self._filters.append(MinPLogitsWarper(settings.min_p))

    def choose(self, logits: Tensor, seen: list[int]) -> int:
        """Pick one token, from logits on the CPU and the tokens so far, the prompt's included."""
        if (penalty := self._settings.repetition_penalty) != 1:
            logits, old = logits.clone(), logits[seen]
            logits[seen] = torch.where(old < 0, old * penalty, old / penalty)
        if self._settings.temperature == 0:
            return int(logits.numpy().argmax())
        scores = ((logits - logits.max()) / max(self._settings.temperature, 1e-30))[None]
        for narrow in self._filters:
            scores = narrow(None, scores)
        # Gumbel-max: rounding that differs between batches changes the draw only at a near tie,
        # while with a cumulative sum it would move every boundary.
        waits = self._random.standard_exponential(len(logits))
        return int((scores[0].numpy() - np.log(waits)).argmax())
