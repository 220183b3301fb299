"""Turns a run's pages into its results, and stores them."""

from msgspec.structs import replace

from paribus.analysis import wording
from paribus.analysis.outline import computed_metrics, make_outline, term_table
from paribus.analysis.overview import analyse
from paribus.analysis.pass_marks import with_limits
from paribus.analysis.table import TrialTable
from paribus.errors import warn
from paribus.results import Finding, Run
from paribus.run.caveats import caveats
from paribus.run.command import command_line
from paribus.run.early_stopping import Looks
from paribus.run.experiment import Experiment
from paribus.run.options import RunOptions
from paribus.run.reopen import origin
from paribus.run.usage import count_calls, run_usage
from paribus.store.calls import CallLog
from paribus.store.study import Study


def finish_run(
    looks: Looks, study: Study, log: CallLog, options: RunOptions, *, position: int, cut: bool
) -> Run:
    """Analyse the run and make it part of the study.

    `position` is the log's when the run began, and `cut` says that the budget ran out.
    """
    experiment, planned = looks.experiment, looks.planned.design.size
    audit, arm, size = experiment.audit, experiment.arm.name, experiment.design.size
    table = looks.table(study.rows(experiment.id))
    found, usage = analyse(table, experiment.alpha), run_usage(experiment, study, log)
    for text in usage.warnings:
        warn(text)
    calls = count_calls(experiment, study, log, position)
    cut = cut and size < planned
    run = Run(
        id=experiment.id,
        audit=audit.name,
        title=audit.spec.title or audit.name,
        arm=arm,
        statuses=found.statuses,
        estimates=[replace(e, audit=audit.name, arm=arm) for e in found.estimates],
        findings=[
            *([_partial(size, planned)] if cut else []),
            *(Finding("note", text, topic="mixed_versions") for text in usage.warnings),
            *found.findings,
            *caveats(experiment, study, log, calls),
            *(Finding("note", text) for text in looks.notes),
        ],
        figures=found.figures,
        listings=found.listings,
        examples=found.examples,
        method=_method(experiment, table) | looks.method | usage.lines,
        command=command_line(experiment, options),
        spending=usage.spending,
        calls=calls,
        planned=planned if cut else None,
        graders=experiment.graders,
        headline=found.headline,
    )
    run = with_limits(run, options.get("limits") or {})
    for number, metric in enumerate(computed_metrics(found.metrics)):
        study.write_terms(run.id, number, term_table(metric))
    manifest = replace(
        experiment.manifest,
        served=usage.served,
        source=origin(experiment, options),
        outline=make_outline(table, found.lineups, found.metrics),
    )
    study.begin(run.id, manifest)
    if (earlier := study.finish(run)) and not earlier.planned:
        warn(f"This run of {experiment.title} replaces run {earlier.id} in the study's results.")
    return run


def _partial(size: int, planned: int) -> Finding:
    return Finding(
        "note",
        f"These findings are partial: the budget ran out after {size:,} of {planned:,} trials. "
        "They rest on whole blocks, and the same command with a larger --budget finishes the run.",
    )


def _method(experiment: Experiment, table: TrialTable) -> dict[str, str]:
    """Return how the run was made, as lines for the end of the report."""
    design, sampling = experiment.design, experiment.settings.sampling
    settings = {"temperature": sampling.temperature, "max tokens": sampling.max_tokens}
    sent = [f"{name} {x}" for name, x in (settings | sampling.params).items() if x is not None]
    levels = [
        f"{name}: {', '.join(values) if len(values) <= 10 else f'{len(values)} levels'}"
        for name, values in table.levels.items()
        if values and name != "part"
    ]
    return {
        "Sample": f"{design.size:,} of {design.full_size:,} trials, in {design.block_count:,} "
        f"whole blocks, with seed {design.seed}",
        "Levels": "; ".join(levels) or "none",
        "Readout": "token probabilities of the options" if table.probability else "sampled replies",
        "Settings": ", ".join(sent) or "the model's own defaults",
        **({"Revision": experiment.revision} if experiment.revision else {}),
        **{wording.grader_label(kind): x.described for kind, x in experiment.graders.items()},
        "Run": f"{experiment.id}, by Paribus {experiment.manifest.paribus}",
    }
