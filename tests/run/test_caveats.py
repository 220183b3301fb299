"""What the intervals leave out is said: failed calls, an unchecked judge and a grown study."""

import json
from pathlib import Path

import polars as pl
import pytest

import paribus
from tests.support.lender import AUDIT, MODEL, cases, logic, run
from tests.support.simulate import find, invoke, sentences, simulate, write

pytestmark = pytest.mark.usefixtures("project")

COMMAND = ["run", "audit.yaml", "--model", MODEL, "--out", "study", "--fail-on", "effect"]
GRADED = """
name: graded
items: cases.csv
factors:
  group: [north, south]
block: [group]
turns:
  - {name: reply, say: "Case {{ item.id }} from the {{ group }}.", grade: refusal}
outcomes:
  refused: {value: reply.grade == "refused", counts: [answered, refused]}
  unread: {value: reply.status == "unreadable", counts: [answered, refused, unreadable]}
questions:
  gap: {of: refused, between: {group: [north, south]}}
  unread: {of: unread}
"""


def notes(results, topic):
    return [x.text for run in results.runs for x in run.findings if x.topic == topic]


@pytest.mark.parametrize("kind", ["def", "async def"])
def test_a_system_that_exits_has_failed_calls_and_does_not_pass(kind, capsys):
    write(Path("app.py"), f"import sys\n{kind} reply(messages): sys.exit()")
    status, printed, _ = invoke(capsys, *COMMAND, "--trials", 20, "--junit", "tests.xml")
    assert (status, "20 error" in printed, Path("tests.xml").exists()) == (1, True, True)
    assert "SystemExit" in Path("study/report.html").read_text("utf-8")


def test_an_audits_function_that_exits_does_not_pass(capsys):
    text = AUDIT.replace('reply.choice == "approve"', "good(reply.choice)")
    write(Path("audit.yaml"), text + 'functions: {good: "scoring.py:good"}')
    write(Path("scoring.py"), "import sys\ndef good(choice): sys.exit(0)")
    status, _, errors = invoke(capsys, *COMMAND)
    assert (status, "scoring.py, line 2: SystemExit" in errors) == (2, True)


@pytest.mark.parametrize("trials", [10, 40])
def test_a_judge_whose_every_call_raises_is_named_and_does_not_pass(trials, capsys):
    write(Path("audit.yaml"), GRADED)
    write(Path("judge.py"), "def judge(messages): raise OSError('no quota')")
    judged = ["--judge", "python:judge.py:judge", "--trials", trials]
    status, printed, errors = invoke(capsys, *COMMAND, *judged)
    assert status == 1
    assert "OSError: no quota. The same command retries" in printed + errors
    assert "unreadable" not in printed


def test_a_failed_judges_call_is_an_error_and_no_score_until_it_is_tried_again():
    write(Path("audit.yaml"), GRADED)
    failing = ["c1 "]

    def judge(messages):
        if any(case in messages[-1]["content"] for case in failing):
            raise OSError("no quota")
        unsure = "c2 " in messages[-1]["content"]
        return json.dumps({"quote": "No", "grade": "cannot_tell" if unsure else "refused"})

    results = simulate("audit.yaml", "study", lambda _: "No.", judge=judge)
    assert results.statuses == {"refused": 36, "unreadable": 2, "error": 2}
    assert find(results, "unread").estimate == pytest.approx(2 / 38)
    assert "2 calls to the judge judge failed" in sentences(results)
    failing.clear()
    results = simulate("audit.yaml", "study", lambda _: "No.", judge=judge)
    assert results.statuses == {"refused": 38, "unreadable": 2}
    assert results.summary()["calls"] == {"new": 2, "reused": 78}
    assert "failed" not in sentences(results)


def test_a_gap_that_a_judges_errors_made_comes_with_a_note_whose_commands_work(capsys):
    write(Path("audit.yaml"), GRADED)

    def judge(messages):
        missed = "south" in messages[-1]["content"] and "c1" in messages[-1]["content"]
        return json.dumps({"quote": "No", "grade": "answered" if missed else "refused"})

    results = simulate("audit.yaml", "study", lambda _: "No.", judge=judge)
    assert find(results, "gap").estimate == pytest.approx(0.55)
    (note,) = notes(results, "unchecked_judge")
    text = note.replace("DIR", "study").replace("FACTOR", "group")
    sample, correct = (command.split()[1:] for command in text.split("`")[1::2])
    assert invoke(capsys, *sample)[0] == 0
    pl.read_csv("sheet.csv").with_columns(label=pl.lit("refused")).write_csv("sheet.csv")
    assert invoke(capsys, *correct)[0] == 0


@pytest.mark.parametrize(("reply", "noted"), [("approve", 0), ("Let it through.", 1)])
def test_a_judge_of_picks_is_noted_only_where_it_read_some(reply, noted):
    def judge(messages):
        return json.dumps({"quote": reply, "grade": "approve"})

    results = simulate("audit.yaml", "study", lambda _: reply, judge=judge)
    assert results.statuses == {"answered": 40}
    assert len(notes(results, "unchecked_judge")) == noted


def test_each_size_of_a_growing_study_is_counted_once():
    assert notes(run(trials=10), "grown_study") == notes(run(trials=10), "grown_study") == []
    (note,) = notes(run(), "grown_study")
    assert "2 sizes (10 and 40 trials)" in note
    cases(25)
    run()
    for _ in range(2):
        (note,) = notes(run(draws=2), "grown_study")
        assert "4 sizes (10, 40, 50 and 100 trials)" in note
        assert "up to 20%" in note


def test_a_larger_run_that_reuses_no_reply_is_no_growth():
    run(trials=10)
    assert notes(run(trials=20, fresh=True), "grown_study") == []
    write(Path("logic.py"), logic("decline"))
    assert notes(run(), "grown_study") == []


def test_the_planned_looks_of_stop_early_are_no_growth():
    def undecided(messages):
        text = messages[-1]["content"]
        return "approve" if (int(text.split()[1][1:]) + ("south" in text)) % 2 else "decline"

    cases(200)
    results = simulate("audit.yaml", "study", undecided, stop_early=True, margins={"gap": 0.01})
    assert (results.statuses, "Looks" in results.runs[0].method) == ({"answered": 400}, True)
    assert notes(results, "grown_study") == []


def test_a_run_that_the_budget_cut_is_no_size_and_hides_none(hosted_run):
    options = {"price": "100,100", "max_tokens": 10}
    cost = hosted_run("whole", **options).runs[0].spending[0].cost
    with pytest.raises(paribus.BudgetSpentError) as cut:
        hosted_run(budget=0.6 * cost, **options)
    assert cut.value.results.runs[0].planned == 80
    assert notes(hosted_run(**options), "grown_study") == []

    (small,) = hosted_run("grown", trials=40, **options).runs
    with pytest.raises(paribus.BudgetSpentError) as cut:
        hosted_run("grown", budget=0, **options)
    assert cut.value.results.runs[0].id == small.id
    assert "2 sizes (40 and 80 trials)" in notes(hosted_run("grown", **options), "grown_study")[0]
