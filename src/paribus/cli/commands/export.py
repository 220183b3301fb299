from pathlib import Path
from typing import Annotated

import typer

import paribus
from paribus.cli.options import StudyFolder


def command(
    study: StudyFolder,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Ends in .csv, .jsonl or .parquet.")],
) -> None:
    """Write one row for each trial and arm."""
    paribus.export_trials(study, file)
