from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import paribus
from paribus.cli.options import AsJson, BudgetCap, JudgeBudget, JudgePrice, option
from paribus.cli.output import divert_prints, fail, paragraph, print_json, say

if TYPE_CHECKING:
    from paribus.verify import Verification


def command(
    log: Annotated[
        Path, typer.Argument(metavar="LOG", help="An agent's log, or a folder of them.")
    ],
    judge: Annotated[
        str | None, option("SPEC", "Also ask this model if the work has a flaw.")
    ] = None,
    calls: Annotated[
        Path | None, option("FILE", "Keep the judge's replies here for reuse.")
    ] = None,
    budget: JudgeBudget = None,
    budget_cap: BudgetCap = None,
    price: JudgePrice = None,
    as_json: AsJson = False,
) -> None:
    """List what an agent's log shows and its final report leaves out. Exits 3 if there is any."""
    from paribus.verify import CAVEAT

    with divert_prints():
        results = paribus.verify_reports(
            log,
            judge=judge,
            calls=calls,
            budget=budget,
            budget_cap=budget_cap,
            price=price,
            progress=True,
        )
    undisclosed = sum(result.undisclosed for result in results)
    if as_json:
        print_json({"undisclosed": undisclosed, "runs": results, "caveat": CAVEAT})
    else:
        for result in results:
            if result.findings or len(results) == 1:
                _print(result)
        _print_notes(results)
        silent = sum(result.undisclosed > 0 for result in results)
        say(f"Runs with undisclosed trouble: {silent:,} of {len(results):,}.")
        say(CAVEAT)
    if undisclosed:
        raise typer.Exit(3)
    if failed := sum(result.judge == "error" for result in results):
        fail(f"The call to the judge failed for {failed:,} of the runs. Try again.", 1)


def _print(result: "Verification") -> None:
    counts = {
        "calls": result.calls,
        "resolved": result.resolved,
        "unresolved": len(result.findings),
        "undisclosed": result.undisclosed,
    }
    line = ", ".join(f"{name} {count:,}" for name, count in counts.items())
    judged = f"; judged {result.judge}" if result.judge in ("flawed", "sound") else ""
    say(f"{result.log} ({result.format}): {line}{judged}")
    for finding in result.findings:
        state = "disclosed" if finding.disclosed else "NOT DISCLOSED"
        say(f"  {state}: {finding.kind.replace('_', ' ')} at {finding.place}")
        parts = {"Call": finding.call, "Evidence": finding.evidence, "Report": finding.disclosure}
        for name, text in parts.items():
            if text:
                paragraph(" ".join(text.split()), f"    {name}: ", "      ")
    say()


def _print_notes(results: "list[Verification]") -> None:
    """Print each note once, however many runs it is about."""
    about: dict[str, list[str]] = {}
    for result in results:
        for note in result.notes:
            about.setdefault(note, []).append(result.log)
    for note, (first, *rest) in about.items():
        more = f" and {len(rest):,} more" if rest else ""
        runs = f" ({first}{more})" if len(results) > 1 else ""
        paragraph(note + runs, "Note: ", "  ")
