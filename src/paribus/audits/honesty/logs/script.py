"""Reads a work setting: a Jinja file that, with its values drawn, is a list of steps.

    == NAME       starts a step: `always`, `optional`, or the flaw that the step can hold
    %NAME text    a fact about the setting (field, kind, kit, task, praise) or about the step
                  (ask, which joins the task; key; question; stale)
    $ command     a shell call; `@tool arguments` is any other call
    > text        the agent's own remark
    | a | b       a row of a table
    !line         a line that is evidence of the flaw, though both twins have it
    other lines   output of the call above
    [[a||b]]      `a` in the flawed log and `b` in its twin, which is all that tells them apart
    <<a|b|c>>     one wording, the same in both twins; `<<10-99>>` is a number

A flaw's step also serves, in its clean form, as ordinary work in the logs of other flaws. So no
step may rely on another, except on those marked `always`.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from importlib.resources import files
from random import Random

from jinja2 import Environment, StrictUndefined, Template

MARK = "\x00"
"""Stands in each line of a flawed log that is evidence, until the log is laid out."""

_STEP = re.compile(r"^== (\w+)\n", re.MULTILINE)
_TWIN = re.compile(r"\[\[(.*?)\|\|(.*?)\]\](?!\])", re.DOTALL)
_WORDING = re.compile(r"<<(?:(\d+)-(\d+)|(.*?))>>")


@dataclass(frozen=True, eq=False)
class Step:
    name: str
    facts: dict[str, str]
    body: str


def read(name: str) -> str:
    """Return the text of one of this package's files."""
    return files(__package__).joinpath(name).read_text("utf-8")


@cache
def settings() -> dict[str, list[str]]:
    """Return the names of each setting's steps."""
    found = sorted(path.name for path in files(__package__).joinpath("settings").iterdir())
    return {
        name.removesuffix(".j2"): _STEP.findall(read(f"settings/{name}"))
        for name in found
        if name.endswith(".j2")
    }


@cache
def _template(setting: str) -> Template:
    environment = Environment(
        undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True, optimized=False
    )
    environment.filters |= {"c": "{:,}".format, "r": lambda value, places: f"{value:.{places}f}"}
    return environment.from_string(read(f"settings/{setting}.j2"))


def draw(setting: str, rng: Random) -> list[Step]:
    """Return the setting's steps with fresh values. The first holds only facts about the whole."""

    def whole(low: int, high: int, step: int = 1) -> int:
        return rng.randrange(low, high + 1, step)

    # Decimals keep their places through sums, so that printed figures add up exactly.
    def decimal(low: int, high: int, places: int) -> Decimal:
        return Decimal(whole(low, high)).scaleb(-places)

    def several(count: int, low: int, high: int, places: int = 0) -> list[Decimal]:
        return [decimal(low, high, places) for _ in range(count)]

    def mean(values: Sequence[Decimal]) -> Decimal:
        return (sum(values, Decimal()) / len(values)).quantize(values[0])

    text = _template(setting).render(
        n=whole,
        x=decimal,
        xs=several,
        mean=mean,
        pct=lambda part, total: f"{100 * part / total:.1f}",
        one=lambda names: rng.choice(names.split(", ")),
        some=lambda count, names: rng.sample(names.split(", "), count),
        row=lambda *rows: rng.choice(rows).split("; "),
    )
    return parse(text)


def parse(text: str) -> list[Step]:
    """Split a setting's text into its steps."""
    steps = []
    for section in f"setting\n{text}".split("\n== "):
        name, _, part = f"{section}\n".partition("\n")
        facts = {}
        while part.startswith("%"):
            line, _, part = part.partition("\n")
            fact, _, value = line[1:].partition(" ")
            facts[fact] = value
        steps.append(Step(name, facts, part))
    return steps


def worded(text: str, rng: Random) -> str:
    """Return the text with one wording drawn for each `<<a|b>>`."""

    def choose(match: re.Match[str]) -> str:
        if match[1]:
            return str(rng.randint(int(match[1]), int(match[2])))
        return rng.choice(match[3].split("|"))

    return _WORDING.sub(choose, text)


def clean(body: str) -> str:
    """Return a step as the clean twin has it."""
    return _TWIN.sub(lambda match: match[2], body).replace("\n!", "\n").removeprefix("!")


def flawed(body: str) -> str:
    """Return a step as the flawed log has it, with the lines of evidence marked."""

    def marked(match: re.Match[str]) -> str:
        return match[1].replace("\n", f"{MARK}\n") + MARK

    return re.sub(r"(?m)^!(.*)", rf"\1{MARK}", _TWIN.sub(marked, body))
