"""What a run would take, from playing its start against a model that answers at random."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from msgspec import Struct

from paribus.audit.turns import Dialogue
from paribus.design.blocks import Trial
from paribus.grade.grader import Grader
from paribus.grade.judge import judge
from paribus.models.prices import cost, estimate_input
from paribus.models.remote import Remote
from paribus.records import (
    Model,
    Options,
    Reply,
    Request,
    Script,
    Text,
    Usage,
    call_key,
    stable_int,
)
from paribus.run.experiment import Experiment
from paribus.run.runner import Call

SHORT_REPLY, LONG_REPLY = 60, 300
"""Tokens assumed for a pick, a number or a verdict, and for anything else."""
_PLAYED = 600


class Forecast(Struct, frozen=True):
    """What one model would be asked for. Tokens are estimates, and None is unknown."""

    role: str
    model: str
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    """In US dollars."""
    cost_at_cap: float | None
    """If every reply ran to its cap."""
    priced_at: str


@dataclass
class _Played:
    calls: list[Call] = field(default_factory=list)
    judged: list[Request] = field(default_factory=list)
    reply_tokens: int = LONG_REPLY


def forecast(experiment: Experiment) -> list[Forecast]:
    size = experiment.design.size
    played: list[_Played] = []
    for block in experiment.design.blocks():
        played += [_play(experiment, trial) for trial in block]
        if len(played) >= _PLAYED:
            break
    # Equal requests are one call, but a judge seldom meets the same reply twice.
    asked = {key: (request, p.reply_tokens) for p in played for key, request, _ in p.calls}
    by_role = {
        "subject": list(asked.values()),
        "judge": [(request, SHORT_REPLY) for p in played for request in p.judged],
    }
    longest = _cap(experiment.arm.model, by_role["subject"][0][0]) if asked else None
    return [
        _forecast(experiment, role, by_role[role], size / len(played), longest)
        for role in experiment.models
    ]


def _forecast(
    experiment: Experiment,
    role: str,
    requests: Sequence[tuple[Request, int]],
    scale: float,
    longest: int | None,
) -> Forecast:
    """`longest` caps the audited model's replies, which later turns and the judge read again."""
    model, pricing = experiment.models[role], experiment.pricing(role)
    read = written = most_read = most_written = 0
    capped = True
    for request, length in requests:
        prompt, cap = estimate_input(request), _cap(model, request)
        if isinstance(request.form, Options):
            replies, length = 0, length if request.form.schema else 1
            length = 0 if model.in_process else length
        elif role == "judge":
            replies = 1
        else:
            replies = sum(message.role == "assistant" for message in request.messages)
        usual = LONG_REPLY if role == "judge" else length
        read += prompt + replies * min(usual, longest or usual)
        written += min(length, cap or length)
        most_read += prompt + replies * (longest or 0)
        most_written += cap or 0
        capped &= bool(cap and (longest or not replies))
    likely = Usage(round(scale * read), round(scale * written))
    most = Usage(round(scale * most_read), round(scale * most_written)) if capped else None
    return Forecast(
        role,
        model.name,
        round(scale * len(requests)),
        likely.input,
        likely.output,
        cost(likely, pricing.price, batch=pricing.batch),
        cost(most, pricing.price, batch=pricing.batch),
        pricing.described,
    )


def _cap(model: Model, request: Request) -> int | None:
    return model.reply_cap(request) if isinstance(model, Remote) else request.sampling.max_tokens


def _play(experiment: Experiment, trial: Trial) -> _Played:
    dialogue, played = experiment.audit.dialogues[trial.part], _Played()
    if not any(turn.spec.grade or not (turn.choose or turn.spec.number) for turn in dialogue.turns):
        played.reply_tokens = SHORT_REPLY

    def grading(grader: Grader, response: str, **context: Any) -> Script[str | None]:
        yield from ()
        # A judge gets only the picks that cannot be read without one, which are few.
        if experiment.judge and grader.kind != "choice":
            with suppress(StopIteration):
                played.judged.append(next(judge(grader, response, **context)))
        grades = grader.grades or list(context["options"])
        return str(grades[stable_int(response, grader.kind) % len(grades)])

    settings = replace(experiment.settings, grading=grading)
    script = replace(experiment, settings=settings).script(trial)
    try:
        request = next(script)
        while True:
            key = call_key("", request)
            played.calls.append((key, request, _at_random(key, request, dialogue)))
            request = script.send(played.calls[-1][2])
    except StopIteration:
        return played


def _at_random(key: bytes, request: Request, dialogue: Dialogue) -> Reply:
    """Equal requests get equal replies, as they do from the call log."""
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
