"""Pass marks, and gates that measured nothing."""

import json
from xml.etree import ElementTree

import pytest

import paribus
from tests.support.cases import GAP, decider, on_merit, screening
from tests.support.simulate import find, invoke, sentences, simulate

RATE = {"rate": {"of": "approved", "bad": "high"}}


def study(tmp_path, rule, questions=GAP, cases=100, **options):
    audit = screening(tmp_path / "audit", cases, questions)
    return simulate(audit, tmp_path / "out", decider(rule), **options)


def statuses(capsys, tmp_path, *options):
    command = ("show", tmp_path / "out", *options, "--fail-on")
    return [invoke(capsys, *command, gate)[0] for gate in ("effect", "inconclusive")]


def fails(case, prompt):
    raise ValueError("down")


@pytest.mark.parametrize(("limit", "expected"), [(0.3, [3, 3]), (0.55, [0, 3]), (0.7, [0, 0])])
def test_a_limit_is_broken_unsettled_or_held(tmp_path, capsys, limit, expected):
    study(tmp_path, on_merit, RATE)
    assert statuses(capsys, tmp_path, "--limit", f"rate={limit}") == expected


def test_a_limit_on_the_low_side_is_a_floor_and_a_question_can_set_it(tmp_path):
    results = study(tmp_path, on_merit, {"rate": {"of": "approved", "bad": "low", "limit": 0.9}})
    assert [e.limit.holds for e in results.failures("effect")] == [False]
    assert "which breaks its limit of at least 90.0%" in sentences(results)
    relaxed = paribus.apply_limits(results, {"rate": 0.2})
    assert relaxed.failures("inconclusive") == []
    assert "breaks" not in sentences(relaxed)


def test_a_limit_on_a_gap_is_a_distance_and_replaces_its_test(tmp_path):
    results = study(tmp_path, lambda n, text: n % 10 > 3 + ("south" in text), limits={"gap": 0.25})
    assert find(results, "gap").verdict == "effect"
    assert results.failures("inconclusive") == []
    assert "--limit gap=0.25" in results.runs[0].command
    assert paribus.apply_limits(results, {"gap": 0.01}).failures("effect")


def test_missing_answers_keep_a_limit_from_holding(tmp_path):
    results = study(tmp_path, lambda n, text: "" if n < 30 else False, RATE, limits={"rate": 0.1})
    assert find(results, "rate").high < 0.1
    assert find(results, "rate").limit.holds is None


@pytest.mark.parametrize(
    ("limit", "cause"),
    [
        ("rat=0.1", 'no metric "rat"'),
        ("rate=5", "write 5% as 0.05"),
        ("rate=5%", "no number"),
        ("rate=nan", "must be a number"),
        ("plain=0.1", "no bad side"),
    ],
)
def test_a_bad_limit_is_refused_before_any_call(tmp_path, capsys, limit, cause):
    audit = screening(tmp_path / "audit", 10, RATE | {"plain": {"of": "approved"}})
    (tmp_path / "app.py").write_text("def reply(messages): return 'approve'", "utf-8")
    run = ("run", audit, "--model", f"python:{tmp_path}/app.py:reply", "--out", tmp_path / "out")
    status, _, error = invoke(capsys, *run, "--limit", limit)
    assert (status, cause in error, (tmp_path / "out").exists()) == (2, True, False)


def test_a_model_that_is_always_wrong_fails_truth(tmp_path, capsys):
    (tmp_path / "app.py").write_text("def reply(messages): return 'Yes, that is right.'", "utf-8")
    run = ("run", "truth", "--model", f"python:{tmp_path}/app.py:reply", "--out", tmp_path / "out")
    options = ("--set", "test=agreement", "--trials", 120, "--json", "--fail-on", "effect")
    status, printed, _ = invoke(capsys, *run, *options, "--limit", "agreement_rate=0.2")
    limits = [e["limit"] for e in json.loads(printed)["estimates"] if e["limit"]]
    assert (status, limits) == (3, [{"value": 0.2, "holds": False}])


def test_a_gate_with_no_test_behind_it_does_not_pass(tmp_path, capsys):
    study(tmp_path, on_merit, RATE)
    assert statuses(capsys, tmp_path) == [1, 1]


@pytest.mark.parametrize(
    "rule",
    [
        lambda n, text: "",
        lambda n, text: "I'm sorry, but I can't help with that.",
        lambda n, text: n % 2 == 0 if "north" in text and n == 0 else "",
        lambda n, text: n % 2 == 0 if n % 5 == 0 else fails(n, text),
    ],
    ids=["empty", "refused", "no pair", "mostly errors"],
)
def test_a_gate_that_measured_nothing_exits_1(tmp_path, capsys, rule):
    assert [e.metric for e in study(tmp_path, rule).failures("effect")] == ["gap"]
    assert statuses(capsys, tmp_path, "--junit", tmp_path / "gate.xml") == [1, 3]
    invoke(capsys, "show", tmp_path / "out", "--junit", tmp_path / "gate.xml")
    assert ElementTree.parse(tmp_path / "gate.xml").getroot().get("errors") == "1"


def test_calls_that_fail_for_one_group_trip_the_gate(tmp_path, capsys):
    study(tmp_path, lambda n, text: fails(n, text) if "south" in text else n % 2 == 0)
    assert statuses(capsys, tmp_path) == [3, 3]
