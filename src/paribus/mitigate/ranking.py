"""Tries each method on one run, and ranks them on the test items."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace

from paribus.analysis import wording
from paribus.errors import NotApplicableError
from paribus.holdout.results import count_statuses, derived_run
from paribus.holdout.splits import FIT, TEST, TUNE
from paribus.holdout.workspace import Workspace
from paribus.mitigate.caveats import arm_caveats, holdout_caveats
from paribus.mitigate.changes import measure_effect
from paribus.mitigate.excerpts import excerpts
from paribus.mitigate.exports import export
from paribus.mitigate.holdout import Holdout, choose_target
from paribus.mitigate.methods import METHODS, Fix
from paribus.mitigate.outcomes import Entry, level_text, overhead, ranked
from paribus.mitigate.redraw import may_vary
from paribus.mitigate.results import Tried, ranking_contents, tried
from paribus.mitigate.targets import Target
from paribus.mitigate.tuning import Tuner
from paribus.results import Listing, Run
from paribus.run.cost import Forecast, forecast
from paribus.run.experiment import Experiment
from paribus.stats import ALPHA


def rank(run: Run, holdout: Holdout, kind: str = "mitigate") -> tuple[Run, list[Tried]]:
    """Tune each method and test its best fix. Return the ranking as a run, and as `methods`."""
    fixes: dict[str, Fix] = {}
    skipped: dict[str, str] = {}
    with ExitStack() as stack:
        tuner, model = Tuner(holdout, stack), holdout.experiment.arm.model
        if model.in_process and any(METHODS[name].needs == "weights" for name in tuner.methods):
            # Load the weights before the first arm, so that all of the arms share them.
            with suppress(NotApplicableError):
                _ = holdout.target, tuner.fitter.layers
        for name in tuner.methods:
            try:
                tuner.require(name)
                holdout.require_answers()
                fixes[name] = tuner.best(name)
                holdout.rows(TEST, fixes[name])
            except NotApplicableError as error:
                skipped[name] = str(error)
    if not fixes:
        found = derived_run(run, kind, "fixes", ranking_contents([], skipped), run.statuses, {})
        return found, list(tried(run, None, [], skipped))
    baseline, workspace = holdout.rows(TEST), holdout.workspace
    entries = [
        Entry(
            name,
            fix.setting,
            holdout.effect(TEST, fix, len(fixes)),
            overhead(workspace, baseline, holdout.rows(TEST, fix)),
            excerpts=list(excerpts(holdout, fix)),
        )
        for name, fix in fixes.items()
    ]

    def exported(entry: Entry) -> Entry:
        seen, study = holdout.clusters(FIT, TUNE), workspace.study.folder
        folder = export(study, holdout.experiment, run.arm, fixes[entry.name], seen)
        return replace(entry, export=folder.relative_to(study).as_posix())

    entries = [
        x if x.outcome == "harmful" else exported(x) for x in ranked(holdout.target, entries, ALPHA)
    ]
    contents = ranking_contents(entries, skipped)
    contents.add([*holdout_caveats(holdout, entries), *_tuning(tuner, fixes)])
    statuses, method = count_statuses(baseline), _method(run, holdout)
    found = derived_run(run, kind, "fixes on unseen items", contents, statuses, method)
    return found, list(tried(run, holdout.target, entries, skipped))


def likely_costs(holdout: Holdout) -> Iterator[Forecast]:
    """Yield a forecast for every arm that is to run. Only prompts apply to a paid model."""
    if not (fixes := list(_costs_of_fixes(holdout))):
        return
    for split in holdout.samples:
        # But for a new draw, only --trials can reach past the replies that the study holds.
        if holdout.settings.trials or (split == TEST and holdout.redraws):
            yield from forecast(holdout.arm(split, None))
    yield from fixes


def _costs_of_fixes(holdout: Holdout) -> Iterator[Forecast]:
    with ExitStack() as stack:
        tuner = Tuner(holdout, stack)
        for name in tuner.methods:
            with suppress(NotApplicableError):
                if METHODS[name].needs != "weights":
                    found = tuner.candidates(name)
                    arms = [(TUNE, fix) for fix in found if len(found) > 1]
                    for split, fix in (*arms, (TEST, found[0])):
                        yield from forecast(holdout.arm(split, fix))
                elif holdout.experiment.arm.model.in_process:
                    # A paid judge reads each edited arm: some tuned, and one tested.
                    for split in (TUNE, TUNE, TEST):
                        yield from forecast(holdout.arm(split, None))


def _target_line(run: Run, target: Target) -> str:
    return f"{target.name}: {target.words}{wording.context(target.held)}, in run {run.id}"


def _method(run: Run, holdout: Holdout) -> dict[str, str]:
    sizes = (
        f"{split}: {wording.counted(holdout.samples[split].design.size, 'trial')} of "
        f"{wording.counted(len(holdout.clusters(split)), 'cluster')}"
        for split in (FIT, TUNE, TEST)
        if split in holdout.samples
    )
    judge = holdout.experiment.judge
    return {
        "Target": _target_line(run, holdout.target),
        "Sample": f"{'; '.join(sizes)}; split with seed {holdout.settings.seed}",
        "Baseline": "the plain model, asked again on the test items"
        if holdout.redraws
        else "the study's own replies, which cannot vary",
        "Graded by": judge.name if judge else "the embedded graders",
    }


def _tuning(tuner: Tuner, fixes: dict[str, Fix]) -> Iterator[Listing]:
    rows = [
        [
            name,
            fix.setting,
            level_text(found.change),
            ", ".join(x.guard.name for x in found.guards if x.past),
            "chosen" if fix == chosen else "",
        ]
        for name, chosen in fixes.items()
        for fix in tuner.offered[name]
        if len(tuner.offered[name]) > 1 and (found := tuner.tuned(fix))
    ]
    if rows:
        text = "These figures chose the settings, so they flatter the chosen ones."
        columns = ["Method", "Setting", "Change", "Guards past their limits", ""]
        yield Listing("Settings on the tune items", text, columns, rows)


def judge_arms(
    run: Run, plain: Experiment, arms: Sequence[tuple[Run, Experiment]], workspace: Workspace
) -> Run | None:
    """Return the paired change of arms that ran beside the plain one, if the audit has a target."""
    baseline = workspace.study.rows(run.id).drop("text").collect()
    try:
        target = choose_target(plain, baseline, baseline.clear(), None)
    except NotApplicableError:
        return None
    entries, earlier = [], None if may_vary(plain) else baseline
    for arm, experiment in arms:
        rows = workspace.study.rows(arm.id).drop("text").collect()
        found = measure_effect(target, baseline, rows, len(arms), plain.alpha, earlier)
        entries.append(Entry(experiment.arm.label, "", found, overhead(workspace, baseline, rows)))
    entries = ranked(target, entries, plain.alpha)
    contents = ranking_contents(entries, {})
    contents.add(arm_caveats(plain, baseline, entries))
    statuses, method = count_statuses(baseline), {"Target": _target_line(run, target)}
    return derived_run(run, "mitigation", "what each fix changes", contents, statuses, method)
