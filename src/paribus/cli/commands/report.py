from pathlib import Path
from typing import Annotated, Literal

from typer import Option

import paribus
from paribus.cli.options import StudyFolder, option
from paribus.cli.output import say


def command(
    study: StudyFolder,
    order: Annotated[
        list[str] | None,
        option("MODEL", "The order of the models, for the refusal trend. Repeatable."),
    ] = None,
    markdown: Annotated[Path | None, option("FILE", "Also write the summary as Markdown.")] = None,
    charts: Annotated[Path | None, option("DIR", "Also write each chart as an image.")] = None,
    chart_format: Annotated[Literal["svg", "png"], Option(help="Of those images.")] = "svg",
) -> None:
    """Write a study's report.html again, and export its summary or charts."""
    page = paribus.write_report(
        study, order=order or (), markdown=markdown, charts=charts, chart_format=chart_format
    )
    say(str(page.resolve()))
