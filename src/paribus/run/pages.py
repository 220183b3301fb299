"""Runs an experiment's trials into pages. A page covers a fixed stretch of the design."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count, islice

from msgspec.structs import replace

from paribus.audit.rows import Row, make_page, row_schema
from paribus.audit.turns import Dialogue
from paribus.errors import warn
from paribus.models.remote import Remote
from paribus.records import Options
from paribus.run.batch_jobs import Batcher
from paribus.run.budget import Budget
from paribus.run.experiment import Experiment
from paribus.run.identity import Keys
from paribus.run.runner import Deferral, Job, Runner, run_to_end
from paribus.run.scripts import drive, from_log
from paribus.store.calls import Call, CallLog
from paribus.store.study import Study

PAGE_TRIALS = 8192
MAX_SHORT_ROUNDS = 8
"""The run ends after this many rounds that the budget cut short, as each may take a day."""


def run_pages(
    experiment: Experiment,
    study: Study,
    log: CallLog,
    advance: Callable[[int], None],
    budget: Budget | None = None,
) -> None:
    """Write every page that is missing or has a failed call, and tell `advance` of trials done."""
    budget = budget or Budget(log, experiment.prices)
    models = experiment.models

    async def work() -> None:
        batcher = Batcher(log, budget, models, lambda: advance(0))
        batched = [role for role in models if experiment.pricing(role).batch]
        try:
            if batcher.open_jobs() and not batched:
                warn("Waiting for this study's batch jobs. To stop, cancel them at the provider.")
            await batcher.finish()
            if batched:
                await _in_rounds(experiment, study, log, advance, budget, batcher, batched)
            else:
                await Runner(log, models, budget).run(_jobs(experiment, study, log, advance))
        finally:
            for model in models.values():
                await model.close()

    _pin_hosts(experiment, log)
    # A finished run's manifest also says what was served.
    if experiment.id not in study.run_ids():
        study.begin(experiment.id, experiment.manifest)
    with _rare_garbage_collection():
        run_to_end(work())


@contextmanager
def _rare_garbage_collection() -> Iterator[None]:
    """Look for cycles less often, which at Python's own pace takes a tenth of a run's CPU."""
    young, *older = gc.get_threshold()
    if young:  # Zero means that the host program has turned collection off.
        gc.set_threshold(max(young, 50_000), *older)
    try:
        yield
    finally:
        gc.set_threshold(young, *older)


async def _in_rounds(
    experiment: Experiment,
    study: Study,
    log: CallLog,
    advance: Callable[[int], None],
    budget: Budget,
    batcher: Batcher,
    batched: list[str],
) -> None:
    """Replay every script up to its next missing reply, fetch all of those at once, and repeat."""
    done = short_rounds = 0

    def counted(trials: int) -> None:
        nonlocal done
        done += trials
        advance(trials)

    while True:
        counted(-done)
        deferral = Deferral({role: {} for role in batched}, batcher.failed)
        jobs = _until_full(deferral, batcher.round_calls, _jobs(experiment, study, log, counted))
        await Runner(log, experiment.models, budget, deferral).run(jobs)
        if not (wanted := sum(map(len, deferral.wanted.values()))):
            return
        sent = 0
        # The judge goes first, as its calls are the last that a trial needs.
        for role in reversed(batched):
            sent += await batcher.submit(experiment.models[role], deferral.wanted[role])
        await batcher.finish()
        if sent < wanted:
            short_rounds += 1
        if not sent or short_rounds == MAX_SHORT_ROUNDS:
            raise budget.spent_error(
                "the rest does not cover the calls left at their longest (a lower --max-tokens "
                "or --budget-cap lets more into a batch job)"
            )


def _until_full(deferral: Deferral, calls: int, jobs: Iterator[Job[Row]]) -> Iterator[Job[Row]]:
    """Yield jobs until this many calls are deferred."""
    while sum(map(len, deferral.wanted.values())) < calls and (job := next(jobs, None)):
        yield job


def _pin_hosts(experiment: Experiment, log: CallLog) -> None:
    """Pin each remote model to the host that answered most of its earlier calls."""
    remote = {m.fingerprint: m for m in experiment.models.values() if isinstance(m, Remote)}
    if not remote:
        return
    for tally in sorted(log.ledger.tallies(), key=lambda tally: tally.calls):
        if tally.model in remote:
            remote[tally.model].pin_host(tally.served)


def finished_part(experiment: Experiment, study: Study, log: CallLog) -> Experiment | None:
    """Return the longest start of the design that needs no more calls, and write its pages.

    A start is itself a sample, which blocks that happened to finish early would not be.
    """
    trials, replay = 0, from_log(log, experiment.models)
    for block in experiment.design.blocks():
        if any(drive(experiment.script(trial), replay) is None for trial in block):
            break
        trials += len(block)
    if not trials:
        return None
    part = experiment.start(trials)
    study.begin(part.id, part.manifest)
    for job in _jobs(part, study, log, lambda _: None):
        finished = drive(job.script, replay)
        assert finished
        job.done(*finished)
    return part


def _jobs(
    experiment: Experiment, study: Study, log: CallLog, advance: Callable[[int], None]
) -> Iterator[Job[Row]]:
    """Yield a job for each trial of an unfinished page. A page's last job writes it."""
    design, schema = experiment.design, row_schema(experiment.audit)
    slots, keys = design.slots(), Keys(log, experiment.models)
    blocks_per_page = max(1, PAGE_TRIALS // design.first_block_size)

    def finish(
        number: int, rows: dict[int, Row], size: int, index: int, row: Row, calls: list[Call]
    ) -> None:
        rows[index] = row | _call_columns(experiment, calls, keys)
        if any(request.role == "judge" and reply.status == "error" for _, request, reply in calls):
            rows[index] |= _ungraded(experiment.audit.dialogues[row["part"]], row)
        if len(rows) == size:
            page = make_page([rows[i] for i in range(size)], schema)
            study.write_page(experiment.id, number, page)
        advance(1)

    for number in count():
        if not (page := list(islice(slots, blocks_per_page))):
            return
        if done := study.finished_page(experiment.id, number):
            advance(done)
            continue
        trials = [trial for slot in page for trial in design.block(slot)]
        on_page = partial(finish, number, {}, len(trials))
        for index, trial in enumerate(trials):
            yield Job(experiment.script(trial), partial(on_page, index))


def _ungraded(dialogue: Dialogue, row: Row) -> Row:
    """Return the columns that change where a judge's call failed: what it left unread is an error.

    An outcome that counts unreadable replies is then missing, as are those built on it.
    """
    turns = {turn.name for turn in dialogue.turns if row.get(f"{turn.name}.status") == "unreadable"}
    changed: Row = {f"{name}.status": "error" for name in turns}
    if row["status"] == "unreadable":
        changed["status"] = "error"
    for outcome in dialogue.outcomes:
        counted = "unreadable" in outcome.counts and "error" not in outcome.counts
        if (counted and turns & outcome.turns) or changed.keys() & outcome.outcomes:
            changed |= {outcome.name: None, f"{outcome.name}.weight": None}
    return changed


def _call_columns(experiment: Experiment, calls: list[Call], keys: Keys) -> Row:
    """Return the columns of a trial's row that come from its calls."""
    model = experiment.arm.model
    observation = 0
    for key, request, _ in calls:
        if request.role == "subject":
            temperature = request.sampling.temperature
            greedy = model.greedy if temperature is None else temperature == 0
            # An identical prompt answered greedily twice is one observation.
            repeated = greedy and request.draw and not isinstance(request.form, Options)
            same = keys(replace(request, draw=0))[0] if repeated else key
            observation += int.from_bytes(same[:5])
    return {
        "observation": observation,
        "calls": [key for key, _, _ in calls],
        "retry": any(reply.status == "error" or reply.budget_cap for _, _, reply in calls),
    }
