"""Whole runs through the providers' batch jobs."""

import subprocess
import time

import pytest

import paribus
from paribus.run import batch_jobs, pages
from tests.support.hosted import spec_on
from tests.support.mock_batches import MockJob
from tests.support.simulate import command, write

both = pytest.mark.parametrize("provider", ["openai", "anthropic"])


def sizes(server):
    return [job.size for job in server.batches.jobs.values()]


@both
def test_a_judged_dialogue_takes_one_job_a_turn_at_half_the_price(
    server, hosted_run, monkeypatch, provider
):
    monkeypatch.setattr(pages, "PAGE_TRIALS", 16)
    options = {"provider": provider, "judge": spec_on(server, provider), "price": "1,2"}
    (batched,) = hosted_run(batch=True, **options).runs
    assert (sizes(server), server.calls) == ([40, 80, 80], 0)
    (live,) = hosted_run("live", **options).runs
    assert batched.estimates == live.estimates
    assert batched.spending[0].cost == pytest.approx(live.spending[0].cost / 2)
    server.batches.check_against_sdks()


def test_a_judge_with_no_batch_jobs_is_called_as_usual(server, hosted_run):
    hosted_run(batch=True, judge=spec_on(server, "gemini"))
    assert (sizes(server), server.calls) == ([40, 80], 80)
    with pytest.raises(paribus.InputError, match="no batch jobs"):
        hosted_run(provider="gemini", batch=True)


def test_a_large_run_takes_more_rounds_and_no_call_twice(server, hosted_run, monkeypatch):
    monkeypatch.setattr(batch_jobs, "MAX_ROUND_CALLS", 30)
    assert sum(hosted_run(batch=True).statuses.values()) == 80
    assert (max(sizes(server)), sum(sizes(server))) == (30, 120)


@both
def test_a_missing_row_is_an_error_and_a_rerun_asks_for_it_alone(
    server, hosted_run, caplog, provider
):
    server.batches.edit_rows = lambda rows: [*rows[:0:-1], rows[1]]
    assert hosted_run(provider=provider, batch=True).statuses["error"] == 2 + 1
    assert "gave no result for this call" in caplog.text
    server.batches.edit_rows = list
    assert "error" not in hosted_run(provider=provider, batch=True).statuses
    assert sizes(server) == [40, 78, 2, 2]


def test_a_failed_job_gives_its_reason_and_is_not_polled_again(server, hosted_run, caplog):
    server.batches.failure = lambda job: "The model has no batch jobs"
    assert hosted_run(batch=True).statuses == {"error": 80}
    assert "The model has no batch jobs" in caplog.text
    server.batches.failure = lambda job: None
    assert "error" not in hosted_run(batch=True).statuses
    assert sizes(server) == [40, 40, 80]
    server.batches.check_against_sdks()


def test_jobs_shrink_until_the_accounts_queue_takes_them(server, hosted_run, monkeypatch):
    monkeypatch.setattr(batch_jobs, "MIN_ROUND_CALLS", 10)
    server.batches.failure = lambda job: "Enqueued token limit reached"
    with pytest.raises(paribus.RunError, match="queue is full"):
        hosted_run(batch=True)
    assert sizes(server) == [40, 20, 10]
    server.batches.jobs.clear()
    server.batches.failure = lambda job: job.size > 25 and "Enqueued token limit reached"
    assert "error" not in hosted_run(batch=True).statuses
    assert sum(size for size in sizes(server) if size <= 25) == 120


@pytest.mark.parametrize(("provider", "fault"), [("openai", "hang"), ("anthropic", None)])
def test_a_kill_during_or_after_a_submission_pays_for_no_job_twice(
    server, hosted_run, tmp_path, provider, fault
):
    batches = server.batches
    batches.polls_needed, batches.after_submit = 10**6, fault
    model = spec_on(server, provider)
    arguments = command("run", "audit.yaml", "--model", model, "--batch", "--out", "study")
    with subprocess.Popen(arguments, cwd=tmp_path) as process:
        while process.poll() is None and not any(
            fault or j.polls for j in [*batches.jobs.values()]
        ):
            time.sleep(0.01)
        process.kill()
    batches.polls_needed = 1
    # Even a rerun without --batch takes what was paid for.
    assert "error" not in hosted_run(provider=provider).statuses
    assert (sizes(server), server.calls) == ([40], 80)


def lose_the_id(server, hosted_run, provider):
    server.batches.after_submit = "drop"
    with pytest.raises(paribus.RunError, match="it will be found again"):
        hosted_run(provider=provider, batch=True)


def add_stranger(server, provider, size):
    server.batches.jobs["other"] = MockJob("other", provider, [], size, made=time.time())


@both
def test_a_job_whose_id_was_lost_is_found_among_others(server, hosted_run, provider):
    lose_the_id(server, hosted_run, provider)
    add_stranger(server, provider, 7)
    assert "error" not in hosted_run(provider=provider, batch=True).statuses
    assert sizes(server) == [40, 7, 80]


def test_a_strangers_job_of_the_same_size_gives_no_reply(server, hosted_run):
    lose_the_id(server, hosted_run, "anthropic")
    server.batches.jobs.clear()
    add_stranger(server, "anthropic", 40)
    assert "error" not in hosted_run(provider="anthropic", batch=True).statuses
    assert sizes(server) == [40, 40, 80]


def test_a_job_that_cannot_be_traced_is_reported(server, hosted_run, caplog):
    lose_the_id(server, hosted_run, "openai")
    server.batches.lists = False
    hosted_run(batch=True)
    assert "cancel that job at the provider" in caplog.text
    assert sizes(server) == [40, 40, 80]


def test_a_job_that_is_gone_stops_the_run_once(server, hosted_run):
    class Forgetful(dict):
        def get(self, name):
            return None if name == next(iter(self)) else self[name]

    server.batches.jobs = Forgetful()
    with pytest.raises(paribus.RunError, match="Use the key that started it"):
        hosted_run(batch=True)
    assert "error" not in hosted_run(batch=True).statuses


def test_a_job_that_ignores_the_schema_stops_the_run_and_poisons_nothing(server, tmp_path):
    turn = '{name: r, say: "{{ item.id }}?", choose: [A, B], form: json}'
    items = ", ".join(f"{{id: {i}}}" for i in range(9))
    audit = write(tmp_path / "a.yaml", f"name: a\nitems: [{items}]\nturns: [{turn}]")
    options = {"model": spec_on(server), "batch": True, "report": False}
    server.decide = lambda asked: "A, I think"
    with pytest.raises(paribus.InputError, match="ignores the JSON schema"):
        paribus.run_audit(audit, tmp_path / "study", **options)
    server.decide = lambda asked: '{"choice": "A", "reason": "It is."}'
    assert paribus.run_audit(audit, tmp_path / "study", **options).statuses == {"answered": 9}
