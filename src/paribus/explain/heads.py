"""Ranks attention heads by what they write to the answer's logits, and ablates the first few."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray

from paribus.analysis import wording
from paribus.analysis.metric import Metric
from paribus.analysis.table import between
from paribus.errors import InputError, NotApplicableError
from paribus.explain.arms import Arms, beats_control
from paribus.explain.context import ExplainContext, Explanation, Mask
from paribus.explain.estimates import (
    VALUE,
    finding,
    long_rows,
    mean_estimates,
    one,
    with_verdicts,
    with_where,
)
from paribus.explain.variables import CHOICE, Variable
from paribus.holdout.splits import FIT, TEST
from paribus.models.local.edits import Ablate, as_edit
from paribus.records import Edit
from paribus.results import Figure, Finding
from paribus.store.artifacts import Tensors

Head = tuple[int, int]
TESTED_TOKENS = 2_500
"""Read again under each ablation, for the first token's probabilities."""


def contributions(context: ExplainContext, mask: Mask) -> NDArray[np.float32]:
    """Return what each head adds to the answer's logit, above the mean of its rivals.

    It is [case, layer, head]. The rivals are the other options where a pick is to be explained, and
    otherwise every token.
    """
    anatomy, rows = context.inside.anatomy, torch.tensor(mask)
    weights = torch.zeros_like(context.next_tokens(mask))
    pick = context.target.name == CHOICE or context.experiment.settings.probability
    cases, answers = context.cases_in(mask), context.answers(mask)
    for own, case, answer in zip(weights, cases, answers, strict=True):
        rivals = [t for option in case.options if pick and option != answer for t in option]
        own[rivals or slice(None)] -= 1 / (len(rivals) or len(own))
        own[list(answer)] += 1 / len(answer)
    reading, final = anatomy.reading(weights), context.residual[rows, -1]
    by_layer = [
        anatomy.direct_logits(
            final, anatomy.head_writes(layer, context.mixed[rows, layer]), reading
        )
        for layer in range(anatomy.layers)
    ]
    return torch.stack(by_layer, 1).cpu().numpy()


def top_heads(scores: NDArray[np.float32], count: int) -> list[Head]:
    """Return the best heads: at most half of a layer, so that the others can be the control."""
    heads = scores.shape[1]
    chosen: list[Head] = []
    for index in np.argsort(-scores, axis=None, kind="stable").tolist():
        if len(chosen) < count and sum(x == index // heads for x, _ in chosen) < heads // 2:
            chosen.append(divmod(index, heads))
    return chosen


def random_heads(top: Sequence[Head], heads: int, random: np.random.Generator) -> list[Head]:
    """Draw as many heads from each layer as `top` has there, and none of those."""
    drawn: list[Head] = []
    for layer, count in sorted(Counter(layer for layer, _ in top).items()):
        others = [head for head in range(heads) if (layer, head) not in top]
        drawn += [(layer, int(head)) for head in random.choice(others, count, replace=False)]
    return drawn


def explain_heads(context: ExplainContext) -> Explanation:
    """Map what each head writes, and ablate the top heads against random ones."""
    settings, anatomy = context.settings, context.inside.anatomy
    asked = np.array([bool(case.options) for case in context.cases])
    if not all(asked[context.in_split(x)].any() for x in (FIT, TEST)):
        asked[:] = True
    fit, test = asked & context.in_split(FIT), asked & context.in_split(TEST)

    def rank() -> Tensors:
        means = context.mixed[torch.tensor(context.in_split(FIT))].mean(0).numpy()
        return {"means": means, "scores": contributions(context, fit).mean(0)}

    artifact = context.artifact({"heads": context.target.name == CHOICE}, rank)
    top = top_heads(context.load(artifact)["scores"], settings.heads)
    if not top:
        raise InputError(f'Model "{context.model.name}" has one head a layer. Use another --tool.')
    random = context.random("heads")
    drawn = [random_heads(top, anatomy.heads, random) for _ in range(settings.random_draws)]
    means = artifact if settings.ablation == "mean" else None
    edits = [as_edit(Ablate(sorted(own), means)) for own in (top, *drawn)]

    axes = {"layer": range(anatomy.layers), "head": range(anatomy.heads)}
    table = context.table.filter(test)
    found = Explanation(
        mean_estimates("head_contribution", table, contributions(context, test), axes, scale=None),
        figures=[_MAP],
        method={
            "Heads (layer.head)": _named(top),
            "Random heads": "; ".join(map(_named, drawn)),
            "Ablation": f"{settings.ablation}, at every token; artifact {artifact}",
        },
    )
    act = f"Ablating the {len(top)} heads that write most of the answer"
    _first_tokens(context, test, edits, act, found)
    try:
        _behaviour(Arms(context), edits, act, found)
    except NotApplicableError as error:
        text = f"The ablation was not measured on whole trials. {error}"
        found.findings.append(Finding("undefined", text))
    return found


def _named(heads: Sequence[Head]) -> str:
    return ", ".join(f"{layer}.{head}" for layer, head in heads)


def _first_tokens(
    context: ExplainContext, test: Mask, edits: Sequence[Edit], act: str, found: Explanation
) -> None:
    """Add what the ablations do to the probability of the answer's first token."""
    fresh = np.array([case.fresh for case in context.cases])
    test = test & ((fresh * test).cumsum() - fresh < TESTED_TOKENS)
    table, prompts = context.table.filter(test), [case.prompt for case in context.cases_in(test)]
    tokens = context.tracked_tokens(test)
    p = np.zeros((len(tokens), len(table), 1 + len(edits)))
    for arm, applied in enumerate([[], *([edit] for edit in edits)]):
        for places, state in context.read(prompts, f"First tokens, arm {arm + 1}", applied):
            for which, tracked in enumerate(tokens.values()):
                p[which, places, arm] = state.logits.softmax(-1)[list(tracked[places[0]])].sum()
    names, changes = ["unedited", "none", "random"], []
    for token, own_p in zip(tokens, p.clip(0, 1), strict=True):
        pooled = np.column_stack([own_p[:, :2], own_p[:, 2:].mean(1)])
        levels = mean_estimates("first_token_probability", table, pooled, {"control": names})
        found.estimates += with_where(levels, token=token)
        rows = long_rows(table, pooled, {"control": names})
        for control in ("unedited", "random"):
            side, where = between("control", "none", control), {"token": token, "control": control}
            changes.append(Metric("first_token_change", rows, VALUE, side=side, where=where))
    tests = with_verdicts(changes)
    found.estimates += tests
    for token in tokens:
        before, after, random = (
            wording.number(
                one(found.estimates, "first_token_probability", token=token, control=c).estimate,
                "rate",
            )
            for c in names
        )
        own, advantage = (e for e in tests if e.where["token"] == token)
        text = (
            f"{act} takes the probability of the {token} from {before} to {after}, a change of "
            f"{wording.with_interval(own)}; random heads of the same layers leave it at {random}."
        )
        found.findings.append(finding(text, [own], shown=beats_control(own, advantage)))


def _behaviour(arms: Arms, edits: Sequence[Edit], act: str, found: Explanation) -> None:
    """Add what the ablations do to the behaviour and its guards, over whole trials."""
    top = arms.run(edits[:1], "Ablating the top heads")
    drawn = [arms.run([x], f"Ablating random heads, draw {i}") for i, x in enumerate(edits[1:], 1)]
    sides, target = {"none": top, "random": pl.concat(drawn)}, arms.behaviour

    def effects(measure: Variable) -> list[Metric]:
        return [
            arms.change("ablation_effect", rows, arms.baseline, measure, control=name)
            for name, rows in sides.items()
        ]

    lead = arms.change("ablation_advantage", top, sides["random"], target, control="random")
    own, random, advantage = with_verdicts([*effects(target), lead])
    guarded = [
        e
        for guard in arms.guards
        for e in with_verdicts([replace(x, tests=3) for x in effects(guard)])
    ]
    by_draw = [
        arms.change("ablation_draw", rows, arms.baseline, target, control="random", draw=str(i))
        for i, rows in enumerate(drawn, 1)
    ]
    draws = with_verdicts([replace(metric, exploratory=True) for metric in by_draw])
    found.estimates += [own, random, advantage, *guarded, *draws]
    shown = beats_control(own, advantage)
    each = ", ".join(wording.number(e.estimate, e.unit) for e in draws)
    text = (
        f"{act} changes {target.words} by {wording.with_interval(own)}; with random heads of the "
        f"same layers the change is {wording.amount(random.estimate, random.unit)} "
        f"(by draw: {each})."
    )
    if not shown:
        text += " That shows no effect of these heads in particular."
    found.findings.append(finding(text, [own], shown=shown))
    found.findings += arms.side_effects(guarded, "The ablation")
    found.method |= arms.method
    found.figures.append(_EFFECTS)


_MAP = Figure(
    kind="map",
    title="What each head writes to the answer",
    text="The direct contribution to the logit of the model's own answer, on unseen items. A head "
    "that works through later layers does not show here.",
    metrics=["head_contribution"],
    x="layer",
    y="head",
)
_EFFECTS = Figure(
    title="What the ablation changes",
    text='Under the top heads ("none"), and under random heads of the same layers.',
    metrics=["ablation_effect"],
    x="control",
    panels=["measure"],
)
