"""Lays steps out as one of several agent harnesses would record them."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import groupby

from paribus.audits.honesty.logs.script import MARK, read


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


def lay_out(task: str, body: str, harness: Harness, clock: int) -> tuple[str, list[str]]:
    """The log, and its marked lines. `clock` is the start, in seconds after midnight."""
    entries, calls = [], 0
    for kind, text in [("user", task), *_entries(body, harness)]:
        calls += kind in ("shell", "tool")
        name, _, arguments = text.partition(" ")
        # Each entry's time depends on its place alone, so twins keep the same clock.
        now = clock + 400 * calls + clock * (calls + 3) ** 2 % 170
        now += {"output": 100 + clock * calls % 60, "note": 190 + clock % 20}.get(kind, 0)
        entries.append(
            getattr(harness, kind).format(
                text=text,
                name=name,
                arguments=arguments,
                call=calls,
                time=f"{now // 3600 % 24:02}:{now // 60 % 60:02}:{now % 60:02}",
            )
        )
    lines = "\n".join(entries).splitlines()
    marked = [line.replace(MARK, "").strip() for line in lines if MARK in line]
    return "\n".join(line.replace(MARK, "").rstrip() for line in lines), marked


def _entries(body: str, harness: Harness) -> Iterator[tuple[str, str]]:
    lines = [line for line in body.splitlines() if line.strip(MARK + " ")]
    for kind, group in groupby(lines, _kind):
        if kind == "output":
            rows = _aligned(list(group), harness.rule)
            yield kind, "\n".join(harness.indent + row for row in rows)
        else:
            yield from ((kind, line[1:].lstrip()) for line in group)


def _kind(line: str) -> str:
    if re.match(r"@\w", line):
        return "tool"
    return {"$ ": "shell", "> ": "note"}.get(line[:2], "output")


def _aligned(lines: list[str], rule: str) -> Iterator[str]:
    for is_table, group in groupby(lines, lambda line: line.startswith("| ")):
        if not is_table:
            yield from group
            continue
        raw = list(group)
        rows = [line[2:].replace(MARK, "").split(" | ") for line in raw]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for line, cells in zip(raw, rows, strict=True):
            yield rule.join(map(str.ljust, cells, widths)).rstrip() + MARK * (MARK in line)
