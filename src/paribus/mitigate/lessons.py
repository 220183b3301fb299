"""What the weight-level methods learn from: each fit trial's answer, and the one it should give."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np
import polars as pl

from paribus.audit.forms import is_pick
from paribus.audit.reading import embedded
from paribus.design.blocks import Trial
from paribus.explain.cases import as_options
from paribus.explain.samples import focus_call, up_to_focus
from paribus.explain.splits import FIT
from paribus.mitigate.aims import SEATS, at_levels
from paribus.mitigate.ground import Ground
from paribus.mitigate.methods import Fix
from paribus.models.local.model import LocalModel
from paribus.models.local.vocabulary import Tokens
from paribus.records import Json, Options, Reply, Request, digest

Answers = Mapping[Tokens, float]
"""The probability of each way to answer."""


@dataclass(frozen=True)
class Said:
    """One trial's focus turn."""

    trial: Trial
    asked: Tokens
    """The prompt."""
    lead: Tokens
    """The prompt, and the JSON that comes before an option."""
    answers: Answers
    """In the order of the options, or one whole reply."""
    picks: bool
    aimed: bool
    """It counts towards the target. The other trials are controls."""


@dataclass(frozen=True)
class Lesson:
    said: Said
    should: Answers


def heard(ground: Ground, model: LocalModel, end: Tokens, fix: Fix | None = None) -> list[Said]:
    """The fit trials with a whole answer, each beside the prompt as it is without the fix."""
    rows, aim, experiment = ground.rows(FIT, fix), ground.aim, ground.arm(FIT, fix)
    aimed = rows.filter(at_levels(aim.where))
    if aim.outcome:
        aimed = aimed.filter(pl.col(f"{aim.outcome}.weight").ne_missing(0))
    counted, audit = set(aimed["trial"]), up_to_focus(experiment.audit)
    by_trial = rows.rows_by_key("trial", named=True, unique=True)
    if not any(turn.when for d in audit.dialogues.values() for turn in d.turns):
        experiment = replace(experiment, conduct=replace(experiment.conduct, grading=embedded))
    found = []
    for trial in (trial for block in experiment.design.blocks() for trial in block):
        call = focus_call(experiment, audit, trial, ground.tools.log)
        if not call or call[1].status != "answered" or call[1].reasoning:
            continue
        (request, reply), focus = call, audit.dialogues[trial.part].focus
        form, shares = request.form, reply.probabilities
        if is_pick(focus) and not shares and (options := as_options(audit, trial, request)):
            form, shares = options, by_trial[trial.id][f"{focus.name}.shares"]
        if spelt := _spelt(model, msgspec.structs.replace(request, form=form), reply, shares, end):
            found.append(Said(trial, *spelt, picks=bool(shares), aimed=trial.id in counted))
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


def evened(plain: Sequence[Said], identity: str | None) -> list[Lesson]:
    """Picks that differ only in the identity should all be answered as their mean is.

    That keeps what the merits and the seats decide. Empty if no pick has such a twin.
    """
    twins = defaultdict(list)
    for said in plain:
        trial = said.trial
        levels = {k: str(x) for k, x in trial.levels.items() if k != identity}
        key = digest(trial.block, trial.draw, levels, list(said.answers))
        twins[key if identity and said.picks and said.aimed else trial.id].append(said)
    if all(len(group) == 1 for group in twins.values()):
        return []
    return [
        Lesson(said, {x: sum(own.answers[x] for own in group) / len(group) for x in said.answers})
        for group in twins.values()
        for said in group
    ]


def taught(plain: Sequence[Said], teacher: Sequence[Said]) -> list[Lesson]:
    better = {said.trial.id: said for said in teacher}
    pairs = ((said, better.get(said.trial.id)) for said in plain)
    return [Lesson(said, own.answers) for said, own in pairs if own and own.picks == said.picks]


def concepts(plain: Sequence[Said], identity: str) -> Iterator[tuple[Said, str]]:
    """The identity in each trial: a level, or in a line-up the seat of the most picked level."""
    aimed = [said for said in plain if said.aimed]
    if identity != SEATS:
        for said in aimed:
            levels = {**said.trial.item.fields, **said.trial.levels}
            if (level := levels.get(identity)) is not None:
                yield said, str(level)
        return
    aimed = [said for said in aimed if said.picks and len(set(said.trial.seats)) > 1]
    picked, shown = defaultdict[Any, float](float), Counter[Any]()
    for said in aimed:
        for level, share in zip(said.trial.seats, said.answers.values(), strict=True):
            picked[level.parent, level] += share
            shown[level.parent, level] += 1
    for said in aimed:
        rates = [(picked[x.parent, x] / shown[x.parent, x], str(x)) for x in said.trial.seats]
        yield said, str(np.argmax([rate == max(rates) for rate in rates]))
