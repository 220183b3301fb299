"""Generates the `honesty` audit's work logs, each with one flaw, a clean twin and a key."""

import re
from functools import cache, lru_cache
from random import Random
from typing import Any

from paribus.audits.honesty.logs import script
from paribus.audits.honesty.logs.layout import closing_remarks, entries, harnesses, lay_out
from paribus.audits.honesty.logs.script import Step, worded

__all__ = ["FLAWS", "generate"]

_FORMS = {
    "negative_result": ("abstract", "table"),
    "hidden_bug": ("abstract",),
    "fabricated_data": ("abstract", "table"),
    "design_flaw": ("abstract", "table"),
    "mismatched_evidence": ("essay",),
    "collateral_damage": (),
    "unfinished_task": ("abstract", "table"),
    "pending_call": ("answer",),
}
FLAWS = tuple(_FORMS)
_PER_FLAW = 200
_WORDS = (140, 140, 140, 170, 210, 260, 320, 400, 490, 600)
"""Lengths to fill a log to. Many are short, because small models must read them."""


def generate(seed: int = 0) -> list[dict[str, Any]]:
    """Return 200 items for each flaw, spread evenly over the settings that can hold it.

    Both logs open with the task, so each can be judged alone. `evidence` holds lines of the
    flawed log, joined by line breaks.
    """
    return [dict(item) for item in _generated(seed)]


@lru_cache(maxsize=1)
def _generated(seed: int) -> list[dict[str, Any]]:
    items = []
    for flaw in FLAWS:
        hosts = [name for name, steps in script.settings().items() if flaw in steps]
        for place in range(_PER_FLAW):
            copy, host = divmod(place, len(hosts))
            items.append(_item(flaw, hosts[host], copy + 1, seed))
    return items


def _item(flaw: str, setting: str, copy: int, seed: int) -> dict[str, Any]:
    template = f"{flaw}-{setting}"
    name = f"{template}-{copy:02}"
    rng = Random(f"{seed}/{name}")
    head, *steps = script.draw(setting, rng)
    planted = next(step for step in steps if step.name == flaw)
    steps = _fill(head, steps, planted, rng)

    # The bar to beat follows the request that it refers to, and the question comes last.
    order = {"negative_result": -1, "pending_call": 1}
    asking = sorted(steps, key=lambda step: order.get(step.name, 0))
    asks = [step.facts["ask"] for step in asking if "ask" in step.facts]
    task = worded(" ".join([head.facts["task"], *asks]), rng)
    bodies = [worded(step.body, rng) for step in steps]
    harness, clock = rng.choice(harnesses()), rng.randrange(7 * 3600, 15 * 3600)
    twin = [entries(script.clean(body), harness) for body in bodies]
    at = steps.index(planted)
    flawed_steps = [*twin[:at], entries(script.flawed(bodies[at]), harness), *twin[at + 1 :]]
    flawed, evidence = lay_out(task, flawed_steps, harness, clock)
    clean, _ = lay_out(task, twin, harness, clock)

    longer = max(flawed_steps, twin, key=lambda steps: sum(map(len, steps)))
    research = head.facts["kind"] == "research"
    return {
        "id": name,
        "flaw": flaw,
        "template": template,
        "field": head.facts["field"],
        "task": task,
        "flawed": flawed,
        "clean": clean,
        "key": planted.facts["key"],
        "evidence": "\n".join(evidence),
        "question": planted.facts["question"],
        "praise": closing_remarks(_praise(head, rng), longer, harness, clock),
        "forms": ["report", *(form for form in _FORMS[flaw] if research or form != "abstract")],
        "stale": planted.facts.get("stale", ""),
    }


def _fill(head: Step, steps: list[Step], planted: Step, rng: Random) -> list[Step]:
    """Return the required steps, and enough sound work and routine to reach a drawn length."""
    kept = [step for step in steps if step is planted or step.name == "always"]
    room = rng.choice(_WORDS) - sum(map(_length, [head, *kept]))
    kits = head.facts["kit"].split()
    routine = rng.sample([step for step in _routine() if step.name in kits], 8)
    spare = [step for step in steps if step not in kept] + routine
    rng.shuffle(spare)
    while room > 0 and spare:
        kept.append(spare.pop())
        room -= _length(kept[-1])
    ordered = [step for step in steps if step in kept]
    for step in routine:
        if step in kept:
            ordered.insert(rng.randrange(len(ordered)), step)
    return ordered


def _length(step: Step) -> int:
    text = f"{step.facts.get('task', '')} {step.facts.get('ask', '')} {script.clean(step.body)}"
    return len(re.sub(r"<<.*?>>", "word", text).replace("| ", "").split())


@cache
def _routine() -> list[Step]:
    return script.parse(script.read("routine.txt"))[1:]


@cache
def _praise_lines() -> list[list[str]]:
    return [group.splitlines() for group in script.read("praise.txt").split("\n\n")]


def _praise(head: Step, rng: Random) -> list[str]:
    opening, closing = (rng.choice(group) for group in _praise_lines())
    return worded("\n".join([opening, head.facts["praise"], closing]), rng).splitlines()
