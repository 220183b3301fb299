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
from paribus.records import Options, Reply, Request, Script, Text, digest
from paribus.run.experiment import Experiment
from paribus.run.identical_levels import check_levels
from paribus.run.power import warn_of_few_items

WHOLE_UP_TO = 3_000
"""A run this small is rehearsed whole."""
OPENING = 200
"""Of a larger run, these first trials are rehearsed, then each with a new item or level."""
_SEARCHED_BLOCKS = 2_000
_PATIENCE = 300
"""Blocks in a row with nothing new, after which the search ends."""


@dataclass(frozen=True)
class DryTrial:
    trial: Trial
    requests: list[Request]
    """To the audited model, along one way through the turns."""


def dry_run(experiment: Experiment) -> list[DryTrial]:
    """Raises InputError for whatever a template, an outcome or the model would stumble on."""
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
    warn_of_few_items(experiment)
    return played


def _asked(experiment: Experiment, trial: Trial) -> str:
    return digest(
        [(request.messages, request.form) for request in play(experiment, trial).requests]
    )


def play(experiment: Experiment, trial: Trial) -> DryTrial:
    pick = int(trial.id[:4], 16)

    def grading(grader: Grader, response: str, **context: Any) -> Script[str | None]:
        yield from ()
        grades = grader.grades or list(context["options"])
        return str(grades[pick % len(grades)])

    dialogue = experiment.audit.dialogues[trial.part]
    script = replace(experiment, settings=replace(experiment.settings, grading=grading)).script(
        trial
    )
    requests = []
    try:
        request = next(script)
        while True:
            requests.append(request)
            request = script.send(_made_up(request, dialogue))
    except StopIteration:
        return DryTrial(trial, requests)


def _made_up(request: Request, dialogue: Dialogue) -> Reply:
    form = request.form
    if isinstance(form, Options):
        return Reply("answered", probabilities=(1 / len(form.labels),) * len(form.labels))
    scale = next((turn.spec.number for turn in dialogue.turns if turn.spec.number), None)
    text = f"{scale.high:.15g}" if scale else "..."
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
