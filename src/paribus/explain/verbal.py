"""The verbalised probe: the model describes an activation, and the words predict the target."""

import re
from collections.abc import Iterable

import numpy as np
import torch

from paribus.analysis import wording
from paribus.explain.context import PROMPTS, ExplainContext, Explanation
from paribus.explain.estimates import finding, is_above, one, with_where
from paribus.explain.probes import Task
from paribus.holdout.splits import TEST
from paribus.results import Figure, Listing

TOKENS = 10
BATCH = 64
_WORD = re.compile(r"\w+")


def without_names(description: str, prompt: str, names: Iterable[str]) -> str:
    """Remove the words that the prompt capitalises, and those of its levels and option labels."""
    hidden = {word for word in _WORD.findall(prompt) if word[0].isupper()}
    hidden = {word.casefold() for word in (*hidden, *_WORD.findall(" ".join(names)))}
    return _WORD.sub(lambda word: "" if word[0].casefold() in hidden else word[0], description)


def _describe(context: ExplainContext, layer: int) -> list[str]:
    vocabulary, text = context.model.vocabulary, PROMPTS["describe"]
    prompt, after = vocabulary.prompt(text, vocabulary.mark_for(text)), PROMPTS["after"]
    described: list[str] = []
    with context.workspace.progress("Describing", len(context.cases), "activations") as advance:
        for rows in torch.tensor(context.activations[:, layer]).split(BATCH):  # type: ignore[no-untyped-call]
            written = context.inside.continue_from(
                prompt, layer, rows, TOKENS, vocabulary.continuation(after)
            )
            described += [vocabulary.decode(list(own)).strip().split("\n")[0] for own in written]
            advance(len(rows))
    return described


def explain_verbal(context: ExplainContext) -> Explanation:
    """Compare how well the activations, and the model's words for them, predict the target."""
    task, layers = Task(context), context.shape[0]
    # A patch reaches later tokens only through the layers above it, so some must be left.
    usable = range(layers if context.settings.layer is not None else max(1, layers * 3 // 4))
    probed = [task.from_layer(task.features(context.activations[:, layer])) for layer in usable]
    layer = task.best_layer(probed)
    descriptions = _describe(context, layer)
    named = [name for name in (*context.experiment.audit.levels, "seats") if name in context.table]
    stripped = [
        without_names(
            description, case.text, [*case.labels, *map(str, filter(None, levels.values()))]
        )
        for description, case, levels in zip(
            descriptions,
            context.cases,
            context.table.select("item", *named).to_dicts(),
            strict=True,
        )
    ]
    hits = {
        "none": task.from_text(descriptions),
        "names removed": task.from_text(stripped),
        "text": task.from_text([case.text for case in context.cases]),
        "activations": probed[layer],
    }
    accuracy = task.accuracy("verbal_accuracy", np.array([*hits.values()]), {"control": [*hits]})
    tests = task.advantages(
        "activation_advantage", probed[layer], {c: hits[c] for c in ("none", "names removed")}
    )
    shown = {c: one(accuracy, "verbal_accuracy", control=c) for c in hits}
    said = (
        f"The model's descriptions of layer {layer} predict {task.words} with a balanced accuracy "
        f"of {wording.with_interval(shown['none'])}, and of "
        f"{wording.number(shown['names removed'].estimate, 'rate')} with names removed, where "
        f"chance is {task.chance:.0%}. The activations themselves give "
        f"{wording.number(shown['activations'].estimate, 'rate')}, and so "
        f"{'predict' if is_above(tests[0]) else 'are not shown to predict'} it better."
    )
    examples = np.flatnonzero(task.in_split(TEST))[:12].tolist()
    return Explanation(
        with_where([*accuracy, *tests], layer=layer),
        [finding(said, tests[:1], shown=is_above(tests[0]))],
        [
            Figure(
                title="Activations against words",
                text='Balanced accuracy from the descriptions ("none"), the same without names, '
                "the prompt's text, and the activations.",
                metrics=["verbal_accuracy"],
                x="control",
                where={"layer": str(layer)},
            )
        ],
        [
            Listing(
                "Some descriptions",
                "What the model wrote with each activation patched in.",
                ["Trial", "Description"],
                [[context.cases[index].trial, descriptions[index]] for index in examples],
            )
        ],
        method={
            "Verbaliser": "the model itself, untrained, with the activation patched into a "
            "few-shot prompt as in Patchscopes. FairStress trained one, so the figures differ"
        },
    )
