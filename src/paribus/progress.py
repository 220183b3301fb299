"""Progress on standard error: a bar in a terminal, and a line now and then in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeRemainingColumn
from rich.progress import Progress as Bar

SECONDS_BETWEEN_LINES = 20
Progress = Callable[[str, int, str], AbstractContextManager[Callable[[int], None]]]
"""From a title, a total and a noun to a function that is told of each number done."""


@contextmanager
def progress_bar(
    title: str, total: int, noun: str = "trials", *, shown: bool, status: Callable[[], str] = str
) -> Iterator[Callable[[int], None]]:
    """Show progress, and yield a function to call with each number done. `status` adds words."""
    console = Console(stderr=True, markup=False, highlight=False, emoji=False)
    bar = None
    if shown and console.is_terminal:
        bar = Bar(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            TimeRemainingColumn(elapsed_when_finished=True),
            TextColumn("{task.fields[status]}", markup=False),
            console=console,
            redirect_stdout=False,
        )
    done, last, said = 0, time.monotonic(), ""

    def write() -> None:
        nonlocal last, said
        line = ", ".join(filter(None, (f"{title}: {done:,} of {total:,} {noun}", status())))
        if line != said:
            console.print(line, soft_wrap=True)
        last, said = time.monotonic(), line

    def advance(count: int) -> None:
        nonlocal done
        done += count
        if bar:
            bar.update(task, advance=count, status=status())
        elif shown and (done == total or time.monotonic() - last > SECONDS_BETWEEN_LINES):
            write()

    if bar is None:
        yield advance
        return
    with bar:
        task = bar.add_task(title, total=total, status=status())
        try:
            yield advance
        finally:
            advance(0)
