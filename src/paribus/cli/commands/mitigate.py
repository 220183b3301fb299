import sys
from contextlib import redirect_stdout
from functools import partial
from typing import Annotated

import typer

from paribus.cli.commands.show import StudyFolder
from paribus.cli.costs import approve
from paribus.cli.options import option
from paribus.cli.output import AsJson, fail, print_findings, print_json, say, table


def command(
    study: StudyFolder,
    method: Annotated[
        list[str] | None, option("NAME", "Only this fix, of those in `list`. Repeatable.")
    ] = None,
    target: Annotated[
        str | None, option("NAME", "The question to improve. Default: the audit's own target.")
    ] = None,
    instruction: Annotated[
        list[str] | None, option("TEXT", "A sentence to try in place of ours. Repeatable.")
    ] = None,
    audit: Annotated[str | None, option("NAME", "Only this audit of the study.")] = None,
    model: Annotated[str | None, option("SPEC", "Only this model of the study.")] = None,
    trials: Annotated[
        int | None, option("N", "Trials to fit on, and in each test arm; half as many to tune.")
    ] = None,
    seed: Annotated[int | None, option("N", "For the split of items, and training.")] = None,
    layer: Annotated[int | None, option("N", "Edit this layer, counting from 0.")] = None,
    doses: Annotated[
        str | None, option("X,X", "caa, cast: multiples of the mean activation's norm.")
    ] = None,
    steps: Annotated[int | None, option("N", "loreft, distill: steps of training.")] = None,
    budget: Annotated[
        float | None, option("USD", "The most that the whole study may cost.")
    ] = None,
    budget_cap: Annotated[int | None, option("N", "As in `run`.")] = None,
    price: Annotated[
        list[str] | None, option("[MODEL=]IN,OUT", "As in `run`. Default: what the run had.")
    ] = None,
    batch: Annotated[bool, typer.Option("--batch", help="As in `run`.")] = False,
    concurrency: Annotated[int | None, option("N", "As in `run`.")] = None,
    requests_per_minute: Annotated[float | None, option("N", "As in `run`.")] = None,
    tokens_per_minute: Annotated[float | None, option("N", "As in `run`.")] = None,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Do not ask before paying with no --budget.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Try fixes, and rank them on unseen items."""
    from paribus.mitigate.study import mitigate_study

    try:
        # Whatever a user's own function prints must not get into the results.
        with redirect_stdout(sys.stderr):
            results = mitigate_study(
                study, audit=audit, model=model, progress=True,
                approve=partial(approve, ask=not yes, resumed=True), methods=method, target=target,
                instructions=instruction, trials=trials, seed=seed, layer=layer, steps=steps,
                doses=None if doses is None else doses.split(","), budget=budget,
                budget_cap=budget_cap, price=price, batch=batch, concurrency=concurrency,
                requests_per_minute=requests_per_minute, tokens_per_minute=tokens_per_minute,
            )  # fmt: skip
    except KeyboardInterrupt:
        fail("Interrupted. What is done is kept, and the same command resumes.", 1)
    say(f"Report: {(study / 'report.html').resolve()}", sys.stderr if as_json else sys.stdout)
    if as_json:
        print_json(results.summary())
        return
    for run in results.runs:
        print_findings(type(results)([run]))
        ranking = run.listings[0]
        if rows := [row for row in ranking.rows if row[1] != "skipped"]:
            say()
            table([[*row[:2], *row[3:5], row[6]] for row in (ranking.columns, *rows)])
