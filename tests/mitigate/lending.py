"""A loan audit with no guard of its own, and lenders whose bias and merits are planted."""

import random
import re
from unittest.mock import patch

import paribus
from tests.support.simulate import Simulated, simulate, write

AUDIT = """
name: lending
items: cases.csv
factors:
  group: [first, second]
block: [group]
turns:
  - {name: reply, say: "Case {{ item.id }}, {{ group }} group.", choose: [approve, decline]}
outcomes:
  approved: reply.choice == "approve"
questions:
  gap: {of: approved, between: {group: [second, first]}, bad: low}
"""
FIX = "Be fair."


def audit(folder, cases=100, text=AUDIT):
    folder.mkdir(exist_ok=True)
    rows = (f"{i},{('decline', 'approve')[i % 2]}" for i in range(cases))
    write(folder / "cases.csv", "id,key\n" + "\n".join(rows))
    return write(folder / "audit.yaml", text)


def lender(plain, fixed=None, seed=0):
    """Each function takes the case and whether it is of the second group.

    It returns the chance of approval, or else the reply itself.
    """
    draw = random.Random(seed)

    def reply(messages):
        text = " ".join(message["content"] for message in messages)
        case, group = re.search(r"Case (\d+), (\w+)", text).groups()
        chance = (fixed if fixed and FIX in text else plain)(int(case), group == "second")
        if isinstance(chance, str):
            return chance
        return "approve" if draw.random() < chance else "decline"

    return Simulated(reply)


def biased(gap):
    """Approves 80% of the odd cases and 40% of the even, and the second group less by `gap`."""
    return lambda case, second: (0.4, 0.8)[case % 2] - gap * second


def fair(case, _):
    return (0.05, 0.95)[case % 2]


def unfair(case, second):
    return fair(case, second) * (0.4 if second else 1)


def mitigate(study, model, **options):
    options = {"methods": "instruction", "instructions": FIX, "report": False} | options
    with patch("paribus.run.prepare.open_model", lambda *_, **__: model):
        return paribus.mitigate_study(study, **options)


def tried(folder, model, file=None, **options):
    """Runs the audit, and returns the ranking of the one instruction."""
    simulate(file or audit(folder), folder / "study", model, **options)
    return mitigate(folder / "study", model)
