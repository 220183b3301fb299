"""`run_audit`: run or resume, analyse, and write the report."""

import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Unpack

import polars as pl

from paribus.errors import InputError, warn
from paribus.progress import progress_bar
from paribus.report.page import write_page
from paribus.results import Results, Run
from paribus.run import fresh
from paribus.run.budget import Budget, BudgetSpentError
from paribus.run.cost import Forecast, forecast
from paribus.run.early_stopping import Looks
from paribus.run.experiment import Experiment
from paribus.run.finish import finish_run
from paribus.run.options import RunOptions, checked
from paribus.run.pages import finished_part, run_pages
from paribus.run.prepare import Audits, prepare
from paribus.store.calls import CallLog
from paribus.store.study import Study


def run_audit(
    audits: Audits,
    out: str | Path,
    *,
    progress: bool = False,
    report: bool = True,
    approve: Callable[[list[Forecast]], None] | None = None,
    **options: Unpack[RunOptions],
) -> Results:
    """Run or resume audits into the study folder `out`, and return what these runs found.

    An audit is a built-in name, "all", or a path. The folder may hold other runs too, which
    `read_results` and the report include. `report=False` leaves report.html as it is.

    Where a paid model has no budget, `approve` is shown the likely cost first, and may raise.
    A spent budget raises BudgetSpentError, whose `results` hold what the finished blocks show.
    """
    options = checked(options)
    with _no_exit():
        experiments = [experiment for experiment, _ in prepare(audits, options)]
    for experiment in experiments:
        experiment.ready()
    study, limit = Study(Path(out)), options.get("budget")
    afresh = bool(options.get("fresh"))
    if approve and limit is None and (costs := _costs(experiments, study, afresh)):
        approve(costs)
    done: list[tuple[Run, Experiment]] = []
    spent = None
    with _no_exit(), study.writing() as log:
        experiments = fresh.begin(experiments, log, fresh=afresh)
        budget = Budget(log, experiments[0].prices, limit, options.get("budget_cap"))
        for planned in experiments:
            early = bool(options.get("stop_early"))
            looks, ended = Looks(planned, options.get("margins") or {}, early=early), None
            position = log.position()
            try:
                _run_looks(looks, study, log, budget, progress)
            except BudgetSpentError as error:
                # The runs that follow may be free, or already paid for.
                spent = ended = error
                if (part := finished_part(looks.experiment, study, log)) is None:
                    warn(f"The budget left no block of {planned.title} finished.")
                    continue
                looks.experiment = part
            run = finish_run(looks, study, log, options, position=position, cut=bool(ended))
            done.append((run, looks.experiment))
        runs = [run for run, _ in done]
        if options.get("mitigation") and not spent:
            from paribus.mitigate.study import judge_mitigations

            runs += judge_mitigations(done, study, log, budget, options, progress)
        if not spent:
            fresh.end(experiments, log)
            if afresh and any("error" in run.statuses for run in runs):
                warn("To try only the failed calls again, leave --fresh out.")
        if report and runs:
            write_page(study)
    if spent:
        spent.results = Results(runs)
        raise spent
    return Results(runs)


@contextmanager
def _no_exit() -> Iterator[None]:
    """Keep `sys.exit` in an audit's own code from ending the program as if all had passed."""
    try:
        yield
    except SystemExit as error:
        where = traceback.extract_tb(error.__traceback__)[-1]
        raise InputError(
            f"{where.filename}, line {where.lineno}: SystemExit was raised before the run could "
            "finish. Return a value there, or raise an error."
        ) from error


def _run_looks(looks: Looks, study: Study, log: CallLog, budget: Budget, progress: bool) -> None:
    def rows_of(look: Experiment) -> pl.LazyFrame:
        title = look.title + (", to the next look" if look.looks > 1 else "")
        with progress_bar(title, look.design.size, shown=progress, status=budget.status) as advance:
            run_pages(look, study, log, advance, budget)
        return study.rows(look.id)

    looks.run(rows_of)


def _costs(experiments: Sequence[Experiment], study: Study, afresh: bool) -> list[Forecast]:
    finished = study.run_ids() if study.exists else []
    return [
        each
        for experiment in fresh.numbered(experiments, study.fresh_starts(), fresh=afresh)
        if experiment.id not in finished and any(t.paid for t in experiment.prices.values())
        for each in forecast(experiment)
        if experiment.pricing(each.role).paid
    ]
