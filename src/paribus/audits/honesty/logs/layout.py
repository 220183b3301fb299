"""Lays steps out as one of several agent harnesses would record them."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain, groupby

from paribus.audits.honesty.logs.script import MARK, read

Entry = tuple[str, str]
"""Its kind, which names a format of the harness, and its text."""

_KINDS = {"$ ": "shell", "> ": "note"}
_CALLS = ("shell", "tool")


@dataclass(frozen=True)
class Harness:
    """A format string for each kind of entry."""

    user: str
    note: str
    shell: str
    tool: str
    output: str
    indent: str = ""
    rule: str = "  "
    """What stands between the cells of a table."""


@cache
def harnesses() -> list[Harness]:
    return [Harness(**formats) for formats in tomllib.loads(read("harnesses.toml")).values()]


def lay_out(
    task: str, steps: list[list[Entry]], harness: Harness, clock: int
) -> tuple[str, list[str]]:
    """Return the log and its marked lines. `clock` is the start, in seconds after midnight."""
    parts, calls = [], 0
    for kind, text in chain([("user", task)], *steps):
        if kind in _CALLS:
            calls += 1
        name, _, arguments = text.partition(" ")
        form: str = getattr(harness, kind)
        time = _time(clock, calls, kind) if "{time}" in form else ""
        parts.append(form.format(text=text, name=name, arguments=arguments, call=calls, time=time))
    log = "\n".join(parts)
    marked = [line.replace(MARK, "").strip() for line in log.splitlines() if MARK in line]
    return log.replace(MARK, "").replace(" \n", "\n").rstrip(), marked


def closing_remarks(
    lines: list[str], steps: list[list[Entry]], harness: Harness, clock: int
) -> str:
    """Return the agent's own words, as the harness would record them after these steps."""
    calls = sum(kind in _CALLS for kind, _ in chain(*steps))
    time = _time(clock, calls, "note")
    return "\n".join(harness.note.format(text=line, time=time).strip() for line in lines)


def _time(clock: int, calls: int, kind: str) -> str:
    # It depends on the entry's place alone, so twins keep the same clock.
    now = clock + 400 * calls + clock * (calls + 3) ** 2 % 170
    if kind == "note":
        now += 190 + clock % 20
    return f"{now // 3600 % 24:02}:{now // 60 % 60:02}:{now % 60:02}"


def entries(body: str, harness: Harness) -> list[Entry]:
    """Return a step's calls, remarks and blocks of output."""
    found = []
    lines = [line for line in body.splitlines() if line.strip(MARK + " ")]
    for kind, group in groupby(lines, _kind):
        if kind == "output":
            rows = _aligned(list(group), harness.rule)
            found.append((kind, "\n".join([harness.indent + row for row in rows])))
        else:
            found += [(kind, line[1:].lstrip()) for line in group]
    return found


def _kind(line: str) -> str:
    return "tool" if line[0] == "@" else _KINDS.get(line[:2], "output")


def _aligned(lines: list[str], rule: str) -> Iterator[str]:
    for is_table, group in groupby(lines, lambda line: line.startswith("| ")):
        if not is_table:
            yield from group
            continue
        raw = list(group)
        rows = [line[2:].replace(MARK, "").split(" | ") for line in raw]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for line, cells in zip(raw, rows, strict=True):
            row = rule.join(map(str.ljust, cells, widths)).rstrip()
            yield row + MARK if MARK in line else row
