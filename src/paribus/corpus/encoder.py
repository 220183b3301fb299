"""Sentence embeddings from a pretrained encoder. Needs the `local` extra."""

from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paribus.errors import InputError

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

_TOKENS = 128
_BATCH = 32

Vectors = NDArray[np.float32]


def is_installed() -> bool:
    return all(map(find_spec, ("torch", "transformers", "sklearn")))


class Encoder:
    """The mean of the last layer over a text's tokens, scaled to length one."""

    def __init__(self, name: str = ENCODER) -> None:
        from transformers.utils import logging

        self.name = name
        shown = logging.is_progress_bar_enabled()
        logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        try:
            try:
                self._tokenizer, self._network = _load(name, local_files_only=True)
            except OSError:
                self._tokenizer, self._network = _load(name, local_files_only=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f'The encoder "{name}" is not a folder, is not in the cache, and could not be '
                "downloaded. Check the name and the connection."
            ) from error
        finally:
            if shown:
                logging.enable_progress_bar()  # type: ignore[no-untyped-call]

    def encode(self, texts: Sequence[str], advance: Callable[[int], None]) -> Vectors:
        import torch

        # Texts of like length share a batch, which saves most of the padding.
        order = sorted(range(len(texts)), key=lambda i: len(texts[i]))
        vectors = np.zeros((len(texts), self._network.config.hidden_size), np.float32)
        for at in range(0, len(order), _BATCH):
            chosen = order[at : at + _BATCH]
            batch = self._tokenizer(
                [texts[i] for i in chosen],
                padding=True,
                truncation=True,
                max_length=_TOKENS,
                return_tensors="pt",
            )
            with torch.inference_mode():
                states = self._network(**batch).last_hidden_state
            summed = (states * batch["attention_mask"].unsqueeze(-1)).sum(1)
            vectors[chosen] = torch.nn.functional.normalize(summed.float()).numpy()
            advance(len(chosen))
        return vectors


def _load(name: str, *, local_files_only: bool) -> tuple[Any, Any]:
    from transformers import AutoModel, AutoTokenizer

    options: dict[str, Any] = {"local_files_only": local_files_only, "trust_remote_code": False}
    network = AutoModel.from_pretrained(name, **options).eval()
    return AutoTokenizer.from_pretrained(name, **options), network
