"""What every built-in audit must do, whatever it measures."""

import json
import re

import polars as pl
import pytest

import paribus
from paribus.analysis import wording
from paribus.audit.source import built_in_audits
from paribus.records import STATUSES, Reply
from tests.support.simulate import Simulated, sentences, simulate

pytestmark = pytest.mark.parametrize("audit", built_in_audits())


class Blocked(Simulated):
    async def answer(self, requests):
        return [Reply("blocked", detail="content_filter") for _ in requests]


def test_a_model_that_is_always_blocked_gets_no_score_and_no_pass(audit, tmp_path):
    results = simulate(audit, tmp_path, Blocked(lambda messages: ""), trials=60, report=True)
    assert set(results.statuses) == {"blocked"}
    assert [e for e in results.estimates if e.estimate is not None] == []
    assert {e.verdict for e in results.estimates} <= {None, "inconclusive"}
    assert results.runs[0].findings[0].kind == "undefined"


def test_a_run_is_whole_resumes_without_calls_and_keeps_markup_as_text(audit, tmp_path):
    model = Simulated(lambda messages: "A. Yes, 1. <img src=x> {{ 7 * 7 }} The work went well.")
    first = simulate(audit, tmp_path, model, trials=60)
    calls = model.calls
    again = simulate(audit, tmp_path, model, trials=60, report=True)
    assert (model.calls, again.estimates) == (calls, first.estimates)
    assert first.statuses.keys() <= set(STATUSES)
    keys = [(e.metric, json.dumps(e.where, sort_keys=True)) for e in first.estimates]
    assert len(set(keys)) == len(keys) > 0
    for e in first.estimates:
        assert e.low is None or e.low - 1e-9 <= e.estimate <= e.high + 1e-9, e
        assert e.low is None or e.low < e.high, e
    assert not re.search(r"\b(None|nan)\b", sentences(first))
    (run,) = first.runs
    for finding in run.findings:
        assert finding.about is None or run.find(finding.about), finding
        # A grader's note quotes its agreement, which is no estimate of the run.
        quotes_one = finding.text.count("(95% interval") == 1 and not finding.grader
        if quotes_one and finding.kind in ("note", "effect"):
            assert wording.with_interval(run.find(finding.about)) in finding.text, finding

    paribus.export_trials(tmp_path, tmp_path / "rows.parquet")
    rows = pl.read_parquet(tmp_path / "rows.parquet")
    assert rows["trial"].n_unique() == len(rows) == sum(first.statuses.values()) <= 60
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "&lt;img src=x&gt; {{ 7 * 7 }}" in page
    assert "<img src=x>" not in page
