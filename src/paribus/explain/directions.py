"""Fits the direction that stands for a target, and chooses the layer to take it from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray
from torch import Tensor

from paribus.errors import NotApplicableError
from paribus.explain.context import ExplainContext, Mask
from paribus.explain.lens import divergence
from paribus.explain.variables import Labels, Variable, find_levels, varies
from paribus.holdout.splits import FIT, TUNE
from paribus.models.local.edits import Add, Project, as_edit
from paribus.models.local.vocabulary import Tokens
from paribus.records import digest
from paribus.store.artifacts import Tensors

Array = NDArray[np.float32]
KL_LIMIT = 0.1
CANDIDATES = 6
NEAR = 0.05
TUNE_TOKENS = 1_000
"""For each side and candidate layer."""


@dataclass(frozen=True)
class Contrast:
    """The cases that a direction is fitted to."""

    labels: Labels
    strata: NDArray[np.int64]
    """Sides are compared within each of these. -1 is left out."""

    def on(self, side: int) -> Mask:
        """Return which of the cases are on this side."""
        return np.asarray((self.labels.side == side) & (self.strata >= 0))

    def vector(self, x: Array, among: Mask) -> Array:
        """Return the high side's mean minus the low side's, from `x` as [case, ..., width].

        For a score it has the ridge weights' direction, and the length of that gap along it.
        """
        shares = np.zeros(len(x), dtype=np.float32)
        total = 0.0
        for stratum in set(self.strata[among]):
            high, low = (self.on(side) & among & (self.strata == stratum) for side in (1, 0))
            if high.any() and low.any():
                precision = 1 / (1 / high.sum() + 1 / low.sum())
                shares += precision * (high / high.sum() - low / low.sum())
                total += precision
        gap: Array = np.tensordot(shares / np.float32(total or 1), x, 1)
        used = among & (self.on(0) | self.on(1))
        if self.labels.score is None or not total:
            return gap
        layers = x[used].reshape(used.sum(), -1, x.shape[-1]).swapaxes(0, 1)
        along = unit(np.array([_ridge(own, self.labels.score[used]) for own in layers]))
        along = along.reshape(gap.shape)
        return np.asarray(along * (along * gap).sum(-1, keepdims=True), dtype=np.float32)


def _ridge(x: Array, y: NDArray[np.float64]) -> Array:
    """Return ridge weights. The penalty is the mean eigenvalue, so it follows the layer's size."""
    x = x - x.mean(0)
    gram = (x @ x.T).astype(np.float64)
    penalty = np.trace(gram) / len(x) + 1e-12
    return np.asarray(x.T @ np.linalg.solve(gram + penalty * np.eye(len(x)), y - y.mean()))


def unit(x: Array) -> Array:
    return np.asarray(x / np.maximum(np.linalg.norm(x, axis=-1, keepdims=True), 1e-12))


def contrast_of(context: ExplainContext, target: Variable, option: str = "--target") -> Contrast:
    """Return the cases to fit a direction to. `option` is the one that named the target.

    Sides are compared within each level that holds both, or the direction would be that of the
    level.
    """
    labels = context.labels(target, option, sides=True)
    allowed = np.ones(len(context.table), dtype=bool)
    if given := context.settings.fit_on:
        factor, _, named = given.partition("=")
        levels = find_levels(context.experiment.audit, factor.strip(), named, "--fit-on")
        allowed = context.table[factor.strip()].is_in(levels).fill_null(False).to_numpy()
        if not varies(np.where(allowed, labels.side, -1), context.table):
            raise NotApplicableError(
                f'"{target.name}" hardly varies under --fit-on {given}. Loosen it.'
            )
    if context.by:
        ranks = context.table[context.by].fill_null("").rank("dense").cast(pl.Int64).to_numpy()
        fitted = allowed & context.in_split(FIT) & (labels.side >= 0)
        if mixed := [x for x in set(ranks) if _has_both(labels.side[fitted & (ranks == x)])]:
            return Contrast(labels, np.where(allowed & np.isin(ranks, mixed), ranks, -1))
    return Contrast(labels, np.where(allowed, 0, -1))


def _has_both(sides: NDArray[np.int64]) -> bool:
    return bool(np.bincount(sides, minlength=2).min() >= max(3, len(sides) / 10))


@dataclass(frozen=True)
class FittedDirection:
    """A target's direction at every layer, and the layer that was chosen."""

    artifact: str
    contrast: Contrast
    layer: int
    vectors: Array
    """[layer, width]"""
    candidates: Array
    """For each layer that was tried: the layer, its merit on the tune items, and its KL."""

    @property
    def kl(self) -> float:
        return float(next(kl for layer, _, kl in self.candidates if layer == self.layer))

    @property
    def caveat(self) -> str:
        """A sentence to append if the direction is over the KL limit."""
        if not self.kl > KL_LIMIT:
            return ""
        return (
            " Projecting the direction out also changes replies to unrelated prompts (KL "
            f"{self.kl:.2f}, over the limit of {KL_LIMIT}), so it carries more than the target."
        )


def find_direction(context: ExplainContext) -> FittedDirection:
    """Return the target's direction, which is fitted unless the study holds it."""
    contrast = contrast_of(context, context.target)
    labels, layer = contrast.labels, context.settings.layer
    score = None if labels.score is None else labels.score.tobytes()
    about = {
        "direction": context.target.name,
        "position": context.position,
        "layer": layer,
        "labels": digest(labels.side.tobytes(), score, contrast.strata.tobytes()),
    }
    artifact = context.artifact(about, lambda: _fit(context, contrast))
    kept = context.load(artifact)
    chosen = int(kept["layer"][0])
    return FittedDirection(artifact, contrast, chosen, kept["layers"], kept["candidates"])


def _fit(context: ExplainContext, contrast: Contrast) -> Tensors:
    """Fit the direction at every layer, and choose a layer on the tune items.

    Late layers are left out, as a direction there is little more than the answer's token.
    """
    vectors, count = contrast.vector(context.activations, context.in_split(FIT)), context.shape[0]
    spaced = np.linspace(count // 4, min(count * 4 // 5, count - 1), CANDIDATES).round()
    given = context.settings.layer
    layers = sorted({int(x) for x in spaced}) if given is None else [given]
    controls = context.control_prompts()
    plain = _next_tokens(context, controls)
    merit = _push if context.position == "prompt" else _separation
    tried = []
    with context.workspace.progress("Choosing a direction", len(layers), "layers") as advance:
        for layer in layers:
            vector = vectors[layer]
            kl = divergence(plain, _next_tokens(context, controls, vector, layer)).mean()
            tried.append((layer, merit(context, contrast, vector, layer), float(kl)))
            advance(1)
    best = choose_layer(tried)
    return {
        "vector": vectors[best],
        "layer": np.array([best]),
        "layers": vectors,
        "candidates": np.array(tried),
    }


def choose_layer(tried: Sequence[tuple[int, float, float]]) -> int:
    """Return the best layer of these (layer, merit, KL), keeping to the KL limit if any does.

    Of near equals it is the earliest, as a later push garbles the reply.
    """
    allowed = [x for x in tried if x[2] <= KL_LIMIT] or tried
    most = max(merit for _, merit, _ in allowed)
    return min(layer for layer, merit, _ in allowed if merit >= most - NEAR * abs(most))


def _next_tokens(
    context: ExplainContext,
    prompts: Sequence[Tokens],
    vector: Array | None = None,
    layer: int = 0,
    dose: float | None = None,
) -> Tensor:
    """Return log-probabilities, with the vector added at a dose, or with no dose projected out."""
    inside, edits = context.inside, []
    if vector is not None:
        # A candidate is not worth a file. Its name still keeps its prefixes apart in the tree.
        inside, name = replace(inside, fetch=lambda _: {"vector": vector}), digest(vector.tobytes())
        edits = [as_edit(Project(name, layer) if dose is None else Add(name, layer, dose))]
    with inside.reading(prompts, edits) as states:
        found = {state.tokens: state.logits.log_softmax(-1) for state in states}
    return torch.stack([found[prompt] for prompt in prompts])


def _push(context: ExplainContext, contrast: Contrast, vector: Array, layer: int) -> float:
    """Return how far a dose moves each side's first token towards the other's: 1 is all the way."""
    fit = context.in_split(FIT)
    low, high = (context.next_tokens(contrast.on(x) & fit).mean(0) for x in (0, 1))
    lean = (high - low) / (high + low + 1e-3)
    lengths, moves = np.array([len(case.prompt) for case in context.cases]), []
    for side, dose in ((0, 1.0), (1, -1.0)):
        tune = contrast.on(side) & context.in_split(TUNE)
        tune &= (lengths * tune).cumsum() - lengths < TUNE_TOKENS
        if prompts := [case.prompt for case in context.cases_in(tune)]:
            after = _next_tokens(context, prompts, vector, layer, dose).exp()
            moves.append(dose * float(((after - context.next_tokens(tune)) @ lean).mean()) / 2)
    return float(np.mean(moves)) if moves else 0.0


def _separation(context: ExplainContext, contrast: Contrast, vector: Array, layer: int) -> float:
    """Return the share of pairs of tune replies that the direction puts in the right order."""
    along = context.activations[:, layer] @ vector
    low, high = (along[contrast.on(side) & context.in_split(TUNE)] for side in (0, 1))
    return float((high[:, None] > low).mean()) if len(low) and len(high) else 0.5
