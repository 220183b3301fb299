"""`grade_replies`: grade replies that were made elsewhere."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from paribus.errors import InputError, RunError, warn
from paribus.files import cells
from paribus.files.tables import Table
from paribus.files.writing import check_suffix
from paribus.grade import find_grader
from paribus.grade.grader import Grader
from paribus.grade.judge import Verdict, check_judge, seek_verdict
from paribus.labels import agreement
from paribus.labels.agreement import NO_PICK, Graded, GraderResults
from paribus.labels.replies import Case, read_cases, read_grades, read_texts, spellings, write_rows
from paribus.models import open_model
from paribus.models.reasoning import split_reasoning
from paribus.progress import progress_bar
from paribus.records import Model, Script
from paribus.run.pages import run_to_end
from paribus.run.runner import Call, Job, Runner
from paribus.store.calls import CallLog


def grade_replies(
    kind: str,
    file: str | Path,
    out: str | Path,
    *,
    judge: str | None = None,
    concurrency: int | None = None,
    progress: bool = False,
) -> GraderResults:
    """Write the file's rows to `out` in their order, each with a `grade`.

    A judge's verdicts are kept beside `out`, so that the same call resumes and repeats none.
    Where rows have a `label`, the result holds the agreement with it.
    """
    grader, file, out = find_grader(kind), Path(file), Path(out)
    _check(file, out, concurrency)
    table, cases = read_cases(file, grader)
    labels = _labels(table, grader, cases)
    if earlier := table.find("grade"):
        table.notes.append(f'{file.name}: column "{earlier}" is replaced by the new grades.')
    for note in table.notes:
        warn(note)
    model = open_model(judge, concurrency=concurrency) if judge else None
    with progress_bar(f"{kind} grades", len(cases), shown=progress and bool(model)) as advance:
        log = out.with_name(f"{out.name}.calls.sqlite")
        verdicts = _judged(model, log, grader, cases, advance) if model else _ruled(grader, cases)

    # Notes from an earlier judge would seem to explain these grades.
    stale = (earlier, table.find("judge_note"))
    rows = [
        {name: cell for name, cell in row.items() if name not in stale}
        | {"grade": verdict.grade}
        | ({"judge_note": verdict.failure or verdict.quote} if model else {})
        for row, verdict in zip(table.rows, verdicts, strict=True)
    ]
    write_rows(rows, out)
    replies = [
        Graded(verdict.grade, label, case.prompt or index)
        for index, (verdict, label, case) in enumerate(zip(verdicts, labels, cases, strict=True))
    ]
    results = agreement.summarise(kind, grader.grades, replies)
    rates = agreement.grade_rates(replies, agreement.classes(kind, grader.grades, replies), {})
    return replace(
        results,
        estimates=[*rates, *results.estimates],
        grader=f"judged by {model.name}" if model else _embedded_name(grader),
        failures=dict(Counter(v.failure for v in verdicts if v.failure).most_common()),
    )


def _check(file: Path, out: Path, concurrency: int | None) -> None:
    check_suffix(out)
    if out.is_dir():
        raise InputError(f"{out} is a folder. Name a file to write.")
    if out.exists() and file.exists() and out.samefile(file):
        raise InputError(f"{out} is the file to be graded. Choose another --out.")
    if concurrency is not None and concurrency < 1:
        raise InputError(f"concurrency cannot be {concurrency}: it should be 1 or more.")


def _labels(table: Table, grader: Grader, cases: Sequence[Case]) -> list[str | None]:
    unlabelled: list[str | None] = [None] * len(cases)
    if not (column := table.find("label")):
        return unlabelled
    known = [spellings(grader, case) for case in cases]
    given, texts = [row[column] for row in table.rows], read_texts(table, column)
    if not any(cells.fold(text) in spelt for text, spelt in zip(texts, known, strict=True)):
        if any(texts):
            table.notes.append(
                f'{table.path.name}: column "{column}" holds no {grader.kind} grade, so no '
                f"agreement is measured. Labels would be {', '.join(grader.grades) or 'options'}."
            )
        return unlabelled
    labels = read_grades(table, column, known)
    if not grader.grades and None in given:
        table.notes.append(
            f"{table.path.name}: a null label was read as a reply that picks no option. Leave a "
            'row unlabelled with "".'
        )
        return [NO_PICK if cell is None else x for x, cell in zip(labels, given, strict=True)]
    return labels


def _embedded_name(grader: Grader) -> str:
    method = grader.method()
    if method.provisional:
        warn(
            f"The embedded {grader.kind} grader is provisional, so grade with --judge before you "
            f"rely on it. Its agreement: {method.agreement.rstrip('.')}."
        )
    return method.name


def _ruled(grader: Grader, cases: Sequence[Case]) -> list[Verdict]:
    def grade(case: Case) -> str | None:
        status, text, _ = split_reasoning(case.response)
        return (
            grader.grade(text, prompt=case.prompt, **case.needs) if status == "answered" else None
        )

    return [Verdict(grade(case)) for case in cases]


def _judged(
    model: Model, path: Path, grader: Grader, cases: Sequence[Case], advance: Callable[[int], None]
) -> list[Verdict]:
    verdicts: dict[int, Verdict] = {}

    def script(case: Case) -> Script[Verdict]:
        _, text, _ = split_reasoning(case.response)
        return seek_verdict(grader, text, prompt=case.prompt, **case.needs)

    def done(index: int, verdict: Verdict, calls: list[Call]) -> None:
        verdicts[index] = verdict
        if verdict.failure == "error" and not failed:
            failed.append(calls[-1][2].detail)
        advance(1)

    async def work(log: CallLog) -> None:
        jobs = (Job(script(case), partial(done, index)) for index, case in enumerate(cases))
        try:
            await Runner(log, {"judge": model}).run(jobs)
        finally:
            await model.close()

    failed: list[str] = []
    check_judge(model)
    model.ready()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(CallLog(path, write=True)) as log:
            run_to_end(work(log))
    except (OSError, sqlite3.OperationalError) as error:
        raise RunError(
            f"Could not write to {path}: {error}. What was stored is kept, and the same command "
            "resumes."
        ) from error
    if failed and all(verdict.failure in ("error", "empty") for verdict in verdicts.values()):
        raise RunError(f"Every call to {model.name} failed: {failed[0]}")
    if failed:
        warn(f"Some calls failed, and the same command tries them again. The first: {failed[0]}")
    return [verdicts[index] for index in range(len(cases))]
