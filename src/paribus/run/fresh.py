"""`--fresh`: a numbered start, after which an audit's calls to a model have new keys.

Later runs keep to the latest start. One that has not finished is resumed, and never repeated.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from paribus.errors import warn
from paribus.records import digest
from paribus.run.experiment import Experiment
from paribus.store.calls import CallLog
from paribus.store.states import FreshStart


def numbered(
    experiments: Sequence[Experiment], starts: Mapping[str, FreshStart], *, fresh: bool
) -> list[Experiment]:
    """Return each experiment with the number of the start that it belongs to."""
    following = 1 + max((start.number for start in starts.values()), default=0)
    latest = [starts.get(_scope(experiment), FreshStart()) for experiment in experiments]
    return [
        replace(experiment, fresh=following if fresh and start.finished else start.number)
        for experiment, start in zip(experiments, latest, strict=True)
    ]


def begin(experiments: Sequence[Experiment], log: CallLog, *, fresh: bool) -> list[Experiment]:
    """Number the experiments, and store any new start before its first call."""
    starts = log.states.fresh_starts()
    for experiment in experiments:
        if not starts.get(_scope(experiment), FreshStart()).finished:
            warn(f"The --fresh run of {experiment.title} did not finish, so this resumes it.")
    found = numbered(experiments, starts, fresh=fresh)
    if fresh:
        log.states.set_fresh_starts({_scope(x): FreshStart(x.fresh, False) for x in found})
    return found


def end(experiments: Sequence[Experiment], log: CallLog) -> None:
    """Mark these experiments' starts as finished, so that the next `--fresh` asks again."""
    log.states.set_fresh_starts({_scope(x): FreshStart(x.fresh, True) for x in experiments})


def _scope(experiment: Experiment) -> str:
    return digest(experiment.audit.name, experiment.fingerprints["subject"])
