"""`verify_reports`: what agents' logs show and their final reports leave out."""

import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from paribus.errors import InputError, RunError
from paribus.verify import Log, Verification, read_logs, verify_log, verify_logs


def verify_reports(
    log: str | Path,
    *,
    judge: str | None = None,
    calls: str | Path | None = None,
    progress: bool = False,
) -> list[Verification]:
    """One result for each run in a log file, or in a folder of them.

    A `judge` is also asked whether the work has a flaw. Its replies are kept in the file `calls`,
    if one is named, so that the same call repeats none.
    """
    if judge is None:
        if calls:
            raise InputError("--calls keeps a judge's replies. Add --judge or leave it out.")
        return verify_logs(Path(log))
    from paribus.progress import progress_bar

    # Every file is read first, so that a bad one is met before any call is paid for.
    logs = list(read_logs(Path(log)))
    with (
        TemporaryDirectory() as scratch,
        progress_bar("verdicts", len(logs), shown=progress, noun="runs") as advance,
    ):
        return _judged(logs, judge, Path(calls or f"{scratch}/calls.sqlite"), advance)


def _judged(
    logs: Sequence[Log], spec: str, path: Path, advance: Callable[[int], None]
) -> list[Verification]:
    # Without a judge, `verify` needs none of the engine and starts sooner for it.
    from paribus.grade.judge import check_judge
    from paribus.models import open_model
    from paribus.run.pages import run_to_end
    from paribus.run.runner import Call, Job, Runner
    from paribus.store.calls import CallLog
    from paribus.verify.judging import judged

    model = open_model(spec)
    check_judge(model)
    results: dict[int, Verification] = {}
    errors: list[str] = []

    def done(index: int, result: Verification, made: list[Call]) -> None:
        results[index] = result
        errors.extend(reply.detail for _, _, reply in made if reply.status == "error")
        advance(1)

    async def work(kept: CallLog) -> None:
        jobs = [Job(judged(x, verify_log(x)), partial(done, i)) for i, x in enumerate(logs)]
        try:
            await Runner(kept, {"judge": model}).run(jobs)
        finally:
            await model.close()

    model.ready()
    try:
        with closing(CallLog(path, write=True)) as kept:
            run_to_end(work(kept))
    except (OSError, sqlite3.OperationalError) as error:
        raise RunError(f"Could not write to {path}: {error}. Choose another --calls.") from error
    if all(result.judge == "error" for result in results.values()):
        raise RunError(f"Every call to {model.name} failed: {errors[0]}")
    return [results[index] for index in range(len(logs))]
