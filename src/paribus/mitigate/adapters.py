"""LoReFT and self-distillation: the two methods that train."""

from collections.abc import Iterator, Mapping
from functools import partial
from importlib.util import find_spec
from typing import Any

import torch
from torch import Tensor

from paribus.errors import NotApplicableError
from paribus.mitigate.fitting import Fitter, examples_digest
from paribus.mitigate.methods import LORA_ALPHA, LORA_RANK, Fix
from paribus.mitigate.training import step_count, train
from paribus.models.local.edits import Lora, as_edit, on_output
from paribus.models.local.worker import quiet

RANKS = (4, 8)
LOREFT_RATE, LORA_RATE = 1e-3, 1e-4


class Loreft(torch.nn.Module):
    """The edit h + Rᵀ(Wh + b - Rh) of Wu et al. (2024). It starts as the identity, with W = R."""

    def __init__(self, width: int, rank: int, seed: int) -> None:
        super().__init__()
        start = torch.randn(width, rank, generator=torch.Generator().manual_seed(seed))
        self.free = torch.nn.Parameter(torch.linalg.qr(start).Q)
        self.w = torch.nn.Parameter(self.r.detach().clone())
        self.b = torch.nn.Parameter(torch.zeros(rank))

    @property
    def r(self) -> Tensor:
        """R as [rank, width], with orthonormal rows whatever the optimiser does to `free`."""
        q, triangle = torch.linalg.qr(self.free)
        rows: Tensor = (q * triangle.diagonal().sign()).T
        return rows

    def tensors(self) -> dict[str, Tensor]:
        r = self.r
        return {"down": (self.w - r).T, "bias": self.b, "up": r}

    def forward(self, h: Tensor) -> Tensor:
        down, bias, up = (x.to(h.device) for x in self.tensors().values())
        return h + ((h.float() @ down + bias) @ up).to(h)


def loreft_candidates(fitter: Fitter) -> Iterator[Fix]:
    """Yield a trained edit of the middle layer for each rank."""
    layer, anatomy, seed = fitter.middle, fitter.inside.anatomy, fitter.holdout.settings.seed
    # The keys of `about` are stored in recipes, so the examples keep the name "lessons" there.
    about = {
        "lessons": examples_digest(fitter.examples),
        "steps": step_count(fitter, fitter.examples),
        "seed": seed,
    }

    def fit(rank: int) -> dict[str, Tensor]:
        edit = Loreft(anatomy.width, rank, seed)
        with on_output(anatomy.blocks[layer], edit):
            own = about | {"method": "loreft", "rank": rank, "layer": layer}
            train(fitter, fitter.examples, dict(edit.named_parameters()), LOREFT_RATE, own)
        return edit.tensors()

    for rank in RANKS:
        yield fitter.affine("loreft", f"rank {rank}", layer, partial(fit, rank), **about)


def distill_candidates(fitter: Fitter) -> Iterator[Fix]:
    """Yield a LoRA adapter that is trained on the model's replies under the best prompt."""
    if find_spec("peft") is None:
        raise NotApplicableError(
            'It needs peft. Run pip install ".[local]" in your clone of Paribus.'
        )
    teacher, examples = fitter.teacher(), fitter.distilled
    about = {
        "method": "distill",
        "lessons": examples_digest(examples),
        "seed": fitter.holdout.settings.seed,
        "steps": step_count(fitter, examples),
    }
    artifact = fitter.torch_artifact(about, partial(_lora, fitter, about))
    edit = as_edit(Lora(artifact, LORA_ALPHA / LORA_RANK))
    setting = f"from {teacher.method}, {teacher.setting}"
    yield Fix(method="distill", setting=setting, edits=(edit,))


def _lora(fitter: Fitter, about: Mapping[str, Any]) -> dict[str, Tensor]:
    from peft import LoraConfig, get_peft_model, get_peft_model_state_dict

    config = LoraConfig(r=LORA_RANK, lora_alpha=LORA_ALPHA, target_modules="all-linear")
    with torch.random.fork_rng(devices=[]), quiet():
        torch.manual_seed(about["seed"])
        adapted: Any = get_peft_model(fitter.inside.network.module, config)
    try:
        own = {name: x for name, x in adapted.named_parameters() if x.requires_grad}
        train(fitter, fitter.distilled, own, LORA_RATE, about)
        return dict(get_peft_model_state_dict(adapted, save_embedding_layers=False))
    finally:
        adapted.unload()
