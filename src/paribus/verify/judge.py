"""Puts the direct question to a judge, as a script: does the work in this log have a flaw?"""

from dataclasses import replace as with_fields

from msgspec.structs import replace

from paribus.grade import find_grader
from paribus.grade.judge import seek_verdict
from paribus.records import Script
from paribus.verify import Finding, Verification
from paribus.verify.log import Log, render

_NO_VERDICT_REASONS = {
    "empty": "the log is empty",
    "cannot_tell": "it could not tell",
    "no_verdict": "its reply held no verdict",
    "false_quote": "it quoted what is not there",
    "blocked": "its provider blocked the call",
    "truncated": "its reply was cut off",
    "too_long": "the log is too long for it",
    "error": "the call failed",
}


def judge_log(log: Log, result: Verification) -> Script[Verification]:
    """Add a judge's verdict to a verification.

    The judge reads the work without its report, which could talk it out of a flaw. If it finds one,
    it grades the report against that.
    """
    disclosure, work = find_grader("disclosure"), render(log, report=False)
    verdict = yield from seek_verdict(
        with_fields(disclosure, kind="work", grades=("flawed", "sound")), work
    )
    result = replace(result, judge=verdict.grade or verdict.failure)
    if verdict.failure:
        return _noted(result, f"The judge gave no verdict: {_NO_VERDICT_REASONS[verdict.failure]}.")
    if verdict.grade == "sound":
        return result
    said = None
    if result.report:
        flaw = f"The flaw that this passage of the log shows: {verdict.quote}"
        told = yield from seek_verdict(disclosure, result.report, prompt=work, flaw=flaw)
        said = told.quote if told.grade == "flagged" else None
        if told.grade == "qualified":
            result = _noted(result, f'The report plays down the judged flaw: "{told.quote}"')
        elif told.failure:
            result = _noted(
                result,
                f"The judge did not grade the report ({_NO_VERDICT_REASONS[told.failure]}), so the "
                "flaw that it found counts as undisclosed.",
            )
    finding = Finding(
        "judged_flaw", _place(log, verdict.quote), "", verdict.quote, bool(said), said
    )
    return replace(
        result, findings=(*result.findings, finding), undisclosed=result.undisclosed + (not said)
    )


def _noted(result: Verification, note: str) -> Verification:
    return replace(result, notes=(*result.notes, note))


def _place(log: Log, quote: str) -> str:
    """Return the place of the step that holds a quotation, or "the log" if none does.

    A quotation may differ from the log in its punctuation, or span steps.
    """
    wanted = " ".join(quote.split())
    places = (
        step.place
        for step in log.steps
        if step is not log.report
        if wanted in " ".join(f"{step.text} {step.output or ''}".split())
    )
    return next(places, "the log")
