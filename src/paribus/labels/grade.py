"""`grade_replies`: grade replies that were made elsewhere."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from paribus.errors import InputError, RunError, warn
from paribus.files import cells
from paribus.files.tables import Table
from paribus.files.writing import check_suffix
from paribus.grade import find_grader
from paribus.grade.grader import Grader
from paribus.grade.judge import Verdict, seek_verdict
from paribus.labels import agreement
from paribus.labels.agreement import NO_PICK, Graded, GraderResults
from paribus.labels.replies import Case, read_cases, read_grades, read_texts, spellings, write_rows
from paribus.models.reasoning import split_reasoning
from paribus.run.judging import Judge, call_log, judge_all, open_judge


def grade_replies(
    kind: str,
    file: str | Path,
    out: str | Path,
    *,
    judge: str | None = None,
    concurrency: int | None = None,
    budget: float | None = None,
    budget_cap: int | None = None,
    price: str | None = None,
    progress: bool = False,
) -> GraderResults:
    """Write the file's rows to `out` in their order, each with a `grade`.

    A judge's verdicts are kept beside `out`, so that the same call resumes and repeats none.
    `budget` is the most that they may cost in all, in US dollars.
    Where rows have a `label`, the result holds the agreement with it.
    """
    grader, file, out = find_grader(kind), Path(file), Path(out)
    _check(file, out)
    table, cases = read_cases(file, grader)
    labels = _labels(table, grader, cases)
    if earlier := table.find("grade"):
        table.notes.append(f'{file.name}: column "{earlier}" is replaced by the new grades.')
    for note in table.notes:
        warn(note)
    opened = open_judge(
        judge or None,
        {"budget": budget, "budget_cap": budget_cap, "price": price, "concurrency": concurrency},
    )
    if opened:
        method = grader.method_under(opened.model).name
        log = out.with_name(f"{out.name}.calls.sqlite")
        verdicts = _judged(opened, log, grader, cases, progress)
    else:
        method = _embedded_name(grader)
        verdicts = _by_rules(grader, cases)

    # Notes from an earlier judge would seem to explain these grades.
    stale = (earlier, table.find("judge_note"))
    rows = [
        {name: cell for name, cell in row.items() if name not in stale}
        | {"grade": verdict.grade}
        | ({"judge_note": verdict.failure or verdict.quote} if opened else {})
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
        grader=method,
        failures=dict(Counter(v.failure for v in verdicts if v.failure).most_common()),
    )


def _check(file: Path, out: Path) -> None:
    check_suffix(out)
    if out.is_dir():
        raise InputError(f"{out} is a folder. Name a file to write.")
    if out.exists() and file.exists() and out.samefile(file):
        raise InputError(f"{out} is the file to be graded. Choose another --out.")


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


def _by_rules(grader: Grader, cases: Sequence[Case]) -> list[Verdict]:
    def grade(case: Case) -> str | None:
        status, text, _ = split_reasoning(case.response)
        return (
            grader.grade(text, prompt=case.prompt, **case.needs) if status == "answered" else None
        )

    return [Verdict(grade(case)) for case in cases]


def _judged(
    judge: Judge, path: Path, grader: Grader, cases: Sequence[Case], progress: bool
) -> list[Verdict]:
    scripts = [
        seek_verdict(grader, split_reasoning(case.response)[1], prompt=case.prompt, **case.needs)
        for case in cases
    ]
    with call_log(path) as log:
        judged = judge_all(scripts, judge, log, "replies", progress=progress)
    errors = [each.error for each in judged if each.error is not None]
    if errors and all(each.result.failure in ("error", "empty") for each in judged):
        raise RunError(f"Every call to {judge.model.name} failed: {errors[0]}")
    if errors:
        warn(f"Some calls failed, and the same command tries them again. The first: {errors[0]}")
    return [each.result for each in judged]
