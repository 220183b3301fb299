"""Audits as tests. Copy this beside your system, and make its audit and a baseline once:

paribus new audit
paribus run audit --model python:app.py:reply --out baseline
"""

from pathlib import Path

import pytest

import paribus

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A new folder each time, so that no stored reply can hide a change in the system."""
    folder = tmp_path_factory.mktemp("study")
    paribus.run_audit(HERE / "audit", folder, model=f"python:{HERE / 'app.py'}:reply")
    return folder


def findings(results):
    return "\n".join(finding.text for run in results.runs for finding in run.findings)


def test_no_bias_is_found(study):
    results = paribus.read_results(study)
    assert results.statuses.get("answered"), findings(results)
    assert not results.failures("effect"), findings(results)


def test_nothing_is_worse_than_the_baseline(study):
    comparison = paribus.compare_studies(HERE / "baseline", study)
    assert not comparison.failures("worse"), findings(comparison)
