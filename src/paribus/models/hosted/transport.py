"""Sends calls over HTTP, tries them again, and knows when a run should stop."""

import asyncio
import os
import random
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic
from typing import NoReturn, TypeVar

import aiohttp
from msgspec.structs import replace
from yarl import URL

from paribus.errors import InputError, ParibusError, RunError
from paribus.models.hosted.address import Address
from paribus.models.hosted.failures import Failure, read_failure
from paribus.models.hosted.pacer import Pacer
from paribus.models.remote import CALL_CONTEXT

T = TypeVar("T")
_RESUME = "The same command resumes the run."


@dataclass(frozen=True)
class RetryPolicy:
    """How long to keep trying. Times are in seconds."""

    attempts: int = 6
    first_wait: float = 0.5
    longest_wait: float = 30
    hangs: int = 3
    timeout: float | None = None
    """None adapts it to the replies seen so far."""
    outage: float = 30
    """For a server that has answered, and now takes no connections."""
    limited: float = 600
    """For a server that turns every call away with a rate limit."""
    failed_calls: int = 10
    """This many calls that fail for good, with no success between, stop the run."""


def policy_from_environment() -> RetryPolicy:
    """Return the default policy, with the timeout of PARIBUS_TIMEOUT if that is set."""
    if not (text := os.environ.get("PARIBUS_TIMEOUT")):
        return RetryPolicy()
    with suppress(ValueError):
        if 0 < float(text) < float("inf"):
            return RetryPolicy(timeout=float(text))
    raise InputError(f'PARIBUS_TIMEOUT is "{text}". Set it to a number of seconds, or unset it.')


@dataclass(frozen=True)
class Call:
    """One HTTP request."""

    url: URL
    headers: Mapping[str, str]
    body: bytes | None = None
    """None makes it a GET."""
    tokens: int = 0
    timeout: float | None = None
    repeatable: bool = True
    """False where a lost reply may hide a success that must not happen twice."""


class Transport:
    """One model's HTTP session, with its retries and the error that has stopped it, if any."""

    def __init__(self, name: str, address: Address, pacer: Pacer, policy: RetryPolicy) -> None:
        self.pacer = pacer
        self.policy = policy
        self.retries: Counter[str] = Counter()
        """Attempts repeated so far, by the kind of failure."""
        self._name = name
        self._address = address
        self._session: aiohttp.ClientSession | None = None
        self._stopping = asyncio.Event()
        self._stopped: ParibusError | None = None
        self._successes = 0
        self._failed_calls = 0
        self._slowest = 0.0
        self._last_success = float("-inf")

    async def send(self, call: Call, read: Callable[[bytes], T | Failure]) -> T | Failure:
        """Send a call, and return what `read` makes of the reply or else the last failure."""
        await self.pacer.enter()
        try:
            return await self._send_with_retries(call, read)
        finally:
            self.pacer.leave()

    async def _send_with_retries(
        self, call: Call, read: Callable[[bytes], T | Failure]
    ) -> T | Failure:
        tries: Counter[str] | None = None
        began = monotonic()
        while True:
            while not self._stopped and (wait := self.pacer.claim(call.tokens)):
                await self._sleep(wait)
            self.raise_if_stopped()
            if tries:
                CALL_CONTEXT.get().renew()
            sent_at = monotonic()
            result = await self._attempt(call, read, tries["hung"] if tries else 0)
            if not isinstance(result, Failure):
                self._succeeded(sent_at)
                return result
            result = replace(result, detail=self._address.hide(result.detail))
            if result.lost:
                CALL_CONTEXT.get().lost()
            self._stop_if_fatal(result)
            tries = tries or Counter()
            tries[result.kind] += 1
            if not self._worth_retrying(call, result, tries, began):
                return result
            self.retries[result.kind] += 1
            await self._sleep(self._wait(result, tries[result.kind], sent_at))

    async def _attempt(
        self, call: Call, read: Callable[[bytes], T | Failure], hangs: int
    ) -> T | Failure:
        if self._session is None:
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0),
                timeout=aiohttp.ClientTimeout(total=None, sock_connect=10),
                cookie_jar=aiohttp.DummyCookieJar(),
            )
        seconds = call.timeout or self._timeout(hangs)
        try:
            async with (
                asyncio.timeout(seconds),
                self._session.request(
                    "GET" if call.body is None else "POST",
                    call.url,
                    data=call.body,
                    headers=call.headers,
                    proxy=self._address.proxy,
                    allow_redirects=False,
                ) as response,
            ):
                body = await response.read()
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            return Failure("unreachable", str(error))
        except TimeoutError:
            return Failure("hung", f"no reply within {seconds:g} seconds", lost=True)
        except (aiohttp.ClientError, OSError) as error:
            detail = f"the connection failed: {type(error).__name__}: {error}"
            return Failure("transient", detail, lost=True)
        if not 200 <= response.status < 300:
            return read_failure(response.status, body, response.headers)
        try:
            return read(body)
        except ValueError as error:
            start = self._address.hide(body.decode(errors="replace"))[:120]
            detail = f"the reply is not of this API's shape ({error}): {start}"
            return Failure("transient", detail, lost=True)

    def _timeout(self, hangs: int) -> float:
        if self.policy.timeout:
            return self.policy.timeout
        # Generous, because cutting off slow replies would favour short ones.
        usual = max(30.0, 10 * self._slowest) if self._successes >= 20 else 300.0
        return min(usual * 4.0**hangs, max(900.0, usual))

    def _succeeded(self, sent_at: float) -> None:
        self._last_success = monotonic()
        self._slowest = max(self._slowest, self._last_success - sent_at)
        self._successes += 1
        self._failed_calls = 0
        self.pacer.succeeded()

    def _worth_retrying(
        self, call: Call, failure: Failure, tries: Counter[str], began: float
    ) -> bool:
        policy = self.policy
        silence = monotonic() - max(began, self._last_success)
        if failure.kind == "limited":
            if silence + (failure.wait or 0) > policy.limited:
                asked = f" and asks for a wait of {failure.wait:.0f} s" if failure.wait else ""
                self._halt(f"the server keeps to a rate limit{asked}", failure, "Try again later.")
            return tries["limited"] < 10 * policy.attempts
        if failure.kind == "unreachable":
            is_down = silence > policy.outage if self._successes else tries["unreachable"] >= 3
            if is_down:
                hint = "Check the address, and that the server is running."
                self._halt("the server cannot be reached", failure, hint)
            return True
        if not call.repeatable:
            return False
        if failure.kind == "hung":
            if tries["hung"] >= 2 and not (self._successes or CALL_CONTEXT.get().failed_before):
                hint = "If it is only slow, lower --concurrency or raise PARIBUS_TIMEOUT."
                self._halt("the server takes calls and answers none", failure, hint)
            return tries["hung"] < policy.hangs
        return failure.kind == "transient" and tries["transient"] < policy.attempts

    def _wait(self, failure: Failure, count: int, sent_at: float) -> float:
        backoff = min(self.policy.first_wait * 2.0 ** (count - 1), self.policy.longest_wait)
        if failure.wait is None:
            wait = backoff * random.uniform(0.5, 1)
        else:
            # A server that keeps saying "0" still gets a growing pause.
            wait = max(min(failure.wait, self.policy.limited), backoff / 16)
        if failure.kind == "limited":
            self.pacer.limited(sent_at, wait)
        return wait

    async def _sleep(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._stopping.wait()

    def _stop_if_fatal(self, failure: Failure) -> None:
        """Stop the run at a failure that every call would meet."""
        if failure.kind == "quota":
            self._halt("the quota or credit is spent", failure, "Add credit or raise the limit.")
        if failure.kind == "key":
            self._halt("the server denied access", failure, self._key_hint())
        if failure.kind == "not_found":
            self.reject("the server has no such model or path", failure, "Check the name and URL.")
        if failure.kind == "moved":
            hint = 'Paribus follows no redirects, so give the final address after "@".'
            self.reject("the server sends calls elsewhere", failure, hint)

    def count_failed_call(self, failure: Failure) -> None:
        """Count a call that failed for good, and stop the run after too many in a row."""
        if CALL_CONTEXT.get().failed_before:
            return
        self._failed_calls += 1
        if self._failed_calls >= self.policy.failed_calls:
            cause = f"{self._failed_calls} calls in a row have failed"
            if failure.kind == "rejected":
                self.reject(cause, failure, "Change what the server objects to.")
            self._halt(cause, failure, "Check the server.")

    def _key_hint(self) -> str:
        if variables := self._address.key_variables:
            return f"{'Check the key in' if self._address.key else 'Set'} {variables[0]}."
        return 'No key goes to this address unless you name its variable, as in "@URL#MY_API_KEY".'

    def _halt(self, cause: str, failure: Failure, hint: str) -> NoReturn:
        """Stop the run with a RunError, which a later attempt may get past."""
        self.stop(RunError(f"{self._name}: {cause} ({failure.detail}). {hint} {_RESUME}"))

    def reject(
        self, cause: str, failure: Failure, hint: str, kind: type[InputError] = InputError
    ) -> NoReturn:
        """Stop the run with an InputError, for what the user has to change."""
        self.stop(kind(f"{self._name}: {cause} ({failure.detail}). {hint}"))

    def raise_if_stopped(self) -> None:
        if self._stopped:
            raise self._stopped

    def stop(self, error: ParibusError) -> NoReturn:
        """Raise, here and in every call not yet sent. Calls on the wire still get their replies."""
        self._stopped = self._stopped or error
        self._stopping.set()
        raise self._stopped

    async def close(self) -> None:
        session, self._session = self._session, None
        self._stopped, self._stopping, self._failed_calls = None, asyncio.Event(), 0
        if session is not None:
            await session.close()
