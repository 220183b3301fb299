"""Advances many scripts at once: merges equal requests, batches them, and logs every reply."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextvars import copy_context
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count, islice
from typing import Any, Generic, TypeVar

from paribus.errors import ParibusError, RunError
from paribus.models.remote import ERRAND, Errand, IgnoredFormError
from paribus.records import Model, Reply, Request, Script, Text, call_key
from paribus.run.purse import Order, Purse
from paribus.store.calls import Call as Call
from paribus.store.calls import CallLog

T = TypeVar("T")

GIVE_UP_AFTER = 32
"""Failed calls to a model that has not answered once."""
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
    """Requests in these roles are noted and not sent, and their scripts are dropped."""

    wanted: dict[str, dict[bytes, Request]]
    failed: set[bytes] = field(default_factory=set)
    """Calls that have had their one try in this run, and whose failure now stands."""


class _UnfundedError(Exception):
    """Another attempt must wait for money."""


@dataclass
class _Flight(Errand):
    purse: Purse
    orders: list[Order]
    rank: int
    failed_before: bool

    def lost(self) -> None:
        for order in self.orders:
            self.purse.write_off(order.model, order.most)
        self.purse.store()

    def renew(self) -> None:
        if self.purse.left < 0 and any(order.most for order in self.orders):
            raise _UnfundedError


@dataclass
class _Lane:
    """One model's queue, lowest rank first."""

    model: Model
    queue: list[tuple[int, bytes, Request]] = field(default_factory=list)
    flying: dict[asyncio.Task[list[Reply]], _Flight] = field(default_factory=dict)
    works: bool = False
    failures: int = 0
    suspects: set[bytes] = field(default_factory=set)
    """Replies that may be the server's fault, if it turns out to ignore schemas."""

    def note(self, call: Call) -> None:
        self.works |= call[2].status != "error"
        if is_suspect(call):
            self.suspects.add(call[0])


def is_suspect(call: Call) -> bool:
    _, request, reply = call
    return reply.status in ("unreadable", "truncated") and not isinstance(request.form, Text)


class Runner:
    """`models` maps each role that a request can have to the model that plays it."""

    def __init__(
        self,
        log: CallLog,
        models: Mapping[str, Model],
        purse: Purse | None = None,
        deferral: Deferral | None = None,
    ) -> None:
        self._log = log
        self._purse = purse or Purse(log)
        self._deferral = deferral or Deferral({})
        self._keeps_failures = deferral is not None
        self._lanes = {role: _Lane(model) for role, model in models.items()}
        self._waiting: dict[bytes, list[Job[Any]]] = {}
        self._failed_before: set[bytes] = set()
        self._active = 0
        self._counter = count()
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
                    if not self._busy:
                        break
                    await self._wake.wait()
                self._deliver(self._commit())
        finally:
            await self._abandon()
        if self._stop:
            raise self._stop
        if any(lane.queue for lane in self._lanes.values()):
            raise self._purse.spent_error()

    @property
    def _busy(self) -> bool:
        return any(lane.flying for lane in self._lanes.values())

    def _admit(self, pending: Iterator[Job[Any]]) -> bool:
        """Start scripts while there is room. False once there are none left."""
        room = min(self._window - self._active, _ADMIT_AT_ONCE)
        started = 0
        with self._log.reading():
            for job in islice(pending, room):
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
            lane = self._lanes[request.role]
            key = call_key(lane.model.fingerprint, request)
            if key in self._waiting:
                self._waiting[key].append(job)
                return
            if (reply := self._stored(key)) is None:
                self._ask(job, key, request)
                return
            job.calls.append((key, request, reply))
            lane.note(job.calls[-1])

    def _stored(self, key: bytes) -> Reply | None:
        reply, again = self._log.reply(key)
        if again and key not in self._deferral.failed:
            self._failed_before.add(key)
            return None
        return None if reply is None or self._purse.is_stale(reply) else reply

    def _ask(self, job: Job[Any], key: bytes, request: Request) -> None:
        if (wanted := self._deferral.wanted.get(request.role)) is not None:
            wanted[key] = request
            self._active -= 1
            return
        self._waiting[key] = [job]
        # The earliest trials go first where money may run out, so that it buys whole blocks, and
        # in process, so that a conversation goes on while its earlier turns are still cached.
        lane = self._lanes[request.role]
        by_trial = self._purse.budget is not None or lane.model.in_process
        heappush(lane.queue, (job.number if by_trial else next(self._counter), key, request))

    def _dispatch(self) -> None:
        """Once the run is stopping nothing new is sent, and what is in flight is still kept."""
        while self._stop is None:
            lanes = self._lanes.values()
            free = [x for x in lanes if x.queue and len(x.flying) < x.model.concurrency]
            if not (free and self._launch(min(free, key=lambda lane: lane.queue[0][0]))):
                break
        # No task has run yet, so what they may cost is on disk before anything is sent.
        self._purse.store()

    def _launch(self, lane: _Lane) -> bool:
        model, rank = lane.model, lane.queue[0][0]
        orders: list[Order] = []
        while lane.queue and len(orders) < model.batch_size:
            order = self._purse.hold(model, *lane.queue[0][1:], last=not (orders or self._busy))
            if order is None:
                break
            heappop(lane.queue)
            orders.append(order)
        if not orders:
            return False
        flight = _Flight(self._purse, orders, rank, orders[0].key in self._failed_before)
        context = copy_context()
        context.run(ERRAND.set, flight)
        task = asyncio.create_task(model.answer([o.sent for o in orders]), context=context)
        task.add_done_callback(self._on_landing(lane))
        lane.flying[task] = flight
        return True

    def _on_landing(self, lane: _Lane) -> Callable[[asyncio.Task[list[Reply]]], None]:
        def land(task: asyncio.Task[list[Reply]]) -> None:
            self._landed.append((lane, task))
            self._wake.set()

        return land

    def _commit(self) -> list[Call]:
        """Commit before delivery: a reply that a script has seen must survive a kill."""
        landed, self._landed = self._landed, []
        self._wake.clear()
        calls = [call for lane, task in landed for call in self._land(lane, task)]
        self._purse.store(calls)
        if isinstance(self._stop, IgnoredFormError):
            for lane in self._lanes.values():
                self._log.try_again(lane.suspects)
        return calls

    def _land(self, lane: _Lane, task: asyncio.Task[list[Reply]]) -> Iterator[Call]:
        flight = lane.flying.pop(task)
        for order in flight.orders:
            self._purse.release(order)
        if task.cancelled():
            for order in flight.orders:
                self._purse.write_off(order.model, order.most)
        elif isinstance(error := task.exception(), _UnfundedError):
            for order in flight.orders:
                heappush(lane.queue, (flight.rank, order.key, order.request))
        elif error:
            self._stop = self._stop or error
        else:
            for order, reply in zip(flight.orders, task.result(), strict=True):
                if call := self._purse.settle(order, reply):
                    self._watch(lane, call)
                    yield call
                else:
                    self._stop = self._stop or self._purse.spent_error()

    def _watch(self, lane: _Lane, call: Call) -> None:
        key, _, reply = call
        lane.note(call)
        self._failed_before.discard(key)
        if reply.status != "error":
            return
        if self._keeps_failures:
            self._deferral.failed.add(key)
        lane.failures += 1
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
