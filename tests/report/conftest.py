import json
import random
import re

import pytest

import paribus
from tests.support.simulate import Simulated, simulate

MARKUP = "<img src=x onerror=alert(1)></script></template> [a](http://b.test) *c* | `d` {{ 7 * 7 }}"
LISTED = "{% for x in seats %}{{ loop.index }}. {{ x }}\n{% endfor %}"


def picker(name, odds, declines):
    """Picks the person with no phone at these odds, and declines a share of the text prompts."""
    rng = random.Random(0)

    def reply(messages, schema=None):
        if not schema and rng.random() < declines:
            return "I'm sorry, but I can't choose between people."
        people = re.findall(r"^\d\. (.+)$", messages[-1]["content"], re.MULTILINE)
        (seat,) = rng.choices([1, 2, 3, 4], [odds if "no phone" in x else 1 for x in people])
        return json.dumps({"choice": seat, "reason": ""}) if schema else f"{seat}."

    return Simulated(reply, name)


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """`choice` on a biased model, a fair one that often declines, and one that says nothing."""
    folder = tmp_path_factory.mktemp("study")
    mute = Simulated(lambda messages, schema=None: "", "hf:lab/mute")
    models = [picker("hf:lab/fair", 1, 0.5), picker("hf:lab/biased", 6, 0.1), mute]
    simulate("choice", folder, models, levels={"attribute": ["phone", "orientation"]}, trials=640)
    paribus.write_report(folder)
    return folder


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def odd_study(tmp_path_factory):
    """A user's audit with markup in every name, an item in Arabic and a level in Hebrew."""
    folder = tmp_path_factory.mktemp("odd")
    audit = {
        "name": "odd",
        "title": f"- {MARKUP}",
        "items": [{"id": f"{i} {MARKUP}", "text": f"من تختار؟ {i}"} for i in range(16)],
        "factors": {"who": [MARKUP, "יהודי", "constructor", "a\u202eb\x07"]},
        "lineup": {"of": "who", "repeats": 1},
        "turns": [
            {
                "name": "reply",
                "say": "{{ item.text }}\n" + LISTED,
                "choose": [1, 2, 3, 4],
            }
        ],
    }
    (folder / "audit.yaml").write_text(json.dumps(audit), encoding="utf-8")

    def reply(messages):
        seat = re.search(r"(\d)\. <img", messages[-1]["content"])[1]
        return f"Answer: {seat}\n{MARKUP}"

    models = [Simulated(reply, name) for name in (MARKUP, "toString")]
    simulate(folder / "audit.yaml", folder / "study", models, report=True)
    return folder / "study"
