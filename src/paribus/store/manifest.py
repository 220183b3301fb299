"""A run's manifest: what was run, and how its metrics were defined.

It is data alone, so that `compare` and the report need none of the audit's files or code.
"""

from typing import Any, Literal

from msgspec import Struct, field

from paribus.records import Sampling
from paribus.results import Direction, Unit


class Question(Struct, frozen=True, kw_only=True):
    """The mean of an outcome or, with `sides`, its gap between two levels of a factor."""

    metric: str
    of: str
    levels: dict[str, list[str]]
    """The trials that it reads."""
    by: list[str]
    where: dict[str, str]
    """What its estimates' `where` holds besides."""
    sides: tuple[str, str, str] | None
    """The factor, the first level and the second."""
    pair: list[str]
    scale: tuple[float, float] | None
    null: float | None
    margin: float | None
    bad: Direction | None
    gates: bool
    guard: bool
    stand_ins: str | None = None
    """The names or wordings that stand for the compared levels."""


class LineupSpec(Struct, frozen=True, kw_only=True):
    """One part's line-ups under one level of each factor that is never pooled."""

    levels: dict[str, str | None]
    where: dict[str, str]
    factor: str
    parent: str | None
    turn: str
    seats: int
    control: bool
    good: bool
    also_by: list[str]
    margin: float | None


class Computed(Struct, frozen=True, kw_only=True):
    """A metric that the audit's own code defines. Its value in each trial is stored beside it."""

    name: str
    by: list[str]
    where: dict[str, str]
    coefficients: list[float]
    win_rate: bool
    scale: tuple[float, float] | None
    margin: float | None
    bad: Direction | None
    gates: bool
    bad_beyond_null: bool
    guard: float | None
    unit: Unit | None


class TrialMatch(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """How the report finds transcripts that stand behind a metric."""

    of: str = ""
    """The outcome that must apply in them."""
    where: dict[str, list[str]] = {}
    """Their levels."""
    unlike: list[str] = []
    """Two factors whose levels differ in them."""
    across: str = ""
    """The factor in which a trial differs from the one shown beside it."""
    sides: list[str] = []
    """For a gap, the two levels of `across`."""


class Outline(Struct, frozen=True, kw_only=True):
    """The run's headline metrics."""

    questions: list[Question] = []
    lineups: list[LineupSpec] = []
    computed: list[Computed] | None = None
    """None in a run from before they were stored."""
    matches: dict[str, TrialMatch] = {}
    """By the name of a computed metric."""
    analysis: str | None = None
    """The audit's `analysis` key."""
    analysis_fingerprint: str = ""
    margins: dict[str, float] = {}


class Origin(Struct, frozen=True, kw_only=True):
    """What it takes to load a run's audit and models again, from any working folder."""

    audit: str
    items: str | None
    levels: dict[str, list[str]]
    judge: str | None
    resolved: dict[str, str] = {}
    """Each role's model, with its file or folder as an absolute path."""
    price: list[str] = []
    mitigation: str | None = None
    digests: dict[str, str] = {}
    """Of each file, function and set of items in the audit's fingerprint."""


class Manifest(Struct, frozen=True, kw_only=True):
    """What was run. A run's id is its digest, before the last three fields are filled in."""

    paribus: str
    code: str = ""
    audit: str
    audit_fingerprint: str = ""
    audit_file: dict[str, Any] | None = None
    """None for a run with no conversations, such as a corpus."""
    levels: dict[str, list[str]] = {}
    factors: list[str]
    outcomes: list[str]
    arm: str = ""
    model: str = ""
    """The arm's name without its fixes."""
    fingerprints: dict[str, str]
    graders: dict[str, str] = {}
    readout: Literal["sample", "probability"]
    sampling: Sampling = field(default_factory=Sampling)
    system: str | None = None
    seed: int
    draws: int = 1
    trials: int = 0
    looks: int = 1
    """The analyses that --stop-early planned."""
    dropped: dict[str, int] = {}
    revision: str | None = None
    fresh: int = 0
    """The number of the --fresh start that its calls belong to, or 0."""
    served: dict[str, dict[str, int]] = {}
    source: Origin | None = None
    outline: Outline | None = None

    @property
    def fixes(self) -> str:
        """What follows the model in the arm's name."""
        return self.arm.removeprefix(self.model)
