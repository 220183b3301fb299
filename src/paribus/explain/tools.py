"""Sets up the context for one run, and turns each tool's findings into a run of the study."""

from collections.abc import Callable, Iterator

import polars as pl

from paribus.errors import InputError, NotApplicableError, suggest
from paribus.explain import variables
from paribus.explain.cases import gather
from paribus.explain.context import ExplainContext, Explanation
from paribus.explain.cosines import explain_direction
from paribus.explain.heads import explain_heads
from paribus.explain.lens import explain_lens
from paribus.explain.probes import explain_probe
from paribus.explain.settings import TOOLS, ExplainSettings, ToolName
from paribus.explain.steering import explain_steer
from paribus.explain.variables import Variable
from paribus.explain.verbal import explain_verbal
from paribus.holdout.results import count_statuses, derived_run
from paribus.holdout.splits import FIT, TEST, TUNE, split_rows
from paribus.holdout.workspace import Workspace
from paribus.models.local.edits import within
from paribus.models.local.model import LocalModel
from paribus.results import Finding, Run
from paribus.run.experiment import Experiment

_TOOLS: dict[ToolName, tuple[str, Callable[[ExplainContext], Explanation]]] = {
    "lens": ("the lens", explain_lens),
    "probe": ("probes", explain_probe),
    "verbal": ("the verbalised probe", explain_verbal),
    "direction": ("the direction", explain_direction),
    "steer": ("steering", explain_steer),
    "heads": ("heads", explain_heads),
}


def explain_run(
    run: Run, experiment: Experiment, workspace: Workspace, settings: ExplainSettings
) -> Iterator[Run]:
    """Yield a run for each tool as it ends, so that a later failure loses none of them."""
    model, study = experiment.arm.model, workspace.study
    assert isinstance(model, LocalModel)
    named = [settings.target, settings.outcome, settings.versus]
    rows = variables.with_computed(experiment, set(filter(None, named)), study.rows(run.id))
    splits = split_rows(rows, settings.seed)
    cases = gather(experiment, model, workspace.log, settings.trials)
    order = pl.LazyFrame({"trial": [case.trial for case in cases]}, schema={"trial": pl.String})
    table = order.join(
        rows.filter(pl.col("trial").is_in([case.trial for case in cases])),
        on="trial",
        maintain_order="left",
    ).collect()
    table = table.with_columns(
        split=pl.col("cluster").replace_strict(splits, return_dtype=pl.String)
    )
    counts = {x: table.filter(split=x)["cluster"].n_unique() for x in (FIT, TUNE, TEST)}
    if min(counts[FIT], counts[TEST]) < 2:
        raise InputError(
            f"{study.folder}: the replies of {run.audit} that can be looked into come from "
            f"{sum(counts.values())} independent items, and {counts[FIT]} of those are for fitting "
            f"and {counts[TEST]} for testing. Each takes 2 or more. Use more items, or more "
            "--trials."
        )
    measured = list(variables.behaviours(experiment, run.estimates))
    target, behaviour = _target_and_behaviour(experiment, settings, measured, table)
    by = _breakdown(experiment, settings, behaviour, table)
    with model.opened(workspace.artifacts.load) as inside:
        inside.check_lens()
        within(settings.layer or 0, inside.anatomy.layers, "layer")
        context = ExplainContext(
            workspace, model, inside, run.id, experiment, settings,
            splits, cases, table, target, behaviour, by,
        )  # fmt: skip
        shared = {
            "Explains": f"run {run.id}, at the last token before the answer of its focus turn",
            "Sample": f"{len(cases):,} trials; "
            + ", ".join(f"{count} {split}" for split, count in counts.items())
            + f" clusters, with seed {settings.seed}. Layers count from 0",
        }
        for tool in [x for x in TOOLS if x in settings.tools] or _default_tools(context):
            yield _run_tool(context, run, tool, shared)


def _target_and_behaviour(
    experiment: Experiment, settings: ExplainSettings, measured: list[Variable], table: pl.DataFrame
) -> tuple[Variable, Variable | None]:
    """Return the target, and the behaviour on which edits are measured."""
    audit = experiment.audit
    if settings.versus:
        variables.find_variable(experiment, settings.versus, "--versus")
    if settings.fit_on:
        factor, _, levels = settings.fit_on.partition("=")
        if not levels.strip() or (factor.strip() in audit.levels and factor.strip() not in table):
            raise InputError(
                f'--fit-on "{settings.fit_on}" must be FACTOR=LEVEL, outside a line-up.'
            )
        variables.find_levels(audit, factor.strip(), levels, "--fit-on")
    if settings.target:
        target = variables.find_variable(experiment, settings.target, "--target")
    else:
        target = variables.choose_target(audit, measured, table)
    if not settings.outcome:
        return target, next(iter(measured), None) if target.factor else target
    behaviour = variables.find_variable(experiment, settings.outcome, "--outcome")
    if behaviour.factor:
        raise InputError(
            f'--outcome: no edit can change the factor "{behaviour.factor}". Name an outcome.'
        )
    return target, behaviour


def _breakdown(
    experiment: Experiment,
    settings: ExplainSettings,
    behaviour: Variable | None,
    table: pl.DataFrame,
) -> str | None:
    usable = variables.plottable_factors(experiment.audit, table)
    if settings.by and settings.by not in usable:
        raise InputError(
            f'--by: "{settings.by}" is not a factor with 2 to {variables.MOST_LEVELS} levels in '
            f"these trials. {suggest(settings.by, usable)}"
        )
    name = behaviour.name if behaviour else None
    return settings.by or variables.choose_breakdown(experiment, name, table)


def _default_tools(context: ExplainContext) -> list[ToolName]:
    """Return the tools that suit the audit: `verbal` needs a pick, and `heads` needs options."""
    suits = {
        "verbal": context.target.name == variables.CHOICE,
        "heads": any(case.options for case in context.cases),
    }
    return [tool for tool in TOOLS if suits.get(tool, True)]


def _run_tool(context: ExplainContext, run: Run, tool: ToolName, method: dict[str, str]) -> Run:
    words, use = _TOOLS[tool]
    try:
        found = use(context)
    except NotApplicableError as error:
        found = Explanation(findings=[Finding("undefined", f"No result from {words}. {error}")])
    about = "" if tool == "lens" else f" ({context.target.name})"
    title, statuses = f"inside: {words}{about}", count_statuses(context.table)
    return derived_run(run, f"{tool}{about}", title, found, statuses, method | found.method)
