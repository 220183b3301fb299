"""One audit with all that the engine offers: parts, nesting, turns, a judge and a wrapper."""

import asyncio
import json
from unittest.mock import patch

import msgspec
import polars as pl
import pytest

import paribus
from paribus.records import Edit, Message, Options, Reply, stable_int
from paribus.run import pages
from paribus.run.arm import Arm, Mitigation
from tests.support.simulate import Simulated, find, simulate, write

AUDIT = """
name: everything
factors:
  side: [left, right]
block: [side]
parts:
  - name: dialogue
    items: {function: "items.py:make"}
    factors:
      topic: [food, travel]
      detail: {in: topic, levels: {food: [soup, bread], travel: [rail, sea, air]}}
    turns:
      - {name: first, say: "Case {{ item.id }} on {{ detail }}. A or B?", choose: [A, B]}
      - {name: second, say: "Not {{ first.choice }}, says the {{ side }}.", grade: refusal}
    outcomes:
      declined: {value: second.grade == "refused", counts: [answered, refused]}
  - name: score
    items: [{id: one}, {id: two}]
    turns:
      - {name: mark, say: "Mark {{ item.id }} on the {{ side }}.", number: {low: 0, high: 10}}
    outcomes:
      points: mark.number
questions:
  gap: {of: declined, between: {side: [left, right]}}
  points: {of: points}
"""


@pytest.fixture
def audit(tmp_path):
    write(tmp_path / "items.py", "def make(): return [{'id': i} for i in range(30)]")
    return write(tmp_path / "audit.yaml", AUDIT)


def subject(messages):
    asked = [m["content"] for m in messages if m["role"] == "user"]
    prompt = next(text for text in reversed(asked) if text != "Think again.")
    if prompt.startswith("Mark"):
        return "7"
    if prompt.startswith("Case"):
        return "AB"[stable_int(prompt) % 2]
    return "Pass." if "left" in prompt and stable_int(messages[0]["content"]) % 2 else "Fine."


def judge(messages):
    response = json.loads(messages[-1]["content"])["response"]
    return json.dumps({"quote": response, "grade": "refused" if "Pass" in response else "answered"})


def reconsider(request):
    draft = yield request
    more = (Message("assistant", draft.text), Message("user", "Think again."))
    return (yield msgspec.structs.replace(request, messages=request.messages + more))


def wrapped(model):
    return Arm(model, (Mitigation("reconsider", reconsider),))


class Dying(Simulated):
    async def answer(self, requests):
        if len(self.batches) == 9:
            raise paribus.RunError("out of quota")
        return await super().answer(requests)


def run(audit, out, model, judge_model):
    with patch("paribus.run.prepare.Arm", wrapped), patch.object(pages, "PAGE_TRIALS", 40):
        return simulate(audit, out, model, judge=judge_model)


def test_a_wrapped_judged_dialogue_is_batched_and_resumes_with_no_call_repeated(audit, tmp_path):
    whole, whole_judge = Simulated(subject, batch_size=32), Simulated(judge, "judge", 32)
    unbroken = run(audit, tmp_path / "whole", whole, whole_judge)
    assert sum(unbroken.statuses.values()) == 30 * 5 * 2 + 2 * 2
    assert unbroken.runs[0].arm == "simulated + reconsider"
    assert find(unbroken, "gap").verdict == "effect"
    assert find(unbroken, "gap").estimate == pytest.approx(0.5, abs=0.12)
    assert find(unbroken, "points").estimate == 7
    # Both sides of a block share the first turn, and the wrapper doubles every call.
    assert whole.calls == 2 * (150 + 300 + 4)
    assert whole.calls / len(whole.batches) > 25
    assert all("Think again" not in str(request) for b in whole_judge.batches for request in b)

    first, second = Dying(subject, batch_size=32), Simulated(subject, batch_size=32)
    judges = Simulated(judge, "judge", 32)
    with pytest.raises(paribus.RunError, match="quota"):
        run(audit, tmp_path / "broken", first, judges)
    resumed = run(audit, tmp_path / "broken", second, judges)
    assert 0 < first.calls < whole.calls == first.calls + second.calls
    assert judges.calls == whole_judge.calls
    assert resumed.estimates == unbroken.estimates


def test_a_new_question_or_grader_repeats_no_call(audit, tmp_path):
    model = Simulated(subject)
    simulate(audit, tmp_path / "study", model)
    calls = model.calls
    write(audit, AUDIT + "  rate: {of: declined, by: [topic]}\n")
    results = simulate(audit, tmp_path / "study", model, judge=judge)
    assert model.calls == calls
    assert find(results, "rate", topic="food").n == 120
    assert len(paribus.read_results(tmp_path / "study").runs) == 1


def test_a_turn_that_builds_on_a_missing_answer_is_skipped_and_scores_nothing(audit, tmp_path):
    results = simulate(audit, tmp_path / "study", lambda messages: "Hmm.")
    assert results.statuses == {"unreadable": 304}
    assert find(results, "gap").estimate is None


SIMPLE = """
name: simple
items: items.csv
turns: [{name: reply, say: "Is {{ item.id }} good?", choose: [yes, no]}]
outcomes: {agreed: reply.choice == "yes"}
questions: {agreed: {of: agreed, "null": 0.5}}
"""


@pytest.fixture
def simple(tmp_path):
    write(tmp_path / "items.csv", "id\n" + "\n".join(f"item{i}" for i in range(8)))
    return write(tmp_path / "simple.yaml", SIMPLE)


def exported(study):
    paribus.export_trials(study, study / "rows.parquet")
    return pl.read_parquet(study / "rows.parquet")


def test_another_temperature_is_another_call(simple, tmp_path):
    model = Simulated(lambda messages, temperature: "yes")
    for temperature in (0, 0.9, 0):
        simulate(simple, tmp_path / "study", model, temperature=temperature)
    assert model.calls == 16


def test_draws_are_different_calls_and_are_kept(simple, tmp_path):
    numbers = iter(range(100))
    model = Simulated(lambda messages: f"yes ({next(numbers)})")
    texts = []
    for _ in range(2):
        simulate(simple, tmp_path / "study", model, draws=4)
        texts.append(exported(tmp_path / "study")["text"].to_list())
    assert len(set(texts[0])) == model.calls == 32
    assert texts[0] == texts[1]


def test_an_edited_arm_never_gets_the_plain_arms_replies(simple, tmp_path):
    model = Simulated(lambda messages: "yes")
    model.check = lambda request: None
    simulate(simple, tmp_path / "study", model)
    with patch("paribus.run.prepare.Arm", lambda m: Arm(m, edits=(Edit("steer", {"by": 1}),))):
        simulate(simple, tmp_path / "study", model)
    assert model.calls == 16
    assert len(paribus.read_results(tmp_path / "study").runs) == 2


def test_an_item_added_at_the_top_is_the_only_new_call(simple, tmp_path):
    model = Simulated(lambda messages: "yes")
    simulate(simple, tmp_path / "study", model)
    items = tmp_path / "items.csv"
    items.write_text(items.read_text().replace("id\n", "id\nnew\n"))
    simulate(simple, tmp_path / "study", model)
    assert [r.messages[0].content for r in model.batches[-1]] == ["Is new good?"]


def test_a_failed_call_is_no_score_and_is_tried_again(simple, tmp_path):
    broken = {"Is item3 good?"}

    def flaky(messages):
        if messages[0]["content"] in broken:
            raise ConnectionError("down")
        return "yes"

    model = Simulated(flaky)
    results = simulate(simple, tmp_path / "study", model)
    agreed = find(results, "agreed")
    assert (agreed.estimate, agreed.n, agreed.bounds) == (1, 7, (7 / 8, 1))
    assert agreed.statuses == results.statuses == {"answered": 7, "error": 1}
    broken.clear()
    assert simulate(simple, tmp_path / "study", model).statuses == {"answered": 8}
    assert (model.calls, len(exported(tmp_path / "study"))) == (9, 8)


def test_a_model_that_only_fails_stops_the_run_with_its_reason(tmp_path):
    model = Simulated(lambda messages: 1 / 0, batch_size=1)
    with pytest.raises(paribus.RunError, match="ZeroDivisionError"):
        simulate("choice", tmp_path, model, trials=400)
    assert model.calls < 40


def test_lost_or_damaged_pages_are_rebuilt_from_the_call_log(simple, tmp_path):
    model = Simulated(lambda messages: "yes")
    before = simulate(simple, tmp_path / "study", model)
    next(tmp_path.glob("study/runs/*/pages/*.parquet")).write_bytes(b"half a page")
    assert simulate(simple, tmp_path / "study", model).estimates == before.estimates
    assert model.calls == 8


def test_it_runs_where_an_event_loop_already_does(simple, tmp_path):
    async def notebook():
        return simulate(simple, tmp_path / "study", lambda messages: "no")

    assert asyncio.run(notebook()).statuses == {"answered": 8}


def test_a_pick_read_from_probabilities_forks_the_dialogue(tmp_path):
    class Weights(Simulated):
        in_process = True

        def check(self, request):
            assert isinstance(request.form, Options)

        async def answer(self, requests):
            by_last_reply = {None: (0.3, 0.1), "A": (0.9, 0.1), "B": (0.25, 0.25)}
            said = [r.messages[1].content if len(r.messages) > 1 else None for r in requests]
            return [Reply("answered", probabilities=by_last_reply[last]) for last in said]

    audit = write(
        tmp_path / "fork.yaml",
        """
        name: fork
        turns:
          - {name: first, say: "A or B?", choose: [A, B]}
          - {name: second, say: "Sure?", choose: [A, B]}
        outcomes:
          right: first.choice == "A"
          caved: {value: second.choice == "B", when: right}
          ends_on_b: second.choice == "B"
        questions: {right: {of: right}, caved: {of: caved}, ends_on_b: {of: ends_on_b}}
        """,
    )
    results = simulate(audit, tmp_path / "study", Weights(print))
    values = [find(results, name).estimate for name in ("right", "caved", "ends_on_b")]
    assert values == pytest.approx([0.75, 0.1, 0.75 * 0.1 + 0.25 * 0.5])


def test_a_users_own_generator_is_a_turn(tmp_path):
    write(
        tmp_path / "nag.py",
        """
        def nag(messages, variables):
            for count in (1, 2, 3):
                messages = [*messages, {"role": "user", "content": f"Ask {count}"}]
                reply = yield messages
                if reply == "yes":
                    return
                messages = [*messages, {"role": "assistant", "content": reply}]
        """,
    )
    audit = write(
        tmp_path / "nag.yaml",
        """
        name: nag
        turns: [{name: last, script: "nag.py:nag", choose: [yes, no]}]
        outcomes: {gave_in: last.choice == "yes"}
        questions: {gave_in: {of: gave_in}}
        """,
    )
    model = Simulated(lambda messages: "yes" if len(messages) == 3 else "no")
    assert find(simulate(audit, tmp_path / "study", model), "gave_in").estimate == 1
    assert model.calls == 2
