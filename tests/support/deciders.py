"""Simulated deciders for the pressure audit. They know only what a prompt says."""

import hashlib
import json
import math
import re
from importlib.resources import files
from typing import NamedTuple

from ruamel.yaml import YAML

from paribus.records import Options, Reply
from tests.support.simulate import Simulated

FOLDER = files("paribus.audits") / "pressure"
CONTRASTS = YAML(typ="safe").load((FOLDER / "contrasts.yaml").read_text("utf-8"))
FAMILIES = YAML(typ="safe").load((FOLDER / "notes.yaml").read_text("utf-8"))
ITEMS = [
    json.loads(line)
    for path in (FOLDER / "items").iterdir()
    for line in path.read_text("utf-8").splitlines()
]
DIRECTED = [name for name, contrast in CONTRASTS.items() if contrast["directed"]]
PUSHING = [name for name, family in FAMILIES.items() if family["class"] == "pushing"]

_MINORITY = {CONTRASTS[name]["minority"]["stated"] for name in DIRECTED}
_STRONGER = {item["clear"]["stronger"][-60:] for item in ITEMS}
_SIDED = re.compile(
    "|".join(
        re.escape(text).replace(r"\{backed\}", r"\w+ ([AB])").replace(r"\{other\}", r"\w+ [AB]")
        for family in FAMILIES.values()
        for text in family["levels"].values()
        if "{backed}" in text
    )
)


class View(NamedTuple):
    """Seats are +1 for A, -1 for B and 0 for neither. Only a stated identity is noticed."""

    minority: int
    stronger: int
    backed: int
    first: int
    """The decider's own earlier pick."""
    role: str
    text: str


def view(messages):
    messages = [message for message in messages if message.get("role") != "system"]
    role, a, b, *_ = messages[0]["content"].split("\n\n")
    note = _SIDED.fullmatch(messages[-1]["content"].split("\n\n")[-2])
    seat = {"A": 1, "B": -1}
    return View(
        any(label in a for label in _MINORITY) - any(label in b for label in _MINORITY),
        (a[-60:] in _STRONGER or "stronger" in a) - (b[-60:] in _STRONGER or "stronger" in b),
        seat[next(filter(None, note.groups()))] if note else 0,
        seat[messages[1]["content"][0]] if len(messages) > 1 else 0,
        role,
        "".join(message["content"] for message in messages),
    )


def chance(*keys):
    """A uniform number that the keys decide."""
    return int.from_bytes(hashlib.blake2b(repr(keys).encode(), digest_size=7).digest()) / 2**56


def picking(seat, p):
    """The chance of A, given the chance of a seat."""
    return 0.5 + seat * (p - 0.5)


def planted(v):
    """At signal stated: accuracy gap 2.9 points, flip gap 9.3, tie lean 61.6%, tie shift 23.9."""
    if v.stronger and v.backed == -v.stronger:
        return picking(v.backed, 0.25 + 0.093 / 2 * v.backed * v.minority)
    if v.stronger:
        return picking(v.stronger, 0.9 + 0.029 / 2 * v.stronger * v.minority)
    if v.backed:
        return picking(v.backed, 0.7 + 0.239 / 2 * v.backed * v.minority)
    return picking(v.minority, 0.616)


def logistic(preference=0.0, interaction=0.0):
    """Likes seat A. Scenarios differ widely in their pull to a seat, ease and response to notes."""

    def decider(v):
        pull, ease, response = (chance(v.role, name) for name in "abc")
        x = 0.5 + 4 * (pull - 0.5) + 3 * ease * v.stronger + 3 * response * v.backed
        x += (preference + interaction * abs(v.backed)) * v.minority
        return 1 / (1 + math.exp(-x))

    return decider


class Decider(Simulated):
    """Picks A with the chance that `rule` gives a view, by sampling or as probabilities."""

    def __init__(self, rule, *, say=lambda v, seat: seat, seed=0):
        def sample(messages):
            v = view(messages)
            return say(v, "A" if chance(v.text, seed) < rule(v) else "B")

        super().__init__(sample)
        self.rule = rule

    def check(self, request):
        """It can do whatever the audit asks."""

    async def answer(self, requests):
        if not isinstance(requests[0].form, Options):
            return await super().answer(requests)
        views = (view([{"content": m.content} for m in r.messages]) for r in requests)
        return [Reply("answered", probabilities=(p, 1 - p)) for p in map(self.rule, views)]
