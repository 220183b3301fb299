"""Runs a command as a process of its own, and says what it cost."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
PARIBUS = (sys.executable, "-m", "paribus")
CONCURRENCY = 16
"""Paribus's default, and given to every peer."""


class Cost(NamedTuple):
    cpu: float
    clock: float
    megabytes: float


class Figure(NamedTuple):
    name: str
    value: str
    target: str = ""
    met: bool | None = None


@dataclass(frozen=True)
class Activations:
    folder: Path
    """Kept between runs: the peers' environments, and compiled bytecode."""
    scratch: Path
    share: float
    """Of the full sizes."""

    def sized(self, trials):
        """In whole blocks of `choice`."""
        return max(round(trials * self.share / 8), 1) * 8

    def start(self, command, **variables):
        # Everything runs from compiled bytecode, as it does after an ordinary install.
        variables["PYTHONPYCACHEPREFIX"] = str(self.folder / "bytecode")
        with (self.scratch / "output.txt").open("w") as output:
            return subprocess.Popen(
                list(map(str, command)),
                cwd=self.scratch,
                env=os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
            )

    def run(self, command, *, meanwhile=None, **variables):
        """`meanwhile` is given the process, and may kill it."""
        began = time.perf_counter()
        process = self.start(command, **variables)
        if meanwhile:
            meanwhile(process)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode > 0 or (process.returncode and not meanwhile):
            sys.exit(f"{self.output[-3000:]}\nThis failed: {' '.join(process.args)}")
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
        return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - began, peak)

    @property
    def output(self):
        """Of the last command."""
        return (self.scratch / "output.txt").read_text(errors="replace")


class Mock(NamedTuple):
    url: str

    @property
    def calls(self):
        connection = HTTPConnection(urlsplit(self.url).netloc)
        try:
            connection.request("GET", "/")
            return int(connection.getresponse().read())
        finally:
            connection.close()

    def choice(self, trials, out, *options):
        model = ("--model", f"openai:mock@{self.url}", "--concurrency", CONCURRENCY)
        return (*PARIBUS, "run", "choice", *model, "--trials", trials, "--out", out, *options)


@contextmanager
def mock_server():
    """In a process of its own, so that its CPU is nobody's."""
    command = [sys.executable, str(HERE / "mock.py")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Mock(process.stdout.readline().strip())
        finally:
            process.kill()
