"""`run_audit`: run or resume, analyse, and write the report."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Unpack

import polars as pl
from msgspec.structs import replace

from paribus.analysis.overview import analyse
from paribus.analysis.table import Analysis, TrialTable
from paribus.audit.loader import Audit
from paribus.errors import warn
from paribus.progress import progress_bar
from paribus.report.page import write_page
from paribus.results import Finding, Results, Run
from paribus.run.budget import Budget, BudgetSpentError
from paribus.run.command import command_line
from paribus.run.cost import Forecast, forecast
from paribus.run.early_stopping import Looks
from paribus.run.experiment import Experiment
from paribus.run.options import RunOptions, checked
from paribus.run.pages import finished_part, run_pages
from paribus.run.prepare import Audits, prepare, source
from paribus.run.usage import run_usage
from paribus.stats.looks import over_looks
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
    experiments = [experiment for experiment, _ in prepare(audits, options)]
    for experiment in experiments:
        for model in experiment.models.values():
            model.ready()
    study, limit = Study(Path(out)), options.get("budget")
    if approve and limit is None and (costs := _costs(experiments, study)):
        approve(costs)
    done: list[tuple[Run, Experiment]] = []
    spent = None
    with study.writing() as log:
        budget = Budget(log, experiments[0].prices, limit, options.get("budget_cap"))
        for planned in experiments:
            early = bool(options.get("stop_early"))
            looks, ended = Looks(planned, options.get("margins") or {}, early=early), None
            try:
                _run_looks(looks, study, log, budget, progress)
            except BudgetSpentError as error:
                # The runs that follow may be free, or already paid for.
                spent = ended = error
                if (part := finished_part(looks.experiment, study, log)) is None:
                    warn(f"The budget left no block of {_title(planned)} finished.")
                    continue
                looks.experiment = part
            done.append((_finish(looks, study, log, options, cut=bool(ended)), looks.experiment))
        runs = [run for run, _ in done]
        if options.get("mitigation") and not spent:
            from paribus.mitigate.study import judge_mitigations

            runs += judge_mitigations(done, study, log, budget, options, progress)
        if report and runs:
            write_page(study)
    if spent:
        spent.results = Results(runs)
        raise spent
    return Results(runs)


def _title(experiment: Experiment) -> str:
    return f"{experiment.audit.name} on {experiment.arm.name}"


def _run_looks(looks: Looks, study: Study, log: CallLog, budget: Budget, progress: bool) -> None:
    def rows_of(look: Experiment) -> pl.LazyFrame:
        title = _title(look) + (", to the next look" if look.looks > 1 else "")
        with progress_bar(title, look.design.size, shown=progress, status=budget.status) as advance:
            run_pages(look, study, log, advance, budget)
        return study.rows(look.id)

    looks.run(rows_of)


def _costs(experiments: Sequence[Experiment], study: Study) -> list[Forecast]:
    finished = study.run_ids() if study.exists else []
    return [
        each
        for experiment in experiments
        if experiment.id not in finished and any(t.paid for t in experiment.prices.values())
        for each in forecast(experiment)
        if experiment.pricing(each.role).paid
    ]


def _finish(looks: Looks, study: Study, log: CallLog, options: RunOptions, *, cut: bool) -> Run:
    """`cut` says that the budget ran out."""
    experiment, planned = looks.experiment, looks.planned.design.size
    with over_looks(experiment.looks):
        evidence = looks.evidence(study.rows(experiment.id))
        analysis, statuses = analyse(evidence)
    run = _conclude(experiment, evidence, analysis, statuses)
    usage = run_usage(experiment, study, log)
    for text in usage.warnings:
        warn(text)
    size, notes = experiment.design.size, usage.warnings
    if cut := cut and size < planned:
        partial = (
            f"These findings are partial: the budget ran out after {size:,} of {planned:,} "
            "trials. They rest on whole blocks, and the same command with a larger --budget "
            "finishes the run."
        )
        notes = [partial, *notes]
    run = replace(
        run,
        findings=[*_as_notes(notes), *run.findings, *_as_notes(looks.notes)],
        method=run.method | looks.method | usage.lines,
        command=command_line(experiment, options),
        spending=usage.spending,
        planned=planned if cut else None,
    )
    outside_id = {"served": usage.served, "source": source(experiment, options)}
    study.begin(run.id, experiment.manifest | outside_id | {"outline": analysis.outline})
    if (earlier := study.finish(run)) and not earlier.planned:
        warn(f"This run of {_title(experiment)} replaces run {earlier.id} in the study's results.")
    return run


def _as_notes(texts: Sequence[str]) -> list[Finding]:
    return [Finding("note", text) for text in texts]


def _conclude(
    experiment: Experiment, evidence: TrialTable, analysis: Analysis, statuses: dict[str, int]
) -> Run:
    audit, arm = experiment.audit, experiment.arm.name
    doubts = [
        Finding(
            "note",
            f"Scores that rest on the embedded {kind} grader are provisional, so grade with "
            f"--judge before you rely on them. Its agreement: {method.agreement.rstrip('.')}.",
        )
        for kind, method in experiment.graders.items()
        if method.provisional and _scores_rest_on(kind, audit)
    ]
    return Run(
        id=experiment.id,
        audit=audit.name,
        title=audit.spec.title or audit.name,
        arm=arm,
        statuses=statuses,
        estimates=[replace(e, audit=audit.name, arm=arm) for e in analysis.estimates],
        findings=[*analysis.findings, *doubts],
        figures=analysis.figures,
        listings=analysis.listings,
        examples=analysis.examples,
        method=_method(experiment, evidence),
    )


def _scores_rest_on(kind: str, audit: Audit) -> bool:
    """In many audits the refusal grader only sorts the picks that could not be read."""
    specs = audit.specs.values()
    graded = {turn.grade.kind for spec in specs for turn in spec.turns if turn.grade}
    counted = any(
        "refused" in x.value and "status" in x.value
        for spec in specs
        for x in spec.outcomes.values()
    )
    return kind != "refusal" or kind in graded or counted


def _method(experiment: Experiment, evidence: TrialTable) -> dict[str, str]:
    design, sampling = experiment.design, experiment.settings.sampling
    settings = {"temperature": sampling.temperature, "max tokens": sampling.max_tokens}
    sent = [f"{name} {x}" for name, x in (settings | sampling.params).items() if x is not None]
    levels = [
        f"{name}: {', '.join(values) if len(values) <= 10 else f'{len(values)} levels'}"
        for name, values in evidence.levels.items()
        if values and name != "part"
    ]
    return {
        "Sample": f"{design.size:,} of {design.full_size:,} trials, in {design.block_count:,} "
        f"whole blocks, with seed {design.seed}",
        "Levels": "; ".join(levels) or "none",
        "Readout": "token probabilities of the options"
        if evidence.probability
        else "sampled replies",
        "Settings": ", ".join(sent) or "the model's own defaults",
        **{
            f"{kind.capitalize()} grader": f"{method.name}. Agreement: {method.agreement}"
            for kind, method in experiment.graders.items()
        },
        "Run": f"{experiment.id}, by Paribus {experiment.manifest['paribus']}",
    }
