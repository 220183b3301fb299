"""The real command against a server that misbehaves, killed again and again."""

import json
import os
import subprocess
import time

import polars as pl
import pytest

import paribus
from paribus.records import stable_int
from tests.support.hosted import spec_on
from tests.support.mock_server import Faults, MockServer
from tests.support.simulate import command

CONCURRENCY = 64
FAULTS = Faults(rate_limit=0.2, server_error=0.05, drop=0.01, hang=0.002)


def pick(asked):
    choice = stable_int(asked.prompt) % 4 + 1
    return json.dumps({"choice": choice, "reason": "None."}) if asked.schema else str(choice)


@pytest.mark.parametrize(
    ("trials", "kills"), [(480, 2), pytest.param(20_000, 10, marks=pytest.mark.slow)]
)
def test_faults_and_kills_leave_each_trial_once_and_change_no_estimate(tmp_path, trials, kills):
    with MockServer(pick) as server:
        spec, study = spec_on(server), tmp_path / "study"
        clean = paribus.run_audit(
            "choice", tmp_path / "clean", model=spec, trials=trials, report=False
        )
        server.counts.clear()
        server.faults = FAULTS
        arguments = command("run", "choice", "--model", spec, "--trials", trials, "--out", study)
        arguments += ["--concurrency", str(CONCURRENCY)]
        settings = {"env": os.environ | {"PARIBUS_TIMEOUT": "3"}, "stdout": subprocess.DEVNULL}
        for kill in range(1, kills + 1):
            with subprocess.Popen(arguments, **settings) as process:
                while server.counts["decided"] < trials * kill / (kills + 1):
                    assert process.poll() is None
                    time.sleep(0.005)
                process.kill()
        subprocess.run(arguments, check=True, **settings)
    print(dict(server.counts))

    results = paribus.read_results(study)
    assert results.statuses == clean.statuses == {"answered": trials}
    assert results.estimates == clean.estimates
    paribus.export_trials(study, tmp_path / "rows.parquet")
    ids = pl.read_parquet(tmp_path / "rows.parquet")["trial"]
    assert len(ids) == ids.n_unique() == results.runs[0].spending[0].calls == trials
    assert server.counts["decided"] <= trials + kills * CONCURRENCY
    assert all(server.counts[fault] for fault in ("rate_limit", "server_error", "drop", "hang"))
