"""What the runner and a model on the network tell each other, beyond requests and replies.

It stands apart from the backends so that a run in process never loads them.
"""

from collections.abc import Mapping
from contextvars import ContextVar
from typing import Protocol, runtime_checkable

from msgspec import Struct

from paribus.errors import InputError, RunError
from paribus.models.prices import Price
from paribus.records import Model, Reply, Request


class IgnoredFormError(InputError):
    """The server ignores a schema, so its replies to such requests say nothing of the model."""


class QueueFullError(RunError):
    """A batch job was turned down, unbilled, for more tokens than the account may queue."""


class CallContext:
    """The run's view of the call that the current task is making. Outside a run it does nothing."""

    failed_before = False
    """It failed in an earlier run too, so failing again is no sign that the server is down."""

    def lost(self) -> None:
        """Note an attempt that may have been billed, though no reply will say for how much."""

    def renew(self) -> None:
        """Clear a further attempt, or raise if it cannot be paid for."""


CALL_CONTEXT = ContextVar("call_context", default=CallContext())  # noqa: B039 (it has no state)


@runtime_checkable
class Remote(Protocol):
    """A model that is reached over the network, and so may have a price."""

    on_this_machine: bool
    at_provider: bool
    """It is reached at the provider's own address, where list prices hold."""

    def list_price(self) -> Price | None: ...

    def reply_cap(self, request: Request) -> int | None:
        """Return the most tokens that the server will be told it may write."""

    def pin_host(self, served: str) -> None:
        """On resuming, stay with the host behind an earlier reply, where there is a choice."""


class Progress(Struct, frozen=True):
    """How far a batch job has come."""

    ended: bool
    done: int
    total: int


@runtime_checkable
class BatchProvider(Remote, Protocol):
    """A model that also takes calls as batch jobs.

    Call `split`, and then for each part `submit`, store the id, `poll` until it has ended, and
    `collect`. Requests are keyed by their call key in hex. A job's id is all that a later process
    needs.
    """

    name: str
    fingerprint: str

    def split(self, requests: Mapping[str, Request]) -> list[dict[str, Request]]:
        """Split the requests into parts that each fit in one job."""

    async def submit(self, requests: Mapping[str, Request], tag: str) -> str:
        """Start a job for one part from `split`, and return its id."""

    async def find(self, tag: str, size: int, since: float) -> list[str]:
        """Return the ids of the jobs that a `submit` whose reply was lost may have started."""

    async def poll(self, job: str) -> Progress: ...

    async def collect(self, job: str, requests: Mapping[str, Request]) -> dict[str, Reply]:
        """Return the replies that an ended job has a row for. An expired row is an `error`."""

    def raise_if_stopped(self) -> None:
        """Raise if the collected replies show that the server ignores what was asked."""

    async def close(self) -> None: ...


def own_reply_cap(model: Model, request: Request) -> int | None:
    """Return the most tokens that a reply may have before any budget caps it, if that is known."""
    return model.reply_cap(request) if isinstance(model, Remote) else request.sampling.max_tokens
