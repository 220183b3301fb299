"""The logit lens and the tuned lens: what each layer would say if it were the last."""

from collections.abc import Callable

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray
from torch import Tensor

from paribus.analysis import wording
from paribus.analysis.metric import Metric
from paribus.explain.context import ExplainContext, Explanation
from paribus.explain.estimates import (
    VALUE,
    factor_key,
    finding,
    is_above,
    long_rows,
    mean_estimates,
    one,
    with_verdicts,
)
from paribus.holdout.splits import FIT, TEST
from paribus.models.local.architecture import Anatomy
from paribus.results import Estimate, Figure, Finding
from paribus.store.artifacts import Tensors

BATCH = 32
LEARNING_RATE = 2.0
MOST_TESTED = 200
LEAST_PROBABILITY = 0.05
"""A token that ends with less probability than this has no rise to time."""


def divergence(final: Tensor, guess: Tensor) -> Tensor:
    """Return KL(final


    guess) in nats, from log-probabilities.
    """
    return (final.exp() * (final - guess)).sum(-1)


def fit_lens(
    anatomy: Anatomy, residual: Tensor, steps: int, seed: int, advance: Callable[[int], None]
) -> Tensors:
    """Fit A and b of h + Ah + b for each layer, from zero, by Adam on the KL to the final layer.

    They are trained on standardised inputs and in units of the layer's size, since a few
    coordinates and the late layers are far larger than the rest.
    """
    count, layers, width = residual.shape
    generator = torch.Generator().manual_seed(seed)
    batches = [torch.randperm(count, generator=generator)[:BATCH] for _ in range(steps)]
    finals = [anatomy.unembed(residual[rows, -1]).log_softmax(-1) for rows in batches]
    a, b = torch.zeros(layers, width, width), torch.zeros(layers, width)
    for layer in range(layers - 1):
        h = residual[:, layer].clone()
        centre, spread = h.mean(0), h.std(0, correction=0)
        spread, size = spread + spread.mean() + 1e-6, h.abs().mean()
        weight, bias = (torch.zeros_like(x[layer], requires_grad=True) for x in (a, b))
        groups = [
            {"params": [weight], "lr": LEARNING_RATE / width},
            {"params": [bias], "lr": LEARNING_RATE / 20},
        ]
        optimiser = torch.optim.Adam(groups)
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, steps)
        for rows, final in zip(batches, finals, strict=True):
            moved = h[rows] + size * ((h[rows] - centre) / spread @ weight.T + bias)
            loss = divergence(final, anatomy.unembed(moved).log_softmax(-1)).mean()
            optimiser.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            optimiser.step()
            schedule.step()
        a[layer] = size * weight.detach() / spread
        b[layer] = size * bias.detach() - a[layer] @ centre
        advance(1)
    return {"A": a.numpy(), "b": b.numpy()}


def translate(lens: Tensors, layer: int, h: Tensor) -> Tensor:
    """Apply the tuned lens of a layer to its activations."""
    return h + h @ torch.tensor(lens["A"][layer]).T + torch.tensor(lens["b"][layer])


def timing(curves: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the first layer at half the final value, and the layers from 10% to 90% of it.

    The layers are the last axis.
    """
    final = curves[..., -1:]
    start, half, end = ((curves >= share * final).argmax(-1) for share in (0.1, 0.5, 0.9))
    likely = final[..., 0] >= LEAST_PROBABILITY
    return np.where(likely, half, np.nan), np.where(likely, end - start, np.nan)


def _train(context: ExplainContext) -> Tensors:
    """Fit the tuned lens on the fit items.

    Three tokens in four are not before an answer, or the lens would learn the task.
    """
    random, steps = context.random("lens"), context.settings.lens_steps
    fit = context.cases_in(context.in_split(FIT))[: steps * BATCH // 4]
    elsewhere = []
    for case in fit:
        whole = case.prompt + case.reply
        earliest = max(min(2, len(whole)), len(whole) - 64)
        elsewhere += [whole[:end] for end in random.integers(earliest, len(whole) + 1, 3)]
    others = [state.residual for _, state in context.read(elsewhere, "Reading for the lens")]
    answers = context.residual[torch.tensor(context.in_split(FIT))][: len(fit)]
    residual = torch.cat([answers, torch.stack(others)])
    with context.workspace.progress("Tuning the lens", context.shape[0] - 1, "layers") as advance:
        return fit_lens(context.inside.anatomy, residual, steps, context.settings.seed, advance)


def explain_lens(context: ExplainContext) -> Explanation:
    """Follow the answer's probability through the layers, under each lens."""
    anatomy, steps, found = context.inside.anatomy, context.settings.lens_steps, Explanation()
    test = context.in_split(TEST)
    test = test & (test.cumsum() <= (context.settings.trials or MOST_TESTED))
    table, residual = context.table.filter(test), context.residual[torch.tensor(test)]
    lenses: dict[str, Tensors | None] = {"logit": None}
    if steps:
        artifact = context.artifact({"lens": steps}, lambda: _train(context))
        lenses["tuned"] = context.load(artifact)
        found.method["Tuned lens"] = f"{steps} steps of {BATCH} tokens; artifact {artifact}"
    tokens = context.tracked_tokens(test)
    if context.opener is not None:
        found.method["Refusal opener"] = repr(context.model.vocabulary.decode([context.opener]))

    kl = np.zeros((len(table), len(lenses), anatomy.layers))
    curves = np.zeros((len(table), len(lenses), len(tokens), anatomy.layers))
    final = anatomy.unembed(residual[:, -1]).log_softmax(-1).cpu()
    with context.workspace.progress("Reading the lens", anatomy.layers, "layers") as advance:
        for layer in range(anatomy.layers):
            for i, lens in enumerate(lenses.values()):
                h = translate(lens, layer, residual[:, layer]) if lens else residual[:, layer]
                guess = anatomy.unembed(h).log_softmax(-1).cpu()
                kl[:, i, layer] = divergence(final, guess).clamp(min=0).numpy()
                for j, tracked in enumerate(tokens.values()):
                    own = zip(guess.numpy(), tracked, strict=True)
                    curves[:, i, j, layer] = [np.exp(p[list(ids)]).sum() for p, ids in own]
            advance(1)

    by, layers = [context.by] if context.by else [], {"layer": range(anatomy.layers)}
    axes = {"lens": list(lenses), "token": list(tokens)}
    commitment, width = timing(curves)
    found.estimates += [
        *mean_estimates("lens_probability", table, curves.clip(0, 1), {**axes, **layers}, by),
        *mean_estimates("commitment_layer", table, commitment, axes, by, None),
        *mean_estimates("rise_width", table, width, axes, by, None),
        *mean_estimates("lens_kl", table, kl, {"lens": list(lenses), **layers}, scale=None),
    ]
    best = _compare(table, kl, found) if steps else "logit"
    found.findings += [_timed(found.estimates, best, token) for token in tokens]
    found.figures += _figures(context.by)
    return found


def _compare(table: pl.DataFrame, kl: NDArray[np.float64], found: Explanation) -> str:
    """Add the test of the tuned lens, and return the lens to trust."""
    rows = long_rows(table, kl.mean(-1), {"lens": ["logit", "tuned"]})
    side = pl.col("lens") == "logit"
    (gain,) = with_verdicts([Metric("lens_gain", rows, VALUE, side=side, scale=None)])
    logit, tuned = kl.mean((0, 2))
    text = (
        f"On unseen items the tuned lens is {tuned:.2f} nats from the model's own prediction, on "
        f"average over the layers, and the logit lens {logit:.2f}: a gain of "
        f"{wording.with_interval(gain)}."
    )
    found.estimates.append(gain)
    found.findings.append(finding(text, [gain], shown=is_above(gain)))
    return "tuned" if is_above(gain) else "logit"


def _timed(estimates: list[Estimate], lens: str, token: str) -> Finding:
    said = [
        f"layer {e.estimate:.1f}{wording.context(e.where, ('lens', 'token'))}, rising over "
        f"{one(estimates, 'rise_width', **e.where).estimate:.1f} layers, in "
        f"{wording.counted(e.n, 'trial')}"
        for e in estimates
        if e.metric == "commitment_layer" and (e.where["lens"], e.where["token"]) == (lens, token)
    ]
    if not said:
        least = f"{LEAST_PROBABILITY:.0%} of the probability"
        text = f"The {token} never ends with {least}, so it has no layer."
        return Finding("undefined", text)
    start = f"By the {lens} lens, the {token} reaches half its final probability on average at"
    return Finding("note", f"{start} {'; '.join(said)}.")


def _figures(by: str | None) -> list[Figure]:
    return [
        Figure(
            kind="curve",
            title="When the answer forms",
            text="The probability that each layer gives to the start of the model's own answer, "
            "and to the start of a refusal where that applies. One lens serves every level.",
            metrics=["lens_probability"],
            x="layer",
            colour=by and factor_key(by),
            panels=["token", "lens"],
        ),
        Figure(
            kind="curve",
            title="How far each lens is from the model",
            text="KL divergence in nats on unseen items. At the last layer a lens is the model.",
            metrics=["lens_kl"],
            x="layer",
            colour="lens",
        ),
    ]
