"""Tries each method on one run, and ranks them on the test items."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace

import polars as pl

from paribus.analysis import wording
from paribus.explain.settings import UnfitError
from paribus.explain.splits import FIT, TEST, TUNE
from paribus.mitigate.changes import compare
from paribus.mitigate.examples import examples
from paribus.mitigate.exporting import export
from paribus.mitigate.ground import Ground, Tools, choose_aim
from paribus.mitigate.judging import Entry, extra, level, ranked
from paribus.mitigate.methods import METHODS, Fix
from paribus.mitigate.presenting import Tried, as_run, tried
from paribus.mitigate.tuning import Tuner
from paribus.results import Listing, Run
from paribus.run.experiment import Experiment
from paribus.run.forecast import Forecast, forecast


def rank(run: Run, ground: Ground, kind: str = "mitigate") -> tuple[Run, list[Tried]]:
    fixes: dict[str, Fix] = {}
    skipped: dict[str, str] = {}
    with ExitStack() as stack:
        tuner, model = Tuner(ground, stack), ground.experiment.arm.model
        if model.in_process and any(METHODS[name].needs == "weights" for name in tuner.methods):
            # Before the first arm, so that all of them share one loading of the weights.
            with suppress(UnfitError):
                _ = ground.aim, tuner.lab.layers
        for name in tuner.methods:
            try:
                ground.require_answers()
                fixes[name] = tuner.best(name)
                ground.rows(TEST, fixes[name])
            except UnfitError as error:
                skipped[name] = str(error)
    if not fixes:
        found = as_run(run, kind, "fixes", [], skipped, statuses=run.statuses, method={})
        return found, list(tried(run, None, [], skipped))
    baseline, tools = ground.rows(TEST), ground.tools
    entries = [
        Entry(
            name,
            fix.setting,
            ground.compare(TEST, fix, len(fixes)),
            extra(tools.log, baseline, ground.rows(TEST, fix)),
            examples=list(examples(ground, fix)),
        )
        for name, fix in fixes.items()
    ]

    def exported(entry: Entry) -> Entry:
        seen, study = ground.clusters(FIT, TUNE), tools.study.folder
        folder = export(study, ground.experiment, run.arm, fixes[entry.name], seen)
        return replace(entry, export=folder.relative_to(study).as_posix())

    entries = [x if x.outcome == "harmful" else exported(x) for x in ranked(ground.aim, entries)]
    found = as_run(
        run,
        kind,
        "fixes on unseen items",
        entries,
        skipped,
        statuses=_statuses(baseline),
        method=_method(run, ground),
        listings=list(_tuning(tuner, fixes)),
    )
    return found, list(tried(run, ground.aim, entries, skipped))


def likely_costs(ground: Ground) -> Iterator[Forecast]:
    """Of every arm that is to run. Only prompts apply to a model that is paid for."""
    with suppress(UnfitError):
        # Only --trials can reach past the replies that the study holds.
        for sample in ground.samples.values() if ground.settings.trials else ():
            yield from forecast(sample)
    with ExitStack() as stack:
        tuner = Tuner(ground, stack)
        for name in tuner.methods:
            with suppress(UnfitError):
                if METHODS[name].needs != "weights":
                    found = tuner.candidates(name)
                    arms = [(TUNE, fix) for fix in found if len(found) > 1]
                    for split, fix in (*arms, (TEST, found[0])):
                        yield from forecast(ground.arm(split, fix))
                elif ground.experiment.arm.model.in_process:
                    # A paid judge reads each edited arm: some tuned, and one tested.
                    for split in (TUNE, TUNE, TEST):
                        yield from forecast(ground.arm(split, None))


def _statuses(rows: pl.DataFrame) -> dict[str, int]:
    return dict(rows["status"].value_counts(sort=True).iter_rows())


def _method(run: Run, ground: Ground) -> dict[str, str]:
    sizes = (
        f"{split}: {wording.counted(ground.samples[split].design.size, 'trial')} of "
        f"{wording.counted(len(ground.clusters(split)), 'cluster')}"
        for split in (FIT, TUNE, TEST)
        if split in ground.samples
    )
    judge = ground.experiment.judge
    held = wording.context(ground.aim.held)
    return {
        "Target": f"{ground.aim.name}: {ground.aim.words}{held}, in run {run.id}",
        "Sample": f"{'; '.join(sizes)}; split with seed {ground.settings.seed}",
        "Graded by": judge.name if judge else "the embedded graders",
    }


def _tuning(tuner: Tuner, fixes: dict[str, Fix]) -> Iterator[Listing]:
    rows = [
        [
            name,
            fix.setting,
            level(found.change),
            ", ".join(x.guard.name for x in found.guards if x.past),
            "chosen" * (fix == chosen),
        ]
        for name, chosen in fixes.items()
        for fix in tuner.offered[name]
        if len(tuner.offered[name]) > 1 and (found := tuner.tuned(fix))
    ]
    if rows:
        text = "These figures chose the settings, so they flatter the chosen ones."
        columns = ["Method", "Setting", "Change", "Guards past their limits", ""]
        yield Listing("Settings on the tune items", text, columns, rows)


def judge_arms(run: Run, plain: Experiment, arms: Sequence[Run], tools: Tools) -> Run | None:
    """The paired change of arms that ran beside the plain one, if the audit has a target."""
    baseline = tools.study.rows(run.id).drop("text").collect()
    try:
        aim = choose_aim(plain, baseline, baseline.clear(), None)
    except UnfitError:
        return None
    entries = []
    for arm in arms:
        rows = tools.study.rows(arm.id).drop("text").collect()
        found = compare(plain.audit, aim, baseline, rows, len(arms))
        name = arm.arm.removeprefix(f"{run.arm} + ")
        entries.append(Entry(name, "", found, extra(tools.log, baseline, rows)))
    method = {"Target": f"{aim.name}: {aim.words}{wording.context(aim.held)}, in run {run.id}"}
    title, statuses = "what each fix changes", _statuses(baseline)
    return as_run(
        run, "mitigation", title, ranked(aim, entries), {}, statuses=statuses, method=method
    )
