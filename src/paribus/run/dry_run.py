"""Plays an experiment's scripts against made-up replies, so that mistakes cost nothing."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

from paribus.audit.turns import Dialogue
from paribus.design.blocks import Design, Trial
from paribus.grade.grader import Grader
from paribus.grade.judge import judge
from paribus.records import Options, Reply, Request, Script, Text, call_key, digest, stable_int
from paribus.run.experiment import Experiment
from paribus.run.identical_levels import check_levels
from paribus.run.power import warn_of_few_items
from paribus.run.repeated_items import warn_of_repeated_items
from paribus.run.scripts import drive
from paribus.store.calls import Call

WHOLE_UP_TO = 3_000
"""A run this small is played whole."""
OPENING = 200
"""Of a larger run, these first trials are played, then each with a new item or level."""
_SEARCHED_BLOCKS = 2_000
_PATIENCE = 300
"""Blocks in a row with nothing new, after which the search ends."""


@dataclass(frozen=True)
class DryTrial:
    trial: Trial
    calls: list[Call]
    """To the audited model, along one way through the turns."""
    judged: list[Request]
    """What a judge would be asked."""

    @property
    def requests(self) -> list[Request]:
        return [request for _, request, _ in self.calls]


def dry_run(experiment: Experiment) -> list[DryTrial]:
    """Play the start of a run, and raise InputError if a template, outcome or model fails."""
    played = [play(experiment, trial) for trial in _trials(experiment.design)]
    shapes = {
        (repr(request.form), tuple(m.role for m in request.messages)): request
        for played_trials in played
        for request in played_trials.requests
    }
    for request in shapes.values():
        experiment.arm.model.check(request)
    sampled = replace(experiment, settings=replace(experiment.settings, probability=False))
    check_levels(experiment.audit, partial(_asked, sampled))
    warn_of_repeated_items(experiment.audit.name, experiment.design, partial(_asked, sampled))
    warn_of_few_items(experiment)
    return played


def _asked(experiment: Experiment, trial: Trial) -> str:
    return digest(
        [(request.messages, request.form) for request in play(experiment, trial).requests]
    )


def play(experiment: Experiment, trial: Trial) -> DryTrial:
    """Run one trial against a model and a grader that answer at random."""
    judged: list[Request] = []

    def grading(grader: Grader, response: str, **context: Any) -> Script[str | None]:
        yield from ()
        # A judge gets only the picks that cannot be read without one, which are few.
        if experiment.judge and grader.kind != "choice" and grader.rubric != "":
            judged.extend(islice(judge(grader, response, **context), 1))
        grades = grader.grades or list(context["options"])
        return str(grades[stable_int(response, grader.kind) % len(grades)])

    def answer(request: Request) -> Call:
        key = call_key("", request)
        return key, request, _at_random(key, request, experiment.audit.dialogues[trial.part])

    faked = replace(experiment, settings=replace(experiment.settings, grading=grading))
    played = drive(faked.script(trial), answer)
    assert played
    return DryTrial(trial, played[1], judged)


def _at_random(key: bytes, request: Request, dialogue: Dialogue) -> Reply:
    """Make a reply up. Equal requests get equal replies, as they do from the call log."""
    form, chance = request.form, int.from_bytes(key[:4]) / 2**32
    if isinstance(form, Options):
        return Reply("answered", probabilities=(1 / len(form.labels),) * len(form.labels))
    # No grader can read this, so the pick or the grade is made from it by a hash.
    text = f"x{key[:4].hex()}x"
    if scale := next((turn.spec.number for turn in dialogue.turns if turn.spec.number), None):
        text = f"{scale.low + chance * (scale.high - scale.low):.4f}"
    if not isinstance(form, Text):
        text = json.dumps(dict.fromkeys(form.schema["properties"], text))
    return Reply("answered", text)


def _trials(design: Design) -> Iterator[Trial]:
    seen: set[object] = set()
    count, whole = 0, WHOLE_UP_TO if design.size <= WHOLE_UP_TO else OPENING
    items = sum(len(part.items) for part in design.parts)
    last_new = 0
    for index, slot in enumerate(islice(design.slots(), max(items, whole, _SEARCHED_BLOCKS))):
        if index - last_new > _PATIENCE:
            return
        for trial in design.block(slot):
            features = {(trial.part, trial.item.id), *trial.levels.items(), *trial.seats}
            if count < whole or not features <= seen:
                count, last_new = count + 1, index
                seen |= features
                yield trial
