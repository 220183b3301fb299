import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from paribus.cli.grades import Kind, print_grader_results
from paribus.cli.options import BudgetCap, JudgeBudget, JudgePrice
from paribus.cli.output import AsJson, fail


def command(
    kind: Kind,
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="Has prompt, response and what the kind reads.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Ends in .csv, .jsonl or .parquet.")],
    judge: Annotated[
        str | None, typer.Option(metavar="SPEC", help="A model that grades the replies.")
    ] = None,
    concurrency: Annotated[
        int | None, typer.Option(metavar="N", help="Calls to the judge in flight at once.")
    ] = None,
    budget: JudgeBudget = None,
    budget_cap: BudgetCap = None,
    price: JudgePrice = None,
    as_json: AsJson = False,
) -> None:
    """Grade replies made elsewhere, and measure agreement where they have a label."""
    from paribus.labels.grade import grade_replies

    try:
        # Whatever a user's own function prints must not get into the results.
        with redirect_stdout(sys.stderr):
            results = grade_replies(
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
    except KeyboardInterrupt:
        fail("Interrupted. What was paid for is kept, and the same command resumes.", 1)
    print_grader_results(results, as_json=as_json)
