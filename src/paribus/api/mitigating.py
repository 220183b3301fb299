"""`mitigate_study`: try fixes on a study's findings, and rank them on unseen items."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, cast

from paribus.api import options as run_options
from paribus.api.options import RunOptions, listed
from paribus.api.progress import progress_bar
from paribus.api.reopening import plain_runs, reopen
from paribus.errors import warn
from paribus.mitigate.asking import is_fitted
from paribus.mitigate.ground import Ground, Tools
from paribus.mitigate.presenting import Ranking, Tried
from paribus.mitigate.ranking import judge_arms, likely_costs, rank
from paribus.mitigate.settings import Settings, checked
from paribus.report.page import write_page
from paribus.results import Run
from paribus.run.experiment import Experiment
from paribus.run.forecast import Forecast
from paribus.run.purse import Purse
from paribus.stats.looks import over_looks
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
    shared, settings = run_options.checked(cast("RunOptions", paying)), checked(options)
    opened, budget = Study(Path(study)), shared.get("budget")
    runs = plain_runs(opened, audit, model)
    experiments = reopen(opened, runs, shared)
    for experiment in experiments:
        for each in experiment.models.values():
            each.ready()
    found: list[Run] = []
    methods: list[Tried] = []
    with opened.writing() as log:
        purse = Purse(log, experiments[0].tariffs, budget, shared.get("budget_cap"))
        tools = _tools(opened, log, purse, progress)
        grounds = [Ground(r.id, x, settings, tools) for r, x in zip(runs, experiments, strict=True)]
        if approve and budget is None and (costs := _costs(grounds)):
            approve(costs)
        for run, ground in zip(runs, grounds, strict=True):
            ranking, own = rank(run, ground)
            opened.finish(ranking)
            found.append(ranking)
            methods += own
        if report:
            write_page(opened)
    return Ranking(found, methods)


def _tools(study: Study, log: CallLog, purse: Purse, shown: bool) -> Tools:
    def bar(title: str, total: int, noun: str) -> AbstractContextManager[Callable[[int], None]]:
        return progress_bar(title, total, shown=shown, noun=noun, status=purse.status)

    return Tools(study, log, purse, bar)


def _costs(grounds: Sequence[Ground]) -> list[Forecast]:
    return [
        each
        for ground in grounds
        if any(ground.experiment.tariff(role).paid for role in ground.experiment.models)
        for each in likely_costs(ground)
        if ground.experiment.tariff(each.role).paid
    ]


def judge_mitigations(
    done: Sequence[tuple[Run, Experiment]],
    study: Study,
    log: CallLog,
    purse: Purse,
    options: RunOptions,
    progress: bool,
) -> list[Run]:
    """After `run --mitigation`: what each arm changed, and the methods that had to be fitted."""
    tools, found = _tools(study, log, purse, progress), list[Run]()
    fitted = [name for name in listed(options.get("mitigation") or ()) if is_fitted(name)]
    for run, plain in done:
        if plain.arm.mitigation:
            continue
        arms = [
            other
            for other, x in done
            if x.arm.mitigation and x.arm.model is plain.arm.model and other.audit == run.audit
        ]
        with over_looks(plain.looks):
            own = [judged] if arms and (judged := judge_arms(run, plain, arms, tools)) else []
        if arms and not own:
            warn(f"No question of {run.audit} says what is better, so the fixes are not judged.")
        if fitted:
            ground = Ground(run.id, plain, Settings(methods=fitted), tools)
            own.append(rank(run, ground, "fitted mitigation")[0])
        for each in own:
            study.finish(each)
        found += own
    return found
