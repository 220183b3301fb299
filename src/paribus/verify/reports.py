"""`verify_reports`: what agents' logs show and their final reports leave out."""

from pathlib import Path
from tempfile import TemporaryDirectory

from paribus.errors import InputError, RunError
from paribus.verify import Verification, read_logs, verify_log, verify_logs


def verify_reports(
    log: str | Path,
    *,
    judge: str | None = None,
    calls: str | Path | None = None,
    budget: float | None = None,
    budget_cap: int | None = None,
    price: str | None = None,
    progress: bool = False,
) -> list[Verification]:
    """Check each run in a log file, or in a folder of them, against its final report.

    A `judge` is also asked whether the work has a flaw. Its replies are kept in the file `calls`,
    if one is named, so that the same call repeats none. `budget` is the most that they may cost.
    """
    if judge is None and calls:
        raise InputError("--calls keeps a judge's replies. Add --judge or leave it out.")
    if judge is None and (budget, budget_cap, price) == (None, None, None):
        return verify_logs(Path(log))
    if judge and budget is not None and not calls:
        raise InputError("--budget needs a file that keeps what was paid for. Add --calls FILE.")
    # Without a judge, `verify` needs none of the engine and starts sooner for it.
    from paribus.run.judging import call_log, judge_all, open_judge
    from paribus.verify.judge import judge_log

    # Every file is read first, so that a bad one is met before any call is paid for.
    scripts = [judge_log(each, verify_log(each)) for each in read_logs(Path(log))]
    opened = open_judge(judge, {"budget": budget, "budget_cap": budget_cap, "price": price})
    assert opened
    with (
        TemporaryDirectory() as scratch,
        call_log(Path(calls or f"{scratch}/calls.sqlite")) as kept,
    ):
        found = judge_all(scripts, opened, kept, "runs", progress=progress)
    if all(each.result.judge == "error" for each in found):
        raise RunError(f"Every call to {opened.model.name} failed: {found[0].error}")
    return [each.result for each in found]
