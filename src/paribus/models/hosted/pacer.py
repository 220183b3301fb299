"""Decides when a call may go: the user's limits, and what the server has shown it can take."""

import asyncio
from collections import deque
from time import monotonic

RUN_OF_LIMITS = 4
"""A real limit turns calls away in runs. Slowing down for each stray 429 would stall a study."""


class Pacer:
    """A window of calls that halves at a run of rate limits and widens with each success."""

    def __init__(
        self,
        concurrency: int,
        requests_per_minute: float | None = None,
        tokens_per_minute: float | None = None,
    ) -> None:
        self.window = float(concurrency)
        self._max_window = concurrency
        self._per_request = 60 / requests_per_minute if requests_per_minute else 0.0
        self._per_token = 60 / tokens_per_minute if tokens_per_minute else 0.0
        self._in_flight = 0
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._limits = 0
        self._cut_at = self._held_until = self._next_request = self._next_token = float("-inf")

    @property
    def counts_tokens(self) -> bool:
        return self._per_token > 0

    async def enter(self) -> None:
        """Take a place in the window. A call keeps its place while it waits to try again."""
        if self._in_flight < int(self.window):
            self._in_flight += 1
            return
        turn = asyncio.get_running_loop().create_future()
        self._waiting.append(turn)
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.leave()
            raise

    def leave(self) -> None:
        """Give up a place in the window."""
        self._in_flight -= 1
        self._admit()

    def _admit(self) -> None:
        while self._waiting and self._in_flight < int(self.window):
            turn = self._waiting.popleft()
            if not turn.done():
                self._in_flight += 1
                turn.set_result(None)

    def claim(self, tokens: int) -> float:
        """Return the seconds to wait before an attempt. At zero it may go, and is counted."""
        now = monotonic()
        wait = max(self._held_until, self._next_request, self._next_token) - now
        if wait > 0:
            return wait
        self._next_request = now + self._per_request
        self._next_token = now + tokens * self._per_token
        return 0.0

    def charge(self, tokens: int) -> None:
        """Count tokens that a call used beyond its estimate."""
        self._next_token = max(self._next_token, monotonic()) + tokens * self._per_token

    def succeeded(self) -> None:
        """Widen the window a little after a success."""
        self._limits = 0
        if self.window < self._max_window:
            self.window = min(self.window + 1 / self.window, self._max_window)
            self._admit()

    def limited(self, sent_at: float, wait: float) -> None:
        """Count a rate limit. After a run of them, pause every call and halve the window."""
        self._limits += 1
        if self._limits < RUN_OF_LIMITS:
            return
        now = monotonic()
        self._held_until = max(self._held_until, now + wait)
        # Calls that were already on their way say nothing about the narrower window.
        if sent_at > self._cut_at:
            self._cut_at = now
            self.window = max(self.window / 2, 1.0)
