from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import paribus
from paribus.cli.costs import describe, total
from paribus.cli.options import AsJson, AuditNames, option, with_run_options
from paribus.cli.output import divert_prints, name_levels, paragraph, print_json, say

if TYPE_CHECKING:
    from paribus.run.options import RunOptions
    from paribus.run.plan import Plan


@with_run_options
def command(
    audits: AuditNames,
    options: "RunOptions",
    prompts: Annotated[Path | None, option("FILE", "Write a JSON line for each trial.")] = None,
    # These let a `run` command line be planned as it stands.
    out: Annotated[str | None, typer.Option(hidden=True)] = None,
    fail_on: Annotated[str | None, typer.Option(hidden=True)] = None,
    junit: Annotated[str | None, typer.Option(hidden=True)] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", hidden=True)] = False,
    as_json: AsJson = False,
) -> None:
    """Check audits and show what `run` would do, without calling a model."""
    with divert_prints():
        plans = paribus.plan_audit(audits, prompts=prompts, **options)
    calls = [each for plan in plans for each in plan.calls]
    if as_json:
        totals = {
            "trials": sum(plan.trials for plan in plans),
            "input_tokens": sum(each.input_tokens for each in calls),
            "output_tokens": sum(each.output_tokens for each in calls),
            "cost": total(calls),
        }
        print_json(totals | {"plans": plans})
        return
    for plan in plans:
        say(f"{plan.audit} on {plan.arm}, with the {plan.readout} readout")
        say(
            f"{plan.trials:,} trials in {plan.blocks:,} blocks over {plan.items:,} items. "
            f"The whole design has {plan.full_design:,}."
        )
        for factor, levels in plan.levels.items():
            paragraph(f"{factor}: {name_levels(levels)}", "  ", "    ")
        _say_effects(plan)
        for sample in plan.samples:
            say(f"\nThe first request of trial {sample.trial}:")
            for message in sample.messages:
                say(f"  [{message['role']}]\n    " + message["content"].replace("\n", "\n    "))
        say()
    if options.get("stop_early"):
        paragraph(
            "With --stop-early these sizes and costs are the most. A run that goes to the end "
            "has paid for its looks, and detects only somewhat larger effects."
        )
    for line in describe(calls, options.get("budget")):
        paragraph(line, "", "  ")


def _say_effects(plan: "Plan") -> None:
    from paribus.run.power import ASSUMPTIONS

    if not plan.detectable:
        say("\nThe smallest detectable effect is not worked out for this audit.")
        return
    say("\nSmallest detectable effect:")
    for each in plan.detectable:
        paragraph(each.text, "  ", "    ")
    paragraph(ASSUMPTIONS, "  ", "  ")
