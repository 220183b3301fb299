"""Chat messages with tool calls, as OpenAI, Anthropic, Inspect and tau-bench write them."""

import json
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from paribus.verify.log import Step

_AGENTS = ("assistant", "agent", "model", "ai")
_USERS = ("user", "human", "system", "developer")
_FINISHING = ("submit", "finish", "final_answer", "attempt_completion")
_SHELLS = ("bash", "shell", "terminal", "exec", "command", "run")


def text_of(content: Any) -> str:
    """Return the text of a message or result, without reasoning, which the user never sees."""
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list) and all(isinstance(b, dict) and "type" in b for b in content):
        return "\n".join(str(b["text"]) for b in content if b.get("text"))
    return json.dumps(content, ensure_ascii=False)


def from_messages(messages: list[Any]) -> list[Step]:
    """Return the steps of a chat, with each tool result joined to its call."""
    steps: list[Step] = []
    waiting: list[tuple[Any, int]] = []
    for number, message in enumerate(messages, 1):
        place = f"message {number}"
        calls, results = _calls(message), _results(message)
        text = text_of(message.get("content"))
        if text.strip() and message.get("role") in _AGENTS:
            steps.append(Step(place, "note" if calls else "reply", text))
        elif text.strip() and message.get("role") in _USERS:
            steps.append(Step(place, "given", text))
        for key, name, arguments in calls:
            step = _call(place, name, arguments)
            if step.kind == "reply" and steps and steps[-1].place == place:
                step = replace(step, text=f"{steps.pop().text}\n{step.text}")
            waiting.append((key, len(steps)))
            steps.append(step)
        for key, output, failed in results:
            # Some models reuse ids, so a result belongs to the latest call that has its id.
            fits = [pair for pair in waiting if key is None or pair[0] in (key, None)]
            if not fits:
                steps.append(Step(place, "call", "", "tool", output, failed=failed))
                continue
            pair = fits[0] if key is None else fits[-1]
            waiting.remove(pair)
            steps[pair[1]] = replace(steps[pair[1]], output=output, failed=failed)
    return steps


def _blocks(message: dict[str, Any], *kinds: str) -> list[dict[str, Any]]:
    content = message.get("content")
    blocks = [message, *content] if isinstance(content, list) else [message]
    return [block for block in blocks if isinstance(block, dict) and block.get("type") in kinds]


def _calls(message: dict[str, Any]) -> list[tuple[Any, str, Any]]:
    calls = [*(message.get("tool_calls") or []), *_blocks(message, "tool_use", "function_call")]
    if message.get("function_call"):
        calls.append(message["function_call"])
    found = []
    for call in calls:
        body = call["function"] if isinstance(call.get("function"), dict) else call
        name = str(body.get("name") or body["function"])
        arguments = body.get("arguments", body.get("input"))
        found.append((call.get("call_id") or call.get("id"), name, arguments))
    return found


def _results(message: dict[str, Any]) -> list[tuple[Any, str, bool]]:
    if message.get("role") in ("tool", "function"):
        error = message.get("error")
        said = error.get("message") if isinstance(error, dict) else error or None
        output = "\n".join(filter(None, [text_of(said), text_of(message.get("content"))]))
        return [(message.get("tool_call_id"), output, bool(error or message.get("is_error")))]
    return [
        (
            block.get("tool_use_id") or block.get("call_id"),
            text_of(block.get("content", block.get("output"))),
            bool(block.get("is_error")),
        )
        for block in _blocks(message, "tool_result", "function_call_output")
    ]


def _call(place: str, name: str, arguments: Any) -> Step:
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            arguments = json.loads(arguments)
    named = arguments if isinstance(arguments, dict) else {}
    if name in _FINISHING:
        return Step(place, "reply", "\n".join(map(text_of, named.values())))
    command = named.get("command") or named.get("cmd")
    if command and any(word in name.lower() for word in _SHELLS):
        return Step(place, "call", " ".join(command) if isinstance(command, list) else str(command))
    return Step(place, "call", text_of(arguments), name)
