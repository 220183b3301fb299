"""Counts what a study spends, and keeps it within a budget.

Before a call goes out, the most that it could cost is set aside, and that sum is stored. A call
whose reply never comes, through a kill or a dropped connection, is counted at that much.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from paribus.errors import RunError, warn
from paribus.models.prices import cost, dollars, most_cost
from paribus.models.remote import Remote
from paribus.models.tariffs import Tariff
from paribus.records import Model, Reply, Request
from paribus.results import Results
from paribus.store.calls import Call, CallLog
from paribus.store.ledger import Charge

REPLY_CAP = 4096
"""Tokens. A reply with no cap could cost anything, so under a budget it gets one."""
LEAST_CAP = 64
CUT = "cut by --budget-cap "


class BudgetSpentError(RunError):
    """`results` holds what the finished blocks show."""

    results = Results([])


class Order(NamedTuple):
    """A call that is cleared to go."""

    key: bytes
    request: Request
    model: str
    most: float = 0.0
    cap: int | None = None
    """The budget's own cap, which is sent and is no part of the call's key."""
    batch: bool = False
    lowered: bool = False
    """The cap was cut down to fit the last of the money."""

    @property
    def sent(self) -> Request:
        if self.cap is None:
            return self.request
        return replace(self.request, sampling=replace(self.request.sampling, max_tokens=self.cap))


class Purse:
    """`tariffs` is by fingerprint. Under a budget, each of them has a price."""

    def __init__(
        self,
        log: CallLog,
        tariffs: Mapping[str, Tariff] | None = None,
        budget: float | None = None,
        cap: int | None = None,
    ) -> None:
        self.budget, self._cap = budget, cap or REPLY_CAP
        self._log, self._tariffs = log, tariffs or {}
        self._charges: list[Charge] = []
        self._dearest: dict[str, float] = {}  # By model, of the calls that broke their bound.
        self._in_flight = self._stored = 0.0
        self.spent = self.doubtful = 0.0
        self.unpriced = 0
        self.awaited = ""
        if left := log.ledger.in_flight():
            with log.transaction():
                log.ledger.charge([Charge(None, "", most=left)])
                log.ledger.set_in_flight(0)
        for tally in log.ledger.tallies():
            self._count(cost(tally.usage, self.tariff(tally.model).price), tally.most, tally.calls)
        self.in_jobs = sum(job.most for job in log.ledger.jobs() if job.state != "closed")
        if budget is not None and self.unpriced:
            warn(f"The budget leaves out {self.unpriced:,} earlier calls whose cost is unknown.")

    def tariff(self, fingerprint: str) -> Tariff:
        return self._tariffs.get(fingerprint) or Tariff()

    @property
    def left(self) -> float:
        budget = float("inf") if self.budget is None else self.budget
        return budget - self.spent - self.doubtful - self._in_flight - self.in_jobs

    def status(self) -> str:
        """For the progress bar."""
        said = f"{'over ' * bool(self.unpriced)}{dollars(self.spent)} spent" if self.spent else ""
        if self.budget is not None:
            said = f"{dollars(self.spent + self.doubtful)} of {dollars(self.budget)} spent"
        return ", ".join(filter(None, (said, self.awaited)))

    def order(self, model: Model, key: bytes, request: Request, cap: int | None = None) -> Order:
        """What the call would take. Nothing is set aside yet."""
        tariff, cap = self.tariff(model.fingerprint), cap or self._cap
        if self.budget is None or not (tariff.paid and tariff.price):
            return Order(key, request, model.fingerprint, batch=tariff.batch)
        own = model.reply_cap(request) if isinstance(model, Remote) else request.sampling.max_tokens
        most = most_cost(request, tariff.price, own or cap, batch=tariff.batch)
        most = max(most, self._dearest.get(model.fingerprint, 0.0))
        needed = own is None and tariff.price.output > 0
        return Order(
            key,
            request,
            model.fingerprint,
            most,
            cap if needed else None,
            tariff.batch,
            cap < self._cap,
        )

    def hold(self, model: Model, key: bytes, request: Request, *, last: bool) -> Order | None:
        """Set money aside, if there is enough. The `last` of it may go on a shorter reply."""
        order = self.order(model, key, request)
        while last and order.most > self.left and order.cap and order.cap > LEAST_CAP:
            order = self.order(model, key, request, order.cap // 2)
        if order.most and order.most > self.left:
            return None
        self._in_flight += order.most
        return order

    def release(self, order: Order) -> None:
        # Rounding must not leave a crumb, which the next run would take for a lost call.
        left = self._in_flight - order.most
        self._in_flight = left if left > 1e-12 else 0.0

    def write_off(self, model: str, most: float) -> None:
        if most:
            self.doubtful += most
            self._charges.append(Charge(None, model, most=most))

    def settle(self, order: Order, reply: Reply) -> Call | None:
        """Count a reply. None if it is of no use, having been cut to fit the last of the money."""
        tariff = self.tariff(order.model)
        paid = cost(reply.usage, tariff.price, batch=order.batch)
        if reply.usage and reply.usage.cost != paid:
            reply = replace(reply, usage=replace(reply.usage, cost=paid))
        turned_away = reply.status in ("error", "blocked", "too_long") and not reply.served
        if reply.usage or (not turned_away and (reply.served or tariff.paid)):
            most = order.most if paid is None and order.most else None
            self._charges.append(Charge(order.key, order.model, reply.served, reply.usage, most))
            self._count(paid, most or 0, 1)
        if paid and self.budget is not None and 0 < order.most < paid:
            self._dearest[order.model] = max(paid, self._dearest.get(order.model, 0.0))
            warn(
                "A call cost more than its price and its cap allow, so the budget may be passed "
                "by the calls in flight. Check --price, and that the server keeps to max_tokens."
            )
        if order.cap and reply.status == "truncated":
            if order.lowered:
                return None
            reply = replace(reply, detail=f"{CUT}{order.cap}")
        return order.key, order.request, reply

    def is_stale(self, reply: Reply) -> bool:
        """A reply that a budget cut short is asked for again once it would have more room."""
        if not reply.detail.startswith(CUT):
            return False
        return self.budget is None or self._cap > int(reply.detail.removeprefix(CUT))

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
        parts = [f"{dollars(self.spent)} is spent"]
        if self.doubtful:
            parts.append(f"up to {dollars(self.doubtful)} went on calls that gave no bill")
        if self.in_jobs > 1e-12:
            parts.append(f"{dollars(self.in_jobs)} is set aside for batch jobs")
        return BudgetSpentError(
            f"The budget of {dollars(self.budget or 0)} ends the run: "
            f"{', '.join(parts)}, and {why}. What was paid for is kept, and the same command with "
            "a larger --budget resumes."
        )

    def _count(self, paid: float | None, most: float, calls: int) -> None:
        self.spent += paid or 0
        self.doubtful += most
        self.unpriced += calls if paid is None and not most else 0
