"""Runs or wraps a script without the runner, and so without a model."""

from collections.abc import Callable
from typing import TypeVar

from paribus.records import Reply, Request, Script
from paribus.run.identity import Keys, Models
from paribus.store.calls import Call, CallLog

T = TypeVar("T")
Answer = Callable[[Request], Call | None]


def drive(script: Script[T], answer: Answer) -> tuple[T, list[Call]] | None:
    """Run a script to its end, and return its result and its calls. None if a reply is missing."""
    calls: list[Call] = []
    try:
        request = next(script)
        while call := answer(request):
            calls.append(call)
            request = script.send(call[2])
    except StopIteration as end:
        return end.value, calls
    return None


def from_log(log: CallLog, models: Models) -> Answer:
    """Return an answer that replays stored calls. One that failed stands as it is."""
    keys = Keys(log, models)

    def answer(request: Request) -> Call | None:
        key, request = keys(request)
        reply, again = log.reply(key)
        if reply is None or (again and reply.status != "error"):
            return None
        return key, request, reply

    return answer


def intercept(script: Script[T], answer: Callable[[Request], Script[Reply]]) -> Script[T]:
    """Put a script in place of each call to the audited model. Judges stay blind to it."""
    try:
        request = next(script)
        while True:
            reply = (yield from answer(request)) if request.role == "subject" else (yield request)
            request = script.send(reply)
    except StopIteration as end:
        result: T = end.value
        return result
