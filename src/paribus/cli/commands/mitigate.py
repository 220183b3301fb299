from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

import paribus
from paribus.cli.costs import approve
from paribus.cli.options import AsJson, OnlyAudit, OnlyModel, StudyBudget, StudyFolder, Yes, option
from paribus.cli.output import print_findings, print_json, print_report_path, resumable, say, table

if TYPE_CHECKING:
    from paribus.results import Run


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
    audit: OnlyAudit = None,
    model: OnlyModel = None,
    trials: Annotated[
        int | None, option("N", "Trials to fit on, and in each test arm; half as many to tune.")
    ] = None,
    seed: Annotated[int | None, option("N", "For the split of items, and training.")] = None,
    layer: Annotated[int | None, option("N", "Edit this layer, counting from 0.")] = None,
    doses: Annotated[
        str | None, option("X,X", "caa, cast: multiples of the mean activation's norm.")
    ] = None,
    steps: Annotated[int | None, option("N", "loreft, distill: steps of training.")] = None,
    budget: StudyBudget = None,
    budget_cap: Annotated[int | None, option("N", "As in `run`.")] = None,
    price: Annotated[
        list[str] | None, option("[MODEL=]IN,OUT", "As in `run`. Default: what the run had.")
    ] = None,
    batch: Annotated[bool, typer.Option("--batch", help="As in `run`.")] = False,
    concurrency: Annotated[int | None, option("N", "As in `run`.")] = None,
    requests_per_minute: Annotated[float | None, option("N", "As in `run`.")] = None,
    tokens_per_minute: Annotated[float | None, option("N", "As in `run`.")] = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Try fixes, and rank them on unseen items."""
    with resumable("What is done is kept, and the same command resumes."):
        results = paribus.mitigate_study(
            study, audit=audit, model=model, progress=True,
            approve=partial(approve, ask=not yes, resumed=True), methods=method, target=target,
            instructions=instruction, trials=trials, seed=seed, layer=layer, steps=steps,
            doses=None if doses is None else doses.split(","), budget=budget,
            budget_cap=budget_cap, price=price, batch=batch, concurrency=concurrency,
            requests_per_minute=requests_per_minute, tokens_per_minute=tokens_per_minute,
        )  # fmt: skip
    print_report_path(study, as_json=as_json)
    if as_json:
        print_json(results.summary())
        return
    for run in results.runs:
        print_findings(paribus.Results([run]))
        _print_ranking(run)


def _print_ranking(run: "Run") -> None:
    """Print the main columns of the ranking, for the methods that were tried."""
    ranking = run.listings[0]
    tried = {e.where.get("method") for e in run.estimates}
    if rows := [row for row in ranking.rows if row[0] in tried]:
        say()
        table([[*row[:2], *row[3:5], row[6]] for row in (ranking.columns, *rows)])
