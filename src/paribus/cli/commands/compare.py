from pathlib import Path
from typing import Annotated, Literal

import typer

import paribus
from paribus.cli import gate
from paribus.cli.options import AsJson, option
from paribus.cli.output import print_results


def command(
    before: Annotated[Path, typer.Argument(metavar="BEFORE", help="The earlier study's folder.")],
    after: Annotated[Path, typer.Argument(metavar="AFTER", help="The later study's folder.")],
    before_arm: Annotated[
        str | None, option("NAME", "Use only this arm of the earlier study.")
    ] = None,
    after_arm: Annotated[
        str | None, option("NAME", "Use only this arm of the later study.")
    ] = None,
    fail_on: Annotated[
        Literal["worse"] | None,
        typer.Option(help="Exit with status 3 if the later study is shown to be worse."),
    ] = None,
    junit: gate.JUnitFile = None,
    as_json: AsJson = False,
) -> None:
    """Give the paired differences between two studies, on their common trials."""
    gate.check_writable(junit)
    found = paribus.compare_studies(before, after, before_arm=before_arm, after_arm=after_arm)
    gate.write(found, "worse", junit)
    print_results(found, as_json=as_json)
    gate.enforce(found, fail_on)
