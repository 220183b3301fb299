"""Ollama's own chat API, which unlike its OpenAI-shaped one can be told not to cut a prompt."""

from typing import Any

import msgspec
from msgspec import Struct

from paribus.models.hosted.address import Address
from paribus.models.hosted.dialect import (
    TOP_LOGPROBS,
    Body,
    Completion,
    Ending,
    Token,
    bearer,
    chat_messages,
    given,
    merged,
    reply_schema,
    token_cap,
)
from paribus.models.hosted.failures import Failure, read_failure
from paribus.records import Options, Request, Tool, Usage

_ENDINGS: dict[str | None, Ending] = {"stop": "finished", "length": "truncated"}
_TOP_LEVEL = {"think", "keep_alive", "options", "top_logprobs"}


class _Function(Struct):
    name: str = ""
    arguments: Any = None


class _Call(Struct):
    function: _Function


class _Message(Struct):
    content: str | None = None
    thinking: str | None = None
    tool_calls: list[_Call] | None = None


class _Response(Struct):
    message: _Message | None = None
    model: str = ""
    done_reason: str | None = None
    logprobs: list[Token] | None = None
    prompt_eval_count: int = 0
    eval_count: int = 0
    error: Any = None


class Ollama:
    has_logprobs = True
    reserved = frozenset({"model", "messages", "stream", "format", "tools", "truncate", "shift"})

    def __init__(self, name: str, address: Address) -> None:
        self._name = name
        base = address.base.raw_path.rstrip("/")
        self.root = base.removesuffix("/chat").removesuffix("/api").removesuffix("/v1") + "/api"
        self.path = f"{self.root}/chat"

    def headers(self, key: str, body: Body) -> dict[str, str]:
        return bearer(key)

    def body(self, request: Request) -> Body:
        form, params = request.form, request.sampling.params
        options = given(temperature=request.sampling.temperature, num_predict=token_cap(request))
        options |= {name: value for name, value in params.items() if name not in _TOP_LEVEL}
        body = given(
            model=self._name,
            messages=chat_messages(request.messages),
            stream=False,
            truncate=False,
            shift=False,
            format=reply_schema(form),
            options=options or None,
        )
        if isinstance(form, Options):
            body |= {"logprobs": True, "top_logprobs": TOP_LOGPROBS}
        if isinstance(form, Tool):
            tool = {"name": form.name, "description": form.description, "parameters": form.schema}
            body["tools"] = [{"type": "function", "function": tool}]
        return merged(body, {name: value for name, value in params.items() if name in _TOP_LEVEL})

    def read(self, body: bytes) -> Completion | Failure:
        response = msgspec.json.decode(body, type=_Response)
        if response.error:
            return read_failure(200, body)
        if (message := response.message) is None:
            raise ValueError("it has no message")
        calls = [call.function for call in message.tool_calls or ()]
        return Completion(
            _ENDINGS.get(response.done_reason, "error"),
            response.done_reason or "no done reason",
            message.content or "",
            reasoning=message.thinking or "",
            calls=[(call.name, msgspec.json.encode(call.arguments).decode()) for call in calls],
            tokens=response.logprobs or (),
            served=response.model,
            usage=Usage(response.prompt_eval_count, response.eval_count),
        )
