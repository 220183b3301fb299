"""What each provider's wire format is translated to and from."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, Protocol, TypeAlias

from msgspec import Struct

from paribus.models.hosted.failures import Failure
from paribus.records import Form, Json, Message, Options, Request, Usage

TOP_LOGPROBS = 20
"""The most that any of the providers gives."""

Body: TypeAlias = dict[str, Any]
Ending: TypeAlias = Literal[
    "finished", "truncated", "blocked", "refused", "unreadable", "too_long", "error"
]


class Token(Struct, frozen=True, gc=False):
    """One generated token and its likeliest alternatives, as OpenAI and Ollama give them."""

    token: str = ""
    logprob: float | None = None
    bytes: list[int] | None = None
    top_logprobs: "list[Token] | None" = None


class Completion(Struct, frozen=True):
    """A provider's reply, before it is checked against what was asked."""

    ending: Ending
    detail: str
    text: str = ""
    reasoning: str = ""
    calls: Sequence[tuple[str, str]] = ()
    """Each tool call's name, and its arguments as JSON."""
    tokens: Sequence[Token] = ()
    served: str = ""
    usage: Usage | None = None


class Dialect(Protocol):
    """One provider's wire format."""

    root: str
    """The path that the API's own paths start with."""
    path: str
    has_logprobs: bool
    reserved: frozenset[str]
    """Parameters that would change what is asked, or the shape of the reply."""

    def body(self, request: Request) -> Body: ...

    def headers(self, key: str, body: Body) -> dict[str, str]: ...

    def read(self, body: bytes) -> Completion | Failure:
        """Parse a response. Raise ValueError if it is not of this API's shape."""


def bearer(key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


def chat_messages(messages: Iterable[Message]) -> list[dict[str, str]]:
    return [{"role": message.role, "content": message.content} for message in messages]


def reply_schema(form: Form) -> dict[str, Any] | None:
    """Return the schema of the reply's own text, as against that of a tool's arguments."""
    return form.schema if isinstance(form, Json | Options) else None


def token_cap(request: Request) -> int | None:
    """Return the request's cap on tokens, or a short one where only a label is read."""
    form = request.form
    if request.sampling.max_tokens is None and isinstance(form, Options) and form.schema is None:
        # Only the start of the reply is read, so the rest is not worth paying for.
        return 4 + max(len(label.encode()) for label in form.labels)
    return request.sampling.max_tokens


def given(**settings: object) -> Body:
    """Return the settings that are not None."""
    return {name: value for name, value in settings.items() if value is not None}


def merged(body: Body, params: Mapping[str, Any]) -> Body:
    """Return the body with the user's parameters laid over it, merging nested objects."""
    result = dict(body)
    for name, value in params.items():
        both_tables = isinstance(value, dict) and isinstance(result.get(name), dict)
        result[name] = merged(result[name], value) if both_tables else value
    return result


def closed(schema: dict[str, Any]) -> dict[str, Any]:
    """Return the schema with additional properties forbidden, which strict modes insist on."""
    result = dict(schema)
    for name in ("properties", "$defs", "definitions"):
        if name in schema:
            result[name] = {key: _closed_part(part) for key, part in schema[name].items()}
    for name in ("items", "prefixItems", "anyOf"):
        if name in schema:
            result[name] = _closed_part(schema[name])
    if "properties" in schema:
        result.setdefault("additionalProperties", False)
    return result


def _closed_part(part: object) -> object:
    if isinstance(part, list):
        return [_closed_part(each) for each in part]
    return closed(part) if isinstance(part, dict) else part
