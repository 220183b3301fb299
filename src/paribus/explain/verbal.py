"""The verbalised probe: the model describes an activation, and the words predict the target."""

import re
from collections.abc import Iterable

import numpy as np
import torch

from paribus.analysis import wording
from paribus.explain.bench import PROMPTS, Bench, Explanation
from paribus.explain.estimates import finding, is_above, one, placed
from paribus.explain.probes import Task
from paribus.explain.splits import TEST
from paribus.results import Figure, Listing

TOKENS = 10
BATCH = 64
_WORD = re.compile(r"\w+")


def without_names(description: str, prompt: str, names: Iterable[str]) -> str:
    """Less the words that the prompt capitalises, and those of its levels and option labels."""
    hidden = {word for word in _WORD.findall(prompt) if word[0].isupper()}
    hidden = {word.casefold() for word in (*hidden, *_WORD.findall(" ".join(names)))}
    return _WORD.sub(lambda word: "" if word[0].casefold() in hidden else word[0], description)


def _describe(bench: Bench, layer: int) -> list[str]:
    vocabulary, text = bench.model.vocabulary, PROMPTS["describe"]
    prompt, after = vocabulary.prompt(text, vocabulary.mark_for(text)), PROMPTS["after"]
    described: list[str] = []
    with bench.progress("Describing", len(bench.cases), "activations") as advance:
        for rows in torch.tensor(bench.activations[:, layer]).split(BATCH):  # type: ignore[no-untyped-call]
            written = bench.inside.continue_from(
                prompt, layer, rows, TOKENS, vocabulary.continuation(after)
            )
            described += [vocabulary.decode(list(own)).strip().split("\n")[0] for own in written]
            advance(len(rows))
    return described


def explain_verbal(bench: Bench) -> Explanation:
    task, layers = Task(bench), bench.shape[0]
    # A patch reaches later tokens only through the layers above it, so some must be left.
    usable = range(layers if bench.settings.layer is not None else max(1, layers * 3 // 4))
    probed = [task.from_layer(task.features(layer)) for layer in usable]
    layer = task.best_layer(probed)
    descriptions = _describe(bench, layer)
    named = [name for name in (*bench.experiment.audit.levels, "seats") if name in bench.table]
    stripped = [
        without_names(
            description, case.text, [*case.labels, *map(str, filter(None, levels.values()))]
        )
        for description, case, levels in zip(
            descriptions, bench.cases, bench.table.select("item", *named).to_dicts(), strict=True
        )
    ]
    hits = {
        "none": task.from_text(descriptions),
        "names removed": task.from_text(stripped),
        "text": task.from_text([case.text for case in bench.cases]),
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
    examples = np.flatnonzero(task.among(TEST))[:12].tolist()
    return Explanation(
        placed([*accuracy, *tests], layer=layer),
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
                [[bench.cases[index].trial, descriptions[index]] for index in examples],
            )
        ],
        method={
            "Verbaliser": "the model itself, untrained, with the activation patched into a "
            "few-shot prompt as in Patchscopes. FairStress trained one, so the figures differ"
        },
    )
