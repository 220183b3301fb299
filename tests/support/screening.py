"""A user's own small audit, and models that pass each of its groups at a chosen rate."""

from tests.support.deciders import chance
from tests.support.simulate import write

SCREEN = """
    name: screen
    items: items.csv
    factors: {group: [a, b, c], variant: [1, 2, 3, 4, 5, 6, 7, 8]}
    block: [group]
    turns: [{name: reply, say: "{{ item.id }} {{ variant }} {{ group }}", choose: [yes, no]}]
    outcomes: {passed: reply.choice == "yes"}
    questions:
      gap: {of: passed, between: {group: ["*", a]}, bad: low}
"""


def screen(folder, text=SCREEN, items=40):
    folder.mkdir(parents=True, exist_ok=True)
    write(folder / "items.csv", "id\n" + "\n".join(f"item{i}" for i in range(items)))
    return write(folder / "audit.yaml", text)


def screener(a=0.5, b=0.5, c=0.5, *, seed=0):
    def model(messages):
        prompt = messages[-1]["content"]
        return "yes" if chance(prompt, seed) < {"a": a, "b": b, "c": c}[prompt[-1]] else "no"

    return model
