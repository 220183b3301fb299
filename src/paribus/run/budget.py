"""Counts what a study spends, and keeps it within a budget.

Before a call goes out, the most that it could cost is set aside, and that sum is stored. A call
whose reply never comes, through a kill or a dropped connection, is counted at that much.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from paribus.errors import RunError, warn
from paribus.models.prices import Pricing, cost, cost_bound, dollars
from paribus.models.remote import own_reply_cap
from paribus.records import Model, Reply, Request
from paribus.results import Results
from paribus.store.calls import Call, CallLog
from paribus.store.ledger import Charge

REPLY_CAP = 4096
"""Tokens. A reply with no cap could cost anything, so under a budget it gets one."""
MIN_CAP = 64


class BudgetSpentError(RunError):
    """The budget ended the run. `results` holds what the finished blocks show."""

    results = Results([])


class Reservation(NamedTuple):
    """A call, with the most that it could cost."""

    key: bytes
    request: Request
    model: str
    """Its fingerprint."""
    max_cost: float = 0.0
    cap: int | None = None
    """The budget's own cap, which is sent and is no part of the call's key."""
    batch: bool = False
    """It goes in a batch job, at half the price."""
    shortened: bool = False
    """The cap was cut down to fit the last of the money."""

    @property
    def sent(self) -> Request:
        """The request as it is sent, with the budget's cap."""
        if self.cap is None:
            return self.request
        return replace(self.request, sampling=replace(self.request.sampling, max_tokens=self.cap))


class Budget:
    """A study's spending so far, and its limit in dollars if it has one.

    `prices` is keyed by the models' fingerprints. Under a limit, each model has a price.
    """

    def __init__(
        self,
        log: CallLog,
        prices: Mapping[str, Pricing] | None = None,
        limit: float | None = None,
        cap: int | None = None,
    ) -> None:
        self.limit, self._cap = limit, cap or REPLY_CAP
        self._log, self._prices = log, prices or {}
        self._charges: list[Charge] = []
        self._highest_cost: dict[str, float] = {}  # By model, of the calls that broke their bound.
        self._in_flight = self._stored = 0.0
        self.spent = 0.0
        self.unbilled = 0.0
        """The most that the calls which gave no bill could have cost."""
        self.unpriced = 0
        """How many calls have an unknown cost, with no bound on it."""
        self.awaited = ""
        """The progress of batch jobs, for `status`."""
        # What the last run had in flight when it ended may have been billed.
        if lost := log.ledger.in_flight():
            with log.transaction():
                log.ledger.charge([Charge(None, "", max_cost=lost)])
                log.ledger.set_in_flight(0)
        for tally in log.ledger.tallies():
            paid = cost(tally.usage, self.pricing(tally.model).price)
            self._count(paid, tally.max_cost, tally.calls)
        self.in_jobs = sum(job.max_cost for job in log.ledger.jobs() if job.state != "closed")
        """What is set aside for open batch jobs."""
        if limit is not None and self.unpriced:
            warn(f"The budget leaves out {self.unpriced:,} earlier calls whose cost is unknown.")

    def pricing(self, fingerprint: str) -> Pricing:
        return self._prices.get(fingerprint) or Pricing()

    @property
    def left(self) -> float:
        """The dollars that are neither spent nor set aside."""
        limit = float("inf") if self.limit is None else self.limit
        return limit - self.spent - self.unbilled - self._in_flight - self.in_jobs

    def status(self) -> str:
        """Describe the spending and any batch jobs, for the progress bar."""
        parts = []
        if self.limit is not None:
            parts.append(f"{dollars(self.spent + self.unbilled)} of {dollars(self.limit)} spent")
        elif self.spent:
            over = "over " if self.unpriced else ""
            parts.append(f"{over}{dollars(self.spent)} spent")
        if self.awaited:
            parts.append(self.awaited)
        return ", ".join(parts)

    def quote(
        self, model: Model, key: bytes, request: Request, cap: int | None = None
    ) -> Reservation:
        """Return the reservation that a call would need, without setting anything aside."""
        pricing, cap = self.pricing(model.fingerprint), cap or self._cap
        if self.limit is None or not (pricing.paid and pricing.price):
            return Reservation(key, request, model.fingerprint, batch=pricing.batch)
        own_cap = own_reply_cap(model, request)
        max_cost = cost_bound(request, pricing.price, own_cap or cap, batch=pricing.batch)
        max_cost = max(max_cost, self._highest_cost.get(model.fingerprint, 0.0))
        needs_cap = own_cap is None and pricing.price.output > 0
        return Reservation(
            key,
            request,
            model.fingerprint,
            max_cost,
            cap=cap if needs_cap else None,
            batch=pricing.batch,
            shortened=cap < self._cap,
        )

    def reserve(
        self, model: Model, key: bytes, request: Request, *, may_shorten: bool
    ) -> Reservation | None:
        """Set money aside, if there is enough. `may_shorten` lowers the cap to fit."""
        reservation = self.quote(model, key, request)
        while (
            may_shorten
            and reservation.max_cost > self.left
            and reservation.cap
            and reservation.cap > MIN_CAP
        ):
            reservation = self.quote(model, key, request, reservation.cap // 2)
        if reservation.max_cost and reservation.max_cost > self.left:
            return None
        self._in_flight += reservation.max_cost
        return reservation

    def release(self, reservation: Reservation) -> None:
        """Give back what was set aside for a call that is no longer in flight."""
        # Rounding must not leave a remainder, which the next run would take for a lost call.
        left = self._in_flight - reservation.max_cost
        self._in_flight = left if left > 1e-12 else 0.0

    def charge_lost(self, model: str, max_cost: float) -> None:
        """Count an attempt that gave no bill at the most that it could have cost."""
        if max_cost:
            self.unbilled += max_cost
            self._charges.append(Charge(None, model, max_cost=max_cost))

    def settle(self, reservation: Reservation, reply: Reply) -> Call | None:
        """Charge for a reply, and return its call.

        The result is None for a reply that was cut to fit the last of the money, which is of no
        use.
        """
        pricing = self.pricing(reservation.model)
        paid = cost(reply.usage, pricing.price, batch=reservation.batch)
        if reply.usage and reply.usage.cost != paid:
            reply = replace(reply, usage=replace(reply.usage, cost=paid))
        turned_away = reply.status in ("error", "blocked", "too_long") and not reply.served
        if reply.usage or (not turned_away and (reply.served or pricing.paid)):
            max_cost = reservation.max_cost if paid is None and reservation.max_cost else None
            self._charges.append(
                Charge(reservation.key, reservation.model, reply.served, reply.usage, max_cost)
            )
            self._count(paid, max_cost or 0, 1)
        if paid and self.limit is not None and 0 < reservation.max_cost < paid:
            self._highest_cost[reservation.model] = max(
                paid, self._highest_cost.get(reservation.model, 0.0)
            )
            warn(
                "A call cost more than its price and its cap allow, so the budget may be passed "
                "by the calls in flight. Check --price, and that the server keeps to max_tokens."
            )
        if reservation.cap and reply.status == "truncated":
            if reservation.shortened:
                return None
            cap = reservation.cap
            reply = replace(reply, detail=f"cut by --budget-cap {cap}", budget_cap=cap)
        return reservation.key, reservation.request, reply

    def is_stale(self, reply: Reply) -> bool:
        """Say whether a reply that a budget cut short would now have more room."""
        if reply.budget_cap is None:
            return False
        return self.limit is None or self._cap > reply.budget_cap

    def store(self, calls: Sequence[Call] = ()) -> None:
        """Commit replies, with their charges and what is still set aside."""
        if not (calls or self._charges or self._in_flight != self._stored):
            return
        with self._log.transaction():
            self._log.ledger.charge(self._charges)
            if self._in_flight != self._stored:
                self._log.ledger.set_in_flight(self._in_flight)
            self._log.save(calls)
        self._charges, self._stored = [], self._in_flight

    def spent_error(self, why: str = "the next call could pass it") -> BudgetSpentError:
        """Return the error that ends the run, saying where the money went."""
        parts = [f"{dollars(self.spent)} is spent"]
        if self.unbilled:
            parts.append(f"up to {dollars(self.unbilled)} went on calls that gave no bill")
        if self.in_jobs > 1e-12:
            parts.append(f"{dollars(self.in_jobs)} is set aside for batch jobs")
        return BudgetSpentError(
            f"The budget of {dollars(self.limit or 0)} ends the run: "
            f"{', '.join(parts)}, and {why}. What was paid for is kept, and the same command with "
            "a larger --budget resumes."
        )

    def _count(self, paid: float | None, max_cost: float, calls: int) -> None:
        self.spent += paid or 0
        self.unbilled += max_cost
        if paid is None and not max_cost:
            self.unpriced += calls
