"""What a report says and shows beside its estimates."""

from collections.abc import Iterable
from typing import Literal, TypeAlias, get_args

from msgspec import Struct

from paribus.results.estimates import Estimate, EstimateKey

Topic: TypeAlias = Literal[
    "missing_answers",
    "probability_readout",
    "provisional_grader",
    "mixed_versions",
    "unchecked_judge",
    "grown_study",
    "limit",
]
FindingKind: TypeAlias = Literal["effect", "undefined", "inconclusive", "equivalent", "note"]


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
    """The weakness of the run that it warns of, or "limit" for the outcome of a pass mark."""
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
