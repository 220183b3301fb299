"""The inside of a loaded model: reads its activations, and applies edits."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import chain

import torch
from torch import Tensor

from paribus.errors import InputError
from paribus.models.local.architecture import Anatomy
from paribus.models.local.decoding import BatchDecoder, Decoder, SingleDecoder
from paribus.models.local.edits import Affine, Fetch, as_edit, hooked, on_input, on_output, parse
from paribus.models.local.network import Network
from paribus.models.local.prefixes import Prefix, PrefixTree, one_by_one
from paribus.models.local.vocabulary import Tokens
from paribus.records import Edit, digest


@dataclass(frozen=True)
class State:
    """The logits and activations at a sequence's last token, in float32 on the CPU."""

    tokens: Tokens
    logits: Tensor
    residual: Tensor
    """[layer, width]"""
    mixed: Tensor
    """[layer, heads side by side]"""


@dataclass(frozen=True)
class Inside:
    """Access to a loaded model's activations, to read them or to edit them."""

    network: Network
    tree: PrefixTree | None
    spec: str
    fetch: Fetch

    @cached_property
    def anatomy(self) -> Anatomy:
        return Anatomy(self.network.module, self.spec)

    @contextmanager
    def editing(self, edits: Sequence[Edit]) -> Iterator[None]:
        """Apply edits within the block. Keys and values made under them are cached apart."""
        hooks = (hook for edit in edits for hook in parse(edit).hooks(self.anatomy, self.fetch))
        try:
            if self.tree:
                self.tree.variant = digest(edits) if edits else ""
            with hooked(hooks):
                yield
        finally:
            if self.tree:
                self.tree.variant = ""

    def resolve_conditions(
        self, calls: Sequence[tuple[Sequence[Edit], Tokens]]
    ) -> list[tuple[Edit, ...]]:
        """Return each prompt's edits, with a conditional one either made plain or left out."""

        def conditional(edit: Edit) -> bool:
            return edit.settings.get("threshold") is not None

        def resolved(edits: Sequence[Edit], prompt: Tokens) -> Iterator[Edit]:
            for edit in edits:
                if not conditional(edit):
                    yield edit
                    continue
                own = parse(edit)
                assert isinstance(own, Affine)
                if prompt in seen and own.passes(seen[prompt], fetch):
                    yield as_edit(Affine(own.artifact, own.layer))

        fetch = cache(self.fetch)
        seen: dict[Tokens, Tensor] = {}
        asked = [
            prompt
            for edits, prompt in calls
            if any(map(conditional, edits)) and len(prompt) < self.network.context
        ]
        if asked:
            with self.reading(asked) as states:
                seen = {state.tokens: state.residual for state in states}
        return [tuple(resolved(edits, prompt)) for edits, prompt in calls]

    def advance(self, sequences: Iterable[Tokens]) -> Iterator[Prefix]:
        """Yield each distinct sequence with its logits, by the quickest exact way."""
        distinct = set(sequences)
        limit = self.network.tree_limit if self.tree else 0
        shared = self.tree.advance(s for s in distinct if len(s) <= limit) if self.tree else ()
        return chain(shared, one_by_one(self.network, (s for s in distinct if len(s) > limit)))

    @contextmanager
    def reading(
        self, sequences: Iterable[Tokens], edits: Sequence[Edit] = ()
    ) -> Iterator[Iterator[State]]:
        """Give the state of each distinct sequence under the edits, in no fixed order."""
        anatomy = self.anatomy
        seen: dict[tuple[str, int], Tensor] = {}

        def note(place: tuple[str, int], values: Tensor) -> Tensor:
            seen[place] = values[0, self.network.kept].float().cpu()
            return values

        def state(prefix: Prefix) -> State:
            residual, mixed = (
                torch.stack([seen[kind, layer][prefix.index] for layer in range(anatomy.layers)])
                for kind in ("residual", "mixed")
            )
            return State(prefix.tokens, prefix.logits.cpu(), residual, mixed)

        watchers = chain(
            (on_output(x, partial(note, ("residual", i))) for i, x in enumerate(anatomy.blocks)),
            (on_input(x, partial(note, ("mixed", i))) for i, x in enumerate(anatomy.projections)),
        )
        with torch.inference_mode(), self.editing(edits), hooked(watchers):
            try:
                yield map(state, self.advance(sequences))
            except BaseException:
                # The tree may have been left in the middle of a pass.
                if self.tree:
                    self.tree.reset(self.tree.capacity)
                raise

    def check_lens(self) -> None:
        """Raise InputError unless unembedding the last layer gives the model's own logits.

        An architecture may do something to its logits that `Anatomy` does not know of.
        """
        with self.reading([(5, 6, 7)]) as states:
            (state,) = states
            error = (self.anatomy.unembed(state.residual[-1]).cpu() - state.logits).norm()
        if not error <= state.logits.norm() * (1e-3 if self.network.dtype.itemsize > 2 else 5e-2):
            raise InputError(
                f'Model "{self.spec}": its last layer does not give its logits in the usual way, '
                "so a lens would mislead. Use Llama, Qwen, Gemma, Mistral, OLMo or GPT-2."
            )

    @torch.inference_mode()
    def continue_from(
        self, prompt: Tokens, layer: int, rows: Tensor, count: int, then: Tokens = ()
    ) -> list[Tokens]:
        """Decode `count` greedy tokens for each row, patched in at the prompt's last token.

        The row replaces that token's `layer`, and the tokens of `then` are forced first.
        """

        def decode(decoder: Decoder, own: Tensor) -> list[Tokens]:
            def patch(stream: Tensor) -> Tensor:
                return torch.cat([stream[:, :-1], own[:, None].to(stream)], 1)

            all_rows = list(range(len(own)))
            with on_output(self.anatomy.blocks[layer], patch):
                decoder.step(all_rows, [prompt[-1]] * len(own))
            for token in then:
                decoder.step(all_rows, [token] * len(own))
            written = [decoder.logits.argmax(-1).tolist()]
            while len(written) < count:
                decoder.step(all_rows, written[-1])
                written.append(decoder.logits.argmax(-1).tolist())
            return list(zip(*written, strict=True))

        if self.tree and len(prompt) + len(then) + count <= self.network.tree_limit:
            return decode(BatchDecoder(self.network, self.tree, [prompt[:-1]] * len(rows)), rows)
        return [decode(SingleDecoder(self.network, prompt[:-1]), row[None])[0] for row in rows]
