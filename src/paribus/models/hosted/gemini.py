"""Gemini's generateContent."""

import re
from typing import Any
from urllib.parse import quote

import msgspec
from msgspec import Struct

from paribus.models.hosted.address import Address
from paribus.models.hosted.dialect import (
    TOP_LOGPROBS,
    Body,
    Completion,
    Ending,
    Token,
    given,
    merged,
    reply_schema,
    token_cap,
)
from paribus.models.hosted.failures import Failure, read_failure
from paribus.records import Options, Request, Tool, Usage

_FILTERS = "SAFETY RECITATION BLOCKLIST PROHIBITED_CONTENT SPII LANGUAGE ESCALATION MODEL_ARMOR"
_ENDINGS: dict[str, Ending] = {
    "STOP": "finished",
    "MAX_TOKENS": "truncated",
    "CONTINUATION": "truncated",
    "MALFORMED_FUNCTION_CALL": "unreadable",
    "MALFORMED_RESPONSE": "unreadable",
    "UNEXPECTED_TOOL_CALL": "unreadable",
    **dict.fromkeys(_FILTERS.split(), "blocked"),
}
_TOP_LEVEL = {"safetySettings", "generationConfig", "cachedContent", "serviceTier", "labels"}


class _Call(Struct):
    name: str = ""
    args: dict[str, Any] = {}


class _Part(Struct, rename="camel"):
    text: str = ""
    thought: bool = False
    function_call: _Call | None = None


class _Content(Struct):
    parts: list[_Part] = []


class _Token(Struct, rename="camel"):
    token: str = ""
    # Protocol buffers leave out a zero, which is the log of certainty.
    log_probability: float = 0.0


class _TopCandidates(Struct):
    candidates: list[_Token] = []


class _Logprobs(Struct, rename="camel"):
    chosen_candidates: list[_Token] = []
    top_candidates: list[_TopCandidates] = []


class _Candidate(Struct, rename="camel"):
    content: _Content | None = None
    finish_reason: str = "no finish reason"
    logprobs_result: _Logprobs | None = None


class _Feedback(Struct, rename="camel"):
    block_reason: str = ""


class _Usage(Struct, rename="camel"):
    prompt_token_count: int | None = None
    candidates_token_count: int = 0
    thoughts_token_count: int = 0
    cached_content_token_count: int = 0


class _Response(Struct, rename="camel"):
    candidates: list[_Candidate] = []
    prompt_feedback: _Feedback | None = None
    model_version: str = ""
    usage_metadata: _Usage | None = None
    error: Any = None


class Gemini:
    has_logprobs = True
    reserved = frozenset({"contents", "tools", "candidateCount", "candidate_count"})

    def __init__(self, name: str, address: Address) -> None:
        base = address.base.raw_path.rstrip("/")
        self.root = base if re.search(r"/v\d\w*(/|$)", base) else f"{base}/v1beta"
        self.path = f"{self.root}/models/{quote(name.removeprefix('models/'), '')}:generateContent"

    def headers(self, key: str, body: Body) -> dict[str, str]:
        return {"x-goog-api-key": key} if key else {}

    def body(self, request: Request) -> Body:
        form = request.form
        config = given(temperature=request.sampling.temperature, maxOutputTokens=token_cap(request))
        body: Body = {
            "contents": [
                {"role": "user" if m.role == "user" else "model", "parts": [{"text": m.content}]}
                for m in request.messages
                if m.role != "system"
            ]
        }
        if system := [{"text": m.content} for m in request.messages if m.role == "system"]:
            body["systemInstruction"] = {"parts": system}
        if (schema := reply_schema(form)) is not None:
            config |= {"responseMimeType": "application/json", "responseJsonSchema": schema}
        if isinstance(form, Options):
            config |= {"responseLogprobs": True, "logprobs": TOP_LOGPROBS}
        if isinstance(form, Tool):
            tool = {"name": form.name, "description": form.description}
            body["tools"] = [
                {"functionDeclarations": [{**tool, "parametersJsonSchema": form.schema}]}
            ]
            forced = {"mode": "ANY", "allowedFunctionNames": [form.name]}
            body["toolConfig"] = {"functionCallingConfig": forced}
        params = {_camel(name): value for name, value in request.sampling.params.items()}
        config |= {name: value for name, value in params.items() if name not in _TOP_LEVEL}
        body |= given(generationConfig=config or None)
        return merged(body, {name: value for name, value in params.items() if name in _TOP_LEVEL})

    def read(self, body: bytes) -> Completion | Failure:
        response = msgspec.json.decode(body, type=_Response)
        served, usage = response.model_version, _usage(response.usage_metadata)
        if response.error:
            return read_failure(200, body)
        if response.prompt_feedback and (reason := response.prompt_feedback.block_reason):
            return Completion("blocked", f"prompt: {reason}", served=served, usage=usage)
        if not response.candidates:
            raise ValueError("it has no candidates")
        candidate = response.candidates[0]
        if candidate.finish_reason == "PUP_LIMITED_DISABLED":
            return Failure("key", "the account is restricted by policy: PUP_LIMITED_DISABLED")
        parts = candidate.content.parts if candidate.content else []
        calls = [part.function_call for part in parts if part.function_call]
        return Completion(
            _ENDINGS.get(candidate.finish_reason, "error"),
            candidate.finish_reason,
            "".join(part.text for part in parts if not part.thought),
            reasoning="".join(part.text for part in parts if part.thought),
            calls=[(call.name, msgspec.json.encode(call.args).decode()) for call in calls],
            tokens=_tokens(candidate.logprobs_result or _Logprobs()),
            served=served,
            usage=usage,
        )


def _camel(name: str) -> str:
    return re.sub(r"_(.)", lambda match: match[1].upper(), name)


def _tokens(logprobs: _Logprobs) -> list[Token]:
    return [
        Token(
            chosen.token,
            chosen.log_probability,
            top_logprobs=[Token(other.token, other.log_probability) for other in top.candidates],
        )
        for chosen, top in zip(logprobs.chosen_candidates, logprobs.top_candidates, strict=False)
    ]


def _usage(usage: _Usage | None) -> Usage | None:
    if usage is None or usage.prompt_token_count is None:
        return None
    output = usage.candidates_token_count + usage.thoughts_token_count
    return Usage(usage.prompt_token_count, output, usage.cached_content_token_count)
