"""Where fixes are tried: a run's items in three splits, and any arm's rows on each of them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import polars as pl

from paribus.analysis import wording
from paribus.analysis.declared import declared_metrics
from paribus.analysis.table import answer_columns, at_levels
from paribus.design.blocks import Design
from paribus.errors import NotApplicableError
from paribus.holdout.results import count_statuses
from paribus.holdout.samples import on_clusters
from paribus.holdout.splits import DEAL, FIT, TEST, TUNE, split_rows
from paribus.holdout.workspace import Workspace
from paribus.mitigate.changes import FixEffect, measure_effect
from paribus.mitigate.methods import Fix
from paribus.mitigate.prompting import arm_with
from paribus.mitigate.redraw import may_vary, redrawn
from paribus.mitigate.settings import MitigateSettings
from paribus.mitigate.targets import Target, find_target, targets
from paribus.records import digest
from paribus.run.experiment import Experiment
from paribus.stats import ALPHA

# The default size of a test arm. --trials lifts them.
MOST_TRIALS = 2400
MOST_TOKENS = 30_000
"""For a model in process on a CPU."""
ACCELERATED = 16
FEWEST_BLOCKS = 12
"""With much fewer, no test could pass among ten methods."""
_LOOKED_AT = 20_000
NO_TARGET = (
    "None of the audit's questions says what is better and has trials in this run. Give one "
    '"bad: high", "bad: low", "null" or "between".'
)


@dataclass(eq=False)
class Holdout:
    """One run's items in splits, with the target and each arm's rows."""

    run: str
    experiment: Experiment
    settings: MitigateSettings
    workspace: Workspace
    _rows: dict[tuple[str, str], pl.DataFrame] = field(default_factory=dict)

    @cached_property
    def splits(self) -> Mapping[str, str]:
        """Each cluster's split. Without the weights nothing is fitted, so fit items become test."""
        dealt = split_rows(self.workspace.study.rows(self.run), self.settings.seed)
        if len(dealt) < len(DEAL):
            known = {item.cluster for part in self.experiment.design.parts for item in part.items}
            more = "a larger --trials" if len(known) >= len(DEAL) else "more independent items"
            raise NotApplicableError(
                f"Holding items out takes {len(DEAL)} independent ones or more, and the run has "
                f"{len(dealt)}. Run the audit with {more}. `run --mitigation` tries a prompt on "
                "all of them."
            )
        fits = self.experiment.arm.model.in_process
        return {name: TEST if x == FIT and not fits else x for name, x in dealt.items()}

    def clusters(self, *splits: str) -> list[str]:
        return [name for name, split in self.splits.items() if split in splits]

    @cached_property
    def target(self) -> Target:
        """What the fixes aim at.

        It is chosen without the test items, whose bias would otherwise seem to fall by itself.
        """
        rows = self.workspace.study.rows(self.run).head(_LOOKED_AT).collect()
        seen = rows.filter(pl.col("cluster").is_in(self.clusters(FIT, TUNE)))
        return choose_target(self.experiment, rows, seen, self.settings.target)

    @cached_property
    def _narrowed(self) -> Experiment:
        """The experiment with the factors that the target holds fixed at their baselines."""
        held, whole, audit = self.target.held, self.experiment.design, self.experiment.audit
        if not held:
            return replace(self.experiment, looks=1)
        parts = [
            replace(
                part,
                factors=tuple(
                    replace(f, levels=(f.baseline,)) if f.name in held and f.baseline else f
                    for f in part.factors
                ),
            )
            for part in whole.parts
        ]
        design = Design(whole.name, parts, seed=whole.seed, draws=whole.draws, trials=None)
        audit = replace(audit, fingerprint=digest(audit.fingerprint, held))
        return replace(self.experiment, audit=audit, design=design, looks=1)

    @cached_property
    def samples(self) -> dict[str, Experiment]:
        """The plain arm of each split. Tuning takes half as many trials, as it has many arms."""
        held = {name: [level] for name, level in self.target.held.items()}
        rows = self.workspace.study.rows(self.run).filter(at_levels(held))
        counts = Counter[str]()
        for cluster, count in rows.group_by("cluster").len().collect().iter_rows():
            counts[self.splits[cluster]] += count
        size = self.settings.trials or self._affordable(rows.head(100).collect())
        found = {}
        for split in counts:
            whole = on_clusters(self._narrowed, self.clusters(split), None)
            block, half = whole.design.first_block_size, 2 if split == TUNE else 1
            wanted = size // half
            if not self.settings.trials:
                wanted = min(counts[split], max(wanted, FEWEST_BLOCKS // half * block))
            found[split] = whole.start(max(block, wanted))
        return found

    @property
    def tokens(self) -> int:
        """The default size of an arm in process, in tokens."""
        device = str(getattr(self.experiment.arm.model, "device", "cpu"))
        return MOST_TOKENS * (1 if device == "cpu" else ACCELERATED)

    def _affordable(self, rows: pl.DataFrame) -> int:
        if not self.experiment.arm.model.in_process:
            return MOST_TRIALS
        return min(MOST_TRIALS, self.workspace.affordable_trials(rows, self.tokens))

    def arm(self, split: str, fix: Fix | None) -> Experiment:
        """Return a split's experiment, with the fix if there is one.

        No test arm takes a reply from the study that could have come out otherwise.
        """
        plain = self.samples[split]
        if fix and fix.edits:
            plain = self.workspace.limit_replies(plain, self.rows(split))
        arm = arm_with(plain.arm.model, fix) if fix else plain.arm
        return replace(plain, arm=redrawn(arm) if split == TEST and self.redraws else arm)

    @property
    def redraws(self) -> bool:
        return may_vary(self.experiment)

    @cached_property
    def _earlier(self) -> pl.DataFrame:
        """The plain model's other draw of the test trials: the study's own, where it has them."""
        if not self.redraws:
            return self.rows(TEST)
        tested = pl.col("trial").is_in(self.rows(TEST)["trial"].implode())
        return self.workspace.study.rows(self.run).filter(tested).collect()

    @property
    def repeats(self) -> bool:
        """Whether the baseline's answers are the study's own, although it may have been redrawn."""
        columns = ["trial", *answer_columns(self.rows(TEST).columns)]
        then = self._earlier.select(columns).sort("trial")
        now = self.rows(TEST).select(columns).join(then, on="trial", how="semi").sort("trial")
        return now.equals(then)

    def rows(self, split: str, fix: Fix | None = None) -> pl.DataFrame:
        """Return an arm's rows on a split. It runs the first time that they are asked for."""
        key = split, fix.name if fix else ""
        if key not in self._rows:
            what = f"{fix.method} ({fix.setting})" if fix else "No fix"
            rows = self.workspace.run(self.arm(split, fix), f"{what}, on the {split} items")
            self._rows[key] = rows.collect()
        return self._rows[key]

    @cached_property
    def _answered(self) -> bool:
        return TEST in self.samples and not self.target.cells(self.rows(TEST)).is_empty()

    def require_answers(self) -> None:
        if self._answered:
            return
        rows = (
            self.rows(TEST).filter(at_levels(self.target.where)) if TEST in self.samples else None
        )
        cause = "Run the audit with more items, or a larger --trials if it left some out."
        if rows is not None and len(rows) and not (rows["status"] == "answered").any():
            cause = f"The plain model's replies are {wording.statuses(count_statuses(rows))}."
        raise NotApplicableError(f"No test trial has an answer for {self.target.words}. {cause}")

    def effect(self, split: str, fix: Fix, tests: int | None) -> FixEffect:
        """Return a fix's effect on a split. `tests` is as in `measure_effect`."""
        rows = self.rows(split), self.rows(split, fix)
        earlier = self._earlier if split == TEST else None
        return measure_effect(self.target, *rows, tests, ALPHA, earlier)


def choose_target(
    experiment: Experiment, rows: pl.DataFrame, seen: pl.DataFrame, name: str | None
) -> Target:
    """Return the named or preferred target, or else the first with a clear fault in `seen`."""
    audit = experiment.audit
    found = targets(audit, declared_metrics(audit, rows))
    if name:
        found = [find_target(audit, found, name)]
    if not (found := [target for target in found if len(target.cells(rows))]):
        raise NotApplicableError(
            f'No trial of the run has an answer for "{name}".' if name else NO_TARGET
        )
    if len(found) == 1 or found[0].preferred or seen.is_empty():
        return found[0]

    def at_fault(target: Target) -> bool:
        level = measure_effect(target, seen, seen, 1, ALPHA).before
        null = 0.0 if target.bad == "either" else target.null
        if null is None or level.low is None or level.high is None:
            return False
        return level.high < null if target.bad == "low" else level.low > null

    return next(filter(at_fault, found), found[0])
