"""What an audit measures. Every command reads these definitions, each with its own estimator."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import NamedTuple, TypeAlias

import polars as pl

from paribus.results import Direction, Estimate, Examples, Figure, Finding, Headline, Listing, Unit
from paribus.stats.clustered import RATE
from paribus.store.manifest import Question, TrialMatch

QUESTIONS = "questions"
"""The family of the audit file's questions."""
SEATS = "seats"
"""As an `identity`, the order of a line-up."""
TRIAL_COLUMNS = ("trial", "cluster", "item", "block", "draw", "observation", "status")
"""What a metric's rows must keep of the trial table."""


class Term(NamedTuple):
    """One mean in a weighted sum of means."""

    coefficient: float
    value: pl.Expr
    weight: pl.Expr | None = None

    @property
    def counted(self) -> pl.Expr:
        """Each row's weight: 0 where the value does not apply, and null where it is missing."""
        weight = pl.lit(1.0) if self.weight is None else self.weight.cast(pl.Float64)
        return pl.when(self.value.is_not_null() | (weight == 0)).then(weight)


@dataclass(frozen=True, eq=False)
class Metric:
    """A mean, a gap between two means or a weighted sum of rates, over some trials.

    `docs/custom-metrics.md` describes each field.
    """

    name: str
    rows: pl.LazyFrame
    value: pl.Expr | Sequence[Term]
    _: KW_ONLY
    weight: pl.Expr | None = None
    side: pl.Expr | None = None
    """Makes it a gap: the mean where this is true minus the mean where it is false."""
    pair: Sequence[str] = ()
    """A row of a gap counts only if the other side has an answer under the same values of these."""
    win_rate: bool = False
    """States a gap as one half plus half of it: the mean of `value` on one side, and of its
    complement on the other."""
    by: Sequence[str] = ()
    where: Mapping[str, str] = field(default_factory=dict)
    """What its estimates' `where` holds besides."""
    scale: tuple[float, float] | None = RATE
    unit: Unit | None = None
    samples: Sequence[str] = ()
    """The factors whose levels stand for many others, such as names. It is clustered by each."""
    status: pl.Expr | None = None
    """The status to count for each row of a run's estimate, if not the row's own."""

    null: float | pl.Expr | None = None
    """What a mean is tested against. A gap is always tested."""
    margin: float | None = None
    family: str | None = QUESTIONS
    """The tests that are adjusted together. None gives it no test."""
    exploratory: bool = False
    tests: int | None = None
    """The size of its family, where that is not the number of the family's estimates."""

    bad: Direction | None = None
    gates: bool = True
    bad_beyond_null: bool = True
    """False where the null is no pass mark. Only a change for the worse can then fail a gate."""
    limit: float | None = None
    """A pass mark on the bad side."""
    guard: float | None = None
    target: str = ""
    """Makes it a default target of `mitigate`. Metrics with the same target are one."""
    identity: str | None = None
    """The factor that should make no difference to it."""

    only_for: str | None = None
    """The names or wordings that stand for its groups, if they are not among its `samples`."""
    label: str = ""
    match: TrialMatch | None = None
    question: Question | None = None
    """The question that it was compiled from, if any."""
    question_name: str = ""

    @property
    def key(self) -> str:
        """The name by which a user picks it."""
        return self.question_name or self.name

    @property
    def outcome(self) -> str | None:
        """The outcome that a question is of."""
        return self.question.of if self.question else None

    @property
    def terms(self) -> Sequence[Term]:
        return (
            [Term(1.0, self.value, self.weight)] if isinstance(self.value, pl.Expr) else self.value
        )

    @property
    def is_sum(self) -> bool:
        return not isinstance(self.value, pl.Expr)

    @property
    def is_tested(self) -> bool:
        return self.family is not None and (self.side is not None or self.null is not None)

    @property
    def gate(self) -> Direction | None:
        """The side of its null on which an effect fails a run."""
        fails = self.is_tested and self.gates and self.bad_beyond_null and not self.exploratory
        return self.bad if fails else None

    @property
    def is_watched(self) -> bool:
        """It is a headline that can get worse, so `compare`, `mitigate` and `explain` follow it."""
        return not self.exploratory and (self.bad is not None or self.guard is not None)

    def at(self, where: Mapping[str, str]) -> "Metric":
        """Return it over the trials of one of its estimates."""
        levels = (pl.col(name) == where[name] for name in self.by if name in where)
        return replace(self, rows=self.rows.filter(pl.lit(True), *levels))

    def count_groups(self) -> int:
        """Return how many estimates it gives."""
        if not self.by:
            return 1
        return len(self.rows.select(self.by).unique().collect(engine="streaming"))


@dataclass(frozen=True)
class Statistic:
    """Estimates that are no sum of means, such as a model's coefficients. Only `run` gives them."""

    compute: Callable[[float], Iterable[Estimate]]
    """From alpha to estimates with their p-values, before any verdict."""
    _: KW_ONLY
    family: str | None = QUESTIONS
    exploratory: bool = False


Content: TypeAlias = Finding | Figure | Listing | Examples


@dataclass(frozen=True)
class Analysis:
    """What an audit's `analysis` function returns."""

    metrics: Sequence[Metric | Statistic] = ()
    _: KW_ONLY
    revise: Callable[[list[Estimate]], list[Estimate]] = list
    """Gets all of the run's estimates with their verdicts, and may withhold one or reorder them."""
    describe: Callable[[list[Estimate]], Iterable[Content]] | None = None
    """From those estimates to the report's contents. Without it each metric gets a sentence."""
    headline: Headline | None = None
