"""Advances many scripts at once: merges equal requests, batches them, and logs every reply."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Generic, TypeVar

from paribus.errors import ParibusError, RunError
from paribus.records import Model, Reply, Request, Script, call_key
from paribus.store.calls import CallLog

T = TypeVar("T")

GIVE_UP_AFTER = 32
"""Failed calls to a model that has not answered once."""
_ADMIT_AT_ONCE = 256

Call = tuple[bytes, Request, Reply]


@dataclass(slots=True)
class Job(Generic[T]):
    """A script, and what to do with its result and the calls that it made."""

    script: Script[T]
    done: Callable[[T, list[Call]], None]
    calls: list[Call] = field(default_factory=list)


@dataclass
class _Lane:
    """One model's queue."""

    model: Model
    queue: deque[tuple[bytes, Request]] = field(default_factory=deque)
    flying: dict[asyncio.Task[list[Reply]], list[tuple[bytes, Request]]] = field(
        default_factory=dict
    )
    works: bool = False
    failures: int = 0


class Runner:
    """`models` maps each role that a request can have to the model that plays it."""

    def __init__(self, log: CallLog, models: Mapping[str, Model]) -> None:
        self._log = log
        self._lanes = {role: _Lane(model) for role, model in models.items()}
        self._waiting: dict[bytes, list[Job[Any]]] = {}
        self._active = 0
        # Enough open scripts to fill every batch although many of them share a request.
        self._window = 8 * max(model.batch_size * model.concurrency for model in models.values())
        self._landed: list[tuple[_Lane, asyncio.Task[list[Reply]]]] = []
        self._wake = asyncio.Event()
        self._stop: BaseException | None = None

    async def run(self, jobs: Iterable[Job[Any]]) -> None:
        pending = iter(jobs)
        try:
            while True:
                more = self._stop is None and self._admit(pending)
                if more and self._active < self._window:
                    await asyncio.sleep(0)  # Replaying from the log must not shut out Ctrl-C.
                else:
                    self._dispatch()
                    if not any(lane.flying for lane in self._lanes.values()):
                        break
                    await self._wake.wait()
                self._deliver(self._commit())
        finally:
            await self._abandon()
        if self._stop:
            raise self._stop

    def _admit(self, pending: Iterator[Job[Any]]) -> bool:
        """Start scripts while there is room. False once there are none left."""
        room = min(self._window - self._active, _ADMIT_AT_ONCE)
        started = 0
        for job in islice(pending, room):
            started += 1
            self._active += 1
            self._advance(job, None)
        return started == room

    def _advance(self, job: Job[Any], reply: Reply | None) -> None:
        """Run a script until it ends or needs a reply that is not in the log."""
        while True:
            try:
                request = next(job.script) if reply is None else job.script.send(reply)
            except StopIteration as end:
                self._active -= 1
                job.done(end.value, job.calls)
                return
            except ParibusError as error:
                self._stop = self._stop or error
                return
            lane = self._lanes[request.role]
            key = call_key(lane.model.fingerprint, request)
            if key in self._waiting:
                self._waiting[key].append(job)
                return
            if (reply := self._log.reply(key)) is None:
                self._waiting[key] = [job]
                lane.queue.append((key, request))
                return
            lane.works = True
            job.calls.append((key, request, reply))

    def _dispatch(self) -> None:
        """Once the run is stopping nothing new is sent, and what is in flight is still kept."""
        for lane in self._lanes.values():
            model = lane.model
            while lane.queue and len(lane.flying) < model.concurrency and self._stop is None:
                batch = [
                    lane.queue.popleft() for _ in range(min(model.batch_size, len(lane.queue)))
                ]
                task = asyncio.create_task(model.answer([r for _, r in batch]))  # noqa: RUF006
                task.add_done_callback(self._on_landing(lane))
                lane.flying[task] = batch

    def _on_landing(self, lane: _Lane) -> Callable[[asyncio.Task[list[Reply]]], None]:
        def land(task: asyncio.Task[list[Reply]]) -> None:
            self._landed.append((lane, task))
            self._wake.set()

        return land

    def _commit(self) -> list[Call]:
        """Commit before delivery: a reply that a script has seen must survive a kill."""
        landed, self._landed = self._landed, []
        self._wake.clear()
        calls: list[Call] = []
        for lane, task in landed:
            batch = lane.flying.pop(task)
            if task.cancelled():
                continue
            if error := task.exception():
                self._stop = self._stop or error
                continue
            for (key, request), reply in zip(batch, task.result(), strict=True):
                calls.append((key, request, reply))
                self._watch(lane, reply)
        if calls:
            self._log.save(calls)
        return calls

    def _watch(self, lane: _Lane, reply: Reply) -> None:
        lane.works |= reply.status != "error"
        lane.failures += reply.status == "error"
        if not lane.works and lane.failures >= GIVE_UP_AFTER and self._stop is None:
            self._stop = RunError(
                f"The first {lane.failures} calls to {lane.model.name} all failed: {reply.detail}"
            )

    def _deliver(self, calls: list[Call]) -> None:
        for call in calls:
            for job in self._waiting.pop(call[0]):
                job.calls.append(call)
                self._advance(job, call[2])

    async def _abandon(self) -> None:
        tasks = [task for lane in self._lanes.values() for task in lane.flying]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        self._commit()
