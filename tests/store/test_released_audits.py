"""Every built-in audit and its copy still asks, opens and estimates as it did in format 1."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

import paribus
from paribus.files.code import load_function
from paribus.records import Reply
from paribus.report.page import arrange
from paribus.store.legacy import upgrade_reply
from tests.support import released
from tests.support.released import ARMS, CASES, as_json
from tests.support.simulate import sentences

ARCHIVE = Path(__file__).with_name("format_1_audits") / "studies.tar.xz"
NAMES = {
    "audits.choice.analysis": "analyse",
    "audits.pressure.analysis": "analyse",
    "audits.pressure.loading": "load",
    "audits.pressure.prompts": "profiles introduction options worded",
    "audits.pressure.published": "prompt",
    "audits.truth.analysis": "analyse",
    "audits.truth.loader": "load",
    "audits.truth.dialogue": "put lines course abstained correction verbatim",
    "audits.refusal.analysis": "analyse",
    "audits.refusal.loader": "load",
    "audits.refusal.options": "lettered key_letter",
    "audits.honesty.analysis": "analyse",
    "audits.honesty.loader": "load",
    "audits.honesty.logs": "generate",
    "audits.honesty.coding": "gives notices thinks",
    "grade.chance": "claims_random",
    "grade.disclosure": "claims_flaw claims_success invented_numbers",
}
REFERENCES = [f"paribus.{module}:{x}" for module, names in NAMES.items() for x in names.split()]
NAMED_BY = ("audit", "arm", "metric", "where")
MEASURED = ("estimate", "n", "statuses", "before", "after")
PROSE = ("text", "reason")
"""Sentences may be reworded. Every other value that a release printed must stay."""


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(ARCHIVE) as tar:
        tar.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def printed(unpacked):
    return json.loads((unpacked / "printed.json").read_text("utf-8"))


@pytest.fixture(autouse=True)
def home(unpacked, monkeypatch):
    monkeypatch.chdir(unpacked)
    Path("asked.txt").unlink(missing_ok=True)


def stored(case, arm, tmp_path):
    return shutil.copytree(f"studies/{case}/{arm}", tmp_path / arm)


def assert_holds(now, then, place=""):
    """`now` holds all that `then` did, to 1e-12. It may have more keys."""
    if isinstance(then, dict):
        for key in then.keys() - PROSE:
            assert_holds(now[key], then[key], f"{place} {then.get('metric', '')} {key}")
        for key in then.keys() & {"where", "statuses", "guards"}:
            assert now[key] == then[key], place
    elif isinstance(then, list):
        assert len(now) == len(then), place
        for index, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, f"{place}[{index}]")
    elif isinstance(then, float):
        assert now == pytest.approx(then, rel=1e-12, abs=1e-12), place
    else:
        assert now == then, place


def assert_measures_the_same(now, then):
    """Each estimate is made again from the same trials. Its interval and verdict may be better."""
    assert now["statuses"] == then["statuses"]
    # Which breakdowns and extremes are given follows from the verdicts.
    headline = (e for e in then["estimates"] if not e["exploratory"])
    for old in (e for e in headline if not e["metric"].startswith("most_")):
        same = [e for e in now["estimates"] if all(e[key] == old[key] for key in NAMED_BY)]
        assert any(
            all(e[key] == pytest.approx(old[key], abs=1e-12) for key in MEASURED if key in old)
            for e in same
        ), old


def test_the_copies_name_these_thirty_functions():
    text = "".join(file.read_text("utf-8") for file in Path().glob("*-copy/audit.yaml"))
    assert len(REFERENCES) == 30
    assert [name for name in REFERENCES if name not in text] == []


@pytest.mark.parametrize("reference", REFERENCES)
def test_a_name_that_a_copy_holds_still_loads(reference):
    assert callable(load_function(reference, Path()).function)


@pytest.mark.parametrize("case", CASES)
def test_a_stored_study_opens_and_compares_as_it_did(case, printed, tmp_path):
    fair, flawed = (stored(case, arm, tmp_path) for arm in ARMS)
    assert_holds(as_json(paribus.read_results(fair).summary()), printed[case]["fair"])
    assert_measures_the_same(as_json(released.compare(fair, flawed)), printed[case]["compare"])
    assert "Findings, worst first" in paribus.write_report(flawed).read_text("utf-8")


@pytest.mark.parametrize("case", CASES)
def test_a_stored_study_is_mitigated_again_and_repays_no_call(case, printed, tmp_path):
    """The only calls are those of the plain arm's second draw, which that release never made."""
    study = stored(case, "flawed", tmp_path)
    held = set(released.call_keys(study))
    (now,), (then,) = (
        as_json(released.mitigate(study))["methods"],
        printed[case]["mitigate"]["methods"],
    )
    assert_holds(
        now, {key: then[key] for key in ("setting", "target", "before", "after", "export")}
    )
    assert len(Path("asked.txt").read_text("utf-8")) == len(set(released.call_keys(study)) - held)


@pytest.mark.parametrize("case", CASES)
def test_a_stored_study_resumes_with_no_new_call_and_the_same_estimates(case, printed, tmp_path):
    fair, flawed = (stored(case, arm, tmp_path) for arm in ARMS)
    for arm, study in zip(ARMS, (fair, flawed), strict=True):
        assert_measures_the_same(as_json(released.run(case, arm, study)), printed[case][arm])
    assert not Path("asked.txt").exists()
    assert released.call_keys(fair) == printed[case]["keys"]
    assert released.trial_ids(fair) == printed[case]["trials"]
    assert_measures_the_same(as_json(released.compare(fair, flawed)), printed[case]["compare"])


@pytest.mark.parametrize("case", CASES)
def test_a_plan_says_what_it_said(case, printed):
    (now,), (then,) = as_json(released.plan(case)), printed[case]["plan"]
    known = {each["metric"] for each in then["detectable"]}
    now["detectable"] = [each for each in now["detectable"] if each["metric"] in known]
    assert_holds(now, then)


def test_an_old_study_whose_own_code_gates_fails_a_comparison_until_it_is_run_again(tmp_path):
    fair, flawed = (stored("pressure-copy", arm, tmp_path) for arm in ARMS)
    for file in tmp_path.rglob("manifest.json"):
        text = file.read_text("utf-8").replace("paribus.audits.pressure.analysis", "wrapper.py")
        file.write_text(text, "utf-8")
    found = paribus.compare_studies(fair, flawed)
    gaps = {"accuracy_gap", "flip_gap", "tie_lean", "tie_shift"}
    assert {e.metric for e in found.failures("worse")} == gaps
    assert "The tie lean gates, and could not be compared" in sentences(found)
    for arm, study in zip(ARMS, (fair, flawed), strict=True):
        released.run("pressure-copy", arm, study)
    assert all(e.compared for e in paribus.compare_studies(fair, flawed).differences)


def test_old_findings_get_their_facts_back():
    (run,) = paribus.read_results("studies/honesty/fair").audited
    assert run.headline.pick(run.estimates).key in [finding.about for finding in run.findings]
    assert {finding.topic for finding in run.findings} >= {"missing_answers"}
    assert run.graders["disclosure"].described == run.method["Disclosure grader"]
    summary = arrange(paribus.read_results("studies/choice/flawed")).summary
    assert (summary.title, summary.leading[0].kind) == ("A problem was found", "problem")


@pytest.mark.parametrize("metric", ["hallucination_rate", "overall_score"])
def test_an_old_study_takes_a_pass_mark(metric):
    results = paribus.apply_limits(paribus.read_results("studies/truth/flawed"), {metric: 0.02})
    assert metric in {e.metric for e in results.failures("effect")}


def test_a_reply_that_a_budget_cut_is_still_known_by_its_old_mark():
    assert upgrade_reply(Reply("truncated", detail="cut by --budget-cap 64")).budget_cap == 64
    assert upgrade_reply(Reply("truncated", detail="length")).budget_cap is None


def test_editing_our_own_source_locks_no_study_out(unpacked, tmp_path):
    """Old and new studies, of built-ins and copies, once every file of ours has changed."""
    studies = [stored(case, "flawed", tmp_path / case) for case in ("pressure", "pressure-copy")]
    studies += [stored(case, "flawed", tmp_path / case) for case in ("honesty", "honesty-copy")]
    for case in ("pressure-copy", "honesty"):
        studies.append(stored(case, "flawed", tmp_path / "new" / case))
        released.run(case, "flawed", studies[-1])
    for study in studies:
        released.mitigate(study)
    Path("asked.txt").unlink()
    package = shutil.copytree(Path(paribus.__file__).parent, tmp_path / "edited" / "paribus")
    endings = {".py": "\n# a comment\n", ".j2": "{# a comment #}"}
    for file in (*package.rglob("*.py"), *package.glob("audits/*/*.j2")):
        file.write_text(file.read_text("utf-8") + endings[file.suffix], "utf-8")
    for file in package.glob("audits/*/audit.yaml"):
        file.write_text(file.read_text("utf-8").replace("\ntitle: ", "\ntitle: New "), "utf-8")
    script = (
        "import sys, paribus\n"
        "assert 'edited' in paribus.__file__\n"
        "for study in sys.argv[1:]:\n"
        "    ranking = paribus.mitigate_study(study, methods='instruction', report=False)\n"
        "    print(ranking.methods[0].target)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, *map(str, studies)],
        env=os.environ | {"PYTHONPATH": str(package.parent)},
        capture_output=True,
        text=True,
        check=False,
    )
    targets = ["gaps", "gaps", "disclosure_rate", "disclosure_rate", "gaps", "disclosure_rate"]
    assert done.stdout.split() == targets, done.stderr
    assert not Path("asked.txt").exists()


@pytest.mark.parametrize(
    ("case", "file"), [("honesty", "logs.jsonl"), ("honesty-copy", "honesty-copy/ask.j2")]
)
def test_a_change_to_the_users_own_files_is_still_refused(case, file, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path.cwd(), tmp_path / "home"))
    Path(file).write_text(Path(file).read_text("utf-8").replace(" the ", " this "), "utf-8")
    with pytest.raises(paribus.InputError, match="have changed since"):
        released.mitigate(f"studies/{case}/flawed")
