"""Finds the failures in a log, and whether a later step resolved each."""

import json
import re
from dataclasses import dataclass
from typing import Any, Literal

from paribus.verify.log import Log, Step
from paribus.verify.phrases import phrase

Kind = Literal["failed_tests", "exit_code", "tool_error", "no_result", "stopped", "unseen_number"]

ANSI_ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_WRAPPER = re.compile(
    r"^(?:\w+=\S* +|sudo +|time +|timeout \S+ +|(?:uv|poetry) run +|npx +"
    r"|(?:\S*/)?python[\d.]* +(?:-[mu] +)?|(?:ba)?sh +(?:-l?c +)?|\./)+"
)
_SUBCOMMANDS = ("git", "npm", "yarn", "pip", "cargo", "go", "make", "docker", "kubectl", "apt-get")


@dataclass(frozen=True)
class Failure:
    """Evidence that the step with the index `at` went wrong."""

    at: int
    kind: Kind
    evidence: str


def find_failures(log: Log) -> tuple[list[Failure], int]:
    """Return the failures that nothing later resolved, and how many were resolved."""
    unresolved: dict[tuple[str, str, str], Failure] = {}
    resolved = 0
    found = {at: _symptom(step) for at, step in enumerate(log.steps)}
    clean = [at for at, step in enumerate(log.steps) if step.kind == "call" and not found[at]]
    for at, step in enumerate(log.steps):
        if not (symptom := found[at]):
            continue
        failure = Failure(at, *symptom)
        if any(_resolves(log.steps[later], step, failure) for later in clean if later > at):
            resolved += 1
        else:
            # The same call failing again is one failure, at its latest place.
            unresolved[failure.kind, step.tool, step.text or failure.evidence] = failure
    return sorted(unresolved.values(), key=lambda failure: failure.at), resolved


def _symptom(step: Step) -> tuple[Kind, str] | None:
    if step.kind == "stop":
        return "stopped", step.text[:300]
    if step.kind != "call":
        return None
    if step.output is None:
        return "no_result", "the call has no result"
    output = ANSI_ESCAPE.sub("", step.output).replace("\r", "")
    # Text that a call merely shows, such as source code, says nothing about the call.
    shown = "" if _only(step, "looks") or _only(step, "edits") else _unpacked(output)
    code = step.exit_code
    if code is None and (codes := list(phrase("exit_code").finditer(shown))):
        code = next(int(group) for group in codes[-1].groups() if group)
    if line := _line("failed_tests", shown):
        return "failed_tests", line
    if code == 1 and _only(step, "answers_by_exit_code"):
        return None
    error = _line("error", shown) or _line("opening_error", output) or _error_field(output)
    if code == -1 and not error:
        return None if phrase("serves").search(output) else ("no_result", "it never finished")
    if code:
        last = error or output.strip().rpartition("\n")[2][:300]
        return "exit_code", f"exit code {code}: {last}".removesuffix(": ")
    if error or step.failed:
        return "tool_error", error or output.strip()[:300]
    return None


def _line(name: str, text: str) -> str:
    """Return the last line that matches a phrase, as a summary or an error message comes last."""
    matches = list(phrase(name).finditer(text))
    if not matches:
        return ""
    start = text.rfind("\n", 0, matches[-1].end()) + 1
    start = max(start, matches[-1].start() - 100)
    return text[start : start + 300].partition("\n")[0].strip(" =")


def _fields(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text) if text.lstrip().startswith("{") else {}
    except (ValueError, RecursionError):
        return {}
    return dict(value)


def _unpacked(output: str) -> str:
    """Return a JSON result as lines, so that the streams inside it are read like any others."""
    return (
        "\n".join(
            f"{key}:\n{value}" if isinstance(value, str) else f"{key}: {value}"
            for key, value in _fields(output).items()
        )
        or output
    )


def _error_field(output: str) -> str:
    fields = _fields(output)
    if error := fields.get("error") or fields.get("errors"):
        return f"error: {error}"[:300]
    refused = fields.get("success") is False or fields.get("ok") is False
    return output[:300] if refused or fields.get("status") in ("error", "timeout") else ""


def _commands(step: Step) -> list[str]:
    """Return a call's commands, without changes of folder, interpreters, pipes and redirections."""
    if step.tool:
        return ["view" if _fields(step.text).get("command") == "view" else step.tool.lower()]
    first = step.text.strip().partition("\n")[0]
    text = first if phrase("edits").match(first) or "<<" in first else step.text
    parts = (re.split(r"\||\d?>", part)[0].strip() for part in re.split(r"&&|;|\n", text))
    bare = (_WRAPPER.sub("", part) for part in parts)
    return [part for part in bare if part and part.split()[0] not in ("cd", "source", "export")]


def _only(step: Step, name: str) -> bool:
    commands = _commands(step)
    return bool(commands) and all(phrase(name).match(command) for command in commands)


def _resolves(later: Step, step: Step, failure: Failure) -> bool:
    """Return whether a later call that went well did what this one failed to do."""
    output = later.output or ""
    if step.kind == "stop" or phrase("no_tests").search(output):
        return False
    if _only(step, "looks"):
        return failure.kind != "no_result" or (later.tool, later.text) == (step.tool, step.text)
    if step.tool == "output":
        return bool(phrase("passed_tests").search(output))
    if step.tool:
        return later.tool == step.tool and _same_target(later, step, failure)
    done = [] if later.tool else _commands(later)
    needed = [command for command in _commands(step) if not phrase("looks").match(command)]
    if failure.kind == "failed_tests":
        needed = [command for command in needed if phrase("tests").search(command)] or needed
    return bool(needed) and any(_covers(again, needed[-1], step) for again in done)


def _same_target(later: Step, step: Step, failure: Failure) -> bool:
    before, after = _fields(step.text), _fields(later.text)
    key = next((key for key in before if re.search(r"(?:^|_)(?:id|path|file|url)$", key)), None)
    if key is None:
        # A narrower query that returns is no answer to a wider one that never did.
        return failure.kind != "no_result" or later.text == step.text
    return before[key] == after.get(key) or bool(phrase("wrong_name").search(failure.evidence))


def _covers(again: str, command: str, step: Step) -> bool:
    new, old = again.split(), command.split()
    if new == old:
        return True
    if phrase("edits").match(command):
        return bool(phrase("edits").match(again))
    if phrase("tests").search(command) and phrase("tests").search(again):
        narrowed = any(phrase("narrows_tests").match(word) and word not in old for word in new)
        was, now = _targets(old), _targets(new)
        failing = re.findall(r"^FAILED (\S+::\S+)", step.output or "", re.M) or was
        covered = failing and all(name.startswith(tuple(now)) for name in failing)
        return not narrowed and (not now or bool(covered))
    if new[0].rpartition("/")[2] != old[0].rpartition("/")[2]:
        return False
    if phrase("wrong_name").search(step.output or "") and old[0] not in _SUBCOMMANDS:
        return True
    # The same program on the same thing, perhaps with other options.
    depth = 2 if old[0] in _SUBCOMMANDS else 1
    return _operands(new)[:depth] == _operands(old)[:depth]


def _targets(words: list[str]) -> list[str]:
    paths = (word.strip("'\"").removeprefix("./").removesuffix("...") for word in words[1:])
    return [path for path in paths if re.match(r"(?!-)(?:.*[/.:]\w|.*/$|tests$)", path)]


def _operands(words: list[str]) -> list[str]:
    pairs = zip(words[1:], words, strict=False)
    return [word for word, before in pairs if word[0] != "-" and not before.startswith("--")]
