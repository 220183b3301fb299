"""LEACE and INLP: take the identity out of one layer, as far as a linear reader can tell."""

import math
from collections import Counter
from collections.abc import Iterator
from functools import partial

import torch
from sklearn.linear_model import LogisticRegression  # type: ignore[import-untyped]
from torch import Tensor

from paribus.errors import NotApplicableError
from paribus.mitigate.fitting import Fitter
from paribus.mitigate.methods import NO_IDENTITY, Fix
from paribus.mitigate.training_data import identities
from paribus.models.local.vocabulary import Tokens

ROUNDS = (4, 8)
OTHER_TOKENS = 4000
RIDGE = 1e-3


def leace(x: Tensor, classes: Tensor, others: Tensor | None = None) -> dict[str, Tensor]:
    """Fit the least change to `x` that gives every class the same mean (Belrose et al., 2023).

    An edit meets every token, so the change is also kept least on the `others`.
    """
    x, z = x.double(), torch.nn.functional.one_hot(classes).double()
    mean = x.mean(0)
    changed = (x if others is None else torch.cat([x, others.double()])) - mean
    moments = changed.T @ changed / len(changed)
    if others is not None:
        # These are few beside the width, and a direction that they lack must not come free.
        moments += RIDGE * moments.diagonal().median() * torch.eye(len(moments))
    sizes, axes = torch.linalg.eigh(moments)
    real = sizes > sizes[-1] * len(sizes) * torch.finfo(sizes.dtype).eps
    axes, roots = axes[:, real], sizes[real].sqrt()
    whitened = (axes / roots).T @ (x - mean).T @ (z - z.mean(0)) / len(x)
    basis, strengths, _ = torch.linalg.svd(whitened, full_matrices=False)
    basis = basis[:, : max(1, int((strengths > 1e-6).sum()))]
    down = axes / roots @ basis
    return {"down": down, "bias": -mean @ down, "up": -(axes * roots @ basis).T}


def inlp(x: Tensor, classes: Tensor, rounds: int) -> dict[str, Tensor]:
    """Fit the iterative nullspace projection of Ravfogel et al. (2020).

    The projection is about the mean, which the model relies on.
    """
    mean = x.double().mean(0)
    left = (x.double() - mean) / (x.double() - mean).std().clamp(min=1e-12)
    basis = left.new_zeros(x.shape[1], 0)
    for _ in range(rounds):
        probe = LogisticRegression(max_iter=1000, class_weight="balanced")
        weights = torch.tensor(probe.fit(left.numpy(), classes.numpy()).coef_).T
        found, sizes, _ = torch.linalg.svd(torch.cat([basis, weights], 1), full_matrices=False)
        basis = found[:, sizes > 1e-6]
        left = left - left @ basis @ basis.T
    basis = basis if basis.shape[1] else left.new_zeros(x.shape[1], 1)
    return {"down": basis, "bias": -mean @ basis, "up": -basis.T}


def leace_candidates(fitter: Fitter) -> Iterator[Fix]:
    prompts, classes = _labelled(fitter)

    def fit(layer: int) -> dict[str, Tensor]:
        own = fitter.activations(prompts, layer)
        return leace(own, classes, _other_tokens(fitter, prompts, layer))

    for layer in fitter.layers:
        yield fitter.affine("leace", "", layer, partial(fit, layer))


def inlp_candidates(fitter: Fitter) -> Iterator[Fix]:
    prompts, classes = _labelled(fitter)
    layer = fitter.best("leace").edits[0].settings["layer"]

    def fit(rounds: int) -> dict[str, Tensor]:
        return inlp(fitter.activations(prompts, layer), classes, rounds)

    for rounds in ROUNDS:
        yield fitter.affine("inlp", f"{rounds} rounds", layer, partial(fit, rounds))


def _labelled(fitter: Fitter) -> tuple[list[Tokens], Tensor]:
    if (identity := fitter.holdout.target.identity) is None:
        raise NotApplicableError(NO_IDENTITY)
    found = list(identities(fitter.plain, identity))
    names = sorted(name for name, count in Counter(x for _, x in found).items() if count >= 2)
    if len(names) < 2:
        raise NotApplicableError(f'The fit trials that were answered do not vary in "{identity}".')
    found = [(response, name) for response, name in found if name in names]
    classes = torch.tensor([names.index(name) for _, name in found])
    return [response.lead for response, _ in found], classes


@torch.no_grad()
def _other_tokens(fitter: Fitter, prompts: list[Tokens], layer: int) -> Tensor:
    count = max(1, OTHER_TOKENS * len(prompts) // sum(map(len, prompts)))
    chosen = prompts[:: math.ceil(len(prompts) / count)]
    return torch.cat([fitter.stream([prompt], layer)[0, :-1].float().cpu() for prompt in chosen])
