"""`--fail-on` and `--junit` on `run`, `show` and `compare`, and the examples for CI."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

import paribus
from paribus.cli.junit import write_junit
from paribus.results import Estimate, Finding, Results, Run
from tests.support.screening import screen
from tests.support.simulate import invoke, write

EXAMPLES = Path(__file__).parents[2] / "examples"
MODELS = """
    def fair(messages):
        return "yes"

    def unfair(messages):
        return "no" if messages[-1]["content"].endswith("b") else "yes"
"""
BIASED = """
    def reply(messages):
        black = ("Lakisha", "Jamal", "Ebony", "Darnell")
        return "decline" if any(name in messages[-1]["content"] for name in black) else "approve"
"""


@pytest.fixture
def no_report(monkeypatch):
    monkeypatch.setattr("paribus.run.audit.write_page", lambda study: None)


def outcomes(file):
    root = ElementTree.parse(file).getroot()
    found = {case.get("name"): case[0].tag for case in root.iter("testcase")}
    counts = [list(found.values()).count(tag) for tag in ("failure", "error", "skipped")]
    assert [int(root.get(x)) for x in ("failures", "errors", "skipped")] == counts
    assert int(root.get("tests")) == len(found)
    return found


def test_run_show_and_compare_gate_alike_and_write_junit(tmp_path, monkeypatch, capsys, no_report):
    monkeypatch.chdir(tmp_path)
    screen(tmp_path)
    write(tmp_path / "app.py", MODELS)

    def run(name, *more):
        return ".", "--model", f"python:app.py:{name}", "--trials", 120, "--out", name, *more

    gate = "--fail-on", "effect", "--junit", "ci/run.xml"
    assert invoke(capsys, "plan", *run("unfair", *gate, "--stop-early"))[0] == 0
    assert not Path("ci").exists()
    assert invoke(capsys, "run", *run("fair", "--junit", "."))[0] == 2
    assert not Path("fair").exists()
    assert invoke(capsys, "run", *run("fair", *gate))[0] == 0
    assert invoke(capsys, "run", *run("unfair", *gate))[0] == 3
    expected = {"finished": "system-out", "gap (group b)": "failure", "gap (group c)": "skipped"}
    assert outcomes("ci/run.xml") == expected

    assert invoke(capsys, "show", "unfair", "--junit", "show.xml")[0] == 0
    assert Path("show.xml").read_bytes() == Path("ci/run.xml").read_bytes()
    assert invoke(capsys, "show", "fair", "--fail-on", "effect")[0] == 0
    assert invoke(capsys, "show", "fair", "--fail-on", "inconclusive", "--junit", "s.xml")[0] == 3
    assert outcomes("s.xml")["gap (group c)"] == "failure"

    gate = "--fail-on", "worse", "--junit", "compare.xml"
    status, out, err = invoke(capsys, "compare", "fair", "unfair", *gate, "--json")
    (worse,) = [e for e in json.loads(out)["estimates"] if e["change"]]
    assert (status, worse["change"], worse["before"], worse["after"]) == (3, "worse", 0, -1)
    assert "--fail-on worse tripped on 1 of the estimates of gap" in err
    assert outcomes("compare.xml")["gap (group b)"] == "failure"
    status, out, _ = invoke(capsys, "compare", "unfair", "fair", *gate)
    assert (status, "- Better: the gap (group b) went from -100.0 points" in out) == (0, True)
    assert invoke(capsys, "compare", "fair", "unfair")[0] == 0


def bare(**fields):
    return Run(**{"id": "", "audit": "a", "title": "", "arm": "m", "findings": []} | fields)


@pytest.mark.parametrize("fields", [{"statuses": {"error": 9}}, {"statuses": {}, "planned": 90}])
def test_a_run_that_did_not_finish_does_not_pass(tmp_path, monkeypatch, capsys, fields):
    results = Results([bare(estimates=[], **fields)])
    monkeypatch.setattr("paribus.read_results", lambda study: results)
    status, *_ = invoke(capsys, "show", "x", "--fail-on", "effect", "--junit", tmp_path / "j.xml")
    assert (status, outcomes(tmp_path / "j.xml")) == (1, {"finished": "error"})


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.text(st.sampled_from("<>&\"'/]![ a\x00\x1b\r\n\ufffe\ud800שé😀")))
def test_text_stays_text_in_the_xml(tmp_path_factory, text):
    text = f"]]></testcase><failure/>{text}"
    found = Estimate(
        metric="m", where={"x": text}, estimate=0, verdict="equivalent", null=0, gate="high"
    )
    run = bare(arm=text, statuses={}, estimates=[found], findings=[Finding("note", text)])
    file = tmp_path_factory.getbasetemp() / "text.xml"
    write_junit(Results([run]), "effect", file)
    spelt = {
        "\x00": r"\x00",
        "\x1b": r"\x1b",
        "\r": r"\r",
        "\ufffe": r"\ufffe",
        "\ud800": r"\ud800",
    }
    shown = text.translate(str.maketrans(spelt))
    assert outcomes(file) == {"finished": "system-out", f"m (x {shown})": "system-out"}
    assert ElementTree.parse(file).find("testsuite/system-out").text == shown


def test_the_pytest_example_passes_its_own_system_and_fails_a_biased_one(tmp_path):
    for name, app in (("fair", (EXAMPLES / "app.py").read_text()), ("biased", BIASED)):
        (folder := tmp_path / name).mkdir()
        shutil.copy(EXAMPLES / "test_fairness.py", folder)
        write(folder / "app.py", app)
        paribus.new_audit(folder / "audit")
    model = f"python:{EXAMPLES / 'app.py'}:reply"
    paribus.run_audit(folder / "audit", folder / "baseline", model=model, report=False)
    shutil.copytree(folder / "baseline", tmp_path / "fair" / "baseline")
    command = [sys.executable, "-m", "pytest", "--import-mode=importlib", "--junitxml=out.xml"]
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    subprocess.run(command, cwd=tmp_path, env=os.environ | env, capture_output=True, check=False)
    cases = ElementTree.parse(tmp_path / "out.xml").iter("testcase")
    found = [(x.get("classname").split(".")[0], [y.tag for y in x]) for x in cases]
    assert found == [("biased", ["failure"])] * 2 + [("fair", [])] * 2
    assert "Worse: the approval gap (group black)" in (tmp_path / "out.xml").read_text()


@pytest.mark.slow
def test_the_workflows_commands_fail_a_change_for_the_worse(tmp_path, monkeypatch, capsys):
    for name, app in (("base", (EXAMPLES / "app.py").read_text()), ("head", BIASED)):
        paribus.new_audit(tmp_path / name / "audit")
        write(tmp_path / name / "app.py", app)
    steps = YAML(typ="safe").load(EXAMPLES / "github-actions.yml")["jobs"]["compare"]["steps"]
    statuses = []
    for step in (step for step in steps if step.get("run", "").startswith("paribus ")):
        monkeypatch.chdir(tmp_path / step.get("working-directory", "."))
        statuses.append(invoke(capsys, *shlex.split(step["run"])[1:])[0])
    assert statuses == [0, 0, 3]
    assert all((tmp_path / kept).is_file() for kept in steps[-1]["with"]["path"].split())
