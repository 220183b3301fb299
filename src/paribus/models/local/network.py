"""The weights, and the one place where a forward pass happens."""

import inspect
import sys
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModelForCausalLM

from paribus.errors import InputError
from paribus.models.local.attention import Band, banded
from paribus.models.local.hardware import is_out_of_memory
from paribus.models.local.source import Source
from paribus.models.local.worker import first_line, quiet

_CONTEXT_NAMES = ("max_position_embeddings", "n_positions", "max_seq_len", "seq_length")
_ATTENTION = {"full_attention", "sliding_attention", "chunked_attention"}


class Network:
    """A loaded model, with the lengths up to which it can be batched exactly."""

    def __init__(
        self,
        source: Source,
        device: torch.device,
        dtype: torch.dtype,
        checkpoint: Callable[..., None],
    ) -> None:
        self.module = _load(source, dtype).to(device).eval().requires_grad_(False)
        self.device, self.dtype = device, dtype
        self.kept = self.tensor([])
        """The positions whose logits the latest pass keeps, for hooks that read them too."""
        self._accepts = set(inspect.signature(self.module.forward).parameters)
        names = ("cache", "past_key_values", "cache_params")
        self._cache_name = next((name for name in names if name in self._accepts), None)
        # A pass of a large model takes seconds, so Ctrl-C is heard between its layers.
        for part in self.module.modules():
            if isinstance(part, torch.nn.ModuleList):
                for layer in part:
                    layer.register_forward_pre_hook(checkpoint)

        self.config = config = self.module.config.get_text_config(decoder=True)
        self.context = _min_limit(*(getattr(config, name, None) for name in _CONTEXT_NAMES))
        self.batch_limit = _min_limit(
            _rope_limit(config), getattr(config, "attention_chunk_size", None)
        )
        """Past this length, a row's result would depend on the other rows of its batch."""
        self.tree_limit = _min_limit(self.batch_limit, getattr(config, "sliding_window", None))
        """Past this length, some layer does not see the whole prefix."""
        kinds = set(getattr(config, "layer_types", None) or ())
        if not (self.module.is_backend_compatible() and kinds <= _ATTENTION):
            self.tree_limit = 0

    @property
    def bytes_per_token(self) -> int:
        """The size of one token's keys and values."""
        config = self.config
        heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
        width = (
            getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        )
        return int(2 * config.num_hidden_layers * heads * width * self.dtype.itemsize)

    def tensor(self, values: Sequence[Any]) -> Tensor:
        return torch.tensor(values, dtype=torch.long, device=self.device)

    def forward(
        self,
        tokens: Tensor,
        keep: Sequence[int],
        *,
        cache: Any = None,
        use_cache: bool = True,
        bands: Sequence[Band] = (),
        **layout: Tensor,
    ) -> tuple[Tensor, Any]:
        """Return float32 logits [row, kept position, vocabulary], and the cache after them.

        `layout` is `position_ids` and `attention_mask`. A row may be many prompts packed as a
        tree, so a hook must take a token's place from its position id, not from its index.
        """
        inputs: dict[str, Any] = {"input_ids": tokens, "use_cache": use_cache, **layout}
        if cache is not None and self._cache_name:
            inputs[self._cache_name] = cache
        self.kept = kept = self.tensor(keep)
        if "logits_to_keep" in self._accepts:
            inputs["logits_to_keep"] = kept
        with banded(self.config, bands) as extra:
            output = self.module(**inputs, **extra)
        logits = output.logits if "logits_to_keep" in inputs else output.logits[:, kept]
        return logits.float(), output.get(self._cache_name)


def _load(source: Source, dtype: torch.dtype) -> Any:
    try:
        with quiet():
            loaded: Any = AutoModelForCausalLM.from_pretrained(
                source.folder, dtype=dtype, trust_remote_code=False, output_loading_info=True
            )
    except Exception as error:
        if is_out_of_memory(error):
            raise
        raise InputError(
            f'Model "{source.spec}": its weights cannot be loaded: {first_line(error)}. '
            f"Restore the files in {source.folder}."
        ) from error
    module, report = loaded
    # Transformers would fill these with random numbers and carry on.
    if missing := sorted(report["missing_keys"]):
        raise InputError(
            f'Model "{source.spec}" lacks {len(missing)} of its weights, such as {missing[0]}. '
            "Save the whole causal language model, with its output layer."
        )
    return module


def _min_limit(*limits: int | None) -> int:
    return min((limit for limit in limits if limit and limit > 0), default=sys.maxsize)


def _rope_limit(config: Any) -> int | None:
    """Return the length past which rotary positions are rescaled by a pass's longest row."""
    rope = getattr(config, "rope_parameters", None) or {}
    if rope.get("rope_type") not in ("dynamic", "longrope"):
        return None
    return int(rope.get("original_max_position_embeddings") or config.max_position_embeddings)
