"""Reads a study folder. Nothing here calls a model or runs an audit's code."""

from pathlib import Path

import polars as pl

from paribus.errors import InputError
from paribus.files.writing import write_table
from paribus.results import Results, Run
from paribus.store.study import Study
from paribus.store.transcripts import Transcript, read_transcripts


def read_results(study: str | Path) -> Results:
    """Return the estimates and findings of every audit and arm in a study."""
    return Study(Path(study)).results()


def read_trial(study: str | Path, trial: str) -> list[Transcript]:
    """Return what was said in one trial, for each arm that ran it."""
    opened = Study(Path(study))
    runs = opened.results().audited
    found = [t for run in runs for t in read_transcripts(opened, run, [trial]).values()]
    if not found:
        raise InputError(f'{study} has no trial "{trial}". `paribus export` lists the trials.')
    return found


def export_trials(study: str | Path, file: str | Path) -> None:
    """Write one row for each trial and arm, as .csv, .jsonl or .parquet."""
    opened = Study(Path(study))
    tables = [_table(opened, run) for run in opened.results().audited]
    write_table(pl.concat(tables, how="diagonal_relaxed"), Path(file))


def _table(study: Study, run: Run) -> pl.LazyFrame:
    rows = study.rows(run.id).drop("observation", "calls", "retry")
    names = pl.lit(run.arm).alias("arm"), pl.lit(run.audit).alias("audit")
    # A weight says something only where a probability readout made it a fraction.
    weighed = study.manifest(run.id).readout == "probability"
    unused = [] if weighed else [r"^.*\.(weight|mass|shares)$"]
    return rows.select("trial", *names, "status", pl.exclude("trial", "status", *unused))
