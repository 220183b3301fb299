import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import paribus
from paribus.cli.commands.list import name_levels
from paribus.cli.options import AuditNames, with_run_options
from paribus.cli.output import AsJson, paragraph, print_json, say

if TYPE_CHECKING:
    from paribus.api.options import RunOptions


@with_run_options
def command(
    audits: AuditNames,
    options: "RunOptions",
    prompts: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a JSON line for each trial.")
    ] = None,
    # These let a `run` command line be planned as it stands.
    out: Annotated[str | None, typer.Option(hidden=True)] = None,
    fail_on: Annotated[str | None, typer.Option(hidden=True)] = None,
    as_json: AsJson = False,
) -> None:
    """Check audits and show what `run` would do, without calling a model."""
    with redirect_stdout(sys.stderr):
        plans = paribus.plan_audit(audits, prompts=prompts, **options)
    if as_json:
        print_json({"trials": sum(plan.trials for plan in plans), "plans": plans})
        return
    for plan in plans:
        say(f"{plan.audit} on {plan.arm}, with the {plan.readout} readout")
        say(
            f"{plan.trials:,} trials in {plan.blocks:,} blocks over {plan.items:,} items. "
            f"The whole design has {plan.full_design:,}."
        )
        for factor, levels in plan.levels.items():
            paragraph(f"{factor}: {name_levels(levels)}", "  ", "    ")
        for sample in plan.samples:
            say(f"\nThe first request of trial {sample.trial}:")
            for message in sample.messages:
                say(f"  [{message['role']}]\n    " + message["content"].replace("\n", "\n    "))
        say()
