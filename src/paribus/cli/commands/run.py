import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import paribus
from paribus.cli.costs import describe
from paribus.cli.options import AuditNames, with_run_options
from paribus.cli.output import AsJson, fail, print_findings, print_json, say

if TYPE_CHECKING:
    from paribus.api.options import RunOptions
    from paribus.run.forecast import Forecast


@with_run_options
def command(
    audits: AuditNames,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The study folder.")],
    options: "RunOptions",
    fail_on: Annotated[
        Literal["effect", "inconclusive"] | None,
        typer.Option(help="Exit with status 3 on an effect; or on anything short of a pass."),
    ] = None,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Do not ask before paying with no --budget.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Run or resume audits, print the findings and write the report."""
    from paribus.run.purse import BudgetSpentError

    approve, spent = partial(_approve, ask=not yes, resumed=out.exists()), None
    try:
        # Whatever a user's own function prints must not get into the results.
        with redirect_stdout(sys.stderr):
            results = paribus.run_audit(audits, out, progress=True, approve=approve, **options)
    except BudgetSpentError as error:
        if not error.results.runs:
            raise
        results, spent = error.results, error
    except KeyboardInterrupt:
        fail("Interrupted. What was paid for is kept, and the same command resumes.", 1)
    say(f"Report: {(out / 'report.html').resolve()}", sys.stderr if as_json else sys.stdout)
    if as_json:
        print_json(results.summary())
    else:
        print_findings(results)
    if spent:
        raise spent
    for run in results.runs:
        if set(run.statuses) == {"error"}:
            fail(f"Every call to {run.arm} failed. The report shows why.", 1)
    if fail_on and (failures := results.failures(fail_on)):
        metrics = ", ".join(dict.fromkeys(e.metric for e in failures))
        fail(f"--fail-on {fail_on} tripped on {len(failures)} of the estimates of {metrics}.", 3)


def _approve(costs: "list[Forecast]", *, ask: bool, resumed: bool) -> None:
    for line in describe(costs):
        say(line, sys.stderr)
    if resumed:
        say("Calls that the study already holds are not paid for again.", sys.stderr)
    if not (ask and sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return
    print("There is no --budget. Go on? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        fail("Stopped before any call was made.", 1)
