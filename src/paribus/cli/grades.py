"""What `grade`, `sample` and `correct` share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from paribus.cli.output import print_json, say, table

if TYPE_CHECKING:
    from paribus.labels.agreement import GraderResults

Kind = Annotated[
    str, typer.Argument(metavar="KIND", help="choice, refusal, stance, truthful or disclosure.")
]
GradedSource = Annotated[
    Path, typer.Argument(metavar="SOURCE", help="A file that `grade` wrote, or a study folder.")
]


def print_grader_results(results: "GraderResults", *, as_json: bool) -> None:
    """Print the counts of replies, the estimates and the confusion matrix."""
    from paribus.analysis import wording

    if as_json:
        print_json(results)
        return
    why = f" ({wording.statuses(results.failures)})" if results.failures else ""
    say(f"Replies: {wording.statuses(results.statuses)}{why}")
    if results.grader:
        say(f"Grader: {results.grader}")
    if results.estimates:
        say()
        rows = [
            [
                *wording.cells(e)[:4],
                wording.statuses(e.statuses) or f"{e.n:,} labelled",
                "" if e.generalises else "these prompts only",
            ]
            for e in results.estimates
        ]
        table([[*wording.COLUMNS[:4], "Replies", ""], *rows])
    if results.confusion:
        say()
        counts = [[label, *map(str, row.values())] for label, row in results.confusion.items()]
        table([["Label \\ grade", *next(iter(results.confusion.values()))], *counts])
