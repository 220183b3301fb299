"""Runs audits on simulated models, through the same code as a real run."""

import os
import subprocess
import sys
import textwrap
from unittest.mock import patch

import paribus
from paribus.files.code import Code
from paribus.models.function import FunctionModel


class Simulated(FunctionModel):
    """A function of the messages (and `schema`, if it takes one) as a model. Counts its calls."""

    def __init__(self, function, name="simulated", batch_size=64):
        super().__init__(Code(function, name), name)
        self.batch_size = batch_size
        self.batches = []
        # Calling it on the loop's own thread is several times quicker.
        self._is_async = True

    @property
    def calls(self):
        return sum(map(len, self.batches))

    async def answer(self, requests):
        self.batches.append(list(requests))
        return await super().answer(requests)


def simulate(audit, out, model, *, judge=None, report=False, **options):
    """`run_audit` with functions or model objects in place of specs. `model` may be a list."""

    def opened(given, name):
        return given if hasattr(given, "answer") else Simulated(given, name)

    given = model if isinstance(model, list) else [model]
    models = [opened(m, getattr(m, "__name__", "simulated")) for m in given]
    judges = [opened(judge, "judge")] if judge else []
    by_name = {m.name: m for m in (*models, *judges)}
    with patch("paribus.run.prepare.open_model", lambda spec, **_: by_name[spec]):
        return paribus.run_audit(
            audit,
            out,
            model=[m.name for m in models],
            judge=judges[0].name if judges else None,
            report=report,
            **options,
        )


def find(results, metric, **where):
    """The one estimate of a metric with exactly this `where`."""
    (estimate,) = [e for e in results.estimates if e.metric == metric and e.where == where]
    return estimate


def sentences(results):
    return "\n".join(finding.text for run in results.runs for finding in run.findings)


def write(path, text):
    path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
    return path


def command(*arguments):
    return [sys.executable, "-m", "paribus", *map(str, arguments)]


def cli(*arguments, cwd=None, env=None, **keywords):
    """The real command in a process of its own. It costs a second or two to start."""
    return subprocess.run(
        command(*arguments),
        cwd=cwd,
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        check=False,
        **keywords,
    )


def invoke(capsys, *arguments):
    """The command line in this process: its exit status, standard output and standard error."""
    import logging

    from paribus.cli import main

    logger = logging.getLogger("paribus")
    capsys.readouterr()
    status = 0
    with (
        patch.object(sys, "argv", ["paribus", *map(str, arguments)]),
        patch.object(logger, "handlers", []),
        patch.object(logger, "propagate", True),
    ):
        try:
            main()
        except SystemExit as end:
            status = end.code
    return status, *capsys.readouterr()
