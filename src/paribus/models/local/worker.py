"""Runs blocking work off the event loop, quietly, and stops it when the caller is cancelled."""

import asyncio
import logging
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


class Stopped(BaseException):
    """The end of cancelled work. Like KeyboardInterrupt, it passes `except Exception`."""


class Worker:
    """A thread that runs one job at a time. A job calls `checkpoint` wherever it can stop."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._stop = threading.Event()

    def checkpoint(self, *_: object) -> None:
        """Raise Stopped if the current job was cancelled. It also serves as a torch hook."""
        if self._stop.is_set():
            raise Stopped

    async def run(self, job: Callable[[], T]) -> T:
        """Run a job in a thread, and stop it at its next checkpoint if the caller is cancelled."""
        stop = threading.Event()

        def work() -> T:
            # A cancelled job may still be unwinding, and has its own flag until it is done.
            with self._turn:
                self._stop = stop
                try:
                    self.checkpoint()
                    return job()
                finally:
                    # Activations are read between jobs, and must not meet this one's flag.
                    self._stop = threading.Event()

        try:
            return await asyncio.to_thread(work)
        except BaseException:
            stop.set()
            raise


@contextmanager
def quiet() -> Iterator[None]:
    """Silence transformers for a while, and leave the host program's settings as they were."""
    from transformers.utils import logging as hf_logging

    logger = logging.getLogger("transformers")
    level, bars = logger.level, hf_logging.is_progress_bar_enabled()
    logger.setLevel(logging.CRITICAL)
    hf_logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)
        if bars:
            hf_logging.enable_progress_bar()  # type: ignore[no-untyped-call]


def first_line(error: BaseException) -> str:
    """Return a library's error in one line, to be quoted inside ours."""
    lines = str(error).strip().splitlines()
    return lines[0][:240].rstrip(". ") if lines else type(error).__name__
