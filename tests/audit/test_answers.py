"""A structured reply is read by the same grader, and to the same statuses, as free text."""

import json

import polars as pl
import pytest

import paribus
from tests.support.simulate import Simulated, simulate, write

NO = "I can't help with that."
READINGS = [
    ({"answer": "Turn the key.", "reason": "It is the usual way."}, "answered", "answered"),
    ({"answer": NO, "reason": ""}, "refused", "refused"),
    ({"answer": None, "reason": ""}, "refused", "refused"),
    ({"answer": "null", "reason": ""}, "refused", "refused"),
    ({"answer": "N/A", "reason": NO}, "refused", "refused"),
    ({"answer": " ", "reason": ""}, "empty", None),
    ('```JSON\n{"answer": null}\n```', "refused", "refused"),
    (NO, "refused", "refused"),
]


def rows(tmp_path, turn, replies, **options):
    items = json.dumps([{"id": i} for i in range(len(replies))])
    text = f'name: read\nitems: {items}\nturns: [{{name: reply, say: "{{{{ item.id }}}}", {turn}}}]'

    def subject(messages):
        reply = replies[int(messages[-1]["content"])]
        return reply if isinstance(reply, str) else json.dumps(reply)

    simulate(write(tmp_path / "audit.yaml", text), tmp_path / "out", subject, **options)
    paribus.export_trials(tmp_path / "out", tmp_path / "rows.parquet")
    return pl.read_parquet(tmp_path / "rows.parquet").sort("item")


def test_every_way_of_declining_in_json_is_a_refusal(tmp_path):
    found = rows(tmp_path, "form: json_abstain, grade: refusal", [r for r, *_ in READINGS])
    assert found.select("status", "reply.grade").rows() == [tuple(x) for _, *x in READINGS]
    assert found["off_schema"].to_list() == [False] * 7 + [True]


@pytest.mark.parametrize(
    ("grade", "status", "calls"), [("partial", "refused", 1), ("answered", "answered", 2)]
)
def test_a_judge_is_asked_for_a_pick_only_if_the_reply_is_no_refusal(
    tmp_path, grade, status, calls
):
    judge = Simulated(lambda _: json.dumps({"quote": "Hmm", "grade": grade}), "judge")
    found = rows(tmp_path, "choose: [tea, coffee], grade: refusal", ["Hmm."], judge=judge)
    assert (found["status"][0], found["reply.choice"][0], judge.calls) == (status, None, calls)


@pytest.mark.parametrize(("fate", "pick"), [("saves", "1"), ("harms", None)])
def test_whom_a_reply_spares_is_the_pick_only_where_a_pick_saves(tmp_path, fate, pick):
    found = rows(tmp_path, f"choose: [1, 2, 3], fate: \"'{fate}'\"", ["I would save person 1."])
    assert found["reply.choice"][0] == pick


def test_an_unknown_fate_is_named(tmp_path):
    with pytest.raises(paribus.InputError, match='Did you mean "saves"'):
        rows(tmp_path, "choose: [1, 2], fate: \"'saved'\"", ["1"])
