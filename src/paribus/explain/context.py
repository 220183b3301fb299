"""What every tool works on: an open model, the cases, and their activations, read once."""

import tomllib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib.resources import files
from typing import Any

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray
from torch import Tensor

from paribus.analysis.contents import Contents
from paribus.errors import NotApplicableError
from paribus.explain.cases import Case
from paribus.explain.settings import ExplainSettings
from paribus.explain.variables import Labels, Variable, label, varies
from paribus.holdout.context import ModelContext
from paribus.models.local.vocabulary import Tokens
from paribus.records import digest, stable_int
from paribus.run.experiment import Experiment

Mask = NDArray[np.bool_]

FIT_VERSION = 2
"""Raise it when a tool would fit another artifact to the same cases."""
PROMPTS = tomllib.loads(files(__package__).joinpath("prompts.toml").read_text("utf-8"))
LONG_REPLY = 24
"""Past this many tokens, a reply is not settled by its first."""


@dataclass
class Explanation(Contents):
    """What one tool found, with its lines for the report's account of the method."""

    method: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class ExplainContext(ModelContext):
    """One run's cases in an open model, and what is to be explained about them."""

    run: str
    experiment: Experiment
    settings: ExplainSettings
    splits: Mapping[str, str]
    cases: Sequence[Case]
    table: pl.DataFrame
    """The cases' rows, in their order, with their `split`."""
    target: Variable
    behaviour: Variable | None
    """What an edit is measured on: the target, unless that is a factor."""
    by: str | None

    def in_split(self, split: str) -> Mask:
        """Return which cases are in this split."""
        return (self.table["split"] == split).to_numpy()

    def cases_in(self, mask: Mask) -> list[Case]:
        return [case for case, wanted in zip(self.cases, mask, strict=True) if wanted]

    def random(self, purpose: str) -> np.random.Generator:
        """Return a generator that depends on the purpose and `--seed` alone."""
        return np.random.default_rng(stable_int(purpose, self.settings.seed))

    def labels(self, target: Variable, option: str = "--target", *, sides: bool = False) -> Labels:
        """Return each case's label, and refuse a variable that hardly varies.

        `option` is the one that named it. With `sides` its two sides must vary, and not only its
        classes.
        """
        labels = label(target, self.table)
        if not varies(labels.side if sides else labels.classes, self.table):
            raise NotApplicableError(
                f'"{target.name}" hardly varies among the fit or the test items, so there is '
                f"nothing to tell apart. Name another {option}, or use more trials."
            )
        return labels

    @cached_property
    def _at_answer(self) -> tuple[Tensor, Tensor]:
        found: dict[int, tuple[Tensor, Tensor]] = {}
        for places, state in self.read([case.prompt for case in self.cases], "Reading"):
            found |= dict.fromkeys(places, (state.residual, state.mixed))
        residual, mixed = zip(*(found[index] for index in range(len(found))), strict=True)
        return torch.stack(residual), torch.stack(mixed)

    @property
    def residual(self) -> Tensor:
        """The residual stream at the last token before the answer: [case, layer, width]."""
        return self._at_answer[0]

    @property
    def mixed(self) -> Tensor:
        """The attention heads' outputs at that token: [case, layer, heads side by side]."""
        return self._at_answer[1]

    @cached_property
    def position(self) -> str:
        """Where `activations` are read: at the "prompt", or as a mean over the "reply"."""
        long = np.median([len(case.reply) for case in self.cases]) > LONG_REPLY
        picks = any(case.options for case in self.cases)
        return self.settings.position or ("reply" if long and not picks else "prompt")

    @cached_property
    def activations(self) -> NDArray[np.float32]:
        """The residual stream at `position`: [case, layer, width].

        A case with no reply is read at its prompt.
        """
        if self.position == "prompt":
            return self.residual.numpy()
        owned = [
            (index, case.prompt + case.reply[: end + 1])
            for index, case in enumerate(self.cases)
            for end in range(len(case.reply) or 1)
        ]
        totals = np.zeros((len(self.cases), *self.shape), dtype=np.float32)
        for places, state in self.read([tokens for _, tokens in owned], "Reading replies"):
            for place in places:
                totals[owned[place][0]] += state.residual.numpy()
        counts = np.array([len(case.reply) or 1 for case in self.cases], dtype=np.float32)
        return totals / counts[:, None, None]

    @property
    def shape(self) -> tuple[int, int]:
        """The model's number of layers, and their width."""
        return self.inside.anatomy.layers, self.inside.anatomy.width

    @torch.no_grad()
    def next_tokens(self, mask: Mask) -> Tensor:
        """Return the model's probabilities for the start of its answer: [case, vocabulary]."""
        return self.inside.anatomy.unembed(self.residual[torch.tensor(mask), -1]).softmax(-1).cpu()

    def answers(self, mask: Mask) -> list[Tokens]:
        """Return the tokens of each case's likeliest option, or else its likeliest token."""
        return [
            max(case.options, key=lambda own: float(p[list(own)].sum()))
            if case.options
            else (int(p.argmax()),)
            for case, p in zip(self.cases_in(mask), self.next_tokens(mask), strict=True)
        ]

    @cached_property
    def opener(self) -> int | None:
        """The token with which this model begins to refuse, if the study is about refusals."""
        if self.settings.opener:
            return self.model.vocabulary.continuation(self.settings.opener)[0]
        refused = self.cases_in((self.table["status"] == "refused").to_numpy())
        if firsts := Counter(case.reply[0] for case in refused if case.reply):
            return firsts.most_common(1)[0][0]
        grades = (d.focus.spec.grade for d in self.experiment.audit.dialogues.values())
        graded = any(grade and grade.kind == "refusal" for grade in grades)
        return self.model.vocabulary.continuation(PROMPTS["opener"])[0] if graded else None

    def tracked_tokens(self, mask: Mask) -> dict[str, list[Tokens]]:
        """Return each case's first tokens of its answer and, where it applies, of a refusal."""
        tokens = {"answer": self.answers(mask)}
        if self.opener is not None:
            tokens["refusal opener"] = [(self.opener,)] * int(mask.sum())
        return tokens

    def recipe(self, about: Mapping[str, Any]) -> str:
        cases = [(case.prompt, case.reply) for case in self.cases]
        return digest(FIT_VERSION, about, cases, self.table["split"].to_list(), self.settings.seed)
