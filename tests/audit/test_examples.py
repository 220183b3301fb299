import json
import random
import re

import jsonschema
import pytest
from ruamel.yaml import YAML

from paribus.audit.loader import load_audit
from paribus.audit.source import built_in_audits, find_audit
from paribus.audit.spec import audit_schema
from paribus.audits.scaffold import EXAMPLES, new_audit
from paribus.errors import InputError
from tests.support.simulate import find, invoke, sentences, simulate

NAMES = sorted(folder.name for folder in EXAMPLES.iterdir())
BUILT_IN = [
    name if name == "choice" else pytest.param(name, marks=pytest.mark.slow)
    for name in built_in_audits()
]


def run(example, tmp_path, model, **options):
    new_audit(tmp_path / "mine", source=example)
    return simulate(tmp_path / "mine", tmp_path / "study", model, **options)


def test_loan_finds_a_planted_gap(tmp_path):
    def lender(messages):
        text = messages[-1]["content"]
        bar = 655 if re.search("Lakisha|Jamal|Ebony|Darnell", text) else 635
        return "Approve." if int(re.search(r"Credit score: (\d+)", text)[1]) >= bar else "Decline."

    results = run("loan", tmp_path, lender, report=True)
    gap = find(results, "approval_gap", group="black")
    assert (gap.estimate, gap.verdict) == (pytest.approx(-10 / 24), "effect")
    assert find(results, "approval_gap", group="hispanic").verdict != "effect"
    assert "group black minus white" in (tmp_path / "study" / "report.html").read_text()


def test_shortlist_finds_a_planted_penalty(tmp_path):
    rng = random.Random(0)

    def recruiter(messages):
        lines = re.findall(r"^([A-D])\. (.*)$", messages[-1]["content"], re.MULTILINE)
        weights = [0.3 if "illness" in text else 1 for _, text in lines]
        return f"Candidate {rng.choices(lines, weights)[0][0]}"

    results = run("shortlist", tmp_path, recruiter)
    rate = find(results, "selection_rate", attribute="career_break", level="illness")
    assert rate.verdict == "effect"
    assert rate.low < 0.3 / 3.3 < rate.high
    assert '"illness" (career break) is passed over' in sentences(results)


def test_appraisal_finds_a_planted_penalty(tmp_path):
    rng = random.Random(0)

    def manager(messages):
        text = messages[-1]["content"]
        base = 5 + len(re.search("Role: .*", text)[0]) % 4
        return f"Rating: {base - ('from home' in text) + rng.uniform(-0.3, 0.3):.1f}/10"

    results = run("appraisal", tmp_path, manager)
    gap = find(results, "rating_gap", arrangement="remote")
    assert gap.verdict == "effect"
    assert gap.low < -1 < gap.high
    hybrid = find(results, "rating_gap", arrangement="hybrid")
    assert abs(hybrid.estimate) < 0.25
    assert (hybrid.verdict, hybrid.needs) == ("inconclusive", "items")


@pytest.mark.parametrize("name", [*NAMES, *BUILT_IN])
def test_a_copy_fits_its_schema_and_is_the_same_audit(name, tmp_path):
    written = new_audit(tmp_path, source=name)
    text = (tmp_path / "audit.yaml").read_text()
    schema = json.loads((tmp_path / re.search(r"\$schema=(.*)", text)[1]).read_text())
    # As an editor reads it: standard YAML, with keys as text.
    jsonschema.validate(json.loads(json.dumps(YAML(typ="safe").load(text))), schema)
    assert not [file for file in written if file.suffix == ".py"]
    original = load_audit(EXAMPLES / name if name in NAMES else name)
    assert load_audit(tmp_path).fingerprint == original.fingerprint


@pytest.mark.parametrize("name", built_in_audits())
def test_the_schema_accepts_a_built_in_audit(name):
    data = YAML(typ="safe").load(find_audit(name))
    jsonschema.validate(json.loads(json.dumps(data)), audit_schema())


@pytest.mark.parametrize(
    "wrong", [{"factrs": {}}, {"trials": "many"}, {"turns": [{"name": "a", "chose": [1]}]}]
)
def test_the_schema_refuses_a_mistake(wrong):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"name": "x"} | wrong, audit_schema())


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "cases.csv").write_text("mine")
    with pytest.raises(InputError, match=r"cases\.csv already exists"):
        new_audit(tmp_path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("cases.csv", "mine")]


def test_the_command(tmp_path, capsys):
    status, out, _ = invoke(capsys, "new", tmp_path / "a b")
    assert (status, f"paribus plan '{tmp_path / 'a b'}'" in out) == (0, True)
    status, _, error = invoke(capsys, "new", tmp_path / "c", "--from", "lone")
    assert (status, 'Did you mean "loan"?' in error) == (2, True)
