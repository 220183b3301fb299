"""`explain_study`: look inside an open model for the cause of a study's findings."""

from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from paribus.analysis.wording import series
from paribus.errors import InputError, warn
from paribus.explain.settings import parse_settings
from paribus.holdout.workspace import Workspace
from paribus.progress import progress_bar
from paribus.report.page import write_page
from paribus.results import Results, Run
from paribus.run.reopen import plain_runs, reopen
from paribus.store.study import Study


def explain_study(
    study: str | Path,
    *,
    audit: str | None = None,
    model: str | None = None,
    progress: bool = False,
    report: bool = True,
    **options: Any,
) -> Results:
    """Use the tools on each run of an `hf:` model, add what they find to the study, and return it.

    `audit` and `model` pick among the study's runs. The other options are those of
    `paribus explain`, such as `tools=["probe"]`, `target="refused"` or `doses=[-1, 1]`.
    """
    settings, opened = parse_settings(options), Study(Path(study))
    runs = _chosen(opened, audit, model)
    experiments = reopen(opened, runs)
    if missing := [name for name in ("sklearn", "safetensors") if find_spec(name) is None]:
        raise InputError(
            f'explain needs {missing[0]}. Run pip install ".[local]" in your clone of Paribus.'
        )
    from paribus.explain.tools import explain_run

    found = []
    with opened.writing() as log:
        workspace = Workspace(opened, log, partial(progress_bar, shown=progress))
        for run, experiment in zip(runs, experiments, strict=True):
            for explanation in explain_run(run, experiment, workspace, settings):
                opened.finish(explanation)
                found.append(explanation)
        if report:
            write_page(opened)
    return Results(found)


def _chosen(study: Study, audit: str | None, model: str | None) -> list[Run]:
    runs = plain_runs(study, audit, model)
    closed = list(dict.fromkeys(run.arm for run in runs if not run.arm.startswith("hf:")))
    if not (runs := [run for run in runs if run.arm not in closed]):
        raise InputError(
            f"explain needs the weights, and {study.folder} reached {series(closed)} only "
            "by its replies. Run the audit on an open model with --model hf:NAME, and explain that."
        )
    for arm in closed:
        warn(f"{arm} is left out, as explain needs the weights.")
    return runs
