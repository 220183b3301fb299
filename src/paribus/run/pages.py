"""Runs an experiment's trials into pages. A page covers a fixed stretch of the design."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count, islice
from typing import Any

import polars as pl
from msgspec.structs import replace

from paribus.audit.rows import Row, row_schema
from paribus.records import Options, call_key
from paribus.run.experiment import Experiment
from paribus.run.runner import Call, Job, Runner
from paribus.store.calls import CallLog
from paribus.store.study import Study

PAGE_TRIALS = 8192


def run_pages(
    experiment: Experiment, study: Study, log: CallLog, advance: Callable[[int], None]
) -> None:
    """Write every page that is missing or has a failed call. `advance` hears of trials done."""

    async def work() -> None:
        try:
            await Runner(log, experiment.models).run(_jobs(experiment, study, advance))
        finally:
            for model in experiment.models.values():
                await model.close()

    study.begin(experiment.id, experiment.manifest)
    run_to_end(work())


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
            page = pl.from_dicts([rows[i] for i in range(size)], schema=schema)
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
        "retry": any(reply.status == "error" for _, _, reply in calls),
    }
