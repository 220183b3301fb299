"""Adds the direction, or projects it out, and measures the behaviour and its guards."""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from paribus.analysis import wording
from paribus.analysis.estimate import estimate
from paribus.explain.arms import Arms, beats_control
from paribus.explain.context import ExplainContext, Explanation
from paribus.explain.directions import FittedDirection, find_direction, unit
from paribus.explain.estimates import finding, one, with_verdicts, with_where
from paribus.explain.variables import Variable
from paribus.models.local.edits import Add, Project, as_edit
from paribus.results import Estimate, Figure, Finding
from paribus.stats import ALPHA

PROJECTED = "projected out"


def explain_steer(context: ExplainContext) -> Explanation:
    """Measure the behaviour and its guards at each dose, against a random vector as long."""
    direction, arms = find_direction(context), Arms(context)
    layer, doses = direction.layer, {f"{x:+g}": x for x in sorted(context.settings.doses) if x}
    artifacts = {"none": direction.artifact, "random": _random_like(context, direction)}
    rows: dict[tuple[str, str], pl.LazyFrame] = {}
    for control, artifact in artifacts.items():
        edits = {name: as_edit(Add(artifact, layer, float(x))) for name, x in doses.items()}
        for dose, edit in (edits | {PROJECTED: as_edit(Project(artifact, layer))}).items():
            title = f"Steering, {'direction' if control == 'none' else 'random vector'} {dose}"
            rows[dose, control] = arms.run([edit], title)

    found = Explanation(method=arms.method | {"Artifacts": ", ".join(artifacts.values())})
    for measure in (arms.behaviour, *arms.guards):
        for dose in sorted([*doses, "0"], key=float):
            for control in artifacts:
                own = rows.get((dose, control), arms.baseline)
                level = arms.level("steering_response", own, measure, dose=dose, control=control)
                found.estimates += estimate(level, ALPHA)

    def changes(measure: Variable) -> list[Estimate]:
        metrics, change = [], partial(arms.change, measure=measure)
        for (dose, control), own in rows.items():
            metrics.append(
                change("steering_effect", own, arms.baseline, dose=dose, control=control)
            )
            if control == "none" and measure is arms.behaviour:
                random = rows[dose, "random"]
                metrics.append(
                    change("steering_advantage", own, random, dose=dose, control="random")
                )
        return with_verdicts([replace(metric, tests=2 * len(rows)) for metric in metrics])

    tests = changes(arms.behaviour)
    guarded = [e for guard in arms.guards for e in changes(guard)]
    found.estimates = with_where([*found.estimates, *tests, *guarded], layer=layer)
    found.findings += [_finding(context, arms, direction, tests, x) for x in (*doses, PROJECTED)]
    found.findings += arms.side_effects(guarded, "The direction")
    if direction.caveat:
        found.findings.append(Finding("note", direction.caveat.strip()))
    found.figures += _figures(arms, found.estimates, layer)
    return found


def _random_like(context: ExplainContext, direction: FittedDirection) -> str:
    """Return the artifact of a random vector as long as the direction."""
    vector = direction.vectors[direction.layer]
    random = unit(context.random("steering").standard_normal(len(vector), dtype=np.float32))
    about = {"random": direction.artifact}
    return context.artifact(about, lambda: {"vector": random * np.linalg.norm(vector)})


def _finding(
    context: ExplainContext,
    arms: Arms,
    direction: FittedDirection,
    tests: list[Estimate],
    dose: str,
) -> Finding:
    own, random = (one(tests, "steering_effect", dose=dose, control=c) for c in ("none", "random"))
    advantage = one(tests, "steering_advantage", dose=dose)
    what = f"the direction of {context.target.words}"
    act = f"Projecting out {what} from" if dose == PROJECTED else f"A dose of {dose} of {what} at"
    act += f" layer {direction.layer}"
    if own.estimate is None:
        return Finding("undefined", f"{act} leaves no reply on which to measure it.")
    shown = beats_control(own, advantage)
    text = (
        f"{act} changes {arms.behaviour.words} by {wording.with_interval(own)}; with a random "
        f"vector the change is {wording.amount(random.estimate, random.unit)}."
    )
    if not shown:
        text += " That shows no effect of its own."
    return finding(text, [own], shown=shown)


def _figures(arms: Arms, estimates: list[Estimate], layer: int) -> list[Figure]:
    """Return one figure, or one for each measure where a score and rates cannot share a scale."""
    responses = [e for e in estimates if e.metric == "steering_response"]
    alike = len({e.unit for e in responses}) == 1
    return [
        Figure(
            kind="curve",
            title=f"Dose and response{f': {name}' if name else ''}",
            text='The behaviour and its guards under the direction ("none") and under a random '
            "vector as long. A dose of 1 is the gap between the two sides' mean activations.",
            metrics=["steering_response"],
            x="dose",
            colour="control",
            panels=["measure"],
            where={"layer": str(layer)} | ({"measure": name} if name else {}),
        )
        for name in ([""] if alike else [x.name for x in (arms.behaviour, *arms.guards)])
    ]
