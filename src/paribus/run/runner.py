"""Advances many scripts at once: merges equal requests, batches them, and logs every reply."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, field
from functools import partial
from heapq import heappop, heappush
from itertools import count, islice
from typing import Any, Generic, TypeVar

from paribus.errors import ParibusError, RunError
from paribus.models.remote import CALL_CONTEXT, CallContext, IgnoredFormError
from paribus.records import Model, Reply, Request, Script, Text
from paribus.run.budget import Budget, Reservation
from paribus.run.identity import Keys, Models
from paribus.store.calls import Call, CallLog

T = TypeVar("T")

GIVE_UP_AFTER = 32
"""This many failed calls stop the run, if the model has not answered once."""
_ADMIT_AT_ONCE = 256


@dataclass(slots=True)
class Job(Generic[T]):
    """A script, and what to do with its result and the calls that it made."""

    script: Script[T]
    done: Callable[[T, list[Call]], None]
    calls: list[Call] = field(default_factory=list)
    number: int = 0


@dataclass
class Deferral:
    """The requests that a run notes for batch jobs and does not send, by role.

    A script that makes such a request is dropped, and is replayed in the next round.
    """

    wanted: dict[str, dict[bytes, Request]]
    failed: set[bytes] = field(default_factory=set)
    """Calls that have had their one try in this run, and whose failure now stands."""


class _UnfundedError(Exception):
    """Another attempt must wait for money."""


@dataclass
class _PendingBatch(CallContext):
    """The requests of one call to `Model.answer`, with the money set aside for them."""

    budget: Budget
    reservations: list[Reservation]
    rank: int
    failed_before: bool

    def lost(self) -> None:
        for reservation in self.reservations:
            self.budget.charge_lost(reservation.model, reservation.max_cost)
        self.budget.store()

    def renew(self) -> None:
        if self.budget.left < 0 and any(reservation.max_cost for reservation in self.reservations):
            raise _UnfundedError


@dataclass
class _ModelQueue:
    """One model's waiting requests, lowest rank first, and its batches in flight."""

    model: Model
    waiting: list[tuple[int, bytes, Request]] = field(default_factory=list)
    pending: dict[asyncio.Task[list[Reply]], _PendingBatch] = field(default_factory=dict)
    has_answered: bool = False
    failures: int = 0
    suspects: set[bytes] = field(default_factory=set)
    """Replies that may be the server's fault, if it turns out to ignore schemas."""

    def note(self, call: Call) -> None:
        key, _, reply = call
        if reply.status != "error":
            self.has_answered = True
        if is_suspect(call):
            self.suspects.add(key)


def is_suspect(call: Call) -> bool:
    """Say whether a reply may be unusable because the server ignored its schema."""
    _, request, reply = call
    return reply.status in ("unreadable", "truncated") and not isinstance(request.form, Text)


class Runner:
    """The loop that sends scripts' requests to models, and hands the replies back.

    `models` maps each role that a request can have to the model that plays it.
    """

    def __init__(
        self,
        log: CallLog,
        models: Models,
        budget: Budget | None = None,
        deferral: Deferral | None = None,
    ) -> None:
        self._log = log
        self._keys = Keys(log, models)
        self._budget = budget or Budget(log)
        self._deferral = deferral or Deferral({})
        self._keeps_failures = deferral is not None
        self._queues = {role: _ModelQueue(model) for role, model in models.items()}
        self._waiting: dict[bytes, list[Job[Any]]] = {}
        self._failed_before: set[bytes] = set()
        self._active = 0
        self._counter = count()
        # Enough open scripts to fill every batch although many of them share a request.
        self._window = 8 * max(model.batch_size * model.concurrency for model in models.values())
        self._finished: list[tuple[_ModelQueue, asyncio.Task[list[Reply]]]] = []
        self._wake = asyncio.Event()
        self._stop: BaseException | None = None

    async def run(self, jobs: Iterable[Job[Any]]) -> None:
        """Run every job to its end. An error is raised only once replies in flight are kept."""
        unstarted = iter(jobs)
        try:
            while True:
                more = self._stop is None and self._admit(unstarted)
                if more and self._active < self._window:
                    await asyncio.sleep(0)  # Replaying from the log must not shut out Ctrl-C.
                else:
                    self._dispatch()
                    if not self._busy:
                        break
                    await self._wake.wait()
                self._deliver(self._commit())
        finally:
            await self._cancel_pending()
        if self._stop:
            raise self._stop
        if any(queue.waiting for queue in self._queues.values()):
            raise self._budget.spent_error()

    @property
    def _busy(self) -> bool:
        return any(queue.pending for queue in self._queues.values())

    def _admit(self, unstarted: Iterator[Job[Any]]) -> bool:
        """Start scripts while there is room. Return False once there are none left."""
        room = min(self._window - self._active, _ADMIT_AT_ONCE)
        started = 0
        with self._log.reading():
            for job in islice(unstarted, room):
                started += 1
                self._active += 1
                job.number = next(self._counter)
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
            queue = self._queues[request.role]
            key, request = self._keys(request)
            if key in self._waiting:
                self._waiting[key].append(job)
                return
            if (reply := self._stored(key)) is None:
                self._enqueue(job, key, request)
                return
            job.calls.append((key, request, reply))
            queue.note(job.calls[-1])

    def _stored(self, key: bytes) -> Reply | None:
        """Return the logged reply, unless there is none or the call should be made again."""
        reply, again = self._log.reply(key)
        if again and key not in self._deferral.failed:
            self._failed_before.add(key)
            return None
        return None if reply is None or self._budget.is_stale(reply) else reply

    def _enqueue(self, job: Job[Any], key: bytes, request: Request) -> None:
        if (wanted := self._deferral.wanted.get(request.role)) is not None:
            wanted[key] = request
            self._active -= 1
            return
        self._waiting[key] = [job]
        # The earliest trials go first where money may run out, so that it buys whole blocks, and
        # in process, so that a conversation goes on while its earlier turns are still cached.
        queue = self._queues[request.role]
        by_trial = self._budget.limit is not None or queue.model.in_process
        heappush(queue.waiting, (job.number if by_trial else next(self._counter), key, request))

    def _dispatch(self) -> None:
        """Send batches while models have room, unless the run is stopping."""
        while self._stop is None:
            queues = self._queues.values()
            free = [x for x in queues if x.waiting and len(x.pending) < x.model.concurrency]
            if not (free and self._send(min(free, key=lambda queue: queue.waiting[0][0]))):
                break
        # No task has run yet, so what they may cost is on disk before anything is sent.
        self._budget.store()

    def _send(self, queue: _ModelQueue) -> bool:
        """Send the queue's next batch. Return False if the budget covers none of it."""
        model, rank = queue.model, queue.waiting[0][0]
        reservations: list[Reservation] = []
        while queue.waiting and len(reservations) < model.batch_size:
            _, key, request = queue.waiting[0]
            # With nothing else in flight no money will come back, so the cap may be cut to fit.
            alone = not (reservations or self._busy)
            reservation = self._budget.reserve(model, key, request, may_shorten=alone)
            if reservation is None:
                break
            heappop(queue.waiting)
            reservations.append(reservation)
        if not reservations:
            return False
        failed_before = reservations[0].key in self._failed_before
        batch = _PendingBatch(self._budget, reservations, rank, failed_before)
        context = copy_context()
        context.run(CALL_CONTEXT.set, batch)
        requests = [reservation.sent for reservation in reservations]
        task = asyncio.create_task(model.answer(requests), context=context)
        task.add_done_callback(partial(self._on_finish, queue))
        queue.pending[task] = batch
        return True

    def _on_finish(self, queue: _ModelQueue, task: asyncio.Task[list[Reply]]) -> None:
        self._finished.append((queue, task))
        self._wake.set()

    def _commit(self) -> list[Call]:
        """Store the finished calls, and return them for delivery.

        Commit before delivery: a reply that a script has seen must survive a kill.
        """
        finished, self._finished = self._finished, []
        self._wake.clear()
        calls = [call for queue, task in finished for call in self._collect(queue, task)]
        self._budget.store(calls)
        if isinstance(self._stop, IgnoredFormError):
            for queue in self._queues.values():
                self._log.try_again(queue.suspects)
        return calls

    def _collect(self, queue: _ModelQueue, task: asyncio.Task[list[Reply]]) -> Iterator[Call]:
        """Settle a finished batch with the budget, and yield its calls."""
        batch = queue.pending.pop(task)
        for reservation in batch.reservations:
            self._budget.release(reservation)
        if task.cancelled():
            for reservation in batch.reservations:
                self._budget.charge_lost(reservation.model, reservation.max_cost)
        elif isinstance(error := task.exception(), _UnfundedError):
            for reservation in batch.reservations:
                heappush(queue.waiting, (batch.rank, reservation.key, reservation.request))
        elif error:
            self._stop = self._stop or error
        else:
            for reservation, reply in zip(batch.reservations, task.result(), strict=True):
                if call := self._budget.settle(reservation, reply):
                    self._record_outcome(queue, call)
                    yield call
                else:
                    self._stop = self._stop or self._budget.spent_error()

    def _record_outcome(self, queue: _ModelQueue, call: Call) -> None:
        """Note how a call ended, and give up on a model that only fails."""
        key, _, reply = call
        queue.note(call)
        self._failed_before.discard(key)
        if reply.status != "error":
            return
        if self._keeps_failures:
            self._deferral.failed.add(key)
        queue.failures += 1
        if not queue.has_answered and queue.failures >= GIVE_UP_AFTER and self._stop is None:
            self._stop = RunError(
                f"The first {queue.failures} calls to {queue.model.name} all failed: "
                f"{reply.detail.rstrip('.')}. The same command retries them."
            )

    def _deliver(self, calls: list[Call]) -> None:
        for call in calls:
            key, _, reply = call
            for job in self._waiting.pop(key):
                job.calls.append(call)
                self._advance(job, reply)

    async def _cancel_pending(self) -> None:
        tasks = [task for queue in self._queues.values() for task in queue.pending]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        self._commit()


def run_to_end(work: Coroutine[Any, Any, None]) -> None:
    """Run a coroutine as `asyncio.run` does, also where a loop is running, as in a notebook."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass  # Run outside this handler, or every traceback would start with this error.
    else:
        return _run_in_thread(work)
    return asyncio.run(work)


def _run_in_thread(work: Coroutine[Any, Any, None]) -> None:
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
