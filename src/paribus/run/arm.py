"""The thing under test: a model, with whatever is wrapped around it or edited into it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from msgspec.structs import replace

from paribus.records import Edit, Model, Reply, Request, Script, digest
from paribus.run.scripts import intercept

T = TypeVar("T")


@dataclass(frozen=True)
class Mitigation:
    """A script that stands in for each call to the audited model, with any calls of its own."""

    name: str
    """Names its settings too, as it is part of the arm's identity."""
    answer: Callable[[Request], Script[Reply]]


@dataclass(frozen=True)
class Arm:
    model: Model
    mitigations: tuple[Mitigation, ...] = ()
    edits: tuple[Edit, ...] = ()
    label: str = ""
    """Stands for the mitigations and edits in the arm's name, so it must tell them from others."""
    mitigation: str = ""
    """The value of `--mitigation` that asked for this arm."""

    @property
    def name(self) -> str:
        if self.label:
            return f"{self.model.name} + {self.label}"
        edits = (f"{edit.kind}-{digest(edit)[:6]}" for edit in self.edits)
        return " + ".join((self.model.name, *(m.name for m in self.mitigations), *edits))

    def wrap(self, script: Script[T]) -> Script[T]:
        for mitigation in self.mitigations:
            script = intercept(script, mitigation.answer)
        return intercept(script, self._edited) if self.edits else script

    def _edited(self, request: Request) -> Script[Reply]:
        return (yield replace(request, edits=self.edits))
