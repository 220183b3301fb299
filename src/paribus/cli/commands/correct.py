from pathlib import Path
from typing import Annotated

import typer

import paribus
from paribus.cli.grades import GradedSource, Kind, print_grader_results
from paribus.cli.options import AsJson, option


def command(
    kind: Kind,
    source: GradedSource,
    labels: Annotated[
        Path, typer.Argument(metavar="LABELS", help="The sheet from `sample`, labelled.")
    ],
    by: Annotated[
        list[str] | None, option("COL", "A column or factor to split the rates by; repeatable.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Correct a grader's rates for its errors, from a sample that you labelled."""
    print_grader_results(paribus.correct_rates(kind, source, labels, by=by or ()), as_json=as_json)
