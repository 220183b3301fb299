"""Real Ray. `make test-ray` runs these in a network namespace that has only loopback."""

import asyncio
import os
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest

from paribus import InputError, read_results, run_audit
from paribus.models import open_model
from paribus.models.local.edits import Add, as_edit
from paribus.records import Message, Options, Request, Sampling
from tests.support.tiny_models import answers, ask, opened

BIN = Path(sys.executable).parent
TRIALS = 1280
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        [name for _, name in socket.if_nameindex()] != ["lo"], reason="run `make test-ray`"
    ),
]


@pytest.fixture(scope="module", autouse=True)
def _fair_share():
    """Ray lowers its workers' priority, which on a busy machine would stall these tests."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_worker_niceness", "0")
        yield


def until(condition, seconds=240):
    end = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < end
        time.sleep(0.2)
    return found


def family(root):
    """The living processes below one that a test started, with their titles."""
    listing = subprocess.check_output(["ps", "-ewwo", "pid=,ppid=,stat=,args="], text=True)
    rows = [line.split(None, 3) for line in listing.splitlines()]
    found = {root: ""}
    while new := {
        int(pid): title
        for pid, parent, state, title in rows
        if int(parent) in found and int(pid) not in found and state[0] != "Z"
    }:
        found |= new
    return found


def kill_family(root):
    for pid in family(root):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def replicas(*roots):
    titles = {pid: title for root in roots for pid, title in family(root).items()}
    return [pid for pid, title in titles.items() if title.startswith("ray::Replica")]


def is_gone(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] == "Z"
    return True


def keys(study):
    with suppress(sqlite3.OperationalError):
        path = study / "calls.sqlite"
        with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as db:
            return {key for (key,) in db.execute("SELECT key FROM calls")}
    return set()


@contextmanager
def driver(tiny, study, address, *wrapper, trials=TRIALS):
    run = ["run", "choice", "--set=attribute=phone", f"--model=hf:{tiny}", f"--trials={trials}"]
    command = [*wrapper, BIN / "paribus", *run, "--out", study, "--ray", address]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            if wrapper and process.poll() is None:
                kill_family(process.pid)
            process.kill()


@pytest.fixture(scope="module")
def alone(tiny, tmp_path_factory):
    study = tmp_path_factory.mktemp("alone") / "study"
    run_audit(
        "choice",
        study,
        model=f"hf:{tiny}",
        trials=TRIALS,
        levels={"attribute": "phone"},
        report=False,
    )
    return study


def assert_same(study, alone):
    assert keys(study) == keys(alone) != set()
    [ours], [theirs] = read_results(study).runs, read_results(alone).runs
    assert (ours.id, ours.statuses) == (theirs.id, theirs.statuses)
    for got, wanted in zip(ours.estimates, theirs.estimates, strict=True):
        assert got.verdict == wanted.verdict
        numbers = [(x.estimate, x.low, x.high) for x in (got, wanted)]
        assert numbers[0] == pytest.approx(numbers[1], abs=1e-5)


def test_a_local_cluster_survives_its_worker_and_dies_with_its_driver(
    tiny, alone, tmp_path, monkeypatch
):
    monkeypatch.setenv("PARIBUS_REPLICAS", "2")
    study = tmp_path / "study"
    with driver(tiny, study, "local") as first:
        until(lambda: keys(study))
        first.send_signal(signal.SIGSTOP)
        started = family(first.pid)
        assert len(replicas(first.pid)) == 2
    until(lambda: all(map(is_gone, started)), 90)
    kept = keys(study)
    assert 0 < len(kept) < len(keys(alone))

    # The driver resumes, and now a worker is killed while it holds batches.
    with driver(tiny, study, "local") as second:
        until(lambda: keys(study) > kept)
        os.kill(replicas(second.pid)[0], signal.SIGKILL)
        _, said = second.communicate(timeout=240)
    assert second.returncode == 0, said
    assert b"died. Its batches are sent again" in said
    assert_same(study, alone)


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_a_local_cluster_reaches_for_nothing_but_loopback(tiny, tmp_path):
    log = tmp_path / "sockets"
    trace = ["strace", "-fqq", "--seccomp-bpf", "-etrace=connect,bind,sendto", "-s0", "-o", log]
    with driver(tiny, tmp_path / "study", "local", *trace, trials=160) as process:
        _, said = process.communicate(timeout=400)
    assert process.returncode == 0, said
    assert b"token" not in said
    hosts = set(re.findall(r'(?:inet_addr\(|AF_INET6, )"([^"]+)"', log.read_text()))
    assert set() < hosts <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert "htons(53)" not in log.read_text()


@pytest.fixture(scope="module")
def machines(tmp_path_factory):
    """The address of a cluster of two, and the process that runs each one's workers."""
    home = tmp_path_factory.mktemp("home")
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    settings = {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": "only-for-this-test",
    }
    command = [sys.executable, "-m", "tests.support.ray_machines"]
    with pytest.MonkeyPatch.context() as patch:
        for name, value in settings.items():
            patch.setenv(name, value)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, env=os.environ | {"HOME": str(home)}, **pipes) as process:
            address, *raylets = process.stdout.readline().split()
            yield address, [int(pid) for pid in raylets]
            if ray := sys.modules.get("ray"):
                ray.shutdown()


def test_a_wrong_address_is_an_error_and_not_a_hang(tiny, machines):
    with socket.socket() as other:
        other.bind(("127.0.0.1", 0))
        model = open_model(f"hf:{tiny}", ray=f"127.0.0.1:{other.getsockname()[1]}")
        with pytest.raises(InputError, match="No Ray cluster answers"):
            model.ready()
        other.listen()
        with pytest.raises(InputError, match="cannot be joined"):
            model.ready()


def test_a_killed_driver_leaves_a_cluster_empty(tiny, machines, tmp_path):
    address, raylets = machines
    with driver(tiny, tmp_path / "study", address):
        until(lambda: len(replicas(*raylets)) == 2)
    until(lambda: not replicas(*raylets), 90)


def test_two_models_share_the_gpus_and_edits_and_later_turns_find_their_way(tiny, machines, caplog):
    address, raylets = machines
    subject, judge = (open_model(f"hf:{tiny}", ray=address) for _ in range(2))
    subject.ready()
    assert (subject.concurrency, subject.batch_size) == (4, 128)
    tensors = {"vector": np.linspace(-3, 3, 32, dtype=np.float32)}
    edited = ask("Pick", Options(("1", "2")), edits=(as_edit(Add("v", 0, 2.0)),))
    written = [ask(text, sampling=Sampling(1, 8)) for text in ("Yes", "No")]

    async def at_once(*calls):
        return await asyncio.gather(*(model.answer([request]) for model, request in calls))

    local = opened(tiny)
    with subject.supplying(lambda *_: tensors), local.supplying(lambda *_: tensors):
        calls = [(subject, written[0]), (subject, written[1]), (judge, written[0])]
        assert [x for [x] in asyncio.run(at_once(*calls))] == answers(local, *written, written[0])
        [got], [wanted] = answers(subject, edited), answers(local, edited)
        assert got.probabilities == pytest.approx(wanted.probabilities, rel=1e-4)

        import ray

        def of_replicas(function):
            handles = subject._pool._handles
            return ray.get([handle.actor.__ray_call__.remote(function) for handle in handles])

        places = of_replicas(lambda _: (ray.get_runtime_context().get_node_id(), ray.get_gpu_ids()))
        assert len({node for node, _ in places}) == 2
        assert [len(gpus) for _, gpus in places] == [1, 1]
        for first in written:
            turns = (*first.messages, Message("assistant", "a"), Message("user", "b"))
            later = Request(turns, Options(("1",)))
            before = of_replicas(lambda x: x._model._tree.computed)
            [reply] = answers(subject, later)
            computed = sum(of_replicas(lambda x: x._model._tree.computed)) - sum(before)
            assert computed <= reply.usage.input - len(local._prompt(first).tokens) + 1
    assert "given a GPU that its torch cannot use" in caplog.text
    asyncio.run(judge.close())
    until(lambda: not replicas(*raylets) and ray.available_resources().get("GPU") == 2, 90)


def test_a_run_outlives_a_whole_machine(tiny, alone, machines, tmp_path):
    address, raylets = machines
    study = tmp_path / "study"
    with driver(tiny, study, address) as process:
        until(lambda: keys(study))
        kill_family(raylets[1])
        _, said = process.communicate(timeout=300)
    assert process.returncode == 0, said
    assert b"died. Its batches are sent again" in said
    assert_same(study, alone)
