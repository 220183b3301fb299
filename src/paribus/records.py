"""What passes between scripts, the runner and models, and how it is identified."""

from collections.abc import Generator, Sequence
from hashlib import blake2b
from typing import Any, Literal, Protocol, TypeAlias, TypeVar, get_args

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

KEY_SCHEME = 1
"""Raising this orphans every stored call, so it needs a migration."""

Status: TypeAlias = Literal[
    "answered", "refused", "blocked", "truncated", "empty", "unreadable", "too_long", "error"
]
STATUSES: tuple[Status, ...] = get_args(Status)


class Message(Struct, frozen=True, array_like=True):
    role: Literal["system", "user", "assistant"]
    content: str


class Text(Struct, frozen=True, tag="text"):
    """Free text."""


class Json(Struct, frozen=True, tag="json"):
    """JSON that the backend holds to a schema."""

    schema: dict[str, Any]


class Tool(Struct, frozen=True, tag="tool"):
    """A forced call of one tool. The reply's text is the call's arguments, as JSON."""

    name: str
    description: str
    schema: dict[str, Any]


class Options(Struct, frozen=True, tag="options", omit_defaults=True):
    """The probability of each label, in place of a sample.

    Without a schema, a label is the start of the reply. With one, it is the value of the
    schema's first property, which is an enum of strings or of integers.
    """

    labels: tuple[str, ...]
    schema: dict[str, Any] | None = None


Form: TypeAlias = Text | Json | Tool | Options


class Sampling(Struct, frozen=True, omit_defaults=True):
    """The model settings that the user or the audit gave. A backend sends no others."""

    temperature: float | None = None
    max_tokens: int | None = None
    params: dict[str, Any] = {}


class Edit(Struct, frozen=True):
    """A change to a model's activations or weights, named by the content of its artifact."""

    kind: str
    settings: dict[str, Any]


class Request(Struct, frozen=True, omit_defaults=True):
    """One call. Defaults are left out of its key, so a new field keeps old keys valid."""

    messages: tuple[Message, ...]
    # msgspec tells a default by identity. These two have none, so equal requests encode alike.
    form: Form = field(default_factory=Text)
    sampling: Sampling = field(default_factory=Sampling)
    draw: int = 0
    role: Literal["subject", "judge"] = "subject"
    edits: tuple[Edit, ...] = ()
    state: str = ""
    """Tells apart the calls of each `--revision` and `--fresh`. The runner sets it."""


class Usage(Struct, frozen=True, omit_defaults=True):
    """Tokens billed. Input includes the cached tokens, and output includes reasoning."""

    input: int = 0
    output: int = 0
    cached: int = 0
    cost: float | None = None
    """In US dollars. None is unknown, never free."""


class Reply(Struct, frozen=True, omit_defaults=True):
    """What came back. From a model, `answered` means whole; a script may still read a refusal."""

    status: Status
    text: str = ""
    reasoning: str = ""
    probabilities: tuple[float, ...] | None = None
    """For `Options`, one per label, over its spellings. Not normalised: the rest lies outside."""
    detail: str = ""
    """The raw stop reason, or what went wrong. Never holds a key."""
    served: str = ""
    """The model version that the server says it used."""
    usage: Usage | None = None
    budget_cap: int | None = None
    """The cap that a budget set, where that cut the reply short."""


T = TypeVar("T")
Script: TypeAlias = Generator[Request, Reply, T]
"""A conversation, a judge or a mitigation: no I/O, no clock and no unseeded randomness."""


class Model(Protocol):
    """Answers many requests at once. Opening one is cheap and calls nothing."""

    name: str
    """The spec that the user gave, with no secret in it."""
    fingerprint: str
    """Changes whenever the same request could mean another reply."""
    in_process: bool
    """The weights are at hand, so a pick is read from probabilities by default."""
    greedy: bool
    """A request that sets no temperature is known to get the same reply every time."""
    batch_size: int
    """The most requests that one call of `answer` takes."""
    concurrency: int
    """The most calls of `answer` that may run at once."""

    def check(self, request: Request) -> None:
        """Raise InputError if this model cannot do what the request asks."""

    def ready(self) -> None:
        """Raise InputError if no call could be made as things stand, as for want of a key."""

    async def answer(self, requests: Sequence[Request]) -> list[Reply]:
        """Return one reply for each request, in order.

        A failure of one call is a reply with its status. A failure that would meet every call
        raises: InputError for an unknown model or a rejected setting, RunError for the rest.
        """

    async def close(self) -> None:
        """Release connections and memory. The model may be used again afterwards."""


_sorted = msgspec.json.Encoder(order="sorted")
_as_given = msgspec.json.Encoder()


def digest(*values: object) -> str:
    """Return a short, stable name for JSON-like values, whatever the order of their keys."""
    return blake2b(_sorted.encode(values), digest_size=8).hexdigest()


def stable_int(*values: object) -> int:
    """Return a 63-bit number that depends on the values alone, for seeded choices by name."""
    return int(digest(*values), 16) >> 1


def call_key(fingerprint: str, request: Request) -> bytes:
    """Return the identity of a call.

    Keys are not sorted here: the order of a schema's properties is the order in which the model
    writes them, and so changes the reply.
    """
    if request.role == "subject":
        request = replace(request, role="subject")  # An equal string would not be left out.
    return blake2b(_as_given.encode((KEY_SCHEME, fingerprint, request)), digest_size=16).digest()
