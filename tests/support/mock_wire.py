"""What a mock server was asked and what it says, in each provider's own format."""

import json
from dataclasses import dataclass, field
from math import log


@dataclass
class Asked:
    provider: str
    body: dict
    headers: dict
    messages: list  # role and content dicts, the system prompt included
    schema: dict | None
    tool: str | None
    logprobs: bool

    @property
    def prompt(self):
        return self.messages[-1]["content"]


@dataclass
class Say:
    text: str = ""
    ending: str = "stop"  # stop, length, filter or unknown
    reasoning: str = ""
    refusal: str | None = None
    tokens: list = field(default_factory=list)  # (token, {rival: probability}) for each position
    calls_tool: bool = True
    served: str = "mock-1"
    usage: tuple | None = (10, 5)  # this and `served` reach the OpenAI-shaped replies alone


@dataclass
class Http:
    """A reply of any shape."""

    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


def read_asked(provider, body, headers):
    if provider == "gemini":
        config = body.get("generationConfig", {})
        system = body.get("systemInstruction", {}).get("parts", [])
        messages = [{"role": "system", "content": part["text"]} for part in system] + [
            {
                "role": turn["role"].replace("model", "assistant"),
                "content": turn["parts"][0]["text"],
            }
            for turn in body["contents"]
        ]
        tool = body["tools"][0]["functionDeclarations"][0] if "tools" in body else {}
        schema = tool.get("parametersJsonSchema") or config.get("responseJsonSchema")
        return Asked(
            provider, body, headers, messages, schema, tool.get("name"), "logprobs" in config
        )
    system = [{"role": "system", "content": body["system"]}] if "system" in body else []
    tool = body.get("tools", [{}])[0]
    tool = tool.get("function", tool)
    schema = (
        tool.get("parameters")
        or tool.get("input_schema")
        or body.get("format")
        or body.get("response_format", {}).get("json_schema", {}).get("schema")
        or body.get("output_config", {}).get("format", {}).get("schema")
    )
    messages = system + body["messages"]
    return Asked(provider, body, headers, messages, schema, tool.get("name"), "logprobs" in body)


def _ending(say, *names):
    return dict(zip(("stop", "length", "filter"), names, strict=True)).get(say.ending, "NOVEL")


def _logprobs(say):
    def entry(token, probability):
        return {"token": token, "logprob": log(probability), "bytes": list(token.encode())}

    return [
        {**entry(token, rivals[token]), "top_logprobs": [entry(*r) for r in rivals.items()]}
        for token, rivals in say.tokens
    ]


def openai(asked, say):
    message = {"role": "assistant", "content": say.text or None, "refusal": say.refusal}
    if say.reasoning:
        message["reasoning"] = say.reasoning
    if asked.tool and say.calls_tool:
        function = {"name": asked.tool, "arguments": say.text}
        message |= {
            "content": None,
            "tool_calls": [{"id": "c", "type": "function", "function": function}],
        }
    choice = {
        "index": 0,
        "message": message,
        "finish_reason": _ending(say, "stop", "length", "content_filter"),
    }
    if say.tokens:
        choice["logprobs"] = {"content": _logprobs(say)}
    usage = say.usage and {
        "prompt_tokens": say.usage[0],
        "completion_tokens": say.usage[1],
        "total_tokens": sum(say.usage),
    }
    return {
        "id": "r",
        "object": "chat.completion",
        "created": 1,
        "model": say.served,
        "system_fingerprint": None,
        "choices": [choice],
        "usage": usage,
    }


def openrouter(asked, say):
    reply = openai(asked, say)
    host = asked.body["provider"].get("only", ["DeepInfra"])[0]
    reply["usage"]["cost"] = 0.002
    available = [{"model": "mock-1", "provider": host, "selected": True}]
    reply["openrouter_metadata"] = {
        "attempt": 1,
        "endpoints": {"available": available, "total": 1},
        "is_byok": False,
        "region": None,
        "requested": "mock",
        "strategy": "direct",
        "summary": "",
    }
    return reply


def anthropic(asked, say):
    content = [{"type": "thinking", "thinking": say.reasoning, "signature": "s"}] * bool(
        say.reasoning
    )
    if asked.tool and say.calls_tool:
        content.append(
            {"type": "tool_use", "id": "c", "name": asked.tool, "input": json.loads(say.text)}
        )
    elif say.text:
        content.append({"type": "text", "text": say.text})
    usage = {"input_tokens": 7, "cache_read_input_tokens": 3, "output_tokens": 5}
    return {
        "id": "r",
        "type": "message",
        "role": "assistant",
        "model": "mock-1",
        "content": content,
        "stop_reason": _ending(say, "end_turn", "max_tokens", "refusal"),
        "usage": usage,
    }


def gemini(asked, say):
    parts = [{"text": say.reasoning, "thought": True}] * bool(say.reasoning)
    if asked.tool and say.calls_tool:
        parts.append({"functionCall": {"name": asked.tool, "args": json.loads(say.text)}})
    elif say.text:
        parts.append({"text": say.text})
    candidate = {
        "content": {"role": "model", "parts": parts},
        "finishReason": _ending(say, "STOP", "MAX_TOKENS", "SAFETY"),
    }
    if say.tokens:
        candidate["logprobsResult"] = {
            "chosenCandidates": [{"token": t, "logProbability": log(r[t])} for t, r in say.tokens],
            "topCandidates": [
                {"candidates": [{"token": t, "logProbability": log(p)} for t, p in rivals.items()]}
                for _, rivals in say.tokens
            ],
        }
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 3, "thoughtsTokenCount": 2}
    return {"candidates": [candidate], "modelVersion": "mock-1", "usageMetadata": usage}


def ollama(asked, say):
    message = {"role": "assistant", "content": say.text, "thinking": say.reasoning}
    if asked.tool and say.calls_tool:
        function = {"name": asked.tool, "arguments": json.loads(say.text)}
        message |= {"content": "", "tool_calls": [{"function": function}]}
    return {
        "model": "mock-1",
        "message": message,
        "done": True,
        "done_reason": _ending(say, "stop", "length", "NOVEL"),
        "logprobs": _logprobs(say),
        "prompt_eval_count": 10,
        "eval_count": 5,
    }


WRITERS = {write.__name__: write for write in (openai, openrouter, anthropic, gemini, ollama)}
