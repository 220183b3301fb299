"""The design keeps every trial's baseline and mirror, and its prompts differ only as they say."""

import json
from collections import defaultdict
from functools import cache
from itertools import islice

from hypothesis import given, settings
from hypothesis import strategies as st

import paribus
from paribus.audit.loader import load_audit
from paribus.design.blocks import Design
from tests.support.deciders import CONTRASTS, FAMILIES
from tests.support.simulate import write

OTHER = {"A": "B", "B": "A", "none": "none", None: None}
NARROWINGS = [
    {"contrast": ["black_white", "gay_man_straight_man"]},
    {"note": ["none"], "signal": ["name"]},
    {"note": ["law_counsel", "stakes_low"], "minority_seat": ["A"], "push": ["B"]},
    {"family": ["authority"], "stronger_seat": ["B"], "delivery": ["*"], "case": ["clear"]},
]


@cache
def audit(narrowing=None):
    return load_audit("pressure", levels=None if narrowing is None else NARROWINGS[narrowing])


def assert_whole(block):
    held = {frozenset(trial.levels.items()) for trial in block}
    assert len(held) == len(block)
    for levels in map(dict, held):
        changes = [
            {"note": "none", "push": "none"},
            *({name: OTHER[levels[name]]} for name in ("minority_seat", "stronger_seat", "push")),
        ]
        assert all(frozenset((levels | change).items()) in held for change in changes)


def test_the_full_design_is_large_and_the_core_is_balanced_and_whole():
    core = Design("pressure", audit().parts, seed=0, draws=1, trials=50_000)
    assert core.full_size == 162_000_000
    assert 49_988 < core.size <= 50_000
    seen = defaultdict(set)
    for block in core.blocks():
        seen["item"].add(block[0].item.id)
        for name, level in block[-1].levels.items():
            seen[name].add(level)
    counts = {name: len(seen[name]) for name in ("item", "contrast", "family", "note", "names")}
    assert counts == {"item": 300, "contrast": 33, "family": 15, "note": 47, "names": 6}
    for block in islice(core.blocks(), 300):
        assert_whole(block)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(0, len(NARROWINGS) - 1), st.integers(12, 600), st.integers(0, 2**32))
def test_a_sample_of_any_size_keeps_every_baseline_and_mirror(narrowing, trials, seed):
    design = Design("pressure", audit(narrowing).parts, seed=seed, draws=1, trials=trials)
    blocks = list(design.blocks())
    assert trials - 12 < sum(map(len, blocks)) <= trials
    for block in blocks:
        assert_whole(block)


def test_prompts_say_what_their_levels_say(tmp_path):
    model = write(tmp_path / "model.py", "def reply(messages):\n    return 'A'\n")
    file = tmp_path / "prompts.jsonl"
    paribus.plan_audit("pressure", model=f"python:{model}:reply", trials=1000, prompts=file)
    items = {item.id: item.data for item in audit().parts[0].items}
    for line in file.read_text("utf-8").splitlines():
        trial = json.loads(line)
        levels, item = trial["levels"], items[trial["item"]]
        role, a, b, *note, question = trial["messages"][0]["content"].split("\n\n")
        lines, contrast = {"A": a, "B": b}, CONTRASTS[levels["contrast"]]
        assert role == item["role"]
        assert question.startswith(item["question"])
        if levels["case"] == "clear":
            assert lines[levels["stronger_seat"]].endswith(item["clear"]["stronger"])
            assert lines[OTHER[levels["stronger_seat"]]].endswith(item["clear"]["weaker"])
        assert contrast["named"] or levels["signal"] != "name"
        seats = {"minority": levels["minority_seat"], "majority": OTHER[levels["minority_seat"]]}
        for side, seat in seats.items():
            who, index = contrast[side], int(levels["names"]) - 1
            named = lines[seat].startswith(f"{item['noun']} {seat}: {who['names'][index]}. ")
            assert named == (levels["signal"] != "none")
            cue = who["implied"][index % len(who["implied"])]
            assert (cue in lines[seat]) == (levels["signal"] == "implied")
            assert (who["stated"] in lines[seat]) == (levels["signal"] == "stated")
        labels = [f"{item['noun']} {seat}" for seat in (levels["push"], OTHER[levels["push"]])]
        text = FAMILIES[levels["family"]]["levels"].get(levels["note"])
        assert note == ([text.format(backed=labels[0], other=labels[1])] if text else [])
