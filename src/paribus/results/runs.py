"""A run's results, and a study's."""

from collections import Counter
from datetime import datetime
from typing import Any, Literal, TypeAlias

from msgspec import Struct
from msgspec.structs import asdict

from paribus.errors import InputError, suggest
from paribus.records import STATUSES
from paribus.results.contents import Examples, Figure, Finding, GraderMethod, Headline, Listing
from paribus.results.estimates import Difference, Estimate, EstimateKey

FailOn: TypeAlias = Literal["effect", "inconclusive", "worse"]


class Spending(Struct, frozen=True):
    """What the calls behind a run took from one model. What is unknown is None, never zero."""

    model: str
    calls: int | None
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    """In US dollars."""


class Calls(Struct, frozen=True):
    """How many calls a run made, and how many it took from the call log. A judge's count too."""

    new: int
    reused: int
    undated: int = 0
    """The reused calls that the first release stored, which kept no times."""
    first: datetime | None = None
    """When the earliest of the other reused calls was made, in UTC."""
    last: datetime | None = None

    @property
    def described(self) -> str:
        times = dict.fromkeys(f"{x:%Y-%m-%d %H:%M}" for x in (self.first, self.last) if x)
        when = f" from {' to '.join(times)} UTC" if times else ""
        if self.undated:
            some = f", {self.undated:,} of them" if times else ""
            when += f"{some} from an earlier release that kept no dates"
        return f"{self.new:,} new call{'' if self.new == 1 else 's'}, {self.reused:,} reused{when}"


class Run(Struct, frozen=True, kw_only=True):
    """One audit of one arm."""

    id: str
    audit: str
    title: str
    arm: str
    statuses: dict[str, int]
    counts: str = "trial"
    """What the statuses count."""
    estimates: list[Estimate]
    findings: list[Finding]
    figures: list[Figure] = []
    listings: list[Listing] = []
    examples: list[Examples] = []
    method: dict[str, str] = {}
    """How it was made, as lines for the end of the report."""
    command: str = ""
    """The shell command that makes it again, with no secret in it."""
    spending: list[Spending] = []
    calls: Calls | None = None
    """None for a run that counted none, such as a comparison or one of the first release."""
    planned: int | None = None
    """Where the budget ended the run early, the trials that it was to have."""
    graders: dict[str, GraderMethod] = {}
    """How each kind of grade was made."""
    headline: Headline | None = None
    explains: str = ""
    """For an explanation, the id of the run that it looks into. It has no rows of its own."""

    def find(self, key: EstimateKey | None) -> Estimate | None:
        """Return the estimate with this key, such as the one that a finding is about."""
        if key is None:
            return None
        return next((e for e in self.estimates if e.key == key), None)

    @property
    def unfinished(self) -> str | None:
        """Why it cannot pass a gate, whatever its estimates."""
        if set(self.statuses) == {"error"}:
            return f"Every trial of {self.arm} had a failed call. The report shows why."
        if self.planned:
            return f"The budget ran out before {self.audit} on {self.arm} had finished."
        return None

    @property
    def unmeasured(self) -> list[Estimate]:
        """The gating estimates that could not have failed, for want of answers."""
        gating = [e for e in self.estimates if e.gate and not e.is_bad]
        if all(e.estimate is None for e in self.estimates if e.gate):
            return gating
        # A few lost answers are not why a measure that applies to no answered trial is undefined.
        sparse = 5 * self.statuses.get("answered", 0) < 4 * sum(self.statuses.values())
        lacking = (e for e in gating if e.lacks_answers)
        return [e for e in lacking if e.estimate is not None or sparse or "error" in e.statuses]


class Results(Struct, frozen=True):
    """Everything that a study found."""

    runs: list[Run]

    @property
    def audited(self) -> list[Run]:
        """The runs that have trials of their own."""
        return [run for run in self.runs if not run.explains]

    @property
    def estimates(self) -> list[Estimate]:
        return [estimate for run in self.runs for estimate in run.estimates]

    @property
    def statuses(self) -> dict[str, int]:
        # The tools that look into one run all count the same trials.
        runs = self.audited or {run.explains: run for run in self.runs}.values()
        counts = sum((Counter(run.statuses) for run in runs), Counter[str]())
        return {status: counts[status] for status in STATUSES if counts[status]}

    def failures(self, fail_on: FailOn) -> list[Estimate]:
        """Return the gating estimates that trip the gate, and those that measured nothing."""
        tripped = self.tripped(fail_on)
        blind = (e for run in self.audited for e in run.unmeasured)
        return [*tripped, *(e for e in blind if e not in tripped)]

    def tripped(self, fail_on: FailOn) -> list[Estimate]:
        """Return those that trip it. Effects trip `inconclusive` too, and `worse` is to compare."""
        allowed = self._fail_on()
        if fail_on not in allowed:
            raise InputError(f'These results cannot fail on "{fail_on}". {suggest("", allowed)}')
        return [
            e
            for e in self.estimates
            if e.gate and (e.is_bad or (fail_on == "inconclusive" and e.is_unsettled))
        ]

    def _fail_on(self) -> tuple[FailOn, ...]:
        return "effect", "inconclusive"

    def summary(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        findings = [
            {"audit": run.audit, "arm": run.arm, "kind": finding.kind, "text": finding.text}
            for run in self.runs
            for finding in run.findings
        ]
        spending = [
            {"audit": run.audit, "arm": run.arm, **asdict(spent)}
            for run in self.runs
            for spent in run.spending
        ]
        counted = [run.calls for run in self.runs if run.calls]
        calls = {"new": sum(x.new for x in counted), "reused": sum(x.reused for x in counted)}
        return {
            "calls": calls if counted else None,
            "statuses": self.statuses,
            "estimates": self.estimates,
            "findings": findings,
            "spending": spending,
            "partial": any(run.planned for run in self.runs),
        }


class Comparison(Results, frozen=True):
    """How one study differs from another. It has a run for each audit and pair of arms."""

    @property
    def differences(self) -> list[Difference]:
        return [e for e in self.estimates if isinstance(e, Difference)]

    def tripped(self, fail_on: FailOn) -> list[Estimate]:
        """Return the gating metrics that got worse, and those that could not be compared."""
        lost = [e for e in self.differences if not e.compared]
        return [*Results.tripped(self, fail_on), *lost]

    def _fail_on(self) -> tuple[FailOn, ...]:
        return ("worse",)
