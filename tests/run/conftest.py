import sys
from dataclasses import replace

import pytest

import paribus
from paribus.models import hosted
from paribus.run import batch_jobs
from tests.support import lender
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


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A working folder with the lender's audit and system. What is imported from it is undone."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    lender.set_up()
    before = set(sys.modules)
    yield tmp_path
    for name in sys.modules.keys() - before:
        if str(tmp_path) in repr(sys.modules[name]):
            del sys.modules[name]
