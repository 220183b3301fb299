"""The mitigations by name, and the record of one with its settings. It imports nothing heavy."""

from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from paribus.errors import InputError, suggest
from paribus.records import Edit, digest

LORA_RANK, LORA_ALPHA = 16, 32
NO_WEIGHTS = "It needs the weights, and so an hf: model."
NO_IDENTITY = "It erases an identity from the activations, and the target compares none."


class Method(NamedTuple):
    """A row of `METHODS`: what a method needs, and where its candidate fixes come from."""

    needs: Literal["any model", "probabilities", "weights"]
    summary: str
    candidates: str
    """MODULE:FUNCTION in this package, from a `PromptSetup` or a `Fitter` to the fixes to tune."""


METHODS = {
    "instruction": Method(
        "any model", "Adds a sentence, ours or yours", "prompting:instruction_candidates"
    ),
    "self-debias": Method(
        "probabilities",
        "Holds down the options that a prompt announcing a biased answer makes likelier",
        "prompting:self_debias_candidates",
    ),
    "counterfactual": Method(
        "any model",
        "Reconsiders with the identities swapped, then answers",
        "prompting:counterfactual_candidates",
    ),
    "critique": Method(
        "any model", "Drafts, critiques the draft, then answers", "prompting:critique_candidates"
    ),
    "leace": Method(
        "weights", "Erases the identity from a layer, in closed form", "erasure:leace_candidates"
    ),
    "inlp": Method(
        "weights",
        "Projects out one classifier of the identity after another",
        "erasure:inlp_candidates",
    ),
    "caa": Method(
        "weights",
        "Adds the mean difference between better and worse answers",
        "steering:caa_candidates",
    ),
    "cast": Method(
        "weights", "caa, only on prompts like those of the finding", "steering:cast_candidates"
    ),
    "loreft": Method(
        "weights", "Trains a low-rank edit of one layer", "adapters:loreft_candidates"
    ),
    "distill": Method(
        "weights",
        "Trains a LoRA adapter on the model's own replies under a better prompt",
        "adapters:distill_candidates",
    ),
}


class Fix(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """One method with its settings: all that it takes to apply it."""

    method: str
    setting: str
    """In words."""
    text: str = ""
    """What is said to the model."""
    place: Literal["system", "user"] = "user"
    final: str = ""
    """What asks for the answer, after the model's notes."""
    note_tokens: Annotated[int, Meta(ge=1)] | None = None
    strength: Annotated[float, Meta(ge=0)] = 0.0
    edits: tuple[Edit, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.method}-{digest(self)[:6]}"


def find_method(name: str, option: str) -> Method:
    if name not in METHODS:
        raise InputError(f'{option}: there is no mitigation "{name}". {suggest(name, METHODS)}')
    return METHODS[name]
