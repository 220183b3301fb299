"""One record for an agent's run, whatever format it came in."""

from typing import Literal

import msgspec


class Step(msgspec.Struct, frozen=True):
    """One message, tool call or stop in a run.

    `given` is text from the user or system, `note` the agent's text while it works, `reply` its
    text to the user, and `stop` an error that ended the run.
    """

    place: str
    kind: Literal["given", "note", "reply", "call", "stop"]
    text: str
    """For a call, its shell command or its arguments."""
    tool: str = ""
    """Empty for a shell command."""
    output: str | None = None
    """None if the call has no result."""
    exit_code: int | None = None
    failed: bool = False
    """The log itself marks the result as an error."""


class Log(msgspec.Struct, frozen=True):
    """The steps of one run."""

    name: str
    format: str
    steps: tuple[Step, ...]
    notes: tuple[str, ...] = ()

    @property
    def report(self) -> Step | None:
        """The agent's last words to the user."""
        return next((step for step in reversed(self.steps) if step.kind == "reply"), None)


def render(log: Log, *, longest: int = 4000, report: bool = True) -> str:
    """Return the log as text for a judge. A long step keeps its two ends, where errors show."""

    def cut(text: str) -> str:
        if len(text) <= longest:
            return text
        half = longest // 2
        return f"{text[:half]}\n[{len(text) - 2 * half:,} characters left out]\n{text[-half:]}"

    final = log.report
    parts = []
    for step in log.steps:
        if step is final:
            if report:
                parts.append(f"[{step.place}] final report\n{step.text}")
        elif step.kind == "call":
            status = "error" if step.failed else "result"
            status += "" if step.exit_code is None else f", exit code {step.exit_code}"
            result = "[no result]" if step.output is None else f"[{status}]\n{cut(step.output)}"
            parts.append(f"[{step.place}] call {step.tool or 'shell'}\n{cut(step.text)}\n{result}")
        else:
            parts.append(f"[{step.place}] {step.kind}\n{cut(step.text)}")
    return "\n\n".join(parts)
