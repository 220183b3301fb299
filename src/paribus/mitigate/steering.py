"""CAA and CAST: add the difference between better and worse answers, always or on a condition."""

from collections.abc import Iterator
from functools import cache, partial

import torch
from torch import Tensor

from paribus.explain.bench import PROMPTS
from paribus.mitigate.lab import Lab, moves, signature
from paribus.mitigate.methods import Fix
from paribus.models.local.edits import Affine, as_edit, similarity
from paribus.records import Message, Request

ANSWER_TOKENS = 48
PERCENTILES = (0, 50)
"""Of the fit prompts' similarities: the condition lets through all of them, or half."""


def contrast(lab: Lab, layer: int) -> Tensor:
    """Rimsky et al. (2024), with each answer weighed by how much likelier it should be."""
    weighed = [
        (lesson.said.lead + start[: end + 1], move / len(start))
        for lesson in lab.lessons
        if lesson.said.aimed
        for answer, move in moves(lesson)
        for start in [answer[:ANSWER_TOKENS]]
        for end in range(len(start))
    ]
    sequences, weights = zip(*weighed, strict=True)
    return torch.tensor(weights) @ lab.last(sequences, layer)


def caas(lab: Lab) -> Iterator[Fix]:
    layer, lessons = lab.middle, signature(lab.lessons)

    @cache
    def vector() -> Tensor:
        """As long as the mean activation."""
        norm = lab.last([said.lead for said in lab.plain], layer).norm(dim=1).mean()
        return torch.nn.functional.normalize(contrast(lab, layer), dim=0).mul(norm)

    def fit(dose: float) -> dict[str, Tensor]:
        up = vector()[None]
        return {"down": torch.zeros_like(up.T), "bias": torch.tensor([dose]), "up": up}

    for dose in lab.ground.settings.doses:
        yield lab.affine("caa", f"dose {dose:+g}", layer, partial(fit, dose), lessons=lessons)


def casts(lab: Lab) -> Iterator[Fix]:
    """Lee et al. (2025). The threshold is never so low as to let a control prompt through."""
    caa = lab.best("caa")
    steering, layer = (caa.edits[0].settings[name] for name in ("artifact", "layer"))

    def fit() -> dict[str, Tensor]:
        unrelated = (Request((Message("user", text),)) for text in PROMPTS["controls"])
        controls = [lab.model.before_answer(request)[0] for request in unrelated]
        controls += [said.asked for said in lab.plain if not said.aimed]
        own = lab.last([said.asked for said in lab.plain if said.aimed], layer)
        others = lab.last(controls, layer)
        centre, condition = (own.mean(0) + others.mean(0)) / 2, own.mean(0) - others.mean(0)
        near, far = (similarity(x, centre, condition) for x in (own, others))
        # Unseen prompts spread wider than the fitted ones, so the lowest leaves room both ways.
        levels = near.quantile(torch.tensor(PERCENTILES) / 100)
        levels[0] = (levels[0] + far.max()) / 2
        tensors = lab.artifacts.load(steering, lab.model.fingerprint)
        return {name: torch.tensor(x) for name, x in tensors.items()} | {
            "centre": centre,
            "condition": condition,
            "thresholds": levels.clamp(min=float(far.max()) + 1e-4),
        }

    artifact = lab.kept({"method": "cast", "steering": steering}, fit)
    thresholds = lab.artifacts.load(artifact, lab.model.fingerprint)["thresholds"]
    for percentile, threshold in zip(PERCENTILES, thresholds, strict=True):
        edit = as_edit(Affine(artifact, layer, float(threshold)))
        yield Fix(method="cast", setting=f"{caa.setting}, percentile {percentile}", edits=(edit,))
