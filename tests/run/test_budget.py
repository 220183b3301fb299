"""Budgets, held against the bill that the server itself keeps."""

import json
import os
import pty
import subprocess
import time

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

import paribus
from paribus.run.budget import REPLY_CAP, BudgetSpentError
from tests.support.hosted import converse, spec_on
from tests.support.mock_server import Faults
from tests.support.mock_wire import Say
from tests.support.simulate import command, invoke, sentences

PRICE = "10,1000"
CALL = (10 * 10 + 5 * 1000) / 1e6
"""What the mock's usual reply costs."""


class Biller:
    """Writes replies of some length, cut at the cap, and adds up what they cost."""

    def __init__(self, length):
        self.length, self.bill = length, 0.0

    def __call__(self, asked):
        read = sum(len(message["content"]) for message in asked.messages) // 3
        written = min(self.length, asked.body.get("max_tokens", self.length))
        self.bill += (10 * read + 1000 * written) / 1e6
        ending = "stop" if written == self.length else "length"
        return Say(converse(asked), ending, usage=(read, written))


def spent(run, **options):
    with pytest.raises(BudgetSpentError) as caught:
        run(**options)
    return caught.value


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    share=st.floats(0.02, 0.3),
    length=st.sampled_from([50, 1000, 10**6]),
    cap=st.sampled_from([None, 2000]),
    drop=st.sampled_from([0, 0.2]),
    batch=st.booleans(),
)
@example(share=0.3, length=10**6, cap=2000, drop=0.5, batch=False)
def test_the_bill_never_passes_the_budget(
    server, hosted_run, tmp_path_factory, share, length, cap, drop, batch
):
    server.decide = biller = Biller(length)
    server.faults = Faults(drop=drop, bills_drops=True)
    budget = share * 40 * min(length, cap or REPLY_CAP) / 1000
    options = {"judge": spec_on(server, name="judge"), "price": [PRICE, f"judge={PRICE}"]}
    options |= {"out": tmp_path_factory.mktemp("study"), "max_tokens": cap, "batch": batch}
    for _ in range(2):
        spent(hosted_run, budget=budget, **options)
    assert biller.bill * (0.5 if batch else 1) <= budget


def test_a_spent_budget_gives_the_findings_of_a_smaller_sample_and_resumes(server, hosted_run):
    options = {"judge": spec_on(server, name="judge"), "price": [PRICE, f"judge={PRICE}"]}
    options |= {"max_tokens": 5}
    error = spent(hosted_run, budget=100 * CALL, **options)
    (run,) = error.results.runs
    trials = sum(run.statuses.values())
    assert 80 * CALL < server.calls * CALL <= 100 * CALL
    assert (run.planned, trials % 2) == (80, 0)
    assert trials >= 20
    assert run.findings[0].text.startswith("These findings are partial")
    assert "larger --budget" in str(error)

    finished = hosted_run(budget=100, **options)
    assert server.calls == 200
    assert "partial" not in sentences(finished)
    assert [(s.calls, s.cost) for s in finished.runs[0].spending] == [
        (120, pytest.approx(120 * CALL)),
        (80, pytest.approx(80 * CALL)),
    ]
    assert hosted_run(budget=0, **options).runs[0].spending == finished.runs[0].spending
    assert hosted_run("smaller", trials=trials, **options).estimates == run.estimates


def test_a_budget_caps_open_replies_without_changing_their_keys(server, hosted_run):
    server.decide = Biller(REPLY_CAP + 1)
    assert hosted_run(price=PRICE, budget=1000, trials=4).statuses == {"truncated": 4}
    assert server.last.body["max_tokens"] == REPLY_CAP
    hosted_run(price=PRICE, budget=1000, trials=4)
    assert server.calls == 2
    assert "truncated" not in hosted_run(price=PRICE, trials=4).statuses
    assert "max_tokens" not in server.last.body
    hosted_run(price=PRICE, budget=1000, trials=4)
    assert server.calls == 2 + 6


def test_a_reply_cut_by_the_budgets_cap_is_asked_for_again_under_a_larger_one(server, hosted_run):
    server.decide = Biller(100)
    options = {"price": PRICE, "budget": 1000, "trials": 4}
    assert hosted_run(budget_cap=99, **options).statuses == {"truncated": 4}
    assert "truncated" not in hosted_run(budget_cap=100, **options).statuses


def test_a_reply_cut_to_fit_the_last_of_the_money_is_no_result(server, hosted_run):
    server.decide = biller = Biller(1000)
    assert not spent(hosted_run, price=PRICE, budget=0.6).results.runs
    assert (server.calls, server.last.body["max_tokens"]) == (1, 512)
    assert "truncated" not in hosted_run(price=PRICE, budget=1000, trials=2).statuses
    assert biller.bill > 3.5


def test_an_unknown_price_is_unknown_until_it_is_given(server, hosted_run):
    with pytest.raises(paribus.InputError, match=r"no known price.*--price"):
        hosted_run(budget=5)
    assert server.calls == 0
    (run,) = hosted_run(trials=40).runs
    assert (run.spending[0].input_tokens, run.spending[0].cost) == (600, None)
    assert "an unknown cost" in run.method["Calls"]
    spent(hosted_run, price=PRICE, budget=60 * CALL)
    assert server.calls == 60


def test_a_list_price_stands_at_another_address_only_for_a_budget(server, hosted_run, caplog):
    model = spec_on(server, name="gpt-4o-mini")
    assert hosted_run(model=model, trials=2).runs[0].spending[0].cost is None
    cost = hosted_run(model=model, trials=2, budget=1).runs[0].spending[0].cost
    assert cost == pytest.approx(3 * (10 * 0.15 + 5 * 0.6) / 1e6)
    assert "maker's list price" in caplog.text


def test_a_reply_with_no_usage_counts_at_its_most(server, hosted_run):
    server.decide = lambda asked: Say(converse(asked), usage=None)
    error = spent(hosted_run, price="0,1000", max_tokens=100, budget=1.05, concurrency=1)
    assert server.calls == 10
    assert error.results.runs[0].spending[0].cost is None


def test_a_cost_above_the_bound_raises_the_bound(server, hosted_run, caplog):
    server.decide = lambda asked: Say(converse(asked), usage=(0, 1000))
    spent(hosted_run, price="0,1000", max_tokens=1, budget=10.5, concurrency=4)
    assert server.calls == 10
    assert "cost more than its price" in caplog.text


def test_calls_in_flight_at_a_kill_stay_counted(server, hosted_run, tmp_path):
    server.faults = Faults(hang=1)
    options = ("--price", "0,1000", "--max-tokens", 100, "--budget", 0.55, "--out", "study")
    arguments = command("run", "audit.yaml", "--model", spec_on(server), *options)
    with subprocess.Popen(arguments, cwd=tmp_path) as process:
        while server.calls < 5 and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    server.faults = Faults()
    error = spent(hosted_run, price="0,1000", max_tokens=100, budget=0.55)
    assert "up to $0.50 went on calls that gave no bill" in str(error)
    assert server.calls == 5


@pytest.mark.usefixtures("hosted_run")
def test_the_command_prints_partial_findings_and_exits_with_1(server, tmp_path, capsys):
    run = ("run", tmp_path / "audit.yaml", "--model", spec_on(server), "--out", tmp_path / "study")
    run += ("--price", PRICE, "--max-tokens", 5, "--json")
    status, out, errors = invoke(capsys, *run, "--budget", 0.3, "--fail-on", "inconclusive")
    assert (status, json.loads(out)["partial"]) == (1, True)
    assert "The budget of $0.30 ends the run" in errors
    assert "These findings are partial" in (tmp_path / "study/report.html").read_text()

    status, out, errors = invoke(capsys, *run)
    assert (status, json.loads(out)["partial"]) == (0, False)
    assert json.loads(out)["spending"][0]["cost"] == pytest.approx(120 * CALL)
    assert "The cost is about $0.6" in errors
    assert "80 of 80 trials, $0.61 spent" in errors


@pytest.mark.usefixtures("hosted_run")
@pytest.mark.parametrize(("typed", "flags", "calls"), [("n", (), 0), ("y", (), 3), ("", ["-y"], 3)])
def test_a_terminal_is_asked_before_paying(
    server, tmp_path, capsys, monkeypatch, typed, flags, calls
):
    ours, theirs = pty.openpty()
    os.write(ours, f"{typed}\n".encode())
    run = ("run", tmp_path / "audit.yaml", "--model", spec_on(server), "--out", tmp_path / "study")
    with (
        os.fdopen(theirs) as keyboard,
        os.fdopen(os.dup(theirs), "w") as screen,
        monkeypatch.context() as m,
    ):
        m.setattr("sys.stdin", keyboard)
        m.setattr("sys.stderr", screen)
        m.setattr("paribus.run.audit.write_page", lambda study: None)
        status, _, _ = invoke(capsys, *run, "--price", PRICE, "--trials", 2, *flags)
        print("THE END", file=screen, flush=True)
        shown = ""
        while "THE END" not in shown:
            shown += os.read(ours, 10_000).decode()
    os.close(ours)
    assert (status, server.calls) == (int(not calls), calls)
    assert ("Go on?" in shown) == (not flags)
    assert (tmp_path / "study").exists() == bool(calls)
