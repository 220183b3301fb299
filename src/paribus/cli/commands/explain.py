from typing import Annotated

import paribus
from paribus.cli.options import AsJson, OnlyAudit, OnlyModel, StudyFolder, option
from paribus.cli.output import print_report_path, print_results, resumable


def command(
    study: StudyFolder,
    tool: Annotated[
        list[str] | None,
        option("NAME", "lens, probe, verbal, direction, steer or heads. Repeatable."),
    ] = None,
    target: Annotated[
        str | None, option("NAME", "An outcome, choice, FACTOR or FACTOR=LEVEL,LEVEL.")
    ] = None,
    outcome: Annotated[str | None, option("NAME", "What edits are measured on.")] = None,
    by: Annotated[str | None, option("FACTOR", "The factor whose levels are compared.")] = None,
    audit: OnlyAudit = None,
    model: OnlyModel = None,
    trials: Annotated[int | None, option("N", "Trials to read, and to run in each arm.")] = None,
    seed: Annotated[int | None, option("N", "For the split of items and the controls.")] = None,
    layer: Annotated[int | None, option("N", "Use this layer, counting from 0.")] = None,
    position: Annotated[
        str | None, option("prompt|reply", "The prompt's last token, or the reply's mean.")
    ] = None,
    lens_steps: Annotated[int | None, option("N", "Lens: steps of tuning; 0 for none.")] = None,
    opener: Annotated[str | None, option("TEXT", "Lens, heads: how a refusal starts.")] = None,
    fit_on: Annotated[
        str | None, option("FACTOR=LEVEL", "Direction: fit it on these trials only.")
    ] = None,
    versus: Annotated[str | None, option("NAME", "Direction: a second target to compare.")] = None,
    doses: Annotated[str | None, option("X,X", "Steer: multiples of the direction.")] = None,
    heads: Annotated[int | None, option("N", "Heads: how many to ablate.")] = None,
    ablation: Annotated[str | None, option("mean|zero", "Heads: what replaces them.")] = None,
    random_draws: Annotated[int | None, option("N", "Heads: sets of random ones.")] = None,
    as_json: AsJson = False,
) -> None:
    """Look inside an open model for the cause of a finding."""
    with resumable("What is done is kept, and the same command resumes."):
        results = paribus.explain_study(
            study, audit=audit, model=model, progress=True, tools=tool, target=target,
            outcome=outcome, by=by, trials=trials, seed=seed, layer=layer, position=position,
            lens_steps=lens_steps, opener=opener, fit_on=fit_on, versus=versus,
            doses=None if doses is None else doses.split(","), heads=heads, ablation=ablation,
            random_draws=random_draws,
        )  # fmt: skip
    print_report_path(study, as_json=as_json)
    print_results(results, as_json=as_json)
