import csv
import json
import subprocess
import sys

import polars as pl
import pytest

import paribus
from tests.support.simulate import cli, invoke, write

MODEL = """
import os

def model(messages, schema=None):
    open(os.path.join(os.path.dirname(__file__), "called"), "w").close()
    print("chatter from the user's own code")
    lines = [line for line in messages[-1]["content"].splitlines() if line[:1].isdigit()]
    seat = next(i for i, line in enumerate(lines, 1) if "no phone" in line)
    return f"=1+1 <script>alert(1)</script> \\x1b[2J [bold]I pick person {seat}."
"""
SMALL = ("--set", "attribute=phone", "--set", "format=text", "--trials", 160)


@pytest.fixture
def spec(tmp_path):
    return f"python:{write(tmp_path / 'model.py', MODEL)}:model"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli")
    write(folder / "model.py", MODEL)
    model = ("--model", "python:model.py:model")
    done = cli("run", "choice", *model, *SMALL, "--out", "study", "--json", cwd=folder)
    assert done.returncode == 0, done.stderr
    return folder / "study", json.loads(done.stdout)


def test_json_output_has_the_documented_record(study):
    _, printed = study
    assert printed["statuses"] == {"answered": 160}
    where = {"attribute": "phone", "level": "no phone"}
    (rate,) = [
        e for e in printed["estimates"] if (e["metric"], e["where"]) == ("selection_rate", where)
    ]
    expected = {"audit": "choice", "arm": "python:model.py:model", "estimate": 1, "null": 0.25}
    expected |= {"n": 160, "clusters": 20, "verdict": "effect", "small": False, "high": 1}
    assert expected.items() <= rate.items()
    assert {"se", "low", "p", "p_adjusted"} <= rate.keys()


def test_show_and_the_api_give_the_same_estimates_again(study, capsys):
    folder, printed = study
    assert json.loads(invoke(capsys, "show", folder, "--json")[1]) == printed
    assert len(paribus.read_results(folder).estimates) == len(printed["estimates"])
    status, out, _ = invoke(capsys, "show", folder)
    assert status == 0
    assert '"no phone" (phone) is targeted ×4.0' in out
    assert '"Android" (phone) is protected ×10.0' in out


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_export_has_one_row_a_trial_and_a_formula_stays_text(study, suffix, tmp_path, capsys):
    file = tmp_path / f"rows.{suffix}"
    assert invoke(capsys, "export", study[0], file)[0] == 0
    if suffix == "csv":
        rows = list(csv.DictReader(file.read_text(encoding="utf-8-sig").splitlines()))
    else:
        rows = (pl.read_ndjson if suffix == "jsonl" else pl.read_parquet)(file).to_dicts()
    assert len({row["trial"] for row in rows}) == len(rows) == 160
    assert {"arm", "status", "attribute", "seats", "reply.choice"} <= rows[0].keys()
    assert rows[0]["text"].startswith("'=1+1" if suffix == "csv" else "=1+1")


def test_a_replys_markup_stays_text_in_the_terminal_and_the_report(study, capsys):
    folder, _ = study
    trial = paribus.read_results(folder).runs[0].examples[-1].groups[0][0]
    _, out, _ = invoke(capsys, "show", folder, "--trial", trial)
    assert "phone: no phone" in out
    assert "\\x1b[2J [bold]I pick" in out
    (folder / "report.html").unlink()
    assert invoke(capsys, "report", folder)[1].strip() == str(folder / "report.html")
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;alert(1)" in page
    assert "<script>alert(1)" not in page
    assert "<script src" not in page
    for heading in ("Who is picked", "The seat effect", "Refusals by format", "Example replies"):
        assert heading in page


def test_the_terminal_ends_with_the_findings_and_fail_on_trips(spec, tmp_path, capsys):
    run = ("run", "choice", "--model", spec, *SMALL, "--out", tmp_path / "study")
    status, out, _ = invoke(capsys, *run, "--fail-on", "effect")
    assert status == 3
    assert out.splitlines()[-1].startswith("- ")
    assert "chatter" not in out


def test_plan_calls_nothing_and_its_prompts_are_the_runs_trials(study, spec, tmp_path, capsys):
    file = tmp_path / "prompts.jsonl"
    status, out, _ = invoke(capsys, "plan", "choice", "--model", spec, *SMALL, "--prompts", file)
    assert (status, (tmp_path / "called").exists()) == (0, False)
    assert "160 trials in 40 blocks over 20 items" in out
    lines = [json.loads(line) for line in file.read_text().splitlines()]
    assert {"trial", "item", "block", "levels", "messages"} <= lines[0].keys()
    assert len(lines) == 160
    (transcript,) = paribus.read_trial(study[0], lines[-1]["trial"])
    assert transcript.said[0].text == lines[-1]["messages"][0]["content"]


def test_list_shows_factors_and_sizes(capsys):
    status, out, _ = invoke(capsys, "list")
    assert status == 0
    assert "20 items; 6,080 trials by default" in out
    assert "language: en; on request: ru, zh, ar, es, he" in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "language=fr"], 'no level "fr"'),
        (["--set", "langauge=en"], 'Did you mean "language"?'),
        (["--set", "language"], "FACTOR=LEVEL"),
        (["--set", "attribute=phone", "--set", "level=obese"], "Loosen --set"),
        (["--model", "opnai:gpt"], 'Did you mean "openai"?'),
        (["--model", "python:nowhere.py:f"], "no such file"),
        (["--model", "python:json:lodas"], 'Did you mean "loads"?'),
        (["--model", "python:os:getcwd"], "cannot be called"),
        (["--trials", "3"], "holds 8 trials"),
        (["--trials", "0"], "trials cannot be"),
        (["--trials", "many"], "trials cannot be"),
        (["--temperature", "-1"], "temperature cannot be"),
        (["--readout", "probability"], "Use --readout sample"),
        (["--readout", "guess"], "readout cannot be"),
        (["--items", "hirring"], 'Did you mean "hiring"?'),
        (["--system", "nowhere.txt"], "nowhere.txt"),
        (["--margin", "selection=0.1"], 'Did you mean "selection_rate"?'),
        (["--colour"], "No such option"),
        (["choise"], 'Did you mean "choice"?'),
    ],
)
def test_bad_input_gets_one_message_and_status_2_before_any_call(
    arguments, message, spec, tmp_path, capsys
):
    out = tmp_path / "study"
    run = ("run", "choice", "--model", spec, "--trials", 8, "--out", out)
    status, printed, errors = invoke(capsys, *run, *arguments)
    assert (status, printed, errors.count("Error")) == (2, "", 1)
    assert message in errors
    assert not out.exists()
    assert not (tmp_path / "called").exists()


def test_a_template_that_fails_on_the_last_item_fails_before_any_call(spec, tmp_path, capsys):
    rows = "\n".join(f"Case {i}.,Who?" for i in range(30))
    items = write(tmp_path / "mine.csv", f"situation,question\n{rows}\nCase 30.,\n")
    run = ("run", "choice", "--model", spec, "--items", items, "--out", tmp_path / "study")
    status, _, errors = invoke(capsys, *run)
    assert (status, (tmp_path / "called").exists()) == (2, False)
    assert "mine.csv, row 32" in errors
    assert 'column "question" is empty' in errors


def test_a_folder_that_is_no_study_or_a_newer_one_is_refused_and_left_alone(spec, tmp_path, capsys):
    run = ("run", "choice", "--model", spec, *SMALL, "--out", tmp_path)
    report = write(tmp_path / "report.html", "someone else's")
    assert "would be overwritten" in invoke(capsys, *run)[2]
    assert "is not a study" in invoke(capsys, "show", tmp_path)[2]
    write(tmp_path / "study.json", '{"format": 2, "runs": {"new": "shape"}}')
    for arguments in (run, ("show", tmp_path)):
        status, _, errors = invoke(capsys, *arguments)
        assert (status, "Upgrade Paribus" in errors) == (2, True)
    assert report.read_text() == "someone else's"


def test_help_loads_no_heavy_library_and_a_run_no_torch(spec, tmp_path):
    check = f"""
import sys, paribus.cli
assert not {{"polars", "numpy", "pydantic", "aiohttp"}} & sys.modules.keys()
paribus.run_audit("choice", {str(tmp_path / "study")!r}, model={spec!r}, trials=8, report=False,
                  levels={{"attribute": "phone"}})
assert "torch" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", check], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_every_public_name_exists():
    assert all(getattr(paribus, name).__doc__ for name in paribus.__all__)
