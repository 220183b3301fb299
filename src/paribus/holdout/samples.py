"""Experiments on some of a study's items, and what their calls held. It loads no torch."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

import msgspec
import polars as pl

from paribus.audit.forms import make_ask
from paribus.audit.loader import Audit
from paribus.audit.rows import Row, row_schema
from paribus.audit.script import trial_script
from paribus.audit.templates import TemplateError
from paribus.design.blocks import Design, Trial
from paribus.records import Json, Options, Reply, Request, Script, Text, digest
from paribus.run.experiment import Experiment
from paribus.run.scripts import drive, from_log, intercept
from paribus.store.calls import CallLog


def on_clusters(
    experiment: Experiment, clusters: Collection[str], trials: int | None
) -> Experiment:
    """Return the experiment with the items of these clusters alone.

    An item's order is its own, so these are trials of the study, whose replies it holds.
    """
    whole, audit, wanted = experiment.design, experiment.audit, set(clusters)
    parts = [
        replace(part, items=tuple(x for x in part.items if x.cluster in wanted))
        for part in whole.parts
    ]
    design = Design(whole.name, parts, seed=whole.seed, draws=whole.draws, trials=trials)
    # A run's id knows its items only by the fingerprint, and these are not all of them.
    audit = replace(audit, fingerprint=digest(audit.fingerprint, sorted(wanted)))
    return replace(experiment, audit=audit, design=design)


def focus_column(audit: Audit, column: str) -> pl.Expr:
    """Return a column of each part's focus turn, such as `shares`. Null where a turn lacks it."""
    names = {part: f"{d.focus.name}.{column}" for part, d in audit.dialogues.items()}
    schema = row_schema(audit)
    each = [pl.when(part=part).then(pl.col(name)) for part, name in names.items() if name in schema]
    return pl.coalesce(each) if each else pl.lit(None)


def up_to_focus(audit: Audit) -> Audit:
    """Return the audit without the turns that follow its focus, and without outcomes."""
    dialogues = {
        part: replace(d, turns=d.turns[: d.turns.index(d.focus) + 1], outcomes=())
        for part, d in audit.dialogues.items()
    }
    return replace(audit, dialogues=dialogues)


def focus_call(
    experiment: Experiment, audit: Audit, trial: Trial, log: CallLog
) -> tuple[Request, Reply] | None:
    """Return the focus turn's request as the audit makes it, and the arm's stored reply.

    `audit` ends at its focus turn. Where earlier picks forked the trial, it follows the likeliest.
    """
    calls: list[tuple[Request, Reply]] = []

    def note(request: Request) -> Script[Reply]:
        reply = yield request
        calls.append((request, reply))
        return _likeliest(reply)

    script: Script[Row] = trial_script(audit, trial, experiment.settings)
    script = experiment.arm.wrap(intercept(script, note))
    replayed = drive(script, from_log(log, experiment.models))
    if replayed is None or any(reply.status in ("error", "too_long") for *_, reply in replayed[1]):
        return None
    asked = replayed[0].get(f"{audit.dialogues[trial.part].focus.name}.status")
    return calls[-1] if asked else None


def _likeliest(reply: Reply) -> Reply:
    if not (given := reply.probabilities):
        return reply
    best = given.index(max(given))
    kept = tuple(sum(given) * (index == best) for index in range(len(given)))
    return msgspec.structs.replace(reply, probabilities=kept)


def as_options(audit: Audit, trial: Trial, request: Request) -> Options | None:
    """Return the pick behind a generated reply, unless its options depend on an earlier answer."""
    variables = {**audit.constants, **trial.levels, "item": trial.item.data}
    variables |= {"seats": trial.seats, "draw": trial.draw}
    with suppress(TemplateError):
        focus = audit.dialogues[trial.part].focus
        ask = make_ask(focus, variables, request.messages[-1].content, probability=False)
        if ask.options and isinstance(request.form, Text | Json):
            return Options(tuple(ask.options), getattr(request.form, "schema", None))
    return None
