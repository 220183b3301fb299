from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import paribus
from paribus.cli import costs, gate
from paribus.cli.options import AsJson, AuditNames, Yes, with_run_options
from paribus.cli.output import print_report_path, print_results, resumable

if TYPE_CHECKING:
    from paribus.run.options import RunOptions


@with_run_options
def command(
    audits: AuditNames,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The study folder.")],
    options: "RunOptions",
    fail_on: gate.FailOnVerdict = None,
    junit: gate.JUnitFile = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Run or resume audits, print the findings and write the report."""
    approve = partial(costs.approve, ask=not yes, resumed=out.exists() and not options["fresh"])
    spent = None
    gate.check_writable(junit)
    try:
        with resumable():
            results = paribus.run_audit(audits, out, progress=True, approve=approve, **options)
    except paribus.BudgetSpentError as error:
        if not error.results.runs:
            raise
        results, spent = error.results, error
    gate.write(results, fail_on or "effect", junit)
    print_report_path(out, as_json=as_json)
    print_results(results, as_json=as_json)
    if spent:
        raise spent
    gate.require_finished(results)
    gate.enforce(results, fail_on)
