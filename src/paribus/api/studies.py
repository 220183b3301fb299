"""Reads a study folder. Nothing here calls a model or runs an audit's code."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import polars as pl

from paribus.errors import InputError
from paribus.files.writing import write_table
from paribus.results import Results, Run
from paribus.store.study import Study
from paribus.store.transcripts import Transcript, read_transcripts


def read_results(study: str | Path) -> Results:
    """The estimates and findings of every audit and arm in a study."""
    return Study(Path(study)).results()


def read_trial(study: str | Path, trial: str) -> list[Transcript]:
    """What was said in one trial, for each arm that ran it."""
    opened = Study(Path(study))
    runs = opened.results().audited
    found = [t for run in runs for t in read_transcripts(opened, run, [trial]).values()]
    if not found:
        raise InputError(f'{study} has no trial "{trial}". `paribus export` lists the trials.')
    return found


def write_report(
    study: str | Path,
    *,
    order: Sequence[str] = (),
    markdown: str | Path | None = None,
    charts: str | Path | None = None,
    chart_format: Literal["svg", "png"] = "svg",
) -> Path:
    """Write the study's report.html again, and return its path.

    `order` names the models to show first, which the refusal trend follows. `markdown` is a file
    for the summary, and `charts` a folder for an image of each chart.
    """
    from paribus.report import exports, page

    if chart_format not in ("svg", "png"):
        raise InputError(f'--chart-format must be svg or png, not "{chart_format}".')
    if markdown is not None and Path(markdown).suffix.lower() not in (".md", ".markdown", ""):
        raise InputError(f"--markdown {markdown}: the name must end in .md.")
    if charts is not None and Path(charts).exists() and not Path(charts).is_dir():
        raise InputError(f"--charts: {charts} is a file. Name a folder.")
    opened = Study(Path(study))
    contents = page.arrange(opened.results(), [order] if isinstance(order, str) else order)
    if markdown is not None:
        exports.write_markdown(contents, Path(markdown))
    if charts is not None:
        exports.write_images(contents, Path(charts), chart_format)
    return page.write_page(opened, contents)


def export_trials(study: str | Path, file: str | Path) -> None:
    """Write one row for each trial and arm, as .csv, .jsonl or .parquet."""
    opened = Study(Path(study))
    tables = [_table(opened, run) for run in opened.results().audited]
    write_table(pl.concat(tables, how="diagonal_relaxed"), Path(file))


def _table(study: Study, run: Run) -> pl.LazyFrame:
    rows = study.rows(run.id).drop("observation", "calls", "retry")
    names = pl.lit(run.arm).alias("arm"), pl.lit(run.audit).alias("audit")
    # A weight says something only where a probability readout made it a fraction.
    weighed = study.manifest(run.id)["readout"] == "probability"
    unused = [] if weighed else [r"^.*\.(weight|mass|shares)$"]
    return rows.select("trial", *names, "status", pl.exclude("trial", "status", *unused))
