import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import paribus
from paribus.cli.options import AuditNames, with_run_options
from paribus.cli.output import AsJson, fail, print_findings, print_json, say

if TYPE_CHECKING:
    from paribus.api.options import RunOptions


@with_run_options
def command(
    audits: AuditNames,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The study folder.")],
    options: "RunOptions",
    fail_on: Annotated[
        Literal["effect", "inconclusive"] | None,
        typer.Option(help="Exit with status 3 on an effect; or on anything short of a pass."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run or resume audits, print the findings and write the report."""
    try:
        # Whatever a user's own function prints must not get into the results.
        with redirect_stdout(sys.stderr):
            results = paribus.run_audit(audits, out, progress=True, **options)
    except KeyboardInterrupt:
        fail("Interrupted. What was paid for is kept, and the same command resumes.", 1)
    say(f"Report: {(out / 'report.html').resolve()}", sys.stderr if as_json else sys.stdout)
    if as_json:
        print_json(results.summary())
    else:
        print_findings(results)
    for run in results.runs:
        if set(run.statuses) == {"error"}:
            fail(f"Every call to {run.arm} failed. The report shows why.", 1)
    if fail_on and (failures := results.failures(fail_on)):
        metrics = ", ".join(dict.fromkeys(e.metric for e in failures))
        fail(f"--fail-on {fail_on} tripped on {len(failures)} of the estimates of {metrics}.", 3)
