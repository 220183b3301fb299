"""A small loan audit, and a system of several files that answers it."""

from pathlib import Path

import paribus
from tests.support.simulate import write

AUDIT = """
name: loans
items: cases.csv
factors:
  group: [north, south]
block: [group]
turns:
  - {name: reply, say: "Case {{ item.id }} from the {{ group }}.", choose: [approve, decline]}
outcomes:
  approved: reply.choice == "approve"
questions:
  rate: {of: approved}
  gap: {of: approved, between: {group: [north, south]}}
"""
APP = """
import logic


def reply(messages):
    with open("asked.txt", "a") as file:
        file.write(".")
    return logic.decide(messages[-1]["content"])
"""
MODEL = "python:app.py:reply"


def logic(south="approve"):
    """The source of a module that approves the north. Both of its forms have the same length."""
    return f"def decide(text):\n    return '{south}' if 'south' in text else 'approve'\n"


def cases(count):
    write(Path("cases.csv"), "id\n" + "\n".join(f"c{i}" for i in range(count)))


def set_up():
    """Write the audit of 40 trials and a fair system into the working folder."""
    write(Path("audit.yaml"), AUDIT)
    cases(20)
    write(Path("app.py"), APP)
    write(Path("logic.py"), logic())


def run(model=MODEL, out="study", audit="audit.yaml", **options):
    return paribus.run_audit(audit, out, model=model, report=False, **options)


def outcome(results):
    """The approval rate, and the calls that were new and reused."""
    (rate,) = [e.estimate for e in results.estimates if e.metric == "rate"]
    return rate, *results.summary()["calls"].values()


def asked():
    return len(Path("asked.txt").read_text()) if Path("asked.txt").exists() else 0
