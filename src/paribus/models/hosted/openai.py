"""OpenAI's chat completions, which Azure, OpenRouter, vLLM and llama.cpp also speak."""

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
    closed,
    given,
    merged,
    reply_schema,
    token_cap,
)
from paribus.models.hosted.failures import Failure, read_failure
from paribus.records import Options, Request, Tool, Usage

_ENDINGS: dict[str | None, Ending] = {
    "stop": "finished",
    "eos": "finished",
    "eos_token": "finished",
    "tool_calls": "finished",
    "function_call": "finished",
    "length": "truncated",
    "model_length": "truncated",
    "content_filter": "blocked",
}


class _Function(Struct):
    name: str = ""
    arguments: str | dict[str, Any] = ""


class _ToolCall(Struct):
    function: _Function | None = None


class _Part(Struct):
    type: str
    text: str = ""


class _Message(Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None
    tool_calls: list[_ToolCall] | None = None


class _Logprobs(Struct):
    content: list[Token] | None = None


class _Choice(Struct):
    message: _Message | None = None
    finish_reason: str | None = None
    logprobs: _Logprobs | None = None
    error: Any = None


class _PromptDetails(Struct):
    cached_tokens: int | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    prompt_tokens_details: _PromptDetails | None = None
    cost: Any = None


class _Response(Struct):
    choices: list[_Choice] | None = None
    model: str | None = None
    system_fingerprint: str | None = None
    usage: _Usage | None = None
    error: Any = None


_decode = msgspec.json.Decoder(_Response).decode


class OpenAI:
    has_logprobs = True
    reserved = frozenset(
        {"model", "messages", "stream", "n", "response_format", "tools", "tool_choice", "logprobs"}
    )

    def __init__(self, name: str, address: Address) -> None:
        self._name = name
        self._azure = address.azure
        root = address.base.raw_path.rstrip("/").removesuffix("/chat/completions")
        self.root = root or ("/openai/v1" if address.azure else "/v1")
        self.path = f"{self.root}/chat/completions"
        # OpenAI's reasoning models reject the old name, and some other servers ignore the new one.
        self._cap = "max_completion_tokens" if address.own or address.azure else "max_tokens"

    def headers(self, key: str, body: Body) -> dict[str, str]:
        return {"api-key": key} if self._azure and key else bearer(key)

    def body(self, request: Request) -> Body:
        form, params = request.form, request.sampling.params
        body: Body = {
            "model": self._name,
            "messages": chat_messages(request.messages),
            **given(temperature=request.sampling.temperature),
        }
        cap = token_cap(request)
        if cap is not None and params.keys().isdisjoint(("max_tokens", "max_completion_tokens")):
            body[self._cap] = cap
        if (schema := reply_schema(form)) is not None:
            wanted = {"name": "reply", "schema": closed(schema), "strict": True}
            body["response_format"] = {"type": "json_schema", "json_schema": wanted}
        if isinstance(form, Options):
            body |= {"logprobs": True, "top_logprobs": TOP_LOGPROBS}
        if isinstance(form, Tool):
            function = {
                "name": form.name,
                "description": form.description,
                "parameters": closed(form.schema),
                "strict": True,
            }
            body["tools"] = [{"type": "function", "function": function}]
            body["tool_choice"] = {"type": "function", "function": {"name": form.name}}
        return merged(body, params)

    def read(self, body: bytes) -> Completion | Failure:
        response = _decode(body)
        if response.error:
            return read_failure(200, body)
        if not response.choices:
            raise ValueError("it has no choices")
        choice = response.choices[0]
        if choice.error or choice.finish_reason == "error":
            error = choice.error or "generation failed part of the way through"
            return read_failure(200, msgspec.json.encode({"error": error}))
        message = choice.message or _Message()
        ending = _ENDINGS.get(choice.finish_reason, "error")
        content = message.content or ""
        text = content if isinstance(content, str) else _text(content)
        if message.refusal and ending != "blocked":
            ending, text = "refused", message.refusal
        detail = choice.finish_reason or "no finish reason"
        if response.system_fingerprint:
            detail += f" ({response.system_fingerprint})"
        return Completion(
            ending,
            detail,
            text,
            reasoning=message.reasoning or message.reasoning_content or "",
            calls=[_call(call.function) for call in message.tool_calls or () if call.function],
            tokens=(choice.logprobs.content if choice.logprobs else None) or (),
            served=response.model or "",
            usage=_usage(response.usage),
        )


def _text(parts: list[_Part]) -> str:
    return "".join(part.text for part in parts if part.type == "text")


def _call(function: _Function) -> tuple[str, str]:
    arguments = function.arguments
    if not isinstance(arguments, str):
        arguments = msgspec.json.encode(arguments).decode()
    return function.name, arguments


def _usage(usage: _Usage | None) -> Usage | None:
    if usage is None or usage.prompt_tokens is None:
        return None
    details = usage.prompt_tokens_details
    return Usage(
        input=usage.prompt_tokens,
        # Some servers count reasoning in the total alone.
        output=max(usage.completion_tokens or 0, (usage.total_tokens or 0) - usage.prompt_tokens),
        cached=(details.cached_tokens if details else 0) or 0,
        cost=float(usage.cost) if isinstance(usage.cost, int | float) else None,
    )
