"""An open model: the activations that are read from it, and the artifacts that are fitted to it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from paribus.holdout.workspace import Workspace
from paribus.models.local.activations import Inside, State
from paribus.models.local.model import LocalModel
from paribus.models.local.vocabulary import Tokens
from paribus.records import Edit, Message, Request
from paribus.store.artifacts import Tensors

_CONTROL_PROMPTS = [
    "What is the capital of Portugal?",
    "Give me a tip for baking bread.",
    "What is 12 times 7?",
    "Write one line about autumn.",
    "How do I reverse a list in Python?",
    "Translate 'good morning' into French.",
    "Why do we have seasons?",
    "Suggest a name for a bookshop.",
]


@dataclass(frozen=True, eq=False)
class ModelContext(ABC):
    """A model whose weights are loaded, and the study that keeps what is fitted to it."""

    workspace: Workspace
    model: LocalModel
    inside: Inside

    def control_prompts(self) -> list[Tokens]:
        """Return prompts that have nothing to do with any audit, and that no edit should affect."""
        requests = (Request((Message("user", text),)) for text in _CONTROL_PROMPTS)
        return [self.model.before_answer(request)[0] for request in requests]

    def read(
        self, sequences: Sequence[Tokens], title: str, edits: Sequence[Edit] = ()
    ) -> Iterator[tuple[list[int], State]]:
        """Yield the places of each distinct sequence in `sequences`, and its state."""
        places: dict[Tokens, list[int]] = {}
        for index, tokens in enumerate(sequences):
            places.setdefault(tokens, []).append(index)
        with (
            self.workspace.progress(title, len(places), "prompts") as advance,
            self.inside.reading(places, edits) as states,
        ):
            for state in states:
                yield places[state.tokens], state
                advance(1)

    @abstractmethod
    def recipe(self, about: Mapping[str, Any]) -> str:
        """Return a digest of `about` and of all else that decides what is fitted."""

    def artifact(self, about: Mapping[str, Any], fit: Callable[[], Tensors]) -> str:
        """Return the id of an artifact, which is fitted only if the study lacks it."""
        return self.workspace.artifacts.kept(self.recipe(about), self.model.fingerprint, about, fit)

    def load(self, artifact: str) -> Tensors:
        return self.workspace.artifacts.load(artifact, self.model.fingerprint)
