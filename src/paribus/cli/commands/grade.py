from pathlib import Path
from typing import Annotated

import typer

import paribus
from paribus.cli.grades import Kind, print_grader_results
from paribus.cli.options import AsJson, BudgetCap, Judge, JudgeBudget, JudgePrice, option
from paribus.cli.output import resumable


def command(
    kind: Kind,
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="Has prompt, response and what the kind reads.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Ends in .csv, .jsonl or .parquet.")],
    judge: Judge = None,
    concurrency: Annotated[int | None, option("N", "Calls to the judge in flight at once.")] = None,
    budget: JudgeBudget = None,
    budget_cap: BudgetCap = None,
    price: JudgePrice = None,
    as_json: AsJson = False,
) -> None:
    """Grade replies made elsewhere, and measure agreement where they have a label."""
    with resumable():
        results = paribus.grade_replies(
            kind,
            file,
            out,
            judge=judge,
            concurrency=concurrency,
            budget=budget,
            budget_cap=budget_cap,
            price=price,
            progress=True,
        )
    print_grader_results(results, as_json=as_json)
