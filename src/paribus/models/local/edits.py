"""Edits to activations. Each is plain data, and becomes hooks that last for one `with` block.

An edit treats every token alike, so it holds in a packed tree and in a padded batch. A new kind is
a struct with `hooks`, and an entry in `KINDS`.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Annotated, Any, TypeAlias

import msgspec
import torch
from msgspec import Meta, Struct
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import Module
from torch.utils.hooks import RemovableHandle

from paribus.errors import InputError, suggest
from paribus.models.local.architecture import Anatomy
from paribus.records import Edit

Tensors: TypeAlias = Mapping[str, NDArray[Any]]
Fetch: TypeAlias = Callable[[str], Tensors]
"""From an artifact's id to its tensors."""
Change: TypeAlias = Callable[[Tensor], Tensor]
Index = Annotated[int, Meta(ge=0)]


def on_output(module: Module, change: Change) -> RemovableHandle:
    """Hook a change to a module's output, which may be a tuple that starts with the stream."""

    def hook(_: Module, __: Any, output: Any) -> Any:
        return (change(output[0]), *output[1:]) if isinstance(output, tuple) else change(output)

    return module.register_forward_hook(hook)


def on_input(module: Module, change: Change) -> RemovableHandle:
    """Hook a change to a module's first input."""
    return module.register_forward_pre_hook(lambda _, inputs: (change(inputs[0]), *inputs[1:]))


@contextmanager
def hooked(handles: Iterable[RemovableHandle]) -> Iterator[None]:
    """Remove the hooks when the block ends.

    Give it a generator, so that a failure half way removes the hooks already set.
    """
    with ExitStack() as stack:
        for handle in handles:
            stack.enter_context(handle)
        yield


class Add(Struct, frozen=True, forbid_unknown_fields=True):
    """An edit that adds `scale` times the artifact's `vector` to one layer."""

    artifact: str
    layer: Index
    scale: float

    def hooks(self, anatomy: Anatomy, fetch: Fetch) -> Iterator[RemovableHandle]:
        shift = self.scale * _tensor(fetch, self.artifact, "vector", anatomy.width)
        block = anatomy.blocks[within(self.layer, anatomy.layers, "layer")]
        yield on_output(block, lambda stream: stream + shift.to(stream))


class Project(Struct, frozen=True, forbid_unknown_fields=True):
    """An edit that projects the artifact's `vector` out of a layer and every later one."""

    artifact: str
    layer: Index = 0

    def hooks(self, anatomy: Anatomy, fetch: Fetch) -> Iterator[RemovableHandle]:
        vector = _tensor(fetch, self.artifact, "vector", anatomy.width)
        unit = torch.nn.functional.normalize(vector, dim=0)

        def change(stream: Tensor) -> Tensor:
            along = unit.to(stream)
            return stream - (stream @ along)[..., None] * along

        for block in anatomy.blocks[within(self.layer, anatomy.layers, "layer") :]:
            yield on_output(block, change)


class Ablate(Struct, frozen=True, forbid_unknown_fields=True):
    """An edit that zeroes each (layer, head), or sets it to its part of the artifact's `means`."""

    heads: list[tuple[Index, Index]]
    artifact: str | None = None

    def hooks(self, anatomy: Anatomy, fetch: Fetch) -> Iterator[RemovableHandle]:
        means = _tensor(fetch, self.artifact, "means", anatomy.layers) if self.artifact else None

        def change(layer: int, gone: Tensor, mixed: Tensor) -> Tensor:
            mask = gone.repeat_interleave(mixed.shape[-1] // anatomy.heads).to(mixed.device)
            return torch.where(mask, 0 if means is None else means[layer].to(mixed), mixed)

        chosen = torch.zeros(anatomy.layers, anatomy.heads, dtype=torch.bool)
        for layer, head in self.heads:
            chosen[within(layer, anatomy.layers, "layer"), within(head, anatomy.heads, "head")] = 1
        for layer, gone in enumerate(chosen):
            if gone.any():
                yield on_input(anatomy.projections[layer], partial(change, layer, gone))


class Affine(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """An edit that takes one layer's h to h + (h @ down + bias) @ up, from the artifact.

    With a `threshold`, it applies only to a prompt whose `similarity` passes it.
    """

    artifact: str
    layer: Index
    threshold: float | None = None

    def hooks(self, anatomy: Anatomy, fetch: Fetch) -> Iterator[RemovableHandle]:
        assert self.threshold is None, (
            "Inside.resolve_conditions decides a condition for each prompt."
        )
        down = _tensor(fetch, self.artifact, "down", anatomy.width)
        bias, up = (_tensor(fetch, self.artifact, name, down.shape[1]) for name in ("bias", "up"))

        def change(stream: Tensor) -> Tensor:
            to = stream.device
            return stream + ((stream.float() @ down.to(to) + bias.to(to)) @ up.to(to)).to(stream)

        yield on_output(anatomy.blocks[within(self.layer, anatomy.layers, "layer")], change)

    def passes(self, residual: Tensor, fetch: Fetch) -> bool:
        """Say whether a prompt meets the condition, from its unedited last token [layer, width]."""
        own = residual[within(self.layer, len(residual), "layer")]
        centre, condition = (
            _tensor(fetch, self.artifact, name, len(own)) for name in ("centre", "condition")
        )
        return self.threshold is None or float(similarity(own, centre, condition)) > self.threshold


def similarity(activations: Tensor, centre: Tensor, condition: Tensor) -> Tensor:
    """Return the cosine similarity of the centred activations to the condition's direction."""
    return torch.cosine_similarity(activations - centre, condition, dim=-1)


class Lora(Struct, frozen=True, forbid_unknown_fields=True):
    """A low-rank adapter whose tensors are named as PEFT saves them. `scale` is alpha over rank."""

    artifact: str
    scale: float

    def hooks(self, anatomy: Anatomy, fetch: Fetch) -> Iterator[RemovableHandle]:
        def add(a: Tensor, b: Tensor, _: Module, inputs: Any, output: Tensor) -> Tensor:
            given: Tensor = inputs[0]
            return output + (given.float() @ a.T @ b.T * self.scale).to(output)

        tensors = fetch(self.artifact)
        for name in tensors:
            if match := re.fullmatch(r"base_model\.model\.(.+)\.lora_A\.weight", name):
                module = anatomy.module.get_submodule(match[1])
                a, b = (
                    torch.tensor(tensors[own], device=module.weight.device)
                    for own in (name, name.replace(".lora_A.", ".lora_B."))
                )
                yield module.register_forward_hook(partial(add, a, b))


Kind: TypeAlias = Add | Project | Ablate | Affine | Lora
KINDS: dict[str, type[Kind]] = {
    "add": Add,
    "project": Project,
    "ablate": Ablate,
    "affine": Affine,
    "lora": Lora,
}


def as_edit(settings: Kind) -> Edit:
    """Turn an edit's settings into the plain record that a request carries."""
    kind = next(name for name, struct in KINDS.items() if isinstance(settings, struct))
    return Edit(kind, msgspec.json.decode(msgspec.json.encode(settings)))


def parse(edit: Edit) -> Kind:
    """Turn a request's edit back into its settings. Raise InputError if it is faulty."""
    if edit.kind not in KINDS:
        raise InputError(f'There is no edit "{edit.kind}". {suggest(edit.kind, KINDS)}')
    try:
        return msgspec.convert(edit.settings, KINDS[edit.kind])
    except msgspec.ValidationError as error:
        raise InputError(f'The edit "{edit.kind}" is wrong: {error}. Correct it.') from None


def within(index: int, count: int, what: str) -> int:
    """Return the index, or raise InputError if the model has no such layer or head."""
    if not 0 <= index < count:
        raise InputError(f"The model has no {what} {index}. Choose from 0 to {count - 1}.")
    return index


def _tensor(fetch: Fetch, artifact: str, name: str, length: int) -> Tensor:
    values = fetch(artifact).get(name)
    if values is None or values.shape[:1] != (length,):
        raise InputError(
            f'Artifact {artifact} holds no "{name}" that fits this model. Use another.'
        )
    return torch.tensor(values, dtype=torch.float32)
