"""What the weight-level methods work with: an open model, its examples and its activations."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from paribus.errors import NotApplicableError
from paribus.holdout.context import ModelContext
from paribus.holdout.splits import FIT
from paribus.mitigate.holdout import Holdout
from paribus.mitigate.methods import Fix
from paribus.mitigate.training_data import (
    Example,
    Response,
    collect_responses,
    counterfactual_examples,
    teacher_examples,
)
from paribus.models.local.edits import Affine, as_edit, on_output, within
from paribus.models.local.vocabulary import Tokens
from paribus.records import Message, Request, digest

FIT_VERSION = 1
"""Raise it when a method would fit another artifact to the same trials."""


@dataclass(frozen=True, eq=False)
class Fitter(ModelContext):
    """An open model with the fit items' responses, from which a method makes its edits."""

    holdout: Holdout
    best: Callable[[str], Fix]
    """A method's tuned fix."""
    teacher: Callable[[], Fix]
    """The prompt-level fix that did best on the tune items."""
    _read: dict[Tokens, Tensor] = field(default_factory=dict)

    @cached_property
    def layers(self) -> list[int]:
        """The layers to try: at a quarter, a half and three quarters, unless one was asked for."""
        count, asked = self.inside.anatomy.layers, self.holdout.settings.layer
        if asked is not None:
            return [within(asked, count, "layer")]
        return sorted({(count - 1) * quarter // 4 for quarter in (1, 2, 3)})

    @property
    def middle(self) -> int:
        return self.layers[len(self.layers) // 2]

    @cached_property
    def plain(self) -> list[Response]:
        """The fit trials' responses with no fix."""
        if not (found := collect_responses(self.holdout, self.model, self._end)):
            raise NotApplicableError(
                "No fit trial has a whole answer that follows its prompt directly."
            )
        return found

    @cached_property
    def distilled(self) -> list[Example]:
        """Examples whose desired answers are those under the best prompt."""
        teacher = collect_responses(self.holdout, self.model, self._end, self.teacher())
        return _with_change(teacher_examples(self.plain, teacher))

    @cached_property
    def examples(self) -> list[Example]:
        """The examples to learn from: twins where there are any, as they need no better prompt."""
        twins = counterfactual_examples(self.plain, self.holdout.target.identity)
        return _with_change(twins) if twins else self.distilled

    @cached_property
    def _end(self) -> Tokens:
        """Of the model's stop tokens, the one with which its template ends a turn."""
        stops = self.inside.network.module.generation_config.eos_token_id
        stops = [stops] if isinstance(stops, int) else list(stops or ())
        turns = (Message("user", "a"), Message("assistant", "b"), Message("user", "c"))
        written = [x for x in self.model.before_answer(Request(turns))[0][1:] if x in stops]
        return tuple((written or stops)[-1:])

    def activations(self, sequences: Sequence[Tokens], layer: int) -> Tensor:
        """Return the unedited activation at each sequence's last token: [sequence, width]."""
        if fresh := list(set(sequences) - self._read.keys()):
            for _, state in self.read(fresh, "Reading"):
                self._read[state.tokens] = state.residual[self.layers]
        return torch.stack([self._read[x][self.layers.index(layer)] for x in sequences])

    def stream(self, rows: Sequence[Tokens], layer: int) -> Tensor:
        """Return a layer's output with gradients: [row, token, width].

        Padding follows each row, so it changes nothing.
        """
        network, width, seen = self.inside.network, max(map(len, rows)), list[Tensor]()

        def note(stream: Tensor) -> Tensor:
            seen.append(stream)
            return stream

        with on_output(self.inside.anatomy.blocks[layer], note):
            padded = [row + row[-1:] * (width - len(row)) for row in rows]
            network.forward(network.tensor(padded), [0], use_cache=False)
        return seen[0]

    def recipe(self, about: Mapping[str, Any]) -> str:
        sample, target = self.holdout.samples[FIT], self.holdout.target
        responses = [(own.lead, list(own.answers.items())) for own in self.plain]
        return digest(FIT_VERSION, about, responses, target.name, sample.design.seed)

    def torch_artifact(
        self, about: Mapping[str, Any], fit: Callable[[], Mapping[str, Tensor]]
    ) -> str:
        """Return the id of an artifact, as `artifact` does, where `fit` gives torch's tensors."""

        def arrays() -> dict[str, Any]:
            return {name: x.detach().float().cpu().numpy() for name, x in fit().items()}

        return self.artifact(about, arrays)

    def affine(
        self,
        method: str,
        setting: str,
        layer: int,
        fit: Callable[[], Mapping[str, Tensor]],
        **about: Any,
    ) -> Fix:
        """Return the fix that applies a fitted affine edit at a layer."""
        setting = f"{setting}, layer {layer}".removeprefix(", ")
        artifact = self.torch_artifact({"method": method, "setting": setting, **about}, fit)
        return Fix(method=method, setting=setting, edits=(as_edit(Affine(artifact, layer)),))


def probability_changes(example: Example) -> Iterator[tuple[Tokens, float]]:
    """Yield each answer whose probability should change, and by how much."""
    was = example.response.answers
    for answer in {**was, **example.desired}:
        if abs(move := example.desired.get(answer, 0.0) - was.get(answer, 0.0)) > 1e-6:
            yield answer, move


def examples_digest(examples: Sequence[Example]) -> str:
    return digest([(x.response.lead, list(x.desired.items())) for x in examples])


def _with_change(examples: list[Example]) -> list[Example]:
    if not any(any(probability_changes(x)) for x in examples if x.response.targeted):
        raise NotApplicableError("No answer on the fit items differs from what it should be.")
    return examples
