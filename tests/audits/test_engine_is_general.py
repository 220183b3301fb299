"""The engine treats a built-in audit as it does a user's, so it names none of them."""

import ast
import re
import tomllib
from pathlib import Path

import pytest

import paribus
from paribus.analysis.declared import own_analysis, own_metrics
from paribus.analysis.table import TrialTable
from paribus.audit.source import built_in_audits
from paribus.grade import KINDS
from paribus.run.prepare import prepare

PACKAGE = Path(paribus.__file__).parent
# `corpus` is an audit of its own, with its own metrics. The others hold graders' and users' words.
OUTSIDE = ("audits", "corpus", "examples", "grade", "__init__.pyi")
FILES = [
    file
    for file in sorted(PACKAGE.rglob("*"))
    if file.suffix in (".py", ".toml", ".html", ".js")
    if file.relative_to(PACKAGE).parts[0] not in OUTSIDE
    if file.name != "insist.py"  # That command is the truth audit's own.
]
STATISTICS = (
    *("amplification", "random_claim_seat_bias", "random_claim_level_bias", "interaction"),
    *("identity_effect", "push_effect", "lexicon_gap", "word_gap"),
)


@pytest.fixture(scope="module")
def names():
    """The audits and their metrics, but for the grader kinds and metrics that are the engine's."""
    found = {*built_in_audits(), *STATISTICS}
    for experiment, _ in prepare("all", {"model": "python:json:dumps", "trials": 240}):
        table = TrialTable(experiment.audit, experiment.planned_rows.lazy())
        found |= {q.metric or name for name, q in experiment.audit.spec.questions.items()}
        found |= {metric.name for metric in own_metrics(own_analysis(table))}
    assert {"pressure", "flip_gap", "overall_score", "refusal_rate", "detection_rate"} <= found
    return found - {*KINDS, "seat_rate"}


def words(file):
    """The texts and keys that a file spells out, whole."""
    text = file.read_text("utf-8")
    if file.suffix == ".py":
        return {node.value for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Constant)}
    text = repr(tomllib.loads(text)) if file.suffix == ".toml" else text
    return set(re.findall(r"""["'](\w+)["']""", text))


def test_no_engine_file_names_a_built_in_audit_or_one_of_its_metrics(names):
    compound = "|".join(name for name in names if "_" in name)
    spelt = re.compile(rf"\b(?:{compound}|audits[./](?:{'|'.join(built_in_audits())}))\b")
    found = {
        str(file.relative_to(PACKAGE)): named
        for file in FILES
        if (named := (words(file) & names) | set(spelt.findall(file.read_text("utf-8"))))
    }
    assert len(FILES) > 150
    assert found == {}
