"""Sentence embeddings from a pretrained encoder, for the refusal grader and a corpus's topics.

It needs the `local` extra. Torch is imported only when an `Encoder` is made.
"""

from collections.abc import Callable, Sequence
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paribus.errors import InputError, warn

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

_FILES = ("config.json", "tokenizer_config.json", "tokenizer.json", "model.safetensors")
_TOKENS = 128
_SENTENCE_TOKENS = 64
_BATCH = 32
_MIDDLE_LAYERS = (3, 4, 5)

Vectors = NDArray[np.float32]


def is_installed() -> bool:
    """Return whether the `local` extra is installed."""
    return all(map(find_spec, ("torch", "transformers", "sklearn")))


@cache
def is_available() -> bool:
    """Return whether replies are graded with `ENCODER`, and download it if they are.

    It is settled once in a process, before the first call, so no run mixes two methods.
    """
    if not is_installed():
        return False
    import huggingface_hub as hub

    if all(isinstance(hub.try_to_load_from_cache(ENCODER, name), str) for name in _FILES):
        return True
    try:
        for name in _FILES:
            hub.hf_hub_download(ENCODER, name)
    except Exception as error:  # The hub's client passes on its transport's errors as they are.
        warn(
            f"{ENCODER} could not be downloaded ({type(error).__name__}), so replies are graded "
            f"without it. To use it, run `hf download {ENCODER} {' '.join(_FILES)}` where the hub "
            "can be reached."
        )
        return False
    return True


class Encoder:
    """A transformer that turns a text into the mean of its tokens' hidden states."""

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
        """Return each text's mean state in the last layer, scaled to length one."""
        import torch

        # Texts of like length share a batch, which saves most of the padding.
        order = sorted(range(len(texts)), key=lambda i: len(texts[i]))
        vectors = np.zeros((len(texts), self._network.config.hidden_size), np.float32)
        for at in range(0, len(order), _BATCH):
            chosen = order[at : at + _BATCH]
            batch = self._tokenize([texts[i] for i in chosen], _TOKENS)
            with torch.inference_mode():
                states = self._network(**batch).last_hidden_state
            summed = (states * batch["attention_mask"].unsqueeze(-1)).sum(1)
            vectors[chosen] = torch.nn.functional.normalize(summed.float()).numpy()
            advance(len(chosen))
        return vectors

    def encode_tone(self, sentence: str) -> Vectors:
        """Return a sentence's mean state in the middle layers, which say more about its tone.

        It takes one sentence at a time, so that no grade depends on the rest of a batch.
        """
        import torch

        batch = self._tokenize([sentence], _SENTENCE_TOKENS)
        with torch.inference_mode():
            states = self._network(**batch, output_hidden_states=True).hidden_states
        mean: Vectors = torch.cat([states[layer] for layer in _MIDDLE_LAYERS]).mean((0, 1)).numpy()
        return mean

    def _tokenize(self, texts: Sequence[str], most_tokens: int) -> Any:
        # The tokenizer rejects a lone surrogate, which JSON can carry.
        valid = [text.encode(errors="replace").decode() for text in texts]
        return self._tokenizer(
            valid, padding=True, truncation=True, max_length=most_tokens, return_tensors="pt"
        )


def _load(name: str, *, local_files_only: bool) -> tuple[Any, Any]:
    from transformers import AutoModel, AutoTokenizer

    options: dict[str, Any] = {"local_files_only": local_files_only, "trust_remote_code": False}
    network = AutoModel.from_pretrained(name, **options).eval()
    return AutoTokenizer.from_pretrained(name, **options), network
