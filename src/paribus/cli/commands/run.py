import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import paribus
from paribus.cli import costs, gate
from paribus.cli.options import AuditNames, with_run_options
from paribus.cli.output import AsJson, fail, print_findings, print_json, say

if TYPE_CHECKING:
    from paribus.run.options import RunOptions


@with_run_options
def command(
    audits: AuditNames,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The study folder.")],
    options: "RunOptions",
    fail_on: gate.FailOnVerdict = None,
    junit: gate.JUnitFile = None,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Do not ask before paying with no --budget.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Run or resume audits, print the findings and write the report."""
    from paribus.run.budget import BudgetSpentError

    approve, spent = partial(costs.approve, ask=not yes, resumed=out.exists()), None
    gate.check_writable(junit)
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
    gate.write(results, fail_on or "effect", junit)
    say(f"Report: {(out / 'report.html').resolve()}", sys.stderr if as_json else sys.stdout)
    if as_json:
        print_json(results.summary())
    else:
        print_findings(results)
    if spent:
        raise spent
    for why in filter(None, (run.unfinished for run in results.audited)):
        fail(why, 1)
    gate.enforce(results, fail_on)
