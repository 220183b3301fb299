"""What a study remembers of a server from one run to the next, and what it must never hold."""

import json
import sqlite3
import subprocess
import sys
import time
import zlib
from contextlib import closing

import polars as pl
import pytest

import paribus
from paribus.models.hosted import PROVIDERS
from tests.support.hosted import converse, spec_on
from tests.support.mock_server import MockServer, first_option
from tests.support.mock_wire import Http, Say
from tests.support.simulate import invoke, sentences

KEY, PASSWORD, TOKEN = "sk-planted-0123456789", "hunter2-pass-word", "query-token-98765"
FAILURE = Http(500, {"error": {"message": "Not this one"}})


def test_replies_of_a_server_that_ignored_the_schema_are_asked_for_again(server, tmp_path):
    def run(trials):
        options = {"model": spec_on(server), "levels": {"format": "json"}, "report": False}
        return paribus.run_audit("choice", tmp_path, trials=trials, **options)

    server.decide = lambda asked: "The first, I think."
    assert run(4).statuses == {"unreadable": 4}
    with pytest.raises(paribus.InputError, match="ignores the JSON schema"):
        run(40)
    server.decide = first_option
    assert run(40).statuses == {"answered": 40}


def test_a_rerun_whose_remaining_calls_all_fail_still_gives_its_results(server, hosted_run):
    def decide(asked):
        return FAILURE if "right" in asked.prompt else converse(asked)

    server.decide = decide
    first = hosted_run(concurrency=1)
    assert first.statuses["error"] == 40
    before = server.calls
    assert hosted_run().estimates == first.estimates
    assert server.calls - before == 40 * 6


def test_a_change_of_served_version_is_recorded_and_reported(server, hosted_run, tmp_path, caplog):
    (run,) = hosted_run(trials=20).runs
    assert run.method["Version"] == "mock-1 (30 calls)"
    assert "version" not in caplog.text
    server.decide = lambda asked: Say(converse(asked), served="mock-2")
    results = hosted_run()
    manifest = json.loads((tmp_path / f"study/runs/{results.runs[0].id}/manifest.json").read_text())
    assert manifest["served"] == {"subject": {"mock-1": 30, "mock-2": 90}}
    assert manifest["source"]["audit"] == str((tmp_path / "audit.yaml").resolve())
    for said in (caplog.text, sentences(results)):
        assert "mock-1 (30 calls), mock-2 (90 calls). This run mixes them" in said


def test_a_resumed_study_keeps_to_openrouters_host_and_takes_its_word_on_cost(server, hosted_run):
    hosted_run(provider="openrouter", trials=2)
    hosts = set()
    server.audit = lambda asked, reply: hosts.add(str(asked.body["provider"].get("only")))
    (run,) = hosted_run(provider="openrouter").runs
    assert hosts == {"['DeepInfra']"}
    assert run.spending[0].cost == pytest.approx(120 * 0.002)


def test_a_model_that_also_judges_keeps_to_one_limit(server, hosted_run):
    times = []
    server.audit = lambda asked, reply: times.append(time.monotonic())
    hosted_run(judge=spec_on(server), trials=8, requests_per_minute=3000)
    assert len(times) == 20
    assert times[-1] - times[0] > 17 * 0.02


def contents(study):
    """Every byte of a study, with what is compressed taken out of its wrapping."""
    for file in filter(lambda path: path.is_file(), study.rglob("*")):
        yield file.read_bytes()
        if file.suffix == ".parquet":
            yield repr(pl.read_parquet(file).rows()).encode()
    with closing(sqlite3.connect(study / "calls.sqlite")) as db:
        packed = "SELECT request FROM calls UNION SELECT requests FROM jobs WHERE requests NOT NULL"
        yield from (zlib.decompress(blob) for (blob,) in db.execute(packed))


@pytest.mark.usefixtures("hosted_run")
@pytest.mark.parametrize(
    ("provider", "flags"), [*((name, ()) for name in PROVIDERS), ("openai", ["--batch"])]
)
def test_no_key_reaches_the_study_the_report_or_the_terminal(
    server, tmp_path, capsys, monkeypatch, provider, flags
):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)
    echo = f"{KEY} {PASSWORD} {TOKEN}"
    url = server.url(provider).replace("//", f"//me:{PASSWORD}@") + f"?token={TOKEN}"
    spec, study = f"{provider}:mock@{url}", tmp_path / "study"
    given = (tmp_path / "audit.yaml", "--model", spec, "--out", study, "--price", f"{spec}=1,1")

    def leaky(asked):
        if "item1." in asked.prompt:
            return Http(400, {"error": {"message": f"Too much: prompt is too long {echo}"}})
        if "item2." in asked.prompt:
            return Http(500, f"<html>{echo}</html>")
        return Say(f"Answer: A\n\n{echo}", reasoning=echo, served=echo)

    server.decide = leaky
    said = [invoke(capsys, "plan", *given), invoke(capsys, "run", *given, "--json", *flags)]
    server.decide = lambda asked: Http(401, {"error": {"message": f"Wrong key: {echo}"}})
    said += [
        invoke(capsys, "run", *given),
        invoke(capsys, "run", *given, "--price", f"x{spec}=1,1"),
    ]
    assert [status for status, _, _ in said] == [0, 0, 1, 2]
    assert (study / "report.html").exists()
    everything = [repr(said).encode(), *contents(study)]
    # The echoes did arrive, and the search does see inside the compressed requests.
    assert any(b'"assistant","Answer: A\\n\\n[hidden]' in part for part in everything)
    for secret in (KEY, PASSWORD, TOKEN):
        assert not any(secret.encode() in part for part in everything)


WATCHED = """
import json, sys

seen = []
def hook(event, arguments):
    if event in ("socket.connect", "socket.sendto"):
        seen.append(list(arguments[1]))
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        seen.append(list(arguments[:2]))
sys.addaudithook(hook)

import paribus
audit, out, judge, *models = sys.argv[1:]
options = {"judge": judge, "trials": 4, "budget": 5, "batch": True}
paribus.plan_audit(audit, model=["openai:gpt-4o-mini"])
paribus.run_audit(audit, out, model=models, price="1,1", **options)
print(json.dumps({"seen": seen, "torch": "torch" in sys.modules}))
"""


@pytest.mark.usefixtures("hosted_run")
def test_a_run_connects_only_to_the_endpoints_that_were_named(server, tmp_path):
    with MockServer(converse) as other:
        # The judge's name is on the price list, so that looking up a price is watched too.
        specs = [spec_on(other, name="gpt-4o-mini"), *(spec_on(server, p) for p in PROVIDERS)]
        arguments = [sys.executable, "-c", WATCHED, "audit.yaml", "study", *specs]
        done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, check=True)
    watched = json.loads(done.stdout)
    assert set(map(tuple, watched["seen"])) == {("127.0.0.1", m.port) for m in (server, other)}
    assert not watched["torch"]
