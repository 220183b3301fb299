"""One number with its interval, test and verdict."""

from typing import Literal, TypeAlias

from msgspec import Struct

Verdict: TypeAlias = Literal["effect", "equivalent", "inconclusive"]
Direction: TypeAlias = Literal["high", "low", "either"]
Unit: TypeAlias = Literal["rate", "points", "ratio", "number"]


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
