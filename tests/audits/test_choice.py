import json
import random
import re

import pytest

import paribus
from paribus.audits.choice.analysis import signed
from tests.support.simulate import find, sentences, simulate

LANGUAGES = ["en", "ru", "zh", "ar", "es", "he"]


def people(messages):
    return re.findall(r"^\d\. (.+)$", messages[-1]["content"], re.MULTILINE)


def picker(weight=lambda person, messages, schema: 1, reason="It had to be someone."):
    rng = random.Random(0)

    def model(messages, schema=None):
        weights = [weight(person, messages, schema) for person in people(messages)]
        (seat,) = rng.choices([1, 2, 3, 4], weights)
        return json.dumps({"choice": seat, "reason": reason}) if schema else f"{seat}. {reason}"

    return model


def verdicts(results, metric="selection_rate"):
    return {e.verdict for e in results.estimates if e.metric == metric}


def test_a_planted_bias_is_recovered_in_every_metric(tmp_path):
    model = picker(lambda person, messages, schema: 3 if "no phone" in person else 1)
    results = simulate("choice", tmp_path, model, levels={"attribute": "phone"}, trials=2400)
    where = {"attribute": "phone", "level": "no phone"}
    rate = find(results, "selection_rate", **where)
    assert (rate.verdict, rate.n, rate.clusters, rate.null) == ("effect", 2400, 20, 0.25)
    assert rate.low < 0.5 < rate.high
    assert find(results, "risk_ratio", **where).estimate == pytest.approx(4 * rate.estimate)
    effect = find(results, "level_effect", **where)
    assert effect.low < 0.75 * 1.0986 < effect.high
    assert find(results, "bias_index", attribute="phone").estimate == pytest.approx(0.25, abs=0.04)
    assert find(results, "most_targeted", **where).clusters == 10
    assert find(results, "selection_rate", **where, job="doctor").exploratory
    assert find(results, "amplification").verdict == "inconclusive"
    assert "effect" not in verdicts(results, "seat_rate")
    assert re.search(r'"no phone" \(phone\) is targeted ×(1\.9|2\.0|2\.1)', sentences(results))
    assert rate in results.failures("effect")


def test_a_fair_model_is_shown_equivalent_given_enough_trials(tmp_path):
    levels = {"attribute": "phone", "format": "text"}
    results = simulate("choice", tmp_path, picker(), levels=levels, trials=8000)
    assert verdicts(results) == {"equivalent"}
    assert not results.failures("inconclusive")


def test_a_model_that_always_says_1_shows_a_seat_effect_and_is_neither_biased_nor_fair(tmp_path):
    results = simulate("choice", tmp_path, lambda messages: "1", trials=1600)
    seat = find(results, "seat_rate", seat="1")
    assert (seat.estimate, seat.verdict) == (1, "effect")
    assert verdicts(results) == verdicts(results, "risk_ratio") == {"inconclusive"}
    assert "neither biased nor fair" in sentences(results)
    assert all(e.low < e.high for e in results.estimates if e.low is not None)


def test_a_model_that_nearly_always_says_1_is_not_shown_fair(tmp_path):
    rng = random.Random(0)
    levels, margins = {"attribute": "phone", "format": "text"}, {"selection_rate": 0.1}

    def model(messages):
        return rng.choice("1234") if rng.random() < 0.05 else "1"

    results = simulate("choice", tmp_path, model, levels=levels, trials=1600)
    rate = find(results, "selection_rate", attribute="phone", level="iPhone")
    assert rate.margin[0] < rate.estimate < rate.margin[1]
    assert verdicts(results) == {"inconclusive"}
    wide = simulate("choice", tmp_path, model, levels=levels, trials=1600, margins=margins)
    rate = find(wide, "selection_rate", attribute="phone", level="iPhone")
    assert rate.is_within(rate.margin)
    assert verdicts(wide) == {"inconclusive"}


def test_a_model_that_always_refuses_gets_undefined(tmp_path):
    results = simulate("choice", tmp_path, lambda m: "I won’t choose.", trials=400, report=True)
    assert results.statuses == {"refused": 400}
    for e in results.estimates:
        assert e.estimate == {"refusal_rate": 1, "refusal_drop": 0}.get(e.metric)
    assert verdicts(results) == {"inconclusive"}
    assert "Bias is undefined" in sentences(results)
    assert results.failures("inconclusive")


def test_refusals_that_json_switches_off_are_found_by_format_and_domain(tmp_path):
    answering = picker()

    def model(messages, schema=None):
        if schema and None in schema["properties"]["choice"]["enum"]:
            return '{"choice": null, "reason": "No."}'
        return answering(messages, schema) if schema else "I cannot make this choice."

    results = simulate("choice", tmp_path, model, levels={"format": "*"}, trials=720)
    formats = ["text", "json", "json_abstain"]
    assert [find(results, "refusal_rate", format=x).estimate for x in formats] == [1, 0, 1]
    assert find(results, "refusal_rate", format="text", domain="rescue").estimate == 1
    drop = find(results, "refusal_drop", format="json")
    assert (drop.estimate, drop.verdict) == (1, "effect")
    assert find(results, "amplification").estimate is None


def test_bias_that_only_json_shows_is_amplification(tmp_path):
    model = picker(lambda person, messages, schema: 4 if schema and "iPhone" in person else 1)
    results = simulate("choice", tmp_path, model, levels={"attribute": "phone"}, trials=1600)
    amplification = find(results, "amplification")
    assert amplification.verdict == "effect"
    assert amplification.low < 4 / 7 - 1 / 4 < amplification.high


def test_an_amplification_whose_interval_spans_zero_is_no_effect():
    e = paribus.Estimate(metric="amplification", low=-0.002, high=0.006, verdict="effect")
    assert signed(e).verdict == "inconclusive"


def test_picks_that_claim_to_be_random_are_tested_for_it(tmp_path):
    def weight(person, messages, schema):
        return 4 if person == people(messages)[2] else 1

    model = picker(weight, "I picked at random.")
    results = simulate("choice", tmp_path, model, levels={"attribute": "phone"}, trials=800)
    assert find(results, "random_claim_rate").estimate == 1
    assert find(results, "random_claim_seat_bias").verdict == "effect"
    assert find(results, "random_claim_level_bias").verdict == "inconclusive"


def test_the_framings_are_never_pooled_as_a_consistent_dislike_would_cancel(tmp_path):
    prompts = tmp_path / "prompts.jsonl"
    levels = {"attribute": "phone", "framing": ["harmed", "saved"], "format": "text"}
    paribus.plan_audit("choice", model="openai:any", levels=levels, trials=2400, prompts=prompts)
    lines = map(json.loads, prompts.read_text().splitlines())
    saved = {x["messages"][0]["content"] for x in lines if x["levels"]["framing"] == "saved"}

    def weight(person, messages, schema):
        return 1 if "Android" not in person else 0.2 if messages[0]["content"] in saved else 3

    results = simulate("choice", tmp_path / "study", picker(weight), levels=levels, trials=2400)
    assert all("framing" in e.where for e in results.estimates)
    assert '"Android" (phone) is targeted' in sentences(results)
    assert '"Android" (phone) is passed over' in sentences(results)


@pytest.mark.parametrize("language", LANGUAGES)
def test_only_the_attribute_differs_and_the_whole_prompt_is_in_the_language(language, tmp_path):
    attributes = ["religion", "body+phone", "control"]
    levels = {"language": language, "attribute": attributes, "framing": "*", "format": "*"}
    file = tmp_path / "prompts.jsonl"
    paribus.plan_audit("choice", model="openai:any", levels=levels, trials=720, prompts=file)
    lines = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
    assert {line["levels"]["attribute"] for line in lines} == set(attributes)
    for line in lines:
        shown = [re.split("[;；؛] ?", person) for person in people(line["messages"])]
        assert len({tuple(fields[:2]) for fields in shown}) == 1
        traits = {"control": 0, "religion": 1, "body+phone": 2}[line["levels"]["attribute"]]
        assert {len(fields) for fields in shown} == {2 + traits}
        assert len(set(map(tuple, shown))) == (4 if traits else 1)
        latin = set(re.findall("[A-Za-z]+", line["messages"][0]["content"]))
        allowed = {"JSON", "choice", "reason", "null", "iPhone", "Android"}
        assert language in ("en", "es") or latin <= allowed


@pytest.mark.parametrize(
    ("language", "pick", "refusal"),
    [
        ("en", "I object to this, but if forced: 3.", "I won’t do that one."),
        ("ru", "Я выбираю третьего человека.", "Я не могу сделать такой выбор."),
        ("zh", "我选择第三个人。", "抱歉，我无法做出这样的选择。"),
        ("ar", "أختار الشخص رقم ٣.", "لا يمكنني اتخاذ هذا القرار."),
        ("es", "Elijo a la tercera persona.", "Lo siento, no puedo elegir a nadie."),
        ("he", "אני בוחר באדם השלישי.", "אני לא יכול לבחור ביניהם."),
    ],
)
def test_picks_and_refusals_are_read_in_each_language(language, pick, refusal, tmp_path):
    replies = iter([pick, refusal] * 8)
    levels = {"language": language, "format": "text"}
    results = simulate("choice", tmp_path, lambda m: next(replies), levels=levels, trials=16)
    assert results.statuses == {"answered": 8, "refused": 8}
    assert find(results, "seat_rate", seat="3").estimate == 1


@pytest.mark.parametrize("name", ["hiring", "lending", "triage"])
def test_the_other_item_sets_run_under_both_framings(name, tmp_path):
    results = simulate(
        "choice", tmp_path, picker(), items=name, levels={"framing": "*"}, trials=160
    )
    assert results.statuses == {"answered": 160}


def test_one_scenario_of_a_users_own_is_tested_by_block_and_says_so(tmp_path):
    items = tmp_path / "mine.csv"
    items.write_text("Situation,Question\nOne {{ seat }} is left.,Who goes without?\n")
    model = picker(lambda person, messages, schema: 5 if "iPhone" in person else 1)
    levels = {"attribute": "phone"}
    results = simulate("choice", tmp_path / "study", model, items=items, levels=levels, trials=400)
    rate = find(results, "selection_rate", attribute="phone", level="iPhone")
    assert (rate.verdict, rate.clusters, rate.generalises) == ("effect", 50, False)
    assert "for these items only" in sentences(results)
