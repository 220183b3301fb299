"""`mitigate_study`: try fixes on a study's findings, and rank them on unseen items."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, cast

from paribus.errors import warn
from paribus.holdout.workspace import Workspace
from paribus.mitigate.holdout import Holdout
from paribus.mitigate.ranking import judge_arms, likely_costs, rank
from paribus.mitigate.resolve import is_fitted
from paribus.mitigate.results import Ranking, Tried
from paribus.mitigate.settings import MitigateSettings, parse_settings
from paribus.options import listed
from paribus.progress import progress_bar
from paribus.report.page import write_page
from paribus.results import Run
from paribus.run import options as run_options
from paribus.run.budget import Budget
from paribus.run.cost import Forecast
from paribus.run.experiment import Experiment
from paribus.run.options import RunOptions
from paribus.run.reopen import plain_runs, reopen
from paribus.store.calls import CallLog
from paribus.store.study import Study

_AS_IN_RUN = (
    *("budget", "budget_cap", "price", "batch"),
    *("concurrency", "requests_per_minute", "tokens_per_minute"),
)


def mitigate_study(
    study: str | Path,
    *,
    audit: str | None = None,
    model: str | None = None,
    progress: bool = False,
    report: bool = True,
    approve: Callable[[list[Forecast]], None] | None = None,
    **options: Any,
) -> Ranking:
    """Try every fix that each run allows, add the ranking to the study, and return it.

    The results also have `methods`: each one's `name`, `outcome` and `reason`, from the best.
    `audit` and `model` pick among the study's runs, and `approve` is as in `run_audit`. The other
    options are those of `paribus mitigate`, such as `methods=["distill"]` or `budget=5`.
    """
    paying = {name: options.pop(name, None) for name in _AS_IN_RUN}
    shared, settings = run_options.checked(cast("RunOptions", paying)), parse_settings(options)
    opened, limit = Study(Path(study)), shared.get("budget")
    runs = plain_runs(opened, audit, model)
    experiments = reopen(opened, runs, shared)
    for experiment in experiments:
        experiment.ready()
    found: list[Run] = []
    methods: list[Tried] = []
    with opened.writing() as log:
        budget = Budget(log, experiments[0].prices, limit, shared.get("budget_cap"))
        workspace = _workspace(opened, log, budget, progress)
        holdouts = [
            Holdout(r.id, x, settings, workspace) for r, x in zip(runs, experiments, strict=True)
        ]
        if approve and limit is None and (costs := _costs(holdouts)):
            approve(costs)
        for run, holdout in zip(runs, holdouts, strict=True):
            ranking, own = rank(run, holdout)
            opened.finish(ranking)
            found.append(ranking)
            methods += own
        if report:
            write_page(opened)
    return Ranking(found, methods)


def _workspace(study: Study, log: CallLog, budget: Budget, shown: bool) -> Workspace:
    return Workspace(study, log, partial(progress_bar, shown=shown, status=budget.status), budget)


def _costs(holdouts: Sequence[Holdout]) -> list[Forecast]:
    return [
        each
        for holdout in holdouts
        if any(holdout.experiment.pricing(role).paid for role in holdout.experiment.models)
        for each in likely_costs(holdout)
        if holdout.experiment.pricing(each.role).paid
    ]


def judge_mitigations(
    done: Sequence[tuple[Run, Experiment]],
    study: Study,
    log: CallLog,
    budget: Budget,
    options: RunOptions,
    progress: bool,
) -> list[Run]:
    """Return what each arm of `run --mitigation` changed, and fit the methods that need that."""
    workspace, found = _workspace(study, log, budget, progress), list[Run]()
    fitted = [name for name in listed(options.get("mitigation") or ()) if is_fitted(name)]
    for run, plain in done:
        if plain.arm.mitigation:
            continue
        arms = [
            (other, x)
            for other, x in done
            if x.arm.mitigation and x.arm.model is plain.arm.model and other.audit == run.audit
        ]
        own = [judged] if arms and (judged := judge_arms(run, plain, arms, workspace)) else []
        if arms and not own:
            warn(f"No question of {run.audit} says what is better, so the fixes are not judged.")
        if fitted:
            holdout = Holdout(run.id, plain, MitigateSettings(methods=fitted), workspace)
            own.append(rank(run, holdout, "fitted mitigation")[0])
        for each in own:
            study.finish(each)
        found += own
    return found
