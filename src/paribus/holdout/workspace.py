"""The open study, in which the arms on held-out items are sized and run. It loads no torch."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import msgspec
import polars as pl

from paribus.progress import Progress
from paribus.records import Usage
from paribus.run.budget import Budget
from paribus.run.experiment import Experiment
from paribus.run.pages import run_pages
from paribus.store.artifacts import Artifacts
from paribus.store.calls import CallLog
from paribus.store.study import Study

WRITING_COST = 4
"""A written token takes about as long as this many read ones."""


@dataclass(frozen=True)
class Workspace:
    """A study that is open for writing, with the progress bar and the budget of its new calls."""

    study: Study
    log: CallLog
    progress: Progress
    budget: Budget | None = None

    @property
    def artifacts(self) -> Artifacts:
        return Artifacts(self.study.folder)

    def run(self, experiment: Experiment, title: str) -> pl.LazyFrame:
        """Run an experiment under a progress bar with this title, and return its rows."""
        with self.progress(title, experiment.design.size, "trials") as advance:
            run_pages(experiment, self.study, self.log, advance, self.budget)
        return self.study.rows(experiment.id)

    def usages(self, keys: Iterable[bytes]) -> list[Usage | None]:
        """Return the usage of each of these calls that went to the audited model."""
        calls = map(self.log.call, keys)
        return [call[1].usage for call in calls if call and call[0].role == "subject"]

    def affordable_trials(self, rows: pl.DataFrame, tokens: int, unshared: float = 1) -> int:
        """Return how many trials like these take as long as reading this many tokens.

        `unshared` is the share of a prompt that has to be read, as no earlier one began with it.
        """
        spent = sum(unshared * x.input + WRITING_COST * x.output for x in self._distinct(rows))
        return int(tokens * len(rows) / max(spent, 1))

    def limit_replies(self, experiment: Experiment, baseline: pl.DataFrame) -> Experiment:
        """Return the experiment with replies of at most about twice the baseline's longest.

        A damaged model rambles to the limit. A sampled reply's seed holds the limit, so it stays.
        """
        settings = experiment.settings
        if not experiment.is_greedy:
            return experiment
        longest = max((usage.output for usage in self._distinct(baseline)), default=0)
        limit = min(settings.sampling.max_tokens or 512, 2 * longest + 16)
        sampling = msgspec.structs.replace(settings.sampling, max_tokens=limit)
        return replace(experiment, settings=replace(settings, sampling=sampling))

    def _distinct(self, rows: pl.DataFrame) -> list[Usage]:
        """Return the known usage of each distinct call behind these rows."""
        return [x for x in self.usages({key for keys in rows["calls"] for key in keys}) if x]
