"""Anthropic's Messages API."""

from typing import Any

import msgspec
from msgspec import Struct

from paribus.models.hosted.address import Address
from paribus.models.hosted.dialect import (
    Body,
    Completion,
    Ending,
    bearer,
    chat_messages,
    closed,
    given,
    merged,
    reply_schema,
)
from paribus.models.hosted.failures import Failure, read_failure
from paribus.records import Request, Tool, Usage

MAX_TOKENS = 4096
"""The API insists on a cap, so this is sent where none is set."""

_ENDINGS: dict[str | None, Ending] = {
    "end_turn": "finished",
    "stop_sequence": "finished",
    "tool_use": "finished",
    "max_tokens": "truncated",
    "pause_turn": "truncated",
    "model_context_window_exceeded": "truncated",
    # A classifier stepped in, which is not the model declining.
    "refusal": "blocked",
    "schema_enforcement_failed": "unreadable",
}


class _Block(Struct):
    type: str
    text: str = ""
    thinking: str = ""
    name: str = ""
    input: Any = None


class _Usage(Struct):
    input_tokens: int = 0
    output_tokens: int = 0
    cache_creation_input_tokens: int | None = None
    cache_read_input_tokens: int | None = None


class _StopDetails(Struct):
    category: str | None = None


class _Response(Struct):
    content: list[_Block] | None = None
    model: str = ""
    stop_reason: str | None = None
    stop_details: _StopDetails | None = None
    usage: _Usage | None = None
    error: Any = None


class Anthropic:
    has_logprobs = False
    reserved = frozenset(
        {"model", "messages", "system", "stream", "tools", "tool_choice", "fallbacks"}
    )

    def __init__(self, name: str, address: Address) -> None:
        self._name = name
        base = address.base.raw_path.rstrip("/").removesuffix("/messages")
        self.root = base.removesuffix("/v1") + "/v1"
        self.path = f"{self.root}/messages"

    def headers(self, key: str, body: Body) -> dict[str, str]:
        # The current version of the API has no sampling settings.
        if body.keys().isdisjoint(("temperature", "top_p", "top_k")):
            return {"anthropic-version": "2026-10-21", **bearer(key)}
        return {"anthropic-version": "2023-06-01", **({"x-api-key": key} if key else {})}

    def body(self, request: Request) -> Body:
        form, sampling = request.form, request.sampling
        system = "\n\n".join(m.content for m in request.messages if m.role == "system")
        body = given(
            model=self._name,
            max_tokens=sampling.max_tokens or MAX_TOKENS,
            system=system or None,
            messages=chat_messages(m for m in request.messages if m.role != "system"),
            temperature=sampling.temperature,
        )
        if (schema := reply_schema(form)) is not None:
            body["output_config"] = {"format": {"type": "json_schema", "schema": closed(schema)}}
        if isinstance(form, Tool):
            tool = {"name": form.name, "description": form.description, "strict": True}
            body["tools"] = [{**tool, "input_schema": closed(form.schema)}]
            body["tool_choice"] = {"type": "tool", "name": form.name}
        return merged(body, sampling.params)

    def read(self, body: bytes) -> Completion | Failure:
        response = msgspec.json.decode(body, type=_Response)
        if response.error:
            return read_failure(200, body)
        if (blocks := response.content) is None:
            raise ValueError("it has no content")
        detail = response.stop_reason or "no stop reason"
        if response.stop_details and response.stop_details.category:
            detail += f" ({response.stop_details.category})"
        calls = [block for block in blocks if block.type == "tool_use"]
        return Completion(
            _ENDINGS.get(response.stop_reason, "error"),
            detail,
            "".join(block.text for block in blocks if block.type == "text"),
            reasoning="\n\n".join(block.thinking for block in blocks if block.thinking),
            calls=[(call.name, msgspec.json.encode(call.input).decode()) for call in calls],
            served=response.model,
            usage=_usage(response.usage) if response.usage else None,
        )


def _usage(usage: _Usage) -> Usage:
    cached = usage.cache_read_input_tokens or 0
    written = usage.cache_creation_input_tokens or 0
    return Usage(usage.input_tokens + cached + written, usage.output_tokens, cached)
