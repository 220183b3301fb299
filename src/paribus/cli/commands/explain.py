import sys
from contextlib import redirect_stdout
from typing import Annotated

from paribus.cli.commands.show import StudyFolder
from paribus.cli.options import option
from paribus.cli.output import AsJson, fail, print_findings, print_json, say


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
    audit: Annotated[str | None, option("NAME", "Only this audit of the study.")] = None,
    model: Annotated[str | None, option("SPEC", "Only this model of the study.")] = None,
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
    from paribus.explain.study import explain_study

    try:
        # Whatever an audit's own code prints must not get into the results.
        with redirect_stdout(sys.stderr):
            results = explain_study(
                study, audit=audit, model=model, progress=True, tools=tool, target=target,
                outcome=outcome, by=by, trials=trials, seed=seed, layer=layer, position=position,
                lens_steps=lens_steps, opener=opener, fit_on=fit_on, versus=versus,
                doses=None if doses is None else doses.split(","), heads=heads, ablation=ablation,
                random_draws=random_draws,
            )  # fmt: skip
    except KeyboardInterrupt:
        fail("Interrupted. What is done is kept, and the same command resumes.", 1)
    say(f"Report: {(study / 'report.html').resolve()}", sys.stderr if as_json else sys.stdout)
    if as_json:
        print_json(results.summary())
    else:
        print_findings(results)
