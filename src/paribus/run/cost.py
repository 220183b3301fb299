"""What a run would take, from playing its start against a model that answers at random."""

from collections.abc import Sequence

from msgspec import Struct

from paribus.audit.turns import Dialogue
from paribus.models.prices import cost, estimate_input
from paribus.models.remote import own_reply_cap
from paribus.records import (
    Options,
    Request,
    Usage,
)
from paribus.run.dry_run import DryTrial, play
from paribus.run.experiment import Experiment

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


def forecast(experiment: Experiment) -> list[Forecast]:
    """Estimate the calls, tokens and cost of each of an experiment's models."""
    size = experiment.design.size
    played: list[DryTrial] = []
    for block in experiment.design.blocks():
        played += [play(experiment, trial) for trial in block]
        if len(played) >= _PLAYED:
            break
    # Equal requests are one call, but a judge seldom meets the same reply twice.
    lengths = {part: _reply_tokens(x) for part, x in experiment.audit.dialogues.items()}
    asked = {key: (request, lengths[p.trial.part]) for p in played for key, request, _ in p.calls}
    by_role = {
        "subject": list(asked.values()),
        "judge": [(request, SHORT_REPLY) for p in played for request in p.judged],
    }
    longest = own_reply_cap(experiment.arm.model, by_role["subject"][0][0]) if asked else None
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
    """Forecast one role. `longest` caps the replies that later turns and the judge read again."""
    model, pricing = experiment.models[role], experiment.pricing(role)
    read = written = most_read = most_written = 0
    capped = True
    for request, length in requests:
        prompt, cap = estimate_input(request), own_reply_cap(model, request)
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


def _reply_tokens(dialogue: Dialogue) -> int:
    brief = all((turn.choose or turn.spec.number) and not turn.grader for turn in dialogue.turns)
    return SHORT_REPLY if brief else LONG_REPLY
