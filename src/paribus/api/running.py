"""`run_audit`: run or resume, analyse, and write the report."""

from collections.abc import Mapping
from pathlib import Path
from typing import Unpack

from msgspec.structs import replace

from paribus.analysis.evidence import Evidence
from paribus.analysis.overview import analyse
from paribus.api.experiments import Audits, prepare
from paribus.api.options import RunOptions, checked
from paribus.api.progress import progress_bar
from paribus.errors import warn
from paribus.report.page import write_page
from paribus.results import Finding, Results, Run
from paribus.run.experiment import Experiment
from paribus.run.pages import run_pages
from paribus.store.study import Study


def run_audit(
    audits: Audits,
    out: str | Path,
    *,
    progress: bool = False,
    report: bool = True,
    **options: Unpack[RunOptions],
) -> Results:
    """Run or resume audits into the study folder `out`, and return what these runs found.

    An audit is a built-in name, "all", or a path. The folder may hold other runs too, which
    `read_results` and the report include. `report=False` leaves report.html as it is.
    """
    options = checked(options)
    experiments = [experiment for experiment, _ in prepare(audits, options)]
    for experiment in experiments:
        for model in experiment.models.values():
            model.ready()
    study, runs = Study(Path(out)), []
    with study.writing() as log:
        for experiment in experiments:
            title = f"{experiment.audit.name} on {experiment.arm.name}"
            with progress_bar(title, experiment.design.size, shown=progress) as advance:
                run_pages(experiment, study, log, advance)
            runs.append(_conclude(experiment, study, options.get("margins") or {}))
            if earlier := study.finish(runs[-1]):
                warn(f"This run of {title} replaces run {earlier.id} in the study's results.")
        if report:
            write_page(study)
    return Results(runs)


def _conclude(experiment: Experiment, study: Study, margins: Mapping[str, float]) -> Run:
    audit, arm = experiment.audit, experiment.arm.name
    margins = {**audit.spec.margins, **margins}
    evidence = Evidence(audit, study.rows(experiment.id), experiment.conduct.probability, margins)
    analysis, statuses = analyse(evidence)
    doubts = [
        Finding(
            "note",
            f"Scores that rest on the embedded {kind} grader are provisional, so grade with "
            f"--judge before you rely on them. Its agreement: {method.agreement.rstrip('.')}.",
        )
        for kind, method in experiment.graders.items()
        if method.provisional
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


def _method(experiment: Experiment, evidence: Evidence) -> dict[str, str]:
    design, sampling = experiment.design, experiment.conduct.sampling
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
