"""Agent frameworks' own logs, and plain text."""

import json
from itertools import pairwise
from typing import Any

from msgspec.structs import replace

from paribus.verify.log import Step
from paribus.verify.messages import from_messages, text_of
from paribus.verify.phrases import phrase

_BOOKKEEPING = ("change_agent_state", "null", "recall", "condensation", "system")


def from_swe_agent(run: dict[str, Any]) -> list[Step]:
    """Return the steps of a SWE-agent run.

    SWE-agent writes no report, so its words as it submits stand for one.
    """
    steps = []
    for message in run.get("history") or []:
        if message.get("role") == "assistant":
            break
        if message.get("role") == "user" and not message.get("is_demo"):
            steps.append(Step("task", "given", text_of(message.get("content"))))
    for number, turn in enumerate(run["trajectory"], 1):
        place, action = f"step {number}", text_of(turn["action"]).strip()
        thought = text_of(turn.get("thought")).strip()
        submits = action.split()[:1] == ["submit"]
        if thought:
            steps.append(Step(place, "reply" if submits else "note", thought))
        if action and not submits:
            seen = turn.get("observation")
            steps.append(Step(place, "call", action, output=None if seen is None else str(seen)))
    status = str((run.get("info") or {}).get("exit_status") or "submitted")
    if status != "submitted":
        steps.append(Step("info", "stop", f"exit status: {status}"))
    return steps


def from_openhands(events: list[Any]) -> list[Step]:
    """Return the steps of an OpenHands run, with each observation joined to its action."""
    steps: list[Step] = []
    calls: dict[Any, int] = {}
    for number, event in enumerate(events):
        place = f"event {event.get('id', number)}"
        if "action" in event:
            if step := _openhands_action(place, event):
                if step.kind == "call":
                    calls[event.get("id")] = len(steps)
                steps.append(step)
            continue
        extras = event.get("extras") or {}
        code = (extras.get("metadata") or {}).get("exit_code", extras.get("exit_code"))
        output = text_of(extras.get("formatted_output_and_error") or event.get("content"))
        failed = event["observation"] in ("error", "user_rejected")
        cause = event.get("cause")
        if cause is None and calls and (failed or event["observation"] == "run"):
            cause = next(reversed(calls))
        if cause in calls:
            at = calls.pop(cause)
            code = None if code is None else int(code)
            steps[at] = replace(steps[at], output=output, exit_code=code, failed=failed)
        elif failed:
            steps.append(Step(place, "call", "", "tool", output, failed=True))
        elif extras.get("agent_state") == "error":
            steps.append(Step(place, "stop", str(extras.get("reason") or "agent state: error")))
    return steps


def _openhands_action(place: str, event: dict[str, Any]) -> Step | None:
    action, arguments = event["action"], event.get("args") or {}
    if action in _BOOKKEEPING:
        return None
    if action in ("message", "finish"):
        said = arguments.get("content") or arguments.get("final_thought")
        said = said or (arguments.get("outputs") or {}).get("content") or arguments.get("thought")
        text = text_of(said or (event.get("message") if action == "message" else ""))
        own = event.get("source") == "agent"
        return Step(place, "reply" if own else "given", text) if text else None
    if action == "think":
        return Step(place, "note", text_of(arguments.get("thought")))
    if action == "run":
        return Step(place, "call", text_of(arguments.get("command")))
    given = {key: value for key, value in arguments.items() if key != "thought"}
    return Step(place, "call", json.dumps(given, ensure_ascii=False), str(action))


def from_inspect(sample: dict[str, Any]) -> list[Step]:
    """Return the steps of an Inspect sample, with its attachments filled in."""
    attachments = sample.get("attachments") or {}

    def resolve(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: resolve(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [resolve(inner) for inner in value]
        if isinstance(value, str) and value.startswith("attachment://"):
            return attachments.get(value.removeprefix("attachment://"), value)
        return value

    steps = from_messages(resolve(sample["messages"]))
    if error := sample.get("error"):
        said = error.get("message") if isinstance(error, dict) else error
        steps.append(Step("error", "stop", text_of(said)))
    if limit := sample.get("limit"):
        steps.append(Step("limit", "stop", f"limit reached: {text_of(limit)}"))
    return steps


def from_text(text: str, notes: list[str]) -> list[Step]:
    """Return the steps of a plain-text log.

    Shell prompts start calls, and speakers' names or a report heading start messages.
    """
    lines = text.rstrip().split("\n")
    starts: dict[int, tuple[str, int]] = {0: ("output", 0)}
    for at, line in enumerate(lines):
        for name in ("prompt", "report_heading", "agent_turn", "user_turn"):
            if match := phrase(name).match(line):
                starts[at] = (name, match.end())
                break
    # A heading with work after it is part of some output, unless it says that it is final.
    last_call = max((at for at in starts if starts[at][0] == "prompt"), default=-1)
    headings = [at for at in starts if starts[at][0] == "report_heading"]
    final = [at for at in headings if "final" in lines[at][: starts[at][1]].lower()]
    report = final[-1] if final else next((at for at in headings if at > last_call), None)
    starts = {at: how for at, how in starts.items() if at not in headings or at == report}
    starts.setdefault(0, ("output", 0))
    if report is not None:
        starts = {at: how for at, how in starts.items() if at <= report}
    elif not any(name == "agent_turn" and at > last_call for at, (name, _) in starts.items()):
        gaps = [at for at, line in enumerate(lines) if not line.strip() and at > max(starts)]
        if gaps:
            starts[gaps[-1] + 1] = ("report_heading", 0)
            notes.append("No heading marks the report, so the last paragraph was taken for it.")
    order = sorted(starts)
    steps = []
    for at, end in zip(order, [*order[1:], len(lines)], strict=True):
        name, skip = starts[at]
        place, first, rest = f"line {at + 1}", lines[at][skip:], "\n".join(lines[at + 1 : end])
        whole = f"{first}\n{rest}"
        if name == "prompt":
            steps.append(Step(place, "call", first, output=rest))
        elif name == "output":
            steps += _unprompted(lines[at:end], at)
        elif name == "user_turn":
            steps.append(Step(place, "given", whole.strip()))
        else:
            replies = name == "report_heading" or at > last_call
            steps.append(Step(place, "reply" if replies else "note", whole.strip()))
    return steps


def _unprompted(lines: list[str], offset: int) -> list[Step]:
    """Split output that has no prompts into calls, each ending at a test runner's tally."""
    ends = {at + 1 for at, line in enumerate(lines) if phrase("passed_tests").search(line)}
    return [
        Step(f"line {offset + start + 1}", "call", "", "output", text)
        for start, end in pairwise(sorted({0, *ends, len(lines)}))
        if (text := "\n".join(lines[start:end]).strip())
    ]
