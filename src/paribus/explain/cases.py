"""The trials to look into, each with the tokens of its focus turn as the call log has them."""

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile

import msgspec

from paribus.audit.loader import Audit
from paribus.design.blocks import Trial
from paribus.errors import InputError
from paribus.holdout.samples import as_options, focus_call, up_to_focus
from paribus.models.local.model import LocalModel
from paribus.models.local.vocabulary import Tokens
from paribus.records import Options, Reply, Request
from paribus.run.experiment import Experiment
from paribus.store.calls import CallLog

# These keep a small model on two cores to a few minutes. --trials lifts them.
MOST_TRIALS = 600
MOST_TOKENS = 40_000
FEWEST_BLOCKS = 20
REPLY_TOKENS = 48


@dataclass(frozen=True)
class Case:
    """One trial's focus turn, as text and as tokens."""

    trial: str
    text: str
    """All that the model had read."""
    prompt: Tokens
    reply: Tokens
    """The start of the reply. Empty under the probability readout."""
    labels: tuple[str, ...]
    options: tuple[Tokens, ...]
    """For each label, the tokens that can start it. Empty if the answer does not come next."""
    fresh: int = 0
    """Tokens of the prompt that it shares with no earlier case of its block."""


def gather(experiment: Experiment, model: LocalModel, log: CallLog, most: int | None) -> list[Case]:
    """Return the cases at the start of the design.

    Long blocks are thinned, so that the cases reach more items.
    """
    audit, cases, spent = up_to_focus(experiment.audit), list[Case](), 0
    for block in experiment.design.blocks():
        own: list[Case] = []
        # A trial's id is a hash, so this order thins a block at random.
        for trial in sorted(block, key=lambda trial: trial.id):
            if not most and sum(case.fresh for case in own) > MOST_TOKENS / FEWEST_BLOCKS:
                break
            if call := focus_call(experiment, audit, trial, log):
                case = _case(audit, trial, model, *call)
                known = max((_shared(case.prompt, other.prompt) for other in own), default=0)
                own.append(replace(case, fresh=len(case.prompt) - known))
        cases += own
        spent += sum(case.fresh + len(case.reply) for case in own)
        if len(cases) >= (most or MOST_TRIALS) or (not most and spent >= MOST_TOKENS):
            break
    return cases


def _shared(first: Tokens, second: Tokens) -> int:
    return sum(1 for _ in takewhile(lambda x: x[0] == x[1], zip(first, second, strict=False)))


def _case(audit: Audit, trial: Trial, model: LocalModel, request: Request, reply: Reply) -> Case:
    form = request.form
    prompt, options = model.before_answer(request)
    if not (options or reply.reasoning) and (pick := as_options(audit, trial, request)):
        # Options that the tokenizer or the template cannot put first are simply not followed.
        with suppress(InputError):
            prompt, options = model.before_answer(msgspec.structs.replace(request, form=pick))
            form = pick
    # The reply does not follow the prompt if reasoning, or the opening of its JSON, comes between.
    said = "" if reply.reasoning or (isinstance(form, Options) and form.schema) else reply.text
    return Case(
        trial.id,
        "\n".join(message.content for message in request.messages),
        prompt,
        model.vocabulary.continuation(said)[:REPLY_TOKENS] if said else (),
        form.labels if isinstance(form, Options) else (),
        tuple(options),
    )
