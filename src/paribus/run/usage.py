"""What a finished run's calls took, and which versions of its models answered them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from paribus.analysis.wording import counted
from paribus.models.prices import cost, dollars
from paribus.records import Model
from paribus.results import Calls, Spending
from paribus.run.experiment import Experiment
from paribus.store.calls import CallLog
from paribus.store.ledger import Tally
from paribus.store.study import Study


@dataclass(frozen=True)
class RunUsage:
    """What a run's calls cost, and which versions of its models answered."""

    spending: list[Spending]
    served: dict[str, dict[str, int]]
    """By role, the calls that each version answered."""
    lines: dict[str, str]
    """Labelled lines for the run's method section."""
    warnings: list[str]


def run_usage(experiment: Experiment, study: Study, log: CallLog) -> RunUsage:
    """Add up the calls behind a run's rows, whichever run of the study first made them."""
    in_study = log.ledger.tallies()
    in_run = log.ledger.tallies(study.call_keys(experiment.id)) if in_study else []
    served = {role: _versions(in_run, model) for role, model in experiment.models.items()}
    usage = RunUsage([], served, {}, [])
    for role, model in experiment.models.items():
        if role == "judge" and model.fingerprint == experiment.arm.model.fingerprint:
            continue
        spending = _spending(experiment, role, in_run)
        usage.spending.append(spending)
        whose = "Judge's " if role == "judge" else ""
        if spending.calls:
            usage.lines[f"{whose}calls".capitalize()] = _line(spending)
        if served[role]:
            usage.lines[f"{whose}version".capitalize()] = _listed(served[role])
        if len(versions := _versions(in_study, model)) > 1:
            effect = (
                "This run mixes them, so a difference may come from the change."
                if len(served[role]) > 1
                else "This run's replies are all from one, but other runs' may not be."
            )
            usage.warnings.append(
                f"{model.name} was served in more than one version in this study: "
                f"{_listed(versions)}. {effect} To rule that out, name a fixed version."
            )
    return usage


def count_calls(experiment: Experiment, study: Study, log: CallLog, position: int) -> Calls:
    """Count the calls made since the log was at `position`, and the earlier ones in the rows."""
    reused, undated, *times = log.earlier(study.call_keys(experiment.id), position)
    first, last = (None if x is None else datetime.fromtimestamp(x, UTC) for x in times)
    return Calls(log.count_since(position), reused, undated, first, last)


def _versions(tallies: Sequence[Tally], model: Model) -> dict[str, int]:
    counts = Counter[str]()
    for tally in tallies:
        if tally.model == model.fingerprint and tally.served:
            counts[tally.served] += tally.calls
    return dict(counts)


def _listed(versions: dict[str, int]) -> str:
    return ", ".join(f"{name} ({counted(calls, 'call')})" for name, calls in versions.items())


def _spending(experiment: Experiment, role: str, tallies: Sequence[Tally]) -> Spending:
    model, price = experiment.models[role], experiment.pricing(role).price
    own = [tally for tally in tallies if tally.model == model.fingerprint]
    usages = [tally.usage for tally in own if tally.usage]
    costs = [paid for usage in usages if (paid := cost(usage, price)) is not None]
    metered = bool(own) and len(usages) == len(own)
    free = price is not None and not (price.input or price.output)
    return Spending(
        model.name,
        sum(tally.calls for tally in own) if own else None,
        sum(usage.input for usage in usages) if metered else None,
        sum(usage.output for usage in usages) if metered else None,
        sum(costs, 0.0) if free or (metered and len(costs) == len(own)) else None,
    )


def _line(spending: Spending) -> str:
    tokens = "an unknown number of tokens"
    if spending.input_tokens is not None:
        tokens = f"{spending.input_tokens:,} tokens in and {spending.output_tokens:,} out"
    price = "an unknown cost" if spending.cost is None else dollars(spending.cost)
    return f"{spending.calls:,}, with {tokens}, for {price}"
