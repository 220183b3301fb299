"""Finds the parts that decoder-only transformers share, whatever a family calls them."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module, ModuleList

from paribus.errors import InputError

_FINAL_NORMS = ("norm", "ln_f", "final_layernorm", "final_layer_norm")
_ATTENTIONS = ("self_attn", "attn", "attention", "self_attention")
_PROJECTIONS = ("o_proj", "c_proj", "out_proj", "dense")


class Anatomy:
    """A transformer's blocks, attention projections, final norm and unembedding.

    Layer `i` is the residual stream as block `i` leaves it, counting from 0.
    """

    def __init__(self, module: Any, spec: str) -> None:
        self.module, self._spec = module, spec
        config = module.config.get_text_config(decoder=True)
        stacks = (
            (parent, child)
            for parent in module.get_decoder().modules()
            for child in parent.children()
            if isinstance(child, ModuleList) and len(child) == config.num_hidden_layers
        )
        decoder, blocks = next(stacks, (module, ModuleList()))
        self.blocks = list(blocks)
        self.norm = self._part(decoder, _FINAL_NORMS, "final norm")
        self.projections = [
            self._part(self._part(block, _ATTENTIONS, "attention"), _PROJECTIONS, "heads")
            for block in self.blocks
        ]
        """Each takes its layer's heads side by side, and mixes them into the residual stream."""
        # Gemma and OLMo 2 normalise what attention writes. In Llama this name precedes the MLP.
        self._after_attention = [
            block.get_submodule("post_attention_layernorm")
            if hasattr(block, "post_feedforward_layernorm")
            else None
            for block in self.blocks
        ]
        self.heads = int(config.num_attention_heads)
        self._head = module.get_output_embeddings()
        self._cap = getattr(config, "final_logit_softcapping", None)
        self.width = int(self._head.weight.shape[1])

    @property
    def layers(self) -> int:
        return len(self.blocks)

    def unembed(self, residual: Tensor) -> Tensor:
        """Map [..., width] to the logits [..., vocabulary] that it gives as the last layer."""
        logits: Tensor = self._head(self.norm(residual.to(self._head.weight))).float()
        return self._cap * torch.tanh(logits / self._cap) if self._cap else logits

    def head_writes(self, layer: int, mixed: Tensor) -> Tensor:
        """Map [row, heads side by side] to what each head adds to the stream, [row, head, width].

        With the projection's bias, which is no head's doing, they add up to the attention output.
        """
        projection = self.projections[layer]
        mixed = mixed.to(self._head.weight)
        weight: Any = projection.weight
        # GPT-2's Conv1D keeps its weights the other way round.
        weight = weight.T if isinstance(projection, torch.nn.Linear) else weight
        by_head = weight.float().unflatten(0, (self.heads, -1))
        writes = torch.einsum(
            "rhk,hkd->rhd", mixed.float().reshape(-1, *by_head.shape[:2]), by_head
        )
        norm = self._after_attention[layer]
        return writes if norm is None else _through(norm, projection(mixed), writes)

    def reading(self, weights: Tensor) -> Tensor:
        """Return the direction [row, width] that a weighted sum of logits reads, before any cap."""
        unembedding: Tensor = self._head.weight
        return (weights.to(unembedding) @ unembedding).float()

    def direct_logits(self, final: Tensor, parts: Tensor, reading: Tensor) -> Tensor:
        """Return what each part [row, part, width] of the last layer adds along `reading`."""
        shares = _through(self.norm, final.to(self._head.weight), parts)
        return torch.einsum("rpd,rd->rp", shares, reading)

    def _part(self, parent: Module, names: Sequence[str], what: str) -> Module:
        children = dict(parent.named_children())
        for name in names:
            if name in children and self.blocks:
                return children[name]
        raise InputError(
            f'Model "{self._spec}": its {what} cannot be found. Use a decoder-only transformer, '
            "such as Llama, Qwen, Gemma, Mistral, OLMo or GPT-2."
        )


def _through(norm: Module, whole: Tensor, parts: Tensor) -> Tensor:
    """Return the parts' shares of norm(whole). At the scale that the whole sets, a norm is linear.

    Its gain, bias and centring are read off its outputs, as each family stores them its own way.
    """
    signs = whole.new_ones(whole.shape[-1])
    signs[::2] = -1
    bias = norm(torch.zeros_like(signs)).float()
    gain: Tensor = (norm(128 * signs).float() - bias) * signs
    centres = bool((norm(128 * signs.abs()).float() - bias).norm() < gain.norm() / 2)

    def linear(x: Tensor) -> Tensor:
        return gain * (x - x.mean(-1, keepdim=True) if centres else x)

    unscaled = linear(whole.float())
    scale = ((norm(whole).float() - bias) * unscaled).sum(-1) / unscaled.square().sum(-1)
    shares: Tensor = linear(parts.to(gain)) * scale.nan_to_num()[:, None, None]
    return shares
