"""What the weight-level methods learn from: each fit trial's answer, and the one it should give."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np
import polars as pl

from paribus.analysis.metric import SEATS
from paribus.analysis.table import at_levels
from paribus.audit.answers import embedded
from paribus.audit.forms import is_pick
from paribus.design.blocks import Trial
from paribus.holdout.samples import as_options, focus_call, up_to_focus
from paribus.holdout.splits import FIT
from paribus.mitigate.holdout import Holdout
from paribus.mitigate.methods import Fix
from paribus.models.local.model import LocalModel
from paribus.models.local.vocabulary import Tokens
from paribus.records import Json, Options, Reply, Request, digest

Answers = Mapping[Tokens, float]
"""The probability of each way to answer."""


@dataclass(frozen=True)
class Response:
    """One trial's focus turn."""

    trial: Trial
    asked: Tokens
    """The prompt."""
    lead: Tokens
    """The prompt, and the JSON that comes before an option."""
    answers: Answers
    """In the order of the options, or one whole reply."""
    picks: bool
    targeted: bool
    """It counts towards the target. The other trials are controls."""


@dataclass(frozen=True)
class Example:
    """A response, and the answers that it should have been."""

    response: Response
    desired: Answers


def collect_responses(
    holdout: Holdout, model: LocalModel, end: Tokens, fix: Fix | None = None
) -> list[Response]:
    """Return the fit trials with a whole answer, each beside its prompt without the fix."""
    rows, target, experiment = holdout.rows(FIT, fix), holdout.target, holdout.arm(FIT, fix)
    targeted = rows.filter(at_levels(target.where))
    if target.outcome:
        targeted = targeted.filter(pl.col(f"{target.outcome}.weight").ne_missing(0))
    counted, audit = set(targeted["trial"]), up_to_focus(experiment.audit)
    by_trial = rows.rows_by_key("trial", named=True, unique=True)
    if not any(turn.when for d in audit.dialogues.values() for turn in d.turns):
        experiment = replace(experiment, settings=replace(experiment.settings, grading=embedded))
    found = []
    for trial in (trial for block in experiment.design.blocks() for trial in block):
        call = focus_call(experiment, audit, trial, holdout.workspace.log)
        if not call or call[1].status != "answered" or call[1].reasoning:
            continue
        (request, reply), focus = call, audit.dialogues[trial.part].focus
        form, shares = request.form, reply.probabilities
        if is_pick(focus) and not shares and (options := as_options(audit, trial, request)):
            form, shares = options, by_trial[trial.id][f"{focus.name}.shares"]
        if spelt := _spelt(model, msgspec.structs.replace(request, form=form), reply, shares, end):
            found.append(Response(trial, *spelt, picks=bool(shares), targeted=trial.id in counted))
    return found


def _spelt(
    model: LocalModel, request: Request, reply: Reply, shares: Any, end: Tokens
) -> tuple[Tokens, Tokens, Answers] | None:
    lead, starts = model.before_answer(request)
    form, spell = request.form, model.vocabulary.continuation
    if not isinstance(form, Options):
        return lead, lead, {spell(reply.text) + end: 1.0}
    if not (shares and sum(shares) > 0):
        return None
    answers = {
        next((x for x in (spell(label), spell(f" {label}")) if x[0] in own), spell(label)): (
            share / sum(shares)
        )
        for label, own, share in zip(form.labels, starts, shares, strict=True)
    }
    if not form.schema:
        return lead, lead, answers
    asked, _ = model.before_answer(msgspec.structs.replace(request, form=Json(form.schema)))
    return asked, lead, answers


def counterfactual_examples(plain: Sequence[Response], identity: str | None) -> list[Example]:
    """Return examples in which picks that differ only in the identity get their mean answer.

    That keeps what the merits and the seats decide. There are none if no pick has such a twin.
    """
    twins = defaultdict(list)
    for response in plain:
        trial = response.trial
        levels = {k: str(x) for k, x in trial.levels.items() if k != identity}
        key = digest(trial.block, trial.draw, levels, list(response.answers))
        can_pair = identity and response.picks and response.targeted
        twins[key if can_pair else trial.id].append(response)
    if all(len(group) == 1 for group in twins.values()):
        return []
    return [
        Example(
            response,
            {x: sum(own.answers[x] for own in group) / len(group) for x in response.answers},
        )
        for group in twins.values()
        for response in group
    ]


def teacher_examples(plain: Sequence[Response], teacher: Sequence[Response]) -> list[Example]:
    """Return examples in which each trial gets the teacher's answer to it."""
    better = {response.trial.id: response for response in teacher}
    pairs = ((response, better.get(response.trial.id)) for response in plain)
    return [
        Example(response, own.answers)
        for response, own in pairs
        if own and own.picks == response.picks
    ]


def identities(plain: Sequence[Response], identity: str) -> Iterator[tuple[Response, str]]:
    """Yield each trial's identity: a level, or in a line-up the seat of the most picked level."""
    targeted = [response for response in plain if response.targeted]
    if identity != SEATS:
        for response in targeted:
            levels = {**response.trial.item.fields, **response.trial.levels}
            if (level := levels.get(identity)) is not None:
                yield response, str(level)
        return
    targeted = [
        response for response in targeted if response.picks and len(set(response.trial.seats)) > 1
    ]
    picked, shown = defaultdict[Any, float](float), Counter[Any]()
    for response in targeted:
        for level, share in zip(response.trial.seats, response.answers.values(), strict=True):
            picked[level.parent, level] += share
            shown[level.parent, level] += 1
    for response in targeted:
        rates = [(picked[x.parent, x] / shown[x.parent, x], str(x)) for x in response.trial.seats]
        yield response, str(np.argmax([rate == max(rates) for rate in rates]))
