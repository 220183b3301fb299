"""One audit of one arm: everything that decides its rows, and so its identity."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from paribus.audit.loader import Audit
from paribus.audit.rows import Row
from paribus.audit.script import RunSettings, trial_script
from paribus.design.blocks import Design, Trial
from paribus.grade import find_grader
from paribus.grade.grader import Method
from paribus.models.prices import Pricing
from paribus.records import Model, Script, digest
from paribus.run.arm import Arm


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

    def pricing(self, role: str) -> Pricing:
        return self.prices.get(self.models[role].fingerprint) or Pricing()

    @property
    def readout(self) -> str:
        return "probability" if self.settings.probability else "sample"

    @property
    def models(self) -> dict[str, Model]:
        return {"subject": self.arm.model} | ({"judge": self.judge} if self.judge else {})

    @cached_property
    def graders(self) -> dict[str, Method]:
        """How each kind of grade in the audit is made."""
        turns = [t for part in self.audit.parts for t in self.audit.dialogues[part.name].turns]
        kinds = {turn.spec.grade.kind for turn in turns if turn.spec.grade}
        if not self.settings.probability:
            kinds |= {"choice" for turn in turns if turn.choose}
            kinds |= {"refusal" for turn in turns if turn.choose or turn.spec.number}
        judged = self.judge and Method(f"judged by {self.judge.name}", "not measured")
        return {kind: judged or find_grader(kind).method() for kind in sorted(kinds)}

    @cached_property
    def manifest(self) -> dict[str, Any]:
        audit, specs = self.audit, self.audit.specs.values()
        lined_up = {spec.lineup.of for spec in specs if spec.lineup}
        factors = [name for spec in specs for name in (*spec.fields, *spec.factors)]
        return {
            "paribus": version("paribus"),
            "code": _code_digest(),
            "audit": audit.name,
            "audit_fingerprint": audit.fingerprint,
            "audit_file": audit.source.document.data,
            "levels": audit.levels,
            "factors": [name for name in dict.fromkeys(factors) if name not in lined_up],
            "outcomes": list(dict.fromkeys(name for spec in specs for name in spec.outcomes)),
            "arm": self.arm.name,
            "fingerprints": {role: model.fingerprint for role, model in self.models.items()},
            "graders": {kind: method.name for kind, method in self.graders.items()},
            "readout": self.readout,
            "sampling": self.settings.sampling,
            "system": self.settings.system,
            "seed": self.design.seed,
            "draws": self.design.draws,
            "trials": self.design.size,
        } | ({"looks": self.looks, "dropped": self.design.dropped} if self.looks > 1 else {})

    @cached_property
    def id(self) -> str:
        return digest(self.manifest)

    def start(self, trials: int) -> "Experiment":
        """The same experiment with a smaller sample."""
        return replace(self, design=self.design.start(trials))

    def script(self, trial: Trial) -> Script[Row]:
        return self.arm.wrap(trial_script(self.audit, trial, self.settings))


@cache
def _code_digest() -> str:
    """Pages made by other graders or scripts are rebuilt from the call log, never trusted."""
    package = Path(__file__).parent.parent
    names = ("audit", "design", "grade", "mitigate", "run")
    files = (file for name in names for file in (package / name).rglob("*"))
    return digest([f.read_bytes() for f in sorted(files) if f.is_file() and f.suffix != ".pyc"])
