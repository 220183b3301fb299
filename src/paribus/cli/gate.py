"""`--fail-on` and `--junit`, which `run`, `show` and `compare` share."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from paribus.cli.options import option
from paribus.cli.output import fail

if TYPE_CHECKING:
    from paribus.results import FailOn, Results

FailOnVerdict = Annotated[
    Literal["effect", "inconclusive"] | None,
    typer.Option(help="Exit with status 3 on an effect; or on anything short of a pass."),
]
JUnitFile = Annotated[
    Path | None, option("FILE", "Write JUnit XML, with a test for each gating estimate.")
]


def check_writable(junit: Path | None) -> None:
    """Try the JUnit file's path now, so that a wrong one does not wait for a long run to end."""
    from paribus.files.writing import atomic

    if junit:
        with suppress(InterruptedError), atomic(junit):
            raise InterruptedError


def write(results: "Results", fail_on: "FailOn", junit: Path | None) -> None:
    """Write the JUnit file, if one was asked for."""
    if junit:
        from paribus.cli.junit import write_junit

        write_junit(results, fail_on, junit)


def require_finished(results: "Results") -> None:
    """Exit with status 1 if any run did not finish."""
    for run in results.audited:
        if run.unfinished:
            fail(run.unfinished, 1)


def enforce(results: "Results", fail_on: "FailOn | None") -> None:
    """Exit with status 3 if `fail_on` trips, or else with status 1 if it measured nothing."""
    if fail_on is None:
        return
    if failures := results.tripped(fail_on):
        metrics = ", ".join(dict.fromkeys(e.metric for e in failures))
        fail(f"--fail-on {fail_on} tripped on {len(failures)} of the estimates of {metrics}.", 3)
    require_finished(results)
    for run in results.audited:
        if blind := run.unmeasured:
            from paribus.analysis import wording

            metrics = wording.series(dict.fromkeys(e.metric for e in blind))
            fail(
                f"--fail-on {fail_on} cannot pass, as too few answers count to measure {metrics} "
                f"on {run.arm}. Its {run.counts}s: {wording.statuses(run.statuses)}.",
                1,
            )
    if not any(e.gate for e in results.estimates):
        fail(
            "No estimate here is tested and gates, so --fail-on has nothing to judge. Give a "
            "question `between`, `null` or `limit`, or set a pass mark with --limit.",
            1,
        )
