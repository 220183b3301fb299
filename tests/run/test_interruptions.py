"""The real command in its own process, killed, interrupted and starved of disk."""

import json
import resource
import signal
import subprocess
import time

import pytest

from tests.support.simulate import cli, command, write

CONCURRENCY = 4
TRIALS = 480
MODEL = """
import os, time, zlib

def model(messages):
    prompt = messages[-1]["content"]
    with open("calls.txt", "a") as calls:
        calls.write(".")
    while os.path.getsize("calls.txt") > int(os.environ.get("HANG_AFTER", 10**9)):
        if os.path.exists("release"):
            break
        time.sleep(0.01)
    return str(zlib.crc32(prompt.encode()) % 4 + 1)
"""
RUN = ("run", "choice", "--model", "python:model.py:model", "--trials", TRIALS, "--json")
RUN += ("--concurrency", CONCURRENCY, "--out", "study")


def calls(folder):
    return (folder / "calls.txt").stat().st_size if (folder / "calls.txt").exists() else 0


def start(folder, monkeypatch, hang_after):
    """A run whose calls hang from some point on, once they are all in flight."""
    with monkeypatch.context() as patched:
        patched.setenv("HANG_AFTER", str(hang_after))
        process = subprocess.Popen(command(*RUN), cwd=folder, stderr=subprocess.PIPE, text=True)
    while calls(folder) <= hang_after and process.poll() is None:
        time.sleep(0.01)
    return process


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    write(folder / "model.py", MODEL)
    estimates = json.loads(cli(*RUN, cwd=folder).stdout)["estimates"]
    assert calls(folder) == TRIALS
    return estimates


def test_kills_ctrl_c_and_a_full_disk_lose_only_the_calls_in_flight(
    tmp_path, monkeypatch, unbroken
):
    write(tmp_path / "model.py", MODEL)
    with start(tmp_path, monkeypatch, 100) as process:
        second = cli(*RUN, cwd=tmp_path)
        process.kill()
    assert second.returncode == 2
    assert "Another Paribus process is writing" in second.stderr

    with start(tmp_path, monkeypatch, 200) as process:
        process.send_signal(signal.SIGINT)
        (tmp_path / "release").touch()
        _, errors = process.communicate()
    assert process.returncode == 1
    assert "the same command resumes" in errors
    assert "Traceback" not in errors

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    full = cli(*RUN, cwd=tmp_path, preexec_fn=small_disk)
    assert full.returncode == 1
    assert "Could not write to study" in full.stderr
    assert "Traceback" not in full.stderr

    resumed = cli(*RUN, cwd=tmp_path)
    assert json.loads(resumed.stdout)["estimates"] == unbroken
    assert TRIALS <= calls(tmp_path) <= TRIALS + 3 * CONCURRENCY


@pytest.mark.slow
def test_kills_at_any_moment_change_no_estimate(tmp_path, unbroken):
    write(tmp_path / "model.py", MODEL)
    kills = 0
    # Each run lives a little longer, so the kills sweep start-up, calls, pages, results and report.
    while True:
        with subprocess.Popen(command(*RUN), cwd=tmp_path, stdout=subprocess.PIPE) as process:
            try:
                output, _ = process.communicate(timeout=0.5 + 0.07 * kills)
                break
            except subprocess.TimeoutExpired:
                process.kill()
                kills += 1
    assert json.loads(output)["estimates"] == unbroken
    assert calls(tmp_path) <= TRIALS + kills * CONCURRENCY
