"""Puts many cases to a judge outside an audit, as `grade`, `verify` and `corpus` do."""

import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

from paribus.errors import InputError, RunError
from paribus.grade.judge import check_judge
from paribus.models.prices import Pricing
from paribus.progress import progress_bar
from paribus.records import Model, Script
from paribus.run.budget import Budget
from paribus.run.identity import Models
from paribus.run.options import RunOptions, checked
from paribus.run.prepare import opener
from paribus.run.pricing import settle_prices
from paribus.run.runner import Job, Runner, run_to_end
from paribus.store.calls import Call, CallLog

T = TypeVar("T")


@dataclass(frozen=True)
class Judge:
    model: Model
    prices: Mapping[str, Pricing]
    options: RunOptions


@dataclass(frozen=True)
class Judged(Generic[T]):
    """What one script returned."""

    result: T
    keys: list[bytes]
    """Of its calls, in the call log."""
    error: str | None
    """Why one of them failed, if any did."""


def open_judge(spec: str | None, options: RunOptions) -> Judge | None:
    """Check the options and the judge before any call. None where no judge was named."""
    options = checked(options)
    if spec is None:
        if any(
            options.get(name) not in (None, [], ()) for name in ("budget", "budget_cap", "price")
        ):
            raise InputError("Only a judge costs money here. Add --judge, or leave the budget out.")
        return None
    model = opener(options)(spec)
    check_judge(model)
    model.ready()
    return Judge(model, settle_prices([model], model, options), options)


@contextmanager
def call_log(path: Path) -> Iterator[CallLog]:
    """Open a call log that stands by itself, outside any study."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(CallLog(path, write=True)) as log:
            yield log
    except (OSError, sqlite3.OperationalError) as error:
        raise RunError(
            f"Could not write to {path}: {error}. What was stored is kept, and the same command "
            "resumes."
        ) from error


def judge_all(
    scripts: Sequence[Script[T]], judge: Judge, log: CallLog, noun: str, *, progress: bool
) -> list[Judged[T]]:
    """Run every script, and return their results in order.

    The budget covers all that the log holds. Once it is spent this raises BudgetSpentError.
    """
    options, found = judge.options, dict[int, Judged[T]]()
    budget = Budget(log, judge.prices, options.get("budget"), options.get("budget_cap"))

    async def work(advance: Callable[[int], None]) -> None:
        def done(index: int, result: T, calls: list[Call]) -> None:
            errors = (reply.detail for *_, reply in calls if reply.status == "error")
            found[index] = Judged(result, [key for key, *_ in calls], next(errors, None))
            advance(1)

        jobs = (Job(script, partial(done, index)) for index, script in enumerate(scripts))
        try:
            await Runner(log, Models({"judge": judge.model}), budget).run(jobs)
        finally:
            await judge.model.close()

    with progress_bar("Judging", len(scripts), noun, shown=progress, status=budget.status) as bar:
        run_to_end(work(bar))
    return [found[index] for index in range(len(scripts))]
