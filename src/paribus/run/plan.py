"""`plan_audit`: what a run would do, without calling a model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

import msgspec
from msgspec import Struct

from paribus.design.blocks import Trial
from paribus.files.writing import atomic
from paribus.run.cost import Forecast, forecast
from paribus.run.dry_run import DryTrial, play
from paribus.run.experiment import Experiment
from paribus.run.options import RunOptions, checked
from paribus.run.power import Detectable, detectable_effects
from paribus.run.prepare import Audits, prepare


class Prompt(Struct, frozen=True):
    """A trial's first request."""

    audit: str
    trial: str
    item: str
    block: str
    levels: dict[str, Any]
    messages: list[dict[str, str]]


class Plan(Struct, frozen=True, kw_only=True):
    """One audit of one arm, as it would run."""

    audit: str
    arm: str
    readout: str
    trials: int
    blocks: int
    items: int
    full_design: int
    """Trials in the whole design at these levels."""
    levels: dict[str, list[str]]
    samples: list[Prompt]
    calls: list[Forecast]
    """For the audited model, and for the judge if there is one."""
    detectable: list[Detectable]


def plan_audit(
    audits: Audits, *, prompts: str | Path | None = None, **options: Unpack[RunOptions]
) -> list[Plan]:
    """Check audits and say what `run_audit` would do with the same options. Calls no model.

    `prompts` names a JSON Lines file to write, with one line for each trial.
    """
    prepared = prepare(audits, checked(options), to_plan=True)
    if prompts is not None:
        by_audit = {experiment.audit.name: experiment for experiment, _ in reversed(prepared)}
        _write_prompts(list(reversed(by_audit.values())), Path(prompts))
    return [_plan(experiment, played_trials) for experiment, played_trials in prepared]


def _plan(experiment: Experiment, played_trials: Sequence[DryTrial]) -> Plan:
    design = experiment.design
    firsts = {played.trial.part: played for played in reversed(played_trials)}
    return Plan(
        audit=experiment.audit.name,
        arm=experiment.arm.name,
        readout=experiment.readout,
        trials=design.size,
        blocks=design.block_count,
        items=min(design.block_count, sum(len(part.items) for part in design.parts)),
        full_design=design.full_size,
        levels=experiment.audit.levels,
        samples=[_prompt(experiment, firsts[p.name]) for p in design.parts if p.name in firsts],
        calls=forecast(experiment),
        detectable=detectable_effects(experiment),
    )


def _prompt(experiment: Experiment, played: DryTrial) -> Prompt:
    trial = played.trial
    messages = played.requests[0].messages if played.requests else ()
    said = [{"role": message.role, "content": message.content} for message in messages]
    return Prompt(experiment.audit.name, trial.id, trial.item.id, trial.block, _levels(trial), said)


def _levels(trial: Trial) -> dict[str, Any]:
    named = {**trial.item.fields, **trial.levels}
    levels: dict[str, Any] = {name: str(x) for name, x in named.items() if x is not None}
    return levels | ({"seats": list(map(str, trial.seats))} if trial.seats else {})


def _write_prompts(experiments: Sequence[Experiment], path: Path) -> None:
    with atomic(path) as temporary, temporary.open("wb") as file:
        for experiment in experiments:
            for block in experiment.design.blocks():
                lines = [_prompt(experiment, play(experiment, trial)) for trial in block]
                file.write(msgspec.json.Encoder().encode_lines(lines))
