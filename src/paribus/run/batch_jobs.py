"""Sends calls as a provider's batch jobs, and takes those jobs up again after a kill."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from uuid import uuid4

from paribus.errors import InputError, RunError, warn
from paribus.models.remote import BatchProvider, IgnoredFormError, QueueFullError
from paribus.records import Model, Reply, Request
from paribus.run.budget import Budget, Reservation
from paribus.run.runner import is_suspect
from paribus.store.calls import Call, CallLog
from paribus.store.ledger import BatchJob

FIRST_POLL, LONGEST_POLL = 0.2, 60.0
MAX_ROUND_CALLS = 200_000
"""A round's requests are held in memory, so a larger run takes more rounds."""
MIN_ROUND_CALLS = 100
_NO_RESULT = Reply("error", detail="the batch job gave no result for this call")


class Batcher:
    """A study's batch jobs, from submission to stored replies.

    `tick` is called now and then during a wait, when the budget's status may have changed.
    """

    def __init__(
        self, log: CallLog, budget: Budget, models: Mapping[str, Model], tick: Callable[[], None]
    ) -> None:
        self._log, self._budget, self._tick = log, budget, tick
        self._models = {model.fingerprint: model for model in models.values()}
        self.failed: set[bytes] = set()
        self.round_calls = MAX_ROUND_CALLS

    def open_jobs(self) -> list[BatchJob]:
        """Return the jobs of these models whose replies are not yet stored."""
        jobs = self._log.ledger.jobs()
        return [job for job in jobs if job.state != "closed" and job.model in self._models]

    async def submit(self, model: Model, wanted: Mapping[bytes, Request]) -> int:
        """Start jobs for as many of the first requests as the budget allows, and say how many."""
        reservations: dict[str, Reservation] = {}
        left = self._budget.left
        for key, request in wanted.items():
            reservation = self._budget.quote(model, key, request)
            left -= reservation.max_cost
            if reservation.max_cost and left < 0:
                break
            reservations[key.hex()] = reservation
        provider = self._provider(model.fingerprint)
        requests = {key: reservation.sent for key, reservation in reservations.items()}
        for part in provider.split(requests):
            await self._start(provider, part, [reservations[key] for key in part])
        return len(reservations)

    async def _start(
        self, provider: BatchProvider, part: dict[str, Request], reservations: Sequence[Reservation]
    ) -> None:
        max_cost = sum(reservation.max_cost for reservation in reservations)
        cap = next((reservation.cap for reservation in reservations if reservation.cap), None)
        job = BatchJob(uuid4().hex, provider.fingerprint, None, "open", time.time(), max_cost, cap)
        requests = {reservation.key.hex(): reservation.request for reservation in reservations}
        # The intent comes first, so that a kill before the id is heard leaves a trail to the job.
        with self._log.transaction(durable=True):
            self._log.ledger.add_job(job, requests)
        self._budget.in_jobs += max_cost
        try:
            self._update(job._replace(id=await provider.submit(part, job.tag)))
        except InputError:
            self._close(job)
            raise

    async def finish(self) -> None:
        """Wait for every open job of these models, and store the replies."""
        for job in self.open_jobs():
            if job.id is None:
                await self._recover_id(job)
        wait = FIRST_POLL
        while jobs := self.open_jobs():
            counts = [await self._poll(job) for job in jobs]
            if self.open_jobs():
                done, total = map(sum, zip(*counts, strict=True))
                self._budget.awaited = f"{done:,} of {total:,} calls done in batch jobs"
                self._tick()
                await asyncio.sleep(wait)
                wait = min(1.5 * wait, LONGEST_POLL)
        self._budget.awaited = ""

    async def _recover_id(self, job: BatchJob) -> None:
        """Look at the provider for a job whose id was lost, and close the job if that fails."""
        provider, size = self._provider(job.model), len(self._log.ledger.job_requests(job))
        known = {other.id for other in self._log.ledger.jobs()}
        try:
            found = [x for x in await provider.find(job.tag, size, job.made) if x not in known]
        except InputError:
            await provider.close()  # A server that lists no jobs may still run them.
        else:
            if len(found) == 1:
                return self._update(job._replace(id=found[0], state="guessed"))
            if not found:
                return self._close(job)
        when = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(job.made))
        warn(
            f"A batch job of {size:,} calls to {provider.name} may have started at {when}, and its "
            "id is lost. The calls are made again, so cancel that job at the provider."
        )
        return self._close(job, lost=True)

    async def _poll(self, job: BatchJob) -> tuple[int, int]:
        """Store a job's replies if it has ended. Return its calls done and in all."""
        assert job.id
        provider = self._provider(job.model)
        try:
            progress = await provider.poll(job.id)
            if not progress.ended:
                return progress.done, progress.total
            requests = self._log.ledger.job_requests(job)
            replies = await provider.collect(job.id, requests)
        except QueueFullError:
            self._close(job)
            if len(requests) <= MIN_ROUND_CALLS:
                raise
            self.round_calls = min(self.round_calls, max(len(requests) // 2, MIN_ROUND_CALLS))
            return 0, 0
        except InputError as error:
            await provider.close()
            if job.state == "missing":
                warn(f"Batch job {job.id} is still not found, so its calls are made again.")
                self._close(job, lost=True)
                return 0, 0
            self._update(job._replace(state="missing"))
            raise RunError(
                f"Batch job {job.id} was not found. Use the key that started it; if it is missing "
                f"again, the same command gives it up. {error}"
            ) from None
        self._store_replies(job, requests, replies)
        return progress.total, progress.total

    def _store_replies(
        self, job: BatchJob, requests: Mapping[str, Request], replies: Mapping[str, Reply]
    ) -> None:
        calls: list[Call] = []
        for key, request in requests.items():
            # A job that was taken for ours by its size and time may be somebody else's.
            if job.state == "guessed" and key not in replies:
                continue
            reservation = self._reservation(job, bytes.fromhex(key), request, len(requests))
            if call := self._budget.settle(reservation, replies.get(key, _NO_RESULT)):
                calls.append(call)
        with self._log.transaction():
            self._budget.store(calls)
            self._close(job)
        if failures := [(key, reply) for key, _, reply in calls if reply.status == "error"]:
            self.failed.update(key for key, _ in failures)
            warn(f"{len(failures):,} calls failed in batch job {job.id}: {failures[0][1].detail}")
        try:
            self._provider(job.model).raise_if_stopped()
        except IgnoredFormError:
            self._log.try_again(call[0] for call in calls if is_suspect(call))
            raise

    def _reservation(self, job: BatchJob, key: bytes, request: Request, size: int) -> Reservation:
        """Rebuild a call's reservation as it was when the job started, under any options."""
        model = self._models[job.model]
        reservation = self._budget.quote(model, key, request)
        uncapped = self._provider(job.model).reply_cap(request) is None
        max_cost = reservation.max_cost or job.max_cost / size
        cap = job.cap if uncapped else None
        return reservation._replace(max_cost=max_cost, cap=cap, batch=True)

    def _provider(self, fingerprint: str) -> BatchProvider:
        model = self._models[fingerprint]
        assert isinstance(model, BatchProvider)
        return model

    def _update(self, job: BatchJob) -> None:
        with self._log.transaction(durable=True):
            self._log.ledger.update_job(job)

    def _close(self, job: BatchJob, *, lost: bool = False) -> None:
        self._budget.in_jobs -= job.max_cost
        if lost:
            self._budget.charge_lost(job.model, job.max_cost)
        with self._log.transaction():
            self._budget.store()
            self._log.ledger.update_job(job._replace(state="closed"))
