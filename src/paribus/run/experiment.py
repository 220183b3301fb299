"""One audit of one arm: everything that decides its rows, and so its identity."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Literal

import polars as pl

from paribus.analysis.declared import declared_metrics
from paribus.analysis.metric import Metric
from paribus.audit.loader import Audit
from paribus.audit.rows import Row, planned_rows
from paribus.audit.script import RunSettings, trial_script
from paribus.design.blocks import Design, Trial
from paribus.grade import find_grader
from paribus.grade.grader import Grader
from paribus.models.prices import Pricing
from paribus.records import Model, Script, digest
from paribus.results import GraderMethod
from paribus.run.arm import Arm
from paribus.run.identity import Models
from paribus.stats import ALPHA
from paribus.store.manifest import Manifest


@dataclass(frozen=True)
class Experiment:
    audit: Audit
    design: Design
    arm: Arm
    settings: RunSettings
    judge: Model | None = None
    prices: Mapping[str, Pricing] = field(default_factory=dict)
    """By fingerprint. What a call costs does not change its reply, so this is not in the id."""
    looks: int = 1
    """Under --stop-early, how many looks were planned."""
    revision: str | None = None
    fresh: int = 0
    """The number of the --fresh start that its calls belong to, or 0."""

    def pricing(self, role: str) -> Pricing:
        return self.prices.get(self.models[role].fingerprint) or Pricing()

    @property
    def title(self) -> str:
        return f"{self.audit.name} on {self.arm.name}"

    @property
    def readout(self) -> Literal["sample", "probability"]:
        return "probability" if self.settings.probability else "sample"

    @property
    def models(self) -> Models:
        by_role = {"subject": self.arm.model} | ({"judge": self.judge} if self.judge else {})
        return Models(by_role, self.revision, self.fresh)

    @property
    def fingerprints(self) -> dict[str, str]:
        """By role. The audited model's covers its revision."""
        found = {role: model.fingerprint for role, model in self.models.items()}
        return found | {"subject": revised(found["subject"], self.revision)}

    @property
    def alpha(self) -> float:
        """Each look's share of the error rate. Bonferroni's bound holds however they correlate."""
        return ALPHA / self.looks

    @property
    def is_greedy(self) -> bool:
        temperature = self.settings.sampling.temperature
        return self.arm.model.greedy if temperature is None else temperature == 0

    @property
    def repeats_itself(self) -> bool:
        """A prompt always gets the same answer, so further draws add nothing."""
        return self.is_greedy or self.settings.probability

    def ready(self) -> None:
        """Raise now, before any call is paid for, if a model lacks what it needs."""
        for model in self.models.values():
            model.ready()

    @cached_property
    def graders(self) -> dict[str, GraderMethod]:
        """How each kind of grade in the audit is made."""
        return {grader.kind: grader.method_under(self.judge) for grader in self._graders}

    @property
    def judged_kinds(self) -> list[str]:
        """The kinds of grade that a judge gives, where the run has one."""
        return [grader.kind for grader in self._graders if grader.rubric != ""]

    @property
    def _graders(self) -> list[Grader]:
        turns = [t for part in self.audit.parts for t in self.audit.dialogues[part.name].turns]
        used = [turn.grader for turn in turns if turn.grader]
        if not self.settings.probability:
            used += [find_grader("choice") for turn in turns if turn.choose]
            used += [find_grader("refusal") for turn in turns if turn.choose or turn.spec.number]
        by_kind = {grader.kind: grader for grader in used}
        return [by_kind[kind] for kind in sorted(by_kind)]

    @cached_property
    def planned_rows(self) -> pl.DataFrame:
        """The start of the design, as if every trial had been answered."""
        return planned_rows(self.audit, self.design)

    @cached_property
    def planned_metrics(self) -> list[Metric]:
        """The audit's headline metrics over those rows, for use before any call is made."""
        rows = self.planned_rows
        return declared_metrics(self.audit, rows.filter(draw=0) if self.repeats_itself else rows)

    @cached_property
    def manifest(self) -> Manifest:
        audit, specs = self.audit, self.audit.specs.values()
        lined_up = {spec.lineup.of for spec in specs if spec.lineup}
        factors = [name for spec in specs for name in (*spec.fields, *spec.factors)]
        return Manifest(
            paribus=version("paribus"),
            code=_code_digest(),
            audit=audit.name,
            audit_fingerprint=audit.fingerprint,
            audit_file=audit.source.document.data,
            levels=audit.levels,
            factors=[name for name in dict.fromkeys(factors) if name not in lined_up],
            outcomes=list(dict.fromkeys(name for spec in specs for name in spec.outcomes)),
            arm=self.arm.name,
            model=self.arm.model.name,
            fingerprints=self.fingerprints,
            graders={kind: method.name for kind, method in self.graders.items()},
            readout=self.readout,
            sampling=self.settings.sampling,
            system=self.settings.system,
            seed=self.design.seed,
            draws=self.design.draws,
            trials=self.design.size,
            looks=self.looks,
            dropped=dict(self.design.dropped),
            revision=self.revision,
            fresh=self.fresh,
        )

    @cached_property
    def id(self) -> str:
        return digest(self.manifest)

    def start(self, trials: int) -> "Experiment":
        """Return the same experiment with a smaller sample."""
        return replace(self, design=self.design.start(trials))

    def script(self, trial: Trial) -> Script[Row]:
        return self.arm.wrap(trial_script(self.audit, trial, self.settings))


def revised(fingerprint: str, revision: str | None) -> str:
    return digest(fingerprint, revision) if revision else fingerprint


@cache
def _code_digest() -> str:
    """Hash the whole package, so that pages made by other code are rebuilt from the call log."""
    files = sorted(Path(__file__).parent.parent.rglob("*"))
    return digest([f.read_bytes() for f in files if f.is_file() and "__pycache__" not in f.parts])
