"""`--fail-on` and `--junit`, which `run`, `show` and `compare` share."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from paribus.cli.output import fail
from paribus.errors import warn

if TYPE_CHECKING:
    from paribus.results import FailOn, Results

FailOnVerdict = Annotated[
    Literal["effect", "inconclusive"] | None,
    typer.Option(help="Exit with status 3 on an effect; or on anything short of a pass."),
]
JUnitFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Write JUnit XML, with a test for each gating estimate."),
]


def check_writable(junit: Path | None) -> None:
    """So that a wrong path does not wait for the end of a long run."""
    from paribus.files.writing import atomic

    if junit:
        with suppress(InterruptedError), atomic(junit):
            raise InterruptedError


def write(results: "Results", fail_on: "FailOn", junit: Path | None) -> None:
    if junit:
        from paribus.cli.junit import write_junit

        write_junit(results, fail_on, junit)


def enforce(results: "Results", fail_on: "FailOn | None") -> None:
    """A run that did not finish cannot pass, though what it shows can fail."""
    if fail_on is None:
        return
    if failures := results.failures(fail_on):
        metrics = ", ".join(dict.fromkeys(e.metric for e in failures))
        fail(f"--fail-on {fail_on} tripped on {len(failures)} of the estimates of {metrics}.", 3)
    for why in filter(None, (run.unfinished for run in results.audited)):
        fail(why, 1)
    if not any(e.gate for e in results.estimates):
        warn("No estimate here is tested and gates, so --fail-on could not trip.")
