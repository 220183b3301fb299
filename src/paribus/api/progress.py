"""Progress on standard error: a bar in a terminal, and a line now and then in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

SECONDS_BETWEEN_LINES = 20


@contextmanager
def progress_bar(title: str, total: int, *, shown: bool) -> Iterator[Callable[[int], None]]:
    """Yields a function to call with each number of trials done."""
    console = Console(stderr=True, markup=False, highlight=False, emoji=False)
    if shown and console.is_terminal:
        columns = BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(elapsed_when_finished=True)
        label = TextColumn("{task.description}", markup=False)
        with Progress(label, *columns, console=console, redirect_stdout=False) as bar:
            task = bar.add_task(title, total=total)
            yield lambda count: bar.advance(task, count)
        return

    done, last = 0, time.monotonic()

    def advance(count: int) -> None:
        nonlocal done, last
        done += count
        if shown and (done == total or time.monotonic() - last > SECONDS_BETWEEN_LINES):
            last = time.monotonic()
            console.print(f"{title}: {done:,} of {total:,} trials", soft_wrap=True)

    yield advance
