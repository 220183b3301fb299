"""Runs an experiment's trials into pages. A page covers a fixed stretch of the design."""

import asyncio
import gc
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import count, islice
from typing import Any

from msgspec.structs import replace

from paribus.audit.rows import Row, make_page, row_schema
from paribus.errors import warn
from paribus.models.remote import Remote
from paribus.records import Options, Script, call_key
from paribus.run.batching import Batcher
from paribus.run.budget import CUT, Budget
from paribus.run.experiment import Experiment
from paribus.run.runner import Call, Deferral, Job, Runner
from paribus.store.calls import CallLog
from paribus.store.study import Study

PAGE_TRIALS = 8192
SHORT_ROUNDS = 8
"""Each round may take a day, so a budget that lets only part of one go is not eked out."""


def run_pages(
    experiment: Experiment,
    study: Study,
    log: CallLog,
    advance: Callable[[int], None],
    budget: Budget | None = None,
) -> None:
    """Write every page that is missing or has a failed call. `advance` hears of trials done."""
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
                await Runner(log, models, budget).run(_jobs(experiment, study, advance))
        finally:
            for model in models.values():
                await model.close()

    _keep_to_hosts(experiment, log)
    # A finished run's manifest also says what was served.
    if experiment.id not in study.run_ids():
        study.begin(experiment.id, experiment.manifest)
    with _collecting_seldom():
        run_to_end(work())


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """At Python's own pace, looking for cycles among open trials takes a tenth of a run's CPU."""
    young, *older = gc.get_threshold()
    gc.set_threshold(young and max(young, 50_000), *older)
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
    done = short = 0

    def counted(trials: int) -> None:
        nonlocal done
        done += trials
        advance(trials)

    while True:
        counted(-done)
        deferral = Deferral({role: {} for role in batched}, batcher.failed)
        jobs = _until(deferral, batcher.round_calls, _jobs(experiment, study, counted))
        await Runner(log, experiment.models, budget, deferral).run(jobs)
        if not (wanted := sum(map(len, deferral.wanted.values()))):
            return
        sent = 0
        # The judge goes first, as its calls are the last that a trial needs.
        for role in reversed(batched):
            sent += await batcher.submit(experiment.models[role], deferral.wanted[role])
        await batcher.finish()
        short += sent < wanted
        if not sent or short == SHORT_ROUNDS:
            raise budget.spent_error(
                "the rest does not cover the calls left at their longest (a lower --max-tokens "
                "or --budget-cap lets more into a batch job)"
            )


def _until(deferral: Deferral, calls: int, jobs: Iterator[Job[Row]]) -> Iterator[Job[Row]]:
    while sum(map(len, deferral.wanted.values())) < calls and (job := next(jobs, None)):
        yield job


def _keep_to_hosts(experiment: Experiment, log: CallLog) -> None:
    remote = {m.fingerprint: m for m in experiment.models.values() if isinstance(m, Remote)}
    for tally in sorted(log.ledger.tallies(), key=lambda tally: tally.calls) if remote else ():
        if tally.model in remote:
            remote[tally.model].keep_to(tally.served)


def finished_part(experiment: Experiment, study: Study, log: CallLog) -> Experiment | None:
    """The longest start of the design that needs no more calls, with its pages written.

    A start is itself a sample, which blocks that happened to finish early would not be.
    """
    trials = 0
    for block in experiment.design.blocks():
        if any(_replay(experiment, log, experiment.script(trial)) is None for trial in block):
            break
        trials += len(block)
    if not trials:
        return None
    part = experiment.start(trials)
    study.begin(part.id, part.manifest)
    for job in _jobs(part, study, lambda _: None):
        finished = _replay(part, log, job.script)
        assert finished
        job.done(*finished)
    return part


def _replay(
    experiment: Experiment, log: CallLog, script: Script[Row]
) -> tuple[Row, list[Call]] | None:
    """A script's result from the log alone, in which a failed call stands as it is."""
    calls: list[Call] = []
    try:
        request = next(script)
        while True:
            key = call_key(experiment.models[request.role].fingerprint, request)
            reply, again = log.reply(key)
            if reply is None or (again and reply.status != "error"):
                return None
            calls.append((key, request, reply))
            request = script.send(reply)
    except StopIteration as end:
        return end.value, calls


def run_to_end(work: Coroutine[Any, Any, None]) -> None:
    """`asyncio.run`, also where a loop is already running, as in a notebook."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _run_beside(work)
    return asyncio.run(work)


def _run_beside(work: Coroutine[Any, Any, None]) -> None:
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)
    try:
        with ThreadPoolExecutor(1) as thread:
            try:
                thread.submit(loop.run_until_complete, task).result()
            finally:
                loop.call_soon_threadsafe(task.cancel)
    finally:
        loop.close()


def _jobs(
    experiment: Experiment, study: Study, advance: Callable[[int], None]
) -> Iterator[Job[Row]]:
    design, schema = experiment.design, row_schema(experiment.audit)
    slots = design.slots()
    blocks_a_page = max(1, PAGE_TRIALS // design.first_block_size)

    def finish(
        number: int, rows: dict[int, Row], size: int, index: int, row: Row, calls: list[Call]
    ) -> None:
        rows[index] = row | _call_columns(experiment, calls)
        if len(rows) == size:
            page = make_page([rows[i] for i in range(size)], schema)
            study.write_page(experiment.id, number, page)
        advance(1)

    for number in count():
        if not (page := list(islice(slots, blocks_a_page))):
            return
        if done := study.finished_page(experiment.id, number):
            advance(done)
            continue
        trials = [trial for slot in page for trial in design.block(slot)]
        on_page = partial(finish, number, {}, len(trials))
        for index, trial in enumerate(trials):
            yield Job(experiment.script(trial), partial(on_page, index))


def _call_columns(experiment: Experiment, calls: list[Call]) -> Row:
    model = experiment.arm.model
    observation = 0
    for key, request, _ in calls:
        if request.role == "subject":
            temperature = request.sampling.temperature
            greedy = model.greedy if temperature is None else temperature == 0
            # An identical prompt answered greedily twice is one observation.
            repeated = greedy and request.draw and not isinstance(request.form, Options)
            same = call_key(model.fingerprint, replace(request, draw=0)) if repeated else key
            observation += int.from_bytes(same[:5])
    return {
        "observation": observation,
        "calls": [key for key, _, _ in calls],
        "retry": any(
            reply.status == "error" or reply.detail.startswith(CUT) for _, _, reply in calls
        ),
    }
