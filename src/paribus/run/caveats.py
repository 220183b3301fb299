"""Notes on what a run's intervals leave out: its graders, its failed calls and its history."""

from collections import Counter
from collections.abc import Iterator

import polars as pl

from paribus.analysis import wording
from paribus.audit.loader import Audit
from paribus.models.function import FunctionModel
from paribus.results import Calls, Finding
from paribus.run.experiment import Experiment
from paribus.stats import ALPHA
from paribus.store.calls import CallLog
from paribus.store.study import Study


def caveats(experiment: Experiment, study: Study, log: CallLog, calls: Calls) -> Iterator[Finding]:
    """Yield each note that applies to a run whose pages are written."""
    yield from _failed_judge(experiment, study, log)
    yield from _undated(experiment, calls)
    yield from _grown(experiment, study)
    yield from _unchecked_judge(experiment, study, log)
    yield from _provisional(experiment)


def _failed_judge(experiment: Experiment, study: Study, log: CallLog) -> Iterator[Finding]:
    if not experiment.judge:
        return
    rows = study.rows(experiment.id).filter("retry").select("calls").collect()
    calls = filter(None, map(log.call, sorted({key for keys in rows["calls"] for key in keys})))
    errors = Counter(y.detail for x, y in calls if x.role == "judge" and y.status == "error")
    if errors:
        which = "The error" if len(errors) == 1 else "The commonest error"
        yield Finding(
            "note",
            f"{wording.counted(errors.total(), 'call')} to the judge {experiment.judge.name} "
            f"failed, which left replies ungraded. {which}: "
            f"{errors.most_common(1)[0][0].rstrip('.')}. The same command retries them.",
        )


def _undated(experiment: Experiment, calls: Calls) -> Iterator[Finding]:
    functions = [x for x in experiment.models.values() if isinstance(x, FunctionModel)]
    unknown = dict.fromkeys(x.name for x in functions if x.fingerprint != x.file_fingerprint)
    if calls.undated and unknown:
        yield Finding(
            "note",
            f"An earlier release stored {wording.counted(calls.undated, 'call')} of this run, and "
            f"kept no record of the other code that {wording.series(list(unknown))} used. That "
            "code is taken to be unchanged, and later changes will be seen. If it has changed, "
            "add --fresh.",
        )


def _grown(experiment: Experiment, study: Study) -> Iterator[Finding]:
    """Disclose the other sample sizes at which some of these replies have been analysed."""
    size = experiment.design.size
    sizes = {size}
    for run, trials in study.whole_runs(experiment.audit.name, experiment.arm.name).items():
        if trials not in sizes and _share_replies(study, run, experiment.id):
            sizes.add(trials)
    if min(sizes) < size:
        listed = wording.series([f"{each:,}" for each in sorted(sizes)])
        yield Finding(
            "note",
            f"This study has been analysed at {len(sizes)} sizes ({listed} trials), and its "
            "p-values and intervals do not allow for that. If it was grown until a result "
            f"appeared, the chance of a false alarm is up to {min(len(sizes) * ALPHA, 1):.0%}, "
            f"not {ALPHA:.0%}. --stop-early pays for its looks. For an independent test, run once "
            "on new items, or with --fresh and a new --seed where the model samples its replies.",
            topic="grown_study",
        )


def _share_replies(study: Study, earlier: str, run: str) -> bool:
    # A trial's first call is to the audited model, whereas a judge's can be shared by chance.
    first = [study.rows(x).select(pl.col("calls").list.first()) for x in (earlier, run)]
    try:
        return not first[0].join(first[1], on="calls", how="semi").head(1).collect().is_empty()
    except (OSError, pl.exceptions.PolarsError):
        return False


def _unchecked_judge(experiment: Experiment, study: Study, log: CallLog) -> Iterator[Finding]:
    if not experiment.judge:
        return
    audit = experiment.audit
    dialogues = [audit.dialogues[part.name] for part in audit.parts]
    graded = {turn.grader.kind for x in dialogues for turn in x.turns if turn.grader}
    kinds = [kind for kind in experiment.judged_kinds if _scores_rest_on(kind, audit)]
    # Where no turn is graded, the judge gets only the replies that could not be read without it.
    calls = filter(None, map(log.call, study.call_keys(experiment.id)))
    if not kinds or (graded.isdisjoint(kinds) and all(x.role != "judge" for x, _ in calls)):
        return
    focal = {x.focus.grader.kind for x in dialogues if x.focus.grader}
    kind = next((kind for kind in kinds if kind in focal), None)
    check = "read its verdicts in each group with `paribus show DIR --trial ID`"
    if kind:
        check = (
            f"label the sheet from `paribus sample {kind} DIR --out sheet.csv`, and run "
            f"`paribus correct {kind} DIR sheet.csv --by FACTOR`"
        )
    yield Finding(
        "note",
        f"Scores rest on the judge {experiment.judge.name}, whose agreement with labels has not "
        "been measured. Its errors are not in the intervals, and a judge that errs more for one "
        f"group or language can make a gap or hide one. To check it, {check}.",
        topic="unchecked_judge",
        grader=kind or kinds[0],
    )


def _provisional(experiment: Experiment) -> Iterator[Finding]:
    for kind, method in experiment.graders.items():
        if method.provisional and _scores_rest_on(kind, experiment.audit):
            text = (
                f"Scores that rest on the embedded {kind} grader are provisional, so grade with "
                f"--judge before you rely on them. Its agreement: {method.agreement.rstrip('.')}."
            )
            yield Finding("note", text, topic="provisional_grader", grader=kind)


def _scores_rest_on(kind: str, audit: Audit) -> bool:
    """Say whether a grader decides a score. The refusal grader often only sorts unread picks."""
    dialogues = audit.dialogues.values()
    graded = {turn.grader.kind for x in dialogues for turn in x.turns if turn.grader}
    counted = any(outcome.reads_refusals for x in dialogues for outcome in x.outcomes)
    return kind != "refusal" or kind in graded or counted
