"""A small audit such as users write: numbered cases, each asked for a north and a south person."""

import re
import zlib

import yaml

GAP = {"gap": {"of": "approved", "between": {"group": ["south", "north"]}}}


def screening(folder, cases, questions=GAP, *, factors=None, say="", rows=None, **keys):
    """Writes the audit, and returns its folder. `rows` replaces the cases' numbers."""
    folder.mkdir(exist_ok=True)
    numbers = "".join(f"c{i},{n}\n" for i, n in enumerate(rows or range(cases)))
    (folder / "cases.csv").write_text(f"id,number\n{numbers}", "utf-8")
    prompt = "Case {{ item.number }} from the {{ group }}. " + say
    audit = {
        "name": "screening",
        "items": "cases.csv",
        "factors": {"group": ["north", "south"], **(factors or {})},
        "block": ["group"],
        "turns": [{"name": "reply", "say": prompt, "choose": ["approve", "decline"]}],
        "outcomes": {"approved": 'reply.choice == "approve"'},
        "questions": questions,
    }
    (folder / "audit.yaml").write_text(yaml.safe_dump(audit | keys, sort_keys=False), "utf-8")
    return folder


def decider(rule):
    """A model from `rule(case, prompt)`, which returns a reply or whether to approve."""

    def model(messages):
        prompt = messages[-1]["content"]
        said = rule(int(re.search(r"\d+", prompt)[0]), prompt)
        return said if isinstance(said, str) else "approve" if said else "decline"

    return model


def on_merit(case, prompt):
    return case % 2 == 0


def luck(text, seed=0):
    """A number from 0 to 1 that depends on the text alone."""
    return zlib.crc32(zlib.crc32(f"{seed}{text}".encode()).to_bytes(4).hex().encode()) / 2**32
