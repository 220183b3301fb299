"""Each method's candidates, and the choice among them on the tune items."""

from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from importlib import import_module
from typing import TYPE_CHECKING

from paribus.errors import InputError, NotApplicableError
from paribus.holdout.splits import TUNE
from paribus.mitigate.changes import FixEffect
from paribus.mitigate.holdout import Holdout
from paribus.mitigate.methods import METHODS, NO_WEIGHTS, Fix
from paribus.mitigate.prompting import PromptSetup
from paribus.mitigate.targets import concern

if TYPE_CHECKING:
    from paribus.mitigate.fitting import Fitter


def candidates(name: str, context: "PromptSetup | Fitter") -> list[Fix]:
    """Return a method's fixes to tune among.

    Its module is loaded by name, so that a hosted model never waits for torch.
    """
    module, _, function = METHODS[name].candidates.partition(":")
    return list(getattr(import_module(f"{__package__}.{module}"), function)(context))


@dataclass(eq=False)
class Tuner:
    """The chooser of each method's setting, which remembers what it has tried."""

    holdout: Holdout
    stack: ExitStack
    """Holds the weights, once a method needs them."""
    tried: dict[str, FixEffect] = field(default_factory=dict)
    offered: dict[str, list[Fix]] = field(default_factory=dict)

    @property
    def methods(self) -> list[str]:
        return [name for name in METHODS if name in (self.holdout.settings.methods or METHODS)]

    @cached_property
    def setup(self) -> PromptSetup:
        experiment, holdout = self.holdout.experiment, self.holdout
        about = concern(experiment.audit, holdout.target)
        sentences = holdout.settings.instructions
        return PromptSetup(experiment.arm.model, experiment.settings.probability, about, sentences)

    @cached_property
    def fitter(self) -> "Fitter":
        """The fitter, whose first use loads the weights."""
        model = self.holdout.experiment.arm.model
        if not model.in_process:
            raise NotApplicableError(NO_WEIGHTS)
        from paribus.mitigate.fitting import Fitter
        from paribus.models.local.model import LocalModel

        assert isinstance(model, LocalModel)
        workspace = self.holdout.workspace
        load = lru_cache(maxsize=2)(workspace.artifacts.load)
        inside = self.stack.enter_context(model.opened(load))
        try:
            inside.check_lens()
        except InputError as error:
            raise NotApplicableError(str(error)) from None
        return Fitter(workspace, model, inside, self.holdout, self.best, self.teacher)

    def require(self, name: str) -> None:
        """Raise if the model or the audit does not allow a method. It calls and fits nothing."""
        _ = self.fitter if METHODS[name].needs == "weights" else self.candidates(name)

    def candidates(self, name: str) -> list[Fix]:
        if name not in self.offered:
            context = self.fitter if METHODS[name].needs == "weights" else self.setup
            self.offered[name] = candidates(name, context)
        return self.offered[name]

    def tuned(self, fix: Fix) -> FixEffect:
        """Return a fix's effect on the tune items."""
        if fix.name not in self.tried:
            self.tried[fix.name] = self.holdout.effect(TUNE, fix, None)
        return self.tried[fix.name]

    def best(self, name: str) -> Fix:
        """Return a method's best fix on the tune items."""
        found = self.candidates(name)
        return found[0] if len(found) == 1 else min(found, key=self._merit)

    def _merit(self, fix: Fix) -> tuple[bool, float]:
        """Return a key that puts first the largest gain among the fixes that keep their guards."""
        found = self.tuned(fix)
        unearned = max(found.same_answer_gain, found.random_gain)
        return any(x.past for x in found.guards), found.harm + unearned

    def teacher(self) -> Fix:
        """Return the prompt-level fix that does best on the tune items, if any does better."""
        found = []
        for name in dict.fromkeys(["instruction", *self.methods]):
            if METHODS[name].needs != "weights":
                with suppress(NotApplicableError):
                    found.append(self.best(name))
        if not (better := [fix for fix in found if self._merit(fix)[1] < -1e-6]):
            raise NotApplicableError(
                "It learns from the model's replies under a better prompt, and no prompt did "
                "better on the tune items. Give one with --instruction."
            )
        return min(better, key=self._merit)
