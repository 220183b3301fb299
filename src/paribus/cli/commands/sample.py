from pathlib import Path
from typing import Annotated

import typer

import paribus
from paribus.cli.grades import GradedSource, Kind
from paribus.cli.output import paragraph


def command(
    kind: Kind,
    source: GradedSource,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The sheet to label, such as a .csv.")],
    size: Annotated[int, typer.Option(metavar="N", help="How many replies.")] = 100,
    seed: Annotated[int, typer.Option(metavar="N", help="Decides the sample.")] = 0,
) -> None:
    """Write a random sample of graded replies for you to label."""
    from paribus.labels.graded_replies import find_scale

    count = paribus.sample_replies(kind, source, out, size=size, seed=seed)
    grades = ", ".join(find_scale(kind, source).grades) or "the option picked, or none"
    paragraph(
        f'Wrote {count:,} of the replies to {out}. Fill in "label" from the top ({grades}), then '
        "give the sheet to `paribus correct`."
    )
