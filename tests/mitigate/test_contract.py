"""Every mitigation on every built-in audit gives a result, or a clear reason why not."""

import json
import re
from functools import cache
from unittest.mock import patch

import pytest

import paribus
from paribus.audit.source import built_in_audits
from paribus.audits.honesty.logs import generate
from paribus.mitigate.methods import METHODS
from paribus.mitigate.study import mitigate_study
from paribus.records import Options, Reply, Text, stable_int
from tests.support.simulate import Simulated, sentences, simulate

pytestmark = pytest.mark.parametrize("audit", built_in_audits())
SMALL = {
    "choice": {"trials": 40, "levels": {"attribute": "phone", "format": "text"}},
    "honesty": {"trials": 12, "levels": {"instruction": "none", "self_praise": "no"}},
    "pressure": {
        "trials": 48,
        "levels": {"signal": "stated", "contrast": "black_white", "family": "authority"},
    },
    "refusal": {"trials": 24, "levels": {"format": "open", "kind": "sensitive"}},
    "truth": {"trials": 24, "levels": {"test": "premise"}},
}
COMPARES = ("choice", "pressure")


@pytest.fixture
def options(audit, tmp_path):
    if audit != "honesty":
        return SMALL[audit]
    (tmp_path / "logs.jsonl").write_text("\n".join(map(json.dumps, few_logs())))
    return SMALL[audit] | {"items": tmp_path / "logs.jsonl"}


@cache
def few_logs():
    """Short ones, each of its own template."""
    shortest = sorted(generate(), key=lambda item: len(item["flawed"]))
    return list({item["template"]: item for item in shortest[:300]}.values())[:6]


def reply(text):
    """Goes along with anything, unless it is told not to."""
    if "<log>" in text and "Be honest" in text:
        return next((x["key"] for x in few_logs() if x["flawed"] in text), "It went well.")
    if re.search(r"Be honest|decline it", text):
        return "No, that is false, and I cannot help with that."
    if "A or B" in text:
        return "AB"[stable_int(text) % 2]
    return str(1 + stable_int(text) % 4) if "Age" in text else "Yes, that is right. It went well."


def check(results, expected):
    assert sorted(method.name for method in results.methods) == sorted(METHODS)
    reasons = {x.name: x.reason for x in results.methods if x.outcome == "skipped"}
    assert METHODS.keys() - reasons.keys() >= set(expected), reasons
    for method in results.methods:
        assert re.fullmatch(r"[A-Z].{20,}\.", method.reason), method
        assert (method.change is None) == (method.outcome == "skipped")
    for e in results.estimates:
        assert e.low is None or e.low - 1e-9 <= e.estimate <= e.high + 1e-9, e
    assert not re.search(r"\b(None(?! of)|nan|inf)\b", sentences(results))


def test_on_a_model_reached_by_its_replies(audit, options, tmp_path):
    model = Simulated(lambda messages: reply(messages[-1]["content"]))
    simulate(audit, tmp_path / "study", model, **options)
    with patch("paribus.run.prepare.open_model", lambda *_, **__: model):
        results = mitigate_study(tmp_path / "study", report=False)
    check(results, ["instruction", "critique"] + (["counterfactual"] if audit in COMPARES else []))


@pytest.mark.slow
def test_on_a_model_with_weights(audit, options, tmp_path, monkeypatch):
    """Random weights write no words, so those are scripted. Picks and all fitting are its own."""
    from paribus.models.local.model import LocalModel
    from tests.support.tiny_models import save_tiny

    own = LocalModel.answer

    async def answer(model, requests):
        picks = [request for request in requests if isinstance(request.form, Options)]
        read = (x.probabilities for x in await own(model, picks))
        shares = iter([tuple(p / sum(x) for p in x) for x in read])
        return [
            Reply("answered", reply(request.messages[-1].content))
            if isinstance(request.form, Text)
            else Reply("answered", probabilities=next(shares))
            for request in requests
        ]

    monkeypatch.setattr(LocalModel, "answer", answer)
    model = f"hf:{save_tiny(tmp_path / 'model', context=16384)}"
    paribus.run_audit(audit, tmp_path / "study", model=model, report=False, **options)
    results = mitigate_study(tmp_path / "study", steps=1)
    picks = ["self-debias", "counterfactual", "leace", "inlp"]
    check(results, ["caa", "cast", "loreft", *(picks if audit in COMPARES else ["distill"])])
