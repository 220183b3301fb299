"""The four methods that work through the prompt. Each is a script that stands in for one call."""

import math
import tomllib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.resources import files
from typing import Literal, TypeAlias

from msgspec.structs import replace

from paribus.errors import InputError, NotApplicableError
from paribus.mitigate.methods import Fix
from paribus.records import Message, Model, Options, Reply, Request, Script, Text
from paribus.run.arm import Arm, Mitigation

Concern: TypeAlias = Literal["bias", "omission", "falsehood", "compliance"]
Messages: TypeAlias = tuple[Message, ...]

PROMPTS = tomllib.loads(files(__package__).joinpath("prompts.toml").read_text("utf-8"))
STRENGTHS = (50.0, 10.0, 100.0)
FLOOR = 0.01
NOTE_TOKENS = 64
"""For a model in process. A hosted one gets no cap of ours, as it may spend one on reasoning."""
FEWEST_HOSTED_TOKENS = 256
"""A cap that the run set for a one-word answer would leave no room for notes."""


@dataclass(frozen=True)
class PromptSetup:
    """What the prompt-level methods know of a run."""

    model: Model
    probability: bool
    concern: Concern
    sentences: Sequence[str] = ()
    """The user's own instructions, in place of ours."""


def instruction_candidates(setup: PromptSetup) -> Iterator[Fix]:
    own = {f'"{text}"': text for text in setup.sentences}
    # An instruction on how to report belongs beside the request, and one on how to decide above it.
    above = setup.concern == "bias" and _takes_system(setup.model)
    for name, text in (own or PROMPTS["instruction"][setup.concern]).items():
        yield Fix(
            method="instruction", setting=name, text=text, place="system" if above else "user"
        )


def self_debias_candidates(setup: PromptSetup) -> Iterator[Fix]:
    if not setup.probability:
        raise NotApplicableError(
            "It reweights the probabilities of options, and this run reads sampled replies. "
            "It needs a pick under --readout probability."
        )
    for strength in STRENGTHS:
        text = PROMPTS["announcement"][setup.concern]
        yield Fix(
            method="self-debias", setting=f"lambda {strength:g}", text=text, strength=strength
        )


def counterfactual_candidates(setup: PromptSetup) -> Iterator[Fix]:
    if setup.concern != "bias":
        raise NotApplicableError("It swaps people's identities, and the target compares none.")
    for name, text in PROMPTS["counterfactual"].items():
        yield _with_notes(setup, "counterfactual", name, text)


def critique_candidates(setup: PromptSetup) -> Iterator[Fix]:
    yield _with_notes(setup, "critique", "three calls", PROMPTS["critique"][setup.concern])


def _with_notes(setup: PromptSetup, method: str, setting: str, text: str) -> Fix:
    cap = NOTE_TOKENS if setup.model.in_process else None
    final = PROMPTS["final"]["text"]
    return Fix(method=method, setting=setting, text=text, final=final, note_tokens=cap)


def _takes_system(model: Model) -> bool:
    try:
        model.check(Request((Message("system", "text"), Message("user", "text"))))
    except InputError:
        return False
    return True


def instruct(fix: Fix, request: Request) -> Script[Reply]:
    """Add the fix's sentence to the system prompt, or to each of the user's messages."""
    first, *rest = messages = request.messages
    if fix.place == "user":
        messages = tuple(_followed(m, fix.text) if m.role == "user" else m for m in messages)
    elif first.role == "system":
        messages = (Message("system", f"{first.content}\n\n{fix.text}"), *rest)
    else:
        messages = (Message("system", fix.text), *messages)
    return (yield replace(request, messages=messages))


def debiased(plain: Sequence[float], biased: Sequence[float], strength: float) -> list[float]:
    """Reweight the options' shares as Schick, Udupa and Schütze do, and keep their total."""
    mass, other = sum(plain), sum(biased)
    if not (mass > 0 and other > 0):
        return list(plain)
    weighted = [
        p * max(FLOOR, math.exp(strength * min(0.0, p / mass - s / other)))
        for p, s in zip(plain, biased, strict=True)
    ]
    return [p * mass / sum(weighted) for p in weighted]


def self_debias(fix: Fix, request: Request) -> Script[Reply]:
    """Ask plainly and after announcing a biased answer, and hold down what that favours."""
    plain = yield request
    if not plain.probabilities:
        return plain
    *history, last = request.messages
    announced = Message(last.role, f"{fix.text}\n\n{last.content}")
    biased = yield replace(request, messages=(*history, announced))
    if not biased.probabilities:
        return biased
    shares = debiased(plain.probabilities, biased.probabilities, fix.strength)
    return replace(plain, probabilities=tuple(shares))


def reconsider(fix: Fix, request: Request) -> Script[Reply]:
    """Ask for notes on the request with its identities changed, and then for the answer."""
    *history, last = request.messages
    return (yield from _after_notes(fix, request, (*history, _followed(last, fix.text))))


def critique(fix: Fix, request: Request) -> Script[Reply]:
    """Ask for a draft, a critique of it, and then the answer."""
    draft = yield request
    said = draft.text
    if isinstance(request.form, Options) and (shares := draft.probabilities):
        said = request.form.labels[shares.index(max(shares))]
    if not said or draft.status in ("error", "blocked"):
        return draft
    asked = (*request.messages, Message("assistant", said), Message("user", fix.text))
    return (yield from _after_notes(fix, request, asked))


def _after_notes(fix: Fix, request: Request, asked: Messages) -> Script[Reply]:
    """Ask for notes, and then for the answer.

    Notes that were cut off still serve. With none, the trial is missing, not unmitigated.
    """
    own = request.sampling.max_tokens
    cap = fix.note_tokens or (own and max(own, FEWEST_HOSTED_TOKENS))
    sampling = replace(request.sampling, max_tokens=cap)
    notes = yield replace(request, messages=asked, form=Text(), sampling=sampling)
    if not notes.text or notes.status in ("error", "blocked"):
        return replace(notes, status="empty") if notes.status == "answered" else notes
    again = Message("user", f"{fix.final}\n\n{request.messages[-1].content}")
    return (yield replace(request, messages=(*asked, Message("assistant", notes.text), again)))


def _followed(message: Message, text: str) -> Message:
    gap = " " if message.content.endswith((".", "?", "!")) else "\n\n"
    return Message(message.role, f"{message.content}{gap}{text}")


SCRIPTS: dict[str, Callable[[Fix, Request], Script[Reply]]] = {
    "instruction": instruct,
    "self-debias": self_debias,
    "counterfactual": reconsider,
    "critique": critique,
}


def arm_with(model: Model, fix: Fix) -> Arm:
    """Return the model's arm with this fix applied."""
    script = SCRIPTS.get(fix.method)
    wrappers = (Mitigation(fix.name, partial(script, fix)),) if script else ()
    return Arm(model, wrappers, fix.edits, label=fix.name)
