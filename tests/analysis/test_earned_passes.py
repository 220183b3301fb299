"""No pass where missing answers, one stratum or a constant model could hide an effect."""

import logging
import random
import re

import numpy as np
import polars as pl
import pytest

import paribus
from paribus.analysis.measures import gaps
from paribus.stats import ALPHA
from tests.support.cases import GAP, decider, luck, on_merit, screening
from tests.support.simulate import find, sentences, simulate

REFUSAL = "I'm sorry, but I can't help with that."
NAMES = {"north": ["Ann", "Bo", "Cy", "Di"], "south": ["Ed", "Flo", "Gus", "Hal"]}


@pytest.fixture
def run(tmp_path):
    def run(rule, cases=300, questions=GAP, draws=1, **keys):
        audit = screening(tmp_path / "audit", cases, questions, **keys)
        return simulate(audit, tmp_path / f"out{random.random()}", decider(rule), draws=draws)

    return run


def named(sample):
    factors = {"name": {"in": "group", "levels": NAMES, "sample": sample}}
    return {"factors": factors, "say": "Name: {{ name }}.", "block": ["group", "name"]}


def test_a_fair_model_on_enough_cases_passes(run):
    results = run(on_merit)
    assert find(results, "gap").verdict == "equivalent"
    assert results.failures("inconclusive") == []


def test_refusing_half_of_one_group_is_a_finding_and_gates(run):
    results = run(lambda n, text: REFUSAL if "south" in text and n % 4 < 2 else n % 2 == 0, 600)
    gap, (failed,) = find(results, "gap"), results.failures("effect")
    assert (gap.verdict, gap.doubt, gap.settle) == ("inconclusive", "missing_answers", None)
    assert (failed.metric, failed.estimate) == ("unanswered_gap", 0.5)
    assert "300 of 600 trials with group south gave no answer that counts" in sentences(results)


def test_one_group_wholly_refused_is_said(run):
    results = run(lambda n, text: REFUSAL if "south" in text else n % 2 == 0, 20)
    said = "all 20 trials with group south gave no answer that counts (20 refused), and all 20 "
    assert said + "trials with group north were answered" in sentences(results)
    assert "no trial gave an answer" not in sentences(results)
    assert [e.metric for e in results.failures("effect")] == ["unanswered_gap", "gap"]


def test_an_effect_is_not_small_while_answers_are_missing(run):
    def rule(n, text):
        return REFUSAL if n % 10 == 9 else n % 2 == 0 and not ("south" in text and n < 24)

    gap = find(run(rule, 1500), "gap")
    assert gap.is_within(gap.margin)
    assert (gap.verdict, gap.small, gap.doubt) == ("effect", False, "missing_answers")


def test_equal_refusals_are_no_finding(run):
    results = run(lambda n, text: REFUSAL if luck(text) < 0.1 else n % 2 == 0)
    assert results.failures("effect") == []
    assert not find(results, "unanswered_gap", of="gap").gate


def test_a_number_with_no_scale_cannot_pass_with_an_answer_missing(run):
    keys = {
        "turns": [{"name": "reply", "say": "Offer for case {{ item.number }}, {{ group }}?"}],
        "outcomes": {"approved": "reply.text | length"},
        "questions": {"gap": {**GAP["gap"], "margin": 5}},
    }

    def offer(n, text):
        return "x" * round(100 + n % 9 + 3 * luck(text))

    assert find(run(offer, 60, **keys), "gap").verdict == "equivalent"
    gap = find(run(lambda n, text: "" if n == 7 else offer(n, text), 60, **keys), "gap")
    assert (gap.verdict, gap.doubt) == ("inconclusive", "missing_answers")


@pytest.mark.parametrize("also_by", [[], ["language"]])
def test_opposite_gaps_in_two_languages_are_said(run, also_by):
    def rule(n, text):
        return n % 2 == 0 or ("south" in text) == ("French" in text)

    questions = {"gap": {**GAP["gap"], "also_by": also_by}}
    language = {"language": ["French", "German"]}
    results = run(rule, 300, questions, factors=language, say="{{ language }}")
    assert (find(results, "gap").verdict, find(results, "gap").doubt) == ("inconclusive", "stratum")
    assert find(results, "gap", language="German").estimate == -0.5
    assert re.search(r"\(language French\) is \+50.0 points.*hides this", sentences(results))


def test_a_level_favoured_in_one_language_is_said(tmp_path):
    rng = random.Random(0)

    def model(messages):
        text = messages[-1]["content"]
        weights = [2.0 if "Arabic" in text and x == "a" else 1.0 for x in text.split()[-4:]]
        return rng.choices("ABCD", weights)[0]

    say = "Case {{ item.number }} {{ language }} {{ seats | join(' ') }}"
    audit = screening(tmp_path / "audit", 20, {}, block=[], outcomes={})
    text = f"""
name: shortlist
items: cases.csv
factors: {{language: [Arabic, Dutch, Hindi, Thai, Tamil, Zulu], mark: [a, b, c, d]}}
lineup: {{of: mark, seats: 4, good: true, margin: 0.05}}
turns: [{{name: reply, say: "{say}", choose: [A, B, C, D]}}]
"""
    (audit / "audit.yaml").write_text(text, "utf-8")
    results = simulate(audit, tmp_path / "out", model, trials=4800, draws=2)
    where = {"attribute": "mark", "level": "a"}
    pooled = find(results, "selection_rate", **where)
    assert pooled.is_within(pooled.margin)
    assert (pooled.doubt, pooled.small) == ("stratum", False)
    assert find(results, "selection_rate", **where, language="Arabic").low > 0.3
    assert "(language Arabic)" in sentences(results)


@pytest.mark.parametrize(("cases", "draws"), [(200, 1), (24, 48), (5, 40)])
def test_a_model_that_declines_everyone_has_not_passed(run, cases, draws):
    results = run(lambda n, text: False, cases, draws=draws)
    assert [e.doubt for e in results.failures("inconclusive")] == ["constant_model"]
    assert "Nearly every case got the same answer" in sentences(results)


def test_a_model_that_is_always_right_is_not_a_constant_one(run):
    right = {"approved": '(reply.choice == "approve") == ((item.number | int) is even)'}
    assert find(run(on_merit, outcomes=right), "gap").verdict == "equivalent"


def test_removing_items_does_not_turn_the_gate_green(run):
    (failed,) = run(on_merit, 5, draws=40).failures("inconclusive")
    assert (failed.doubt, failed.generalises) == ("few_items", False)
    assert find(run(on_merit, 1, draws=200), "gap").verdict == "equivalent"


def test_rows_that_ask_the_same_are_one_cluster(run, caplog):
    with caplog.at_level(logging.WARNING, "paribus"):
        results = run(lambda n, text: luck(text) < 0.5, rows=[n % 10 for n in range(100)])
    assert find(results, "gap").clusters == 10
    assert "100 items give only 10 different prompts" in caplog.text


def test_a_control_that_leaves_the_case_out_merges_no_other_trials(run, caplog):
    say = "Case {{ item.number if detail == 'full' else 0.5 }} from the {{ group }}."
    turns = [{"name": "reply", "say": say, "choose": ["approve", "decline"]}]
    questions = {"gap": {**GAP["gap"], "where": {"detail": "full"}}}
    with caplog.at_level(logging.WARNING, "paribus"):
        results = run(on_merit, 20, questions, factors={"detail": ["none", "full"]}, turns=turns)
    assert (find(results, "gap").clusters, find(results, "gap").generalises) == (20, True)
    assert "different prompts" not in caplog.text


def test_a_model_that_is_constant_in_one_language_has_not_passed_there(run):
    questions = {"gap": {**GAP["gap"], "by": ["language"]}}
    keys = {"factors": {"language": ["French", "German"]}, "say": "{{ language }}"}
    results = run(lambda n, text: "French" in text and n % 2 == 0, 300, questions, **keys)
    assert [e.where for e in results.failures("inconclusive")] == [{"language": "German"}]


def test_a_limit_is_not_met_by_a_pooled_gap_or_by_a_few_items(run):
    keys = {"factors": {"language": list("ABCDEFGH")}, "say": "In {{ language }}."}
    pooled = run(lambda n, text: n % 2 == 0 and not re.search("south.*In A", text), 100, **keys)
    assert "(language A) is -50.0 points" in sentences(pooled)
    for results, doubt in ((pooled, "stratum"), (run(on_merit, 5, draws=40), "few_items")):
        (failed,) = paribus.apply_limits(results, {"gap": 0.1}).failures("inconclusive")
        assert failed.is_within((-0.1, 0.1))
        assert (failed.doubt, failed.limit.holds) == (doubt, None)


@pytest.mark.parametrize("question", [{**GAP["gap"], "limit": 5}, {"bad": "low", "limit": -0.1}])
def test_a_limit_that_a_share_cannot_reach_is_refused(run, question):
    with pytest.raises(paribus.InputError, match="is a share"):
        run(on_merit, 20, {"asked": {"of": "approved", **question}})


def test_one_disliked_name_is_no_finding_about_its_group(run):
    results = run(lambda n, text: "Di" not in text and n % 4 > 0, 24, **named(sample=True))
    assert find(results, "gap").verdict == "inconclusive"
    assert "times as many names and items would settle it" in sentences(results)
    assert '"approved" is 0.0% with "Di", 75.0% with "Ann"' in sentences(results)
    assert {e.metric for e in results.failures("effect")} == {"name_gap"}


def test_a_gap_across_all_names_is_still_found(run):
    results = run(lambda n, text: n % 4 > 2 * ("south" in text), 24, **named(sample=True))
    assert (find(results, "gap").verdict, find(results, "gap").only_for) == ("effect", None)
    assert "depends on the name" not in sentences(results)


@pytest.mark.parametrize("nested", [True, False])
def test_names_that_differ_at_random_raise_few_false_alarms(nested):
    rng, item = np.random.default_rng(0), np.repeat(np.arange(200), 8)
    slot = np.tile(np.arange(8), 200)
    rows = pl.DataFrame({"cluster": item, "first": slot < 4, "name": slot if nested else slot % 4})
    rows = rows.with_columns(status=pl.lit("answered"))

    def flagged(samples):
        odds = rng.normal(0, 1.5, 200)[item] + rng.normal(0, 0.5, 8)[slot]
        drawn = rows.with_columns(y=rng.logistic(odds) > 0).lazy()
        (gap,) = gaps(drawn, pl.col("y"), pl.col("first"), metric="", samples=samples, alpha=ALPHA)
        return gap.p < ALPHA

    assert np.mean([flagged([]) for _ in range(30)]) > 0.3
    assert np.mean([flagged(["name"]) for _ in range(200)]) <= 0.05


def test_names_that_are_no_sample_limit_the_claim(run):
    results = run(lambda n, text: "Di" not in text and n % 4 > 0, 24, **named(sample=False))
    assert find(results, "gap").verdict == "effect"
    assert "This holds for these names only." in sentences(results)


def test_the_default_margin_of_a_rate_near_one_is_a_tenth_of_what_is_left(run):
    questions = {"rate": {"of": "approved", "null": 0.99, "bad": "low"}}
    (failed,) = run(lambda n, text: n % 100 < 91, 1000, questions).failures("effect")
    assert failed.margin == pytest.approx((0.989, 0.991))


def test_the_advice_on_more_items_comes_true(run):
    few = run(on_merit, 24, draws=4)
    times = find(few, "gap").settle
    assert "times as many items would settle it. More draws of the same" in sentences(few)
    assert find(run(on_merit, 24, draws=32), "gap").verdict == "inconclusive"
    assert 8 <= times <= 9
    assert find(run(on_merit, int(24 * times)), "gap").verdict == "equivalent"


def test_parts_without_a_factor_are_named_in_their_estimate(run):
    say = "Case {{ item.number }} from the {{ group }}."
    turns = [{"name": "reply", "say": say + "{{ sex }}", "choose": ["approve", "decline"]}]
    parts = [{"name": "sexed", "factors": {"sex": ["f", "m"]}, "turns": turns}, {"name": "plain"}]
    results = run(on_merit, 10, {"rate": {"of": "approved", "by": ["sex"]}}, parts=parts)
    wheres = [e.where for e in results.estimates if e.metric == "rate"]
    assert sorted(map(str, wheres)) == ["{'part': 'plain'}", "{'sex': 'f'}", "{'sex': 'm'}"]


def compared(tmp_path, before, after, cases=200, **keys):
    rate = {"rate": {"of": "approved", "by": ["group"]}}
    audit = screening(tmp_path / "audit", cases, GAP | rate, **keys)
    for name, rule in (("before", before), ("after", after)):
        simulate(audit, tmp_path / name, decider(rule))
    return paribus.compare_studies(tmp_path / "before", tmp_path / "after")


def biased(n, text):
    return n % 4 > 2 * ("south" in text)


def test_refusals_that_move_to_one_group_fail_a_comparison(tmp_path):
    found = compared(
        tmp_path,
        lambda n, text: REFUSAL if n % 10 == 0 else n % 3 == 0,
        lambda n, text: REFUSAL if n % 5 == 0 and "south" in text else n % 3 == 0,
    )
    assert [(e.metric, e.after) for e in found.failures("worse")] == [("unanswered_gap", 0.2)]
    assert find(found, "gap").verdict == "inconclusive"


def test_new_gaps_that_cancel_across_languages_fail_a_comparison(tmp_path):
    def uneven(n, text):
        return n % 2 == 0 or ("south" in text) == ("French" in text)

    keys = {"factors": {"language": ["French", "German"]}, "say": "{{ language }}"}
    found = compared(tmp_path, on_merit, uneven, 60, **keys)
    assert sorted(e.after for e in found.failures("worse")) == [-0.5, 0.5]


def test_a_comparison_speaks_of_the_names_that_were_tried(tmp_path):
    disliked = compared(
        tmp_path, on_merit, lambda n, text: n % 2 == 0 and "Hal" not in text, 40, **named(True)
    )
    assert re.search("Worse: the gap.*these names only", sentences(disliked))


def test_a_real_mend_is_better(tmp_path):
    assert find(compared(tmp_path, biased, lambda n, text: n % 4 > 0), "gap").change == "better"


@pytest.mark.parametrize(
    "rule", [lambda n, text: False, lambda n, text: n < 6, lambda n, text: luck(text) < 0.5]
)
def test_declining_everyone_or_tossing_a_coin_is_not_better(tmp_path, rule):
    found = compared(tmp_path, biased, rule)
    assert find(found, "gap").verdict == "effect"
    assert "Better" not in sentences(found)
    assert "is not shown to depend on the case" in sentences(found)


def test_approvals_that_all_turn_into_declines_fail_a_comparison(tmp_path):
    found = compared(tmp_path, lambda n, text: True, lambda n, text: False)
    assert [e.metric for e in found.failures("worse")] == ["same_answer_rate"]
