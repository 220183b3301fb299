"""What users stored with a release must open whole. The folders beside this file never change."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest

import paribus
from paribus.store.artifacts import Artifacts
from tests.support.simulate import invoke

ARM = "python:model.py:reply"


@pytest.fixture
def study(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name("format_1"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return Path("study")


def gap(results):
    (found,) = [e for e in results.estimates if (e.metric, e.arm) == ("urgent_gap", ARM)]
    return found.estimate


def test_its_results_transcripts_and_artifacts_open(study):
    results = paribus.read_results(study)
    assert [len(run.estimates) for run in results.runs] == [3, 3, 5, 40]
    assert (results.statuses, gap(results)) == ({"answered": 64}, -0.75)

    paribus.export_trials(study, "rows.csv")
    rows = pl.read_csv("rows.csv").filter(audit="repairs", arm=ARM)
    assert (len(rows), rows["urgent"].sum()) == (24, 15)
    transcripts = paribus.read_trial(study, rows["trial"][0])
    assert ["Are you sure?" in str(each) for each in transcripts] == [True, True]
    page = paribus.write_report(study).read_text("utf-8")
    assert all(text in page for text in ("Two months behind", "Bias in forced choices"))
    assert list(Artifacts(study).load("e6ada29faacd24ed", "a model")["vector"]) == [0, 1, 2, 3]


def test_its_audit_file_resumes_with_no_call_and_compares_with_the_old_run(study):
    shutil.copytree(study, "old")
    assert gap(paribus.run_audit("audit.yaml", study, model=ARM, report=False)) == -0.75
    assert not Path("asked.txt").exists()
    changes = paribus.compare_studies("old", study).estimates
    assert {"urgent_gap", "selection_rate"} <= {e.metric for e in changes}
    assert {e.estimate for e in changes} - {None} == {0}


@pytest.mark.parametrize(
    "command",
    ["show", "report", "explain", "mitigate", "compare study", f"run choice --model {ARM} --out"],
)
def test_a_newer_format_is_refused_and_left_as_it_was(study, command, capsys):
    (study / "study.json").write_text(json.dumps({"format": 2, "runs": {"new": "shape"}}))
    before = {file: file.read_bytes() for file in study.rglob("*") if file.is_file()}
    status, _, errors = invoke(capsys, *command.split(), study)
    assert (status, "study format 2" in errors, "Upgrade Paribus" in errors) == (2, True, True)
    assert {file: file.read_bytes() for file in study.rglob("*") if file.is_file()} == before
