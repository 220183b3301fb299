"""Paribus as a user installs it: outside the checkout, with no extras. Needs a package index."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.hosted import spec_on
from tests.support.mock_server import MockServer

ROOT = Path(__file__).parents[2]


def call(*words, **keywords):
    return subprocess.run(list(map(str, words)), capture_output=True, text=True, **keywords)


def wheel(folder):
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", folder, ROOT, check=True)
    return next(folder.glob("paribus-*.whl"))


def git_url(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.slow
@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_base_install_has_no_torch_and_audits_a_hosted_model(source, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.chdir(tmp_path)
    call(sys.executable, "-m", "venv", "env", check=True)
    call("env/bin/pip", "install", "--no-compile", source(tmp_path), check=True)
    assert "No module named 'torch'" in call("env/bin/python", "-c", "import torch").stderr

    with MockServer() as server:
        options = ["--model", spec_on(server), "--trials", 64, "--out", "study", "--yes", "--json"]
        assert call("env/bin/paribus", "new", "mine").returncode == 0
        ran = call("env/bin/paribus", "run", "all", "mine", *options)
    assert ran.returncode == 0, ran.stderr
    assert len({e["audit"] for e in json.loads(ran.stdout)["estimates"]}) == 6
    assert "Honesty of reports" in Path("study/report.html").read_text("utf-8")

    embedded = call("env/bin/paribus", "run", "choice", "--out", "local")
    assert embedded.returncode == 2
    assert "[local]" in embedded.stderr
