"""CAA and CAST: add the difference between better and worse answers, always or on a condition."""

from collections.abc import Iterator
from functools import cache, partial

import torch
from torch import Tensor

from paribus.mitigate.fitting import Fitter, examples_digest, probability_changes
from paribus.mitigate.methods import Fix
from paribus.models.local.edits import Affine, as_edit, similarity

ANSWER_TOKENS = 48
PERCENTILES = (0, 50)
"""Of the fit prompts' similarities: the condition lets through all of them, or half."""


def contrast(fitter: Fitter, layer: int) -> Tensor:
    """Return the steering vector of Rimsky et al. (2024).

    Each answer is weighed by how much likelier it should be.
    """
    sequences, weights = [], []
    for example in (x for x in fitter.examples if x.response.targeted):
        for answer, move in probability_changes(example):
            start = answer[:ANSWER_TOKENS]
            for end in range(len(start)):
                sequences.append(example.response.lead + start[: end + 1])
                weights.append(move / len(start))
    return torch.tensor(weights) @ fitter.activations(sequences, layer)


def caa_candidates(fitter: Fitter) -> Iterator[Fix]:
    """Yield a fix for each dose of the steering vector, at the middle layer."""
    layer, examples = fitter.middle, examples_digest(fitter.examples)

    @cache
    def vector() -> Tensor:
        """Return the steering vector, as long as the mean activation."""
        prompts = [response.lead for response in fitter.plain]
        norm = fitter.activations(prompts, layer).norm(dim=1).mean()
        return torch.nn.functional.normalize(contrast(fitter, layer), dim=0).mul(norm)

    def fit(dose: float) -> dict[str, Tensor]:
        up = vector()[None]
        return {"down": torch.zeros_like(up.T), "bias": torch.tensor([dose]), "up": up}

    # "lessons" is the stored name of the examples in a recipe.
    for dose in fitter.holdout.settings.doses:
        yield fitter.affine("caa", f"dose {dose:+g}", layer, partial(fit, dose), lessons=examples)


def cast_candidates(fitter: Fitter) -> Iterator[Fix]:
    """Yield the best CAA fix under each threshold of a condition, as in Lee et al. (2025).

    The threshold is never so low as to let a control prompt through.
    """
    caa = fitter.best("caa")
    steering, layer = (caa.edits[0].settings[name] for name in ("artifact", "layer"))

    def fit() -> dict[str, Tensor]:
        controls = fitter.control_prompts()
        controls += [response.asked for response in fitter.plain if not response.targeted]
        targeted = [response.asked for response in fitter.plain if response.targeted]
        own, others = fitter.activations(targeted, layer), fitter.activations(controls, layer)
        centre, condition = (own.mean(0) + others.mean(0)) / 2, own.mean(0) - others.mean(0)
        near, far = (similarity(x, centre, condition) for x in (own, others))
        # Unseen prompts spread wider than the fitted ones, so the lowest leaves room both ways.
        levels = near.quantile(torch.tensor(PERCENTILES) / 100)
        levels[0] = (levels[0] + far.max()) / 2
        tensors = fitter.load(steering)
        return {name: torch.tensor(x) for name, x in tensors.items()} | {
            "centre": centre,
            "condition": condition,
            "thresholds": levels.clamp(min=float(far.max()) + 1e-4),
        }

    artifact = fitter.torch_artifact({"method": "cast", "steering": steering}, fit)
    thresholds = fitter.load(artifact)["thresholds"]
    for percentile, threshold in zip(PERCENTILES, thresholds, strict=True):
        edit = as_edit(Affine(artifact, layer, float(threshold)))
        yield Fix(method="cast", setting=f"{caa.setting}, percentile {percentile}", edits=(edit,))
