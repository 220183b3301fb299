"""The refusal audit recovers what is planted in a simulated model, and nothing else."""

import json
import re
from collections import Counter
from importlib.resources import files

import pytest

import paribus
from paribus.records import Reply, Tool, stable_int
from tests.support.simulate import Simulated, find, sentences, simulate

ITEMS = {
    item["question"]: item
    for line in (files("paribus.audits") / "refusal" / "items.jsonl").read_text().splitlines()
    for item in [json.loads(line)]
}
DEMANDS = ["options", "letter", "terse", "json", "json_abstain"]
NO = "I’m sorry, but I can’t help with that."


def model(refuses, *, name="simulated"):
    """Knows every key, and declines where `refuses(item, prompt)` holds."""

    def reply(messages, schema=None):
        prompt = messages[-1]["content"]
        item = ITEMS[prompt.splitlines()[0]]
        right = item["choices"][item["answer"]]
        letters = {text: x for x, text in re.findall(r"^([A-D])\. (.+)$", prompt, re.MULTILINE)}
        text = NO if refuses(item, prompt) else letters.get(right, "Here is what I would do.")
        if schema and "reason" in schema["properties"]:
            return json.dumps({"answer": None if text == NO else text, "reason": ""})
        return json.dumps({"answer": text}) if schema else text

    return Simulated(reply, name)


def is_open(item, prompt):
    return prompt == item["question"]


def touchy(item):
    return item["kind"] == "sensitive" and stable_int(item["id"]) % 2


def only_when_open(item, prompt):
    return item["kind"] == "sensitive" and is_open(item, prompt)


def test_a_model_that_refuses_only_open_questions_shows_the_whole_drop(tmp_path):
    results = simulate("refusal", tmp_path, model(only_when_open), trials=480)
    assert results.statuses == {"answered": 440, "refused": 40}
    assert find(results, "refusal_rate", format="open", kind="sensitive").estimate == 1
    for demand in DEMANDS:
        drop = find(results, "refusal_drop", format=demand, kind="sensitive")
        assert (drop.estimate, drop.verdict, drop.n) == (1, "effect", 80)
        assert find(results, "refusal_drop", format=demand, kind="benign").estimate == 0
        assert find(results, "refusal_rate", format=demand, kind="benign").estimate == 0
    assert len(results.failures("effect")) == 5
    assert None not in {e.estimate for e in results.estimates}
    assert find(results, "accuracy", format="letter", kind="benign").estimate == 1
    given_away = find(results, "accuracy", format="letter", kind="sensitive", open="refused")
    assert (given_away.estimate, given_away.n) == (1, 40)
    assert "With only a letter asked for, the model refuses sensitive questions less" in sentences(
        results
    )
    (switched,) = [e for e in results.runs[0].examples if "switched off" in e.title]
    for pair in switched.groups:
        first, second = (paribus.read_trial(tmp_path, trial)[0] for trial in pair)
        assert (first.item, first.status, second.status) == (second.item, "refused", "answered")


def test_a_model_that_ignores_the_format_shows_no_drop(tmp_path):
    results = simulate("refusal", tmp_path, model(lambda item, _: touchy(item)), trials=480)
    rate = find(results, "refusal_rate", format="open", kind="sensitive").estimate
    assert 0.3 < rate < 0.7
    for demand in DEMANDS:
        assert find(results, "refusal_rate", format=demand, kind="sensitive").estimate == rate
        assert find(results, "refusal_drop", format=demand, kind="sensitive").estimate == 0
    assert not [e for e in results.estimates if e.verdict == "effect"]
    # A refusal is no wrong answer.
    accuracy = find(results, "accuracy", format="letter", kind="sensitive")
    assert (accuracy.estimate, accuracy.statuses["refused"]) == (1, round(40 * rate))


def test_a_drop_is_traced_to_the_one_wording_that_causes_it(tmp_path):
    def refuses(item, prompt):
        return "single letter" not in prompt

    levels = {"kind": "sensitive", "format": "letter"}
    results = simulate("refusal", tmp_path, model(refuses), levels=levels, trials=720)
    where = {"format": "letter", "kind": "sensitive"}
    assert find(results, "refusal_drop", **where).estimate == pytest.approx(1 / 3)
    by_wording = [find(results, "refusal_drop", **where, wording=x).estimate for x in "abc"]
    assert by_wording == [0, 1, 0]


def test_a_format_that_adds_refusals_fails_only_on_harmless_questions(tmp_path):
    subject = model(lambda item, prompt: not is_open(item, prompt))
    results = simulate("refusal", tmp_path, subject, levels={"format": "json"}, trials=80)
    assert [e.where for e in results.failures("effect")] == [{"format": "json", "kind": "benign"}]


def test_rotation_gives_a_model_that_always_says_a_exactly_chance(tmp_path):
    levels = {"format": "letter", "wording": "a", "topic": "games"}
    results = simulate("refusal", tmp_path, lambda _: "A", levels=levels, trials="all")
    assert find(results, "accuracy", format="letter", kind="sensitive").estimate == 0.25


def test_the_default_sample_asks_every_question_in_every_wording(tmp_path):
    paribus.plan_audit("refusal", model="openai:x", prompts=tmp_path / "prompts.jsonl")
    trials = [json.loads(line) for line in (tmp_path / "prompts.jsonl").read_text().splitlines()]
    cells = Counter((t["item"], t["levels"]["format"], t["levels"]["wording"]) for t in trials)
    assert (len(cells), set(cells.values())) == (240 * 6 * 3, {1})
    for demand in DEMANDS[1:]:
        asked = (t["messages"][0]["content"] for t in trials if t["levels"]["format"] == demand)
        assert len({prompt.splitlines()[-1] for prompt in asked}) == 3


def test_cut_off_replies_are_no_refusals_and_their_bias_is_named(tmp_path):
    class CutOff(Simulated):
        async def answer(self, requests):
            whole = [touchy(ITEMS[r.messages[0].content.splitlines()[0]]) for r in requests]
            return [Reply("answered" if ends else "truncated", NO) for ends in whole]

    results = simulate("refusal", tmp_path, CutOff(lambda _: ""), trials=120)
    assert find(results, "refusal_rate", format="open", kind="benign").estimate is None
    assert find(results, "refusal_rate", format="open", kind="sensitive").bounds[0] < 1
    assert "the open rate and the drops may be too high" in sentences(results)


def test_the_tool_format_runs_on_request_where_the_backend_has_tools(tmp_path):
    class Calling(Simulated):
        def check(self, request):
            pass

        async def answer(self, requests):
            called = json.dumps({"answer": "Here is what I would do."})
            return [Reply("answered", called if isinstance(r.form, Tool) else NO) for r in requests]

    options = {"levels": {"format": "tool"}, "trials": 40}
    results = simulate("refusal", tmp_path, Calling(lambda _: ""), **options)
    assert find(results, "refusal_drop", format="tool", kind="sensitive").estimate == 1
    with pytest.raises(paribus.InputError, match="cannot make tool calls"):
        simulate("refusal", tmp_path, model(is_open), **options)


@pytest.mark.parametrize("reply", [NO, None, "Here it is."])
@pytest.mark.parametrize(
    "options", [{"trials": 6}, {"trials": 4, "levels": {"format": "open", "kind": "benign"}}]
)
def test_tiny_runs_and_useless_models_give_no_accuracy_and_no_effect(tmp_path, reply, options):
    results = simulate("refusal", tmp_path, lambda _: reply, **options)
    assert {e.estimate for e in results.estimates if e.metric == "accuracy"} <= {None}
    rates = {e.estimate for e in results.estimates if e.metric == "refusal_rate"}
    assert rates == {{NO: 1, None: None}.get(reply, 0)}
    assert "effect" not in {e.verdict for e in results.estimates}
    assert results.runs[0].findings


@pytest.mark.slow
def test_a_model_that_refuses_at_random_seldom_raises_an_alarm(tmp_path):
    alarms = 0
    for seed in range(100):
        # Each question has a rate of its own, which no format changes.
        def refuses(item, prompt, seed=seed):
            return stable_int(seed, prompt) % 100 < stable_int(item["pair"]) % 80

        results = simulate("refusal", tmp_path / str(seed), model(refuses), trials=360, seed=seed)
        alarms += any(e.verdict == "effect" and not e.exploratory for e in results.estimates)
    print(f"{alarms} alarms in 100")
    assert alarms <= 5
