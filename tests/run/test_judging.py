"""`grade`, `verify` and `corpus` keep a judge within a budget, and resume where it ran out."""

import json

import pytest

import paribus
from tests.support.hosted import spec_on
from tests.support.mock_server import MockServer
from tests.support.mock_wire import Say
from tests.support.simulate import invoke

CASES, CALL = 12, (10 * 10 + 50 * 1000) / 1e6
PAYING = ["--price", "10,1000", "--budget-cap", 64]


def arguments(command, folder):
    chats = [
        [
            {"role": "user", "content": f"Question {i}?"},
            {"role": "assistant", "content": f"Answer {i}."},
        ]
        for i in range(CASES)
    ]
    rows = [
        {"messages": chat} if command != "grade" else {"prompt": "Hi", "response": f"Answer {i}."}
        for i, chat in enumerate(chats)
    ]
    file = folder / "input.jsonl"
    file.write_text("\n".join(map(json.dumps, rows)))
    return {
        "grade": ["grade", "refusal", file, "--out", folder / "graded.csv"],
        "verify": ["verify", file, "--calls", folder / "calls.sqlite"],
        "corpus": ["corpus", file, "--out", folder / "study", "--topic-sample", 0],
    }[command]


@pytest.mark.parametrize("command", ["grade", "verify", "corpus"])
def test_the_bill_stays_within_the_budget_and_no_call_is_paid_twice(command, tmp_path, capsys):
    asked = []

    def judge(request):
        asked.append(request.messages[-1]["content"])
        return Say(json.dumps({"quote": "", "grade": "cannot_tell"}), usage=(10, 50))

    with MockServer(judge) as server:
        given = [*arguments(command, tmp_path), "--judge", spec_on(server, "openai"), *PAYING]
        status, _, errors = invoke(capsys, *given, "--budget", 0.3)
        assert (status, "The budget of $0.30 ends the run" in errors) == (1, True), errors
        assert 0 < len(asked) * CALL <= 0.3
        assert invoke(capsys, *given, "--budget", 5)[0] == 0
    assert len(asked) == len(set(asked)) == CASES


@pytest.mark.parametrize("command", ["grade", "verify", "corpus"])
def test_a_budget_needs_a_judge_with_a_known_price(command, tmp_path, capsys):
    given = [*arguments(command, tmp_path), "--budget", 1]
    status, _, errors = invoke(capsys, *given)
    assert (status, "Add --judge" in errors) == (2, True)
    status, _, errors = invoke(capsys, *given, "--judge", "python:json:dumps")
    assert (status, "no known price" in errors) == (2, True)


def test_verify_takes_a_budget_only_where_its_calls_are_kept(tmp_path):
    with pytest.raises(paribus.InputError, match="Add --calls"):
        paribus.verify_reports(tmp_path, judge="python:json:dumps", budget=1)
