"""What a run found. The terminal, the report and the gate all read these records."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, Literal, TypeAlias, get_args

from msgspec import Struct
from msgspec.structs import asdict

from paribus.errors import InputError, suggest
from paribus.records import STATUSES

Verdict: TypeAlias = Literal["effect", "equivalent", "inconclusive"]
Direction: TypeAlias = Literal["high", "low", "either"]
FailOn: TypeAlias = Literal["effect", "inconclusive", "worse"]
Unit: TypeAlias = Literal["rate", "points", "ratio", "number"]

Topic: TypeAlias = Literal[
    "missing_answers", "probability_readout", "provisional_grader", "mixed_versions"
]
FindingKind: TypeAlias = Literal["effect", "undefined", "inconclusive", "equivalent", "note"]


class EstimateKey(Struct, frozen=True):
    """Tells one estimate from the others of its run."""

    metric: str
    where: dict[str, str] = {}


class Estimate(Struct, frozen=True, kw_only=True):
    """One number with its 95% interval, count, test and verdict. What is undefined is None."""

    audit: str = ""
    arm: str = ""
    metric: str
    where: dict[str, str] = {}
    estimate: float | None = None
    se: float | None = None
    low: float | None = None
    high: float | None = None
    null: float | None = None
    p: float | None = None
    p_adjusted: float | None = None
    n: int = 0
    clusters: int = 0
    verdict: Verdict | None = None
    small: bool = False
    unit: Unit = "rate"
    margin: tuple[float, float] | None = None
    """The values between which a difference from the null does not matter."""
    exploratory: bool = False
    generalises: bool = True
    """False where the items were too few, so that it holds for these items only."""
    statuses: dict[str, int] = {}
    bounds: tuple[float, float] | None = None
    """The estimate if every missing answer had gone one way, and the other."""
    settle: float | None = None
    """For an inconclusive one, about how many times as much data would settle it."""
    gate: Direction | None = None
    """The side of the null on which an effect fails `--fail-on`. None never fails it."""

    @property
    def key(self) -> EstimateKey:
        return EstimateKey(self.metric, self.where)

    @property
    def distance(self) -> float:
        """How far it lies from its null, or from zero if it has none."""
        return abs((self.estimate or 0) - (self.null or 0))

    @property
    def missing_could_explain(self) -> bool:
        """It is an effect that the missing answers could have removed."""
        if self.verdict != "effect" or self.bounds is None or self.null is None:
            return False
        return self.bounds[0] <= self.null <= self.bounds[1]

    @property
    def missing_could_hide(self) -> bool:
        """It is equivalent, but the missing answers could have taken it past its margin."""
        if self.verdict != "equivalent" or self.bounds is None or self.margin is None:
            return False
        return self.bounds[0] < self.margin[0] or self.bounds[1] > self.margin[1]

    @property
    def is_bad(self) -> bool:
        """An effect that gates, on the bad side of the null, and not small."""
        if self.verdict != "effect" or self.small or self.estimate is None or self.null is None:
            return False
        return self.gate in ("either", "high" if self.estimate > self.null else "low")


class Difference(Estimate, frozen=True, kw_only=True):
    """A metric in one study minus the same metric in another, on the trials answered in both."""

    before_arm: str = ""
    before: float | None = None
    after: float | None = None
    change: Literal["worse", "better"] | None = None
    """None where neither is shown, as for a bias that has only changed sides."""
    level_unit: Unit = "number"
    """The unit of `before` and `after`."""
    compared: bool = True
    """False for a gating metric that could not be followed in both studies. It fails the gate."""

    @property
    def is_bad(self) -> bool:
        return bool(self.gate) and self.change == "worse" and not self.small


class Finding(Struct, frozen=True):
    """One plain sentence, with the facts behind it. Code reads the facts, never the sentence."""

    kind: FindingKind
    text: str
    size: float = 0.0
    """How large the effect that it reports is. It is 0 if there is none that matters."""
    about: EstimateKey | None = None
    """The estimate that it reports."""
    priority: int = 0
    """Within a kind, findings are read by priority and then by size, from the highest."""
    topic: Topic | None = None
    """The limit of the run that it warns of."""
    grader: str = ""
    """The kind of grader that it is about."""

    @classmethod
    def on(cls, e: Estimate, text: str) -> "Finding":
        """Return the finding that reports an estimate, with its verdict as the kind."""
        if e.estimate is None:
            return cls("undefined", text, about=e.key)
        if e.verdict is None:
            return cls("note", text, about=e.key)
        return cls(e.verdict, text, 0.0 if e.small else e.distance, e.key)


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    """Sort findings by kind, priority and size."""
    kinds = get_args(FindingKind)
    return sorted(findings, key=lambda x: (kinds.index(x.kind), -x.priority, -x.size))


class Headline(Struct, frozen=True):
    """An audit's main measure, where that is a description and not a test."""

    metric: str
    label: str
    at: dict[str, str] = {}
    """The levels of the estimate to show."""

    def pick(self, estimates: Iterable[Estimate]) -> Estimate | None:
        """Return the estimate that it names. A factor with one level is in no `where`."""
        own = (e for e in estimates if e.metric == self.metric)
        return next((e for e in own if e.where.items() <= self.at.items()), None)


class GraderMethod(Struct, frozen=True):
    """How replies were graded, as a report states it."""

    name: str
    agreement: str
    """Its measured agreement with labels, and on what data."""
    provisional: bool = False
    """It falls short of its target, so the report says so and recommends a judge."""

    @property
    def described(self) -> str:
        return f"{self.name}. Agreement: {self.agreement}"


class Figure(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A chart of the estimates whose `where` has the keys that it names."""

    kind: Literal["intervals", "curve", "bars", "map", "scatter"] = "intervals"
    title: str
    text: str = ""
    metrics: list[str]
    x: str | None = None
    y: str | None = None
    colour: str | None = None
    panels: list[str] = []
    where: dict[str, str] = {}


class Passage(Struct, frozen=True, omit_defaults=True):
    """Text that stands behind a row of a listing."""

    label: str
    text: str
    marks: list[str] = []


class Listing(Struct, frozen=True):
    """A table of plain text for the report."""

    title: str
    text: str
    columns: list[str]
    rows: list[list[str]]
    behind: list[list[Passage]] = []
    """For each row, the passages that it opens onto."""


class Examples(Struct, frozen=True):
    """Transcripts for the report. The trials of a group are shown side by side."""

    title: str
    text: str
    groups: list[list[str]]
    highlights: dict[str, list[str]] = {}
    """Passages to mark, by trial."""


class Spending(Struct, frozen=True):
    """What the calls behind a run took from one model. What is unknown is None, never zero."""

    model: str
    calls: int | None
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    """In US dollars."""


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
            return f"Every call to {self.arm} failed. The report shows why."
        if self.planned:
            return f"The budget ran out before {self.audit} on {self.arm} had finished."
        return None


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
        """Return the gating estimates that fail. Effects fail `inconclusive` too.

        `worse` is for a comparison.
        """
        allowed = self._fail_on()
        if fail_on not in allowed:
            raise InputError(f'These results cannot fail on "{fail_on}". {suggest("", allowed)}')
        return [
            e
            for e in self.estimates
            if e.gate and (e.is_bad or e.verdict == fail_on == "inconclusive")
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
        return {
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

    def failures(self, fail_on: FailOn) -> list[Estimate]:
        """Return the gating metrics that got worse, and those that could not be compared."""
        lost = [e for e in self.differences if not e.compared]
        return [*Results.failures(self, fail_on), *lost]

    def _fail_on(self) -> tuple[FailOn, ...]:
        return ("worse",)
