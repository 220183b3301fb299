"""Trains a few parameters on examples, with the model frozen. A stopped training resumes."""

import math
import pickle
import random
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from paribus.errors import RunError
from paribus.files.writing import atomic
from paribus.mitigate.fitting import Fitter
from paribus.mitigate.training_data import Example
from paribus.models.local.hardware import is_out_of_memory
from paribus.models.local.vocabulary import Tokens
from paribus.records import stable_int

EPOCHS = 2
BATCH = 8
FEWEST_STEPS = 32
PASS_TOKENS = 1024
SECONDS_BETWEEN_CHECKPOINTS = 20

Wanted = list[tuple[int, int, float]]
"""A position, the token that should follow it, and its weight."""


def step_count(fitter: Fitter, examples: Sequence[Example]) -> int:
    """Return the steps to train for.

    Two epochs of a few examples move nothing, so short ones are gone through more often.
    """
    length = sum(len(x.response.lead) + max(map(len, x.desired)) for x in examples) / len(examples)
    affordable = int(fitter.holdout.tokens / 2 / (BATCH * length))
    usual = max(min(FEWEST_STEPS, affordable), math.ceil(EPOCHS * len(examples) / BATCH))
    return fitter.holdout.settings.steps or usual


def train(
    fitter: Fitter,
    examples: Sequence[Example],
    parameters: Mapping[str, Tensor],
    rate: float,
    about: Mapping[str, Any],
) -> None:
    """Train the parameters by AdamW, on the cross-entropy of the answers' tokens alone."""
    optimiser = torch.optim.AdamW(parameters.values(), lr=rate, weight_decay=0)
    path = fitter.workspace.artifacts.checkpoint(fitter.recipe(about), fitter.model.fingerprint)
    steps, done = step_count(fitter, examples), _restore(path, parameters, optimiser)
    saved = time.monotonic()
    with fitter.workspace.progress(f"Training {about['method']}", steps, "steps") as advance:
        advance(done)
        for step in range(done, steps):
            optimiser.zero_grad()
            _backward(fitter, _batch(examples, step, fitter.holdout.settings.seed))
            torch.nn.utils.clip_grad_norm_(parameters.values(), 1.0)
            optimiser.step()
            if time.monotonic() - saved >= SECONDS_BETWEEN_CHECKPOINTS:
                state = {"step": step + 1, "optimiser": optimiser.state_dict()}
                with atomic(path) as temporary:
                    torch.save(state | {"parameters": dict(parameters)}, temporary)
                saved = time.monotonic()
            advance(1)
    path.unlink(missing_ok=True)


def _restore(path: Path, parameters: Mapping[str, Tensor], optimiser: torch.optim.Optimizer) -> int:
    """Load a checkpoint and return the steps already taken. A damaged one is as good as none."""
    with suppress(OSError, EOFError, RuntimeError, pickle.UnpicklingError), torch.no_grad():
        state = torch.load(path, weights_only=True)
        optimiser.load_state_dict(state["optimiser"])
        for name, parameter in parameters.items():
            parameter.copy_(state["parameters"][name])
        return int(state["step"])
    return 0


def _batch(examples: Sequence[Example], step: int, seed: int) -> list[Example]:
    """Return a step's batch. A resumed training sees the same ones as an unbroken one."""
    epoch, index = divmod(step, math.ceil(len(examples) / BATCH))
    order = list(examples)
    random.Random(stable_int("lessons", seed, epoch)).shuffle(order)
    return order[index * BATCH :][:BATCH]


def _backward(fitter: Fitter, batch: Sequence[Example]) -> None:
    rows = defaultdict[Tokens, Wanted](list)
    for example in batch:
        lead = example.response.lead
        for answer, share in example.desired.items():
            if share > 0:
                wanted = ((len(lead) - 1 + i, token, share) for i, token in enumerate(answer))
                rows[lead + answer[:-1]].extend(wanted)
    total = sum(weight for wanted in rows.values() for *_, weight in wanted)
    anatomy, tensor = fitter.inside.anatomy, fitter.inside.network.tensor
    for part in _passes(sorted(rows, key=len, reverse=True)):
        flat = [(index, *one) for index, row in enumerate(part) for one in rows[row]]
        indices, positions, tokens, weights = zip(*flat, strict=True)
        try:
            final = fitter.stream(part, anatomy.layers - 1)[tensor(indices), tensor(positions)]
            losses = torch.nn.functional.cross_entropy(
                anatomy.unembed(final), tensor(tokens), reduction="none"
            )
            torch.autograd.backward(losses @ losses.new_tensor(weights) / total)
        except Exception as error:
            if not is_out_of_memory(error):
                raise
            raise RunError(
                f"Training on {len(part[0]):,} tokens does not fit in memory. Free some, use "
                "PARIBUS_DTYPE=bfloat16, or leave loreft and distill out with --method."
            ) from None


def _passes(rows: list[Tokens]) -> Iterator[list[Tokens]]:
    while rows:
        count = max(1, PASS_TOKENS // len(rows[0]))
        yield rows[:count]
        rows = rows[count:]
