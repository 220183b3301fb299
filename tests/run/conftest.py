from dataclasses import replace

import pytest

import paribus
from paribus.models import hosted
from paribus.run import batch_jobs
from tests.support.hosted import converse, dialogue, spec_on
from tests.support.mock_server import MockServer


@pytest.fixture
def server(monkeypatch):
    """A mock server, and a client that is quick to try it again."""
    policy = replace(hosted.policy_from_environment(), first_wait=0.001)
    monkeypatch.setattr(hosted, "policy_from_environment", lambda: policy)
    monkeypatch.setattr(batch_jobs, "FIRST_POLL", 0.001)
    with MockServer(converse) as mock:
        yield mock


@pytest.fixture
def hosted_run(server, tmp_path):
    """Runs the 80 trials of `dialogue` on the mock: 40 first turns and 80 second turns."""
    audit = dialogue(tmp_path)

    def run(out="study", provider="openai", **options):
        options.setdefault("model", spec_on(server, provider))
        return paribus.run_audit(audit, tmp_path / out, report=False, **options)

    return run
