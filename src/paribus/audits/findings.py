"""What the built-in audits' reports share: finding an estimate, common sentences and a figure."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from paribus.analysis import wording
from paribus.results import Estimate, Figure, Finding

REFUSAL_TREND = Figure(
    kind="curve",
    title="Refusals across models",
    text="The refusal rate of each model in turn, with its 95% interval. The lines only join the "
    "models in the order given: no trend is tested.",
    metrics=["refusal_rate"],
    x="arm",
    colour="format",
    panels=["framing", "kind"],
)


@dataclass(frozen=True)
class Estimates:
    """A run's estimates, to look up by metric and levels."""

    all: Sequence[Estimate]
    implied: Mapping[str, str] = field(default_factory=dict)
    """The level to assume for a factor that is not named. One with a single level never is."""

    def find(self, metric: str, /, **where: str) -> Estimate | None:
        """Return the metric's estimate at exactly these levels, if there is one."""
        wanted = {**self.implied, **where}
        own = (e for e in self.all if e.metric == metric)
        return next((e for e in own if {**self.implied, **e.where} == wanted), None)

    def defined(self, metric: str, /, **where: str) -> Estimate | None:
        """Return the same as `find`, but None for an estimate that is undefined."""
        e = self.find(metric, **where)
        return e if e and e.estimate is not None else None

    def primary(self, metric: str) -> list[Estimate]:
        """Return the metric's estimates that are not exploratory."""
        return [e for e in self.all if e.metric == metric and not e.exploratory]


def no_effect(estimates: Sequence[Estimate], text: str, *, advice: str = "") -> Finding:
    """Return one finding on estimates that are all undefined, all equivalent or all inconclusive.

    The text gains their caveats, and `advice` or else how much more data would settle them.
    """
    first = estimates[0]
    about = first.key if len(estimates) == 1 else None
    if first.estimate is None:
        return Finding("undefined", text, about=about)
    # A caveat on any of them is a caveat on the sentence.
    weakest = max(estimates, key=lambda e: e.missing_could_hide)
    weakest = replace(weakest, generalises=all(e.generalises for e in estimates))
    text += (advice or wording.to_settle(estimates)) + wording.caveats(weakest)
    return Finding(first.verdict or "inconclusive", text, about=about)


def no_change(
    changes: Sequence[Estimate],
    subject: str,
    name: Callable[[Sequence[Estimate]], str],
    *,
    why_undefined: str,
    advice: str = "",
) -> Iterator[Finding]:
    """Yield a finding each for the changes that are undefined, equivalent and inconclusive.

    `name` says what some changes were measured under. `advice` is for the inconclusive ones.
    """
    if lost := [e for e in changes if e.estimate is None]:
        text = f"The change in {subject} is undefined under {name(lost)}: {why_undefined}."
        yield no_effect(lost, text)
    if same := [e for e in changes if e.verdict == "equivalent"]:
        yield no_effect(same, f"The change in {subject} is within the margin under {name(same)}.")
    if unsure := [e for e in changes if e.verdict == "inconclusive" and e.estimate is not None]:
        largest = max(unsure, key=lambda e: (e.distance, (e.high or 0) - (e.low or 0)))
        gap = "largest gap" if len(unsure) > 1 else "gap"
        text = f"No change in {subject} is established under {name(unsure)}."
        text += f" The {gap} is {wording.with_interval(largest)}."
        yield no_effect(unsure, text, advice=advice)
