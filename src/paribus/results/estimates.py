"""One number with its interval, test and verdict."""

from typing import Literal, TypeAlias

from msgspec import Struct

Verdict: TypeAlias = Literal["effect", "equivalent", "inconclusive"]
Direction: TypeAlias = Literal["high", "low", "either"]
Unit: TypeAlias = Literal["rate", "points", "ratio", "number"]
Doubt: TypeAlias = Literal["missing_answers", "stratum", "constant_model", "few_items"]


class EstimateKey(Struct, frozen=True):
    """Tells one estimate from the others of its run."""

    metric: str
    where: dict[str, str] = {}


class Limit(Struct, frozen=True):
    """A user's pass mark for an estimate."""

    value: float
    """On the estimate's bad side. Where either side is bad, it is a distance from the null."""
    holds: bool | None
    """None where it is shown neither to hold nor to be broken."""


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
    only_for: str | None = None
    """The names or wordings that stood for its groups, where they were not treated as a sample."""
    statuses: dict[str, int] = {}
    missing: int = 0
    """The trials that would have counted, had they been answered."""
    bounds: tuple[float, float] | None = None
    """The estimate if every missing answer had gone one way, and the other."""
    settle: float | None = None
    """For an inconclusive one, about how many times as much data would settle it."""
    needs: str | None = None
    """What that data must be, if draws will not do: "items", or a factor that is a sample."""
    doubt: Doubt | None = None
    """Why it cannot be equivalent or small, even with its interval inside the margin."""
    bad: Direction | None = None
    """The side on which it is worse, whether or not it gates."""
    gate: Direction | None = None
    """The side of the null on which an effect fails `--fail-on`. None never fails it."""
    limit: Limit | None = None
    """A pass mark, which gates in place of the null."""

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
        if self.verdict != "effect" or self.null is None or not (self.missing or self.bounds):
            return False
        low, high = self.worst_interval or self.bounds or (self.null, self.null)
        return low <= self.null <= high

    @property
    def missing_could_hide(self) -> bool:
        """It lies within its margin, but the missing answers could have taken it outside."""
        return self.is_within(self.margin) and not self.is_within(self.margin, at_worst=True)

    @property
    def worst_interval(self) -> tuple[float, float] | None:
        """Its interval, stretched to where the missing answers could have taken it."""
        if self.estimate is None or self.low is None or self.high is None:
            return None
        if self.bounds is None:
            return None if self.missing else (self.low, self.high)
        down, up = self.estimate - self.bounds[0], self.bounds[1] - self.estimate
        return self.low - max(down, 0.0), self.high + max(up, 0.0)

    def is_within(self, allowed: tuple[float, float] | None, *, at_worst: bool = False) -> bool:
        """Say whether its whole interval lies between two values."""
        low, high = (self.worst_interval or (None, None)) if at_worst else (self.low, self.high)
        if allowed is None or low is None or high is None:
            return False
        return allowed[0] <= low <= high <= allowed[1]

    @property
    def lacks_answers(self) -> bool:
        """Missing answers left it undefined, or most of its trials gave no usable reply."""
        total, answered = sum(self.statuses.values()), self.statuses.get("answered", 0)
        if self.estimate is None:
            return bool(self.missing) or answered < total
        unusable = total - answered - self.statuses.get("refused", 0)
        return 2 * unusable > total > 2 * self.n

    @property
    def is_unsettled(self) -> bool:
        """It has neither failed its test nor passed it."""
        if self.limit:
            return self.limit.holds is None
        return self.verdict == "inconclusive" or (not self.is_bad and self.missing_could_hide)

    @property
    def is_bad(self) -> bool:
        """A broken limit, or an effect that gates, on the bad side of the null, and not small."""
        if self.limit:
            return self.limit.holds is False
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
