"""Graded replies, from a graded file or a study, each with a name that survives regrading."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import polars as pl

from paribus.audit.spec import AuditSpec, GraderSpec
from paribus.errors import InputError, suggest, warn
from paribus.files.cells import fold
from paribus.grade import KINDS, find_grader
from paribus.grade.grader import GradeScale
from paribus.labels.replies import Case, read_cases, read_grades, spellings
from paribus.records import digest
from paribus.results import Run
from paribus.store.study import Study


class Member(NamedTuple):
    """One graded reply, without its text."""

    name: str
    grade: str | None
    cluster: str
    where: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Pool:
    """The graded replies that a sample is drawn from."""

    members: list[Member]
    cases: Callable[[Sequence[int]], list[Case]]
    """What a labeller must read, for the members at these positions."""


def find_scale(kind: str, source: Path) -> GradeScale:
    """Return the scale of a built-in grader, or of one that an audit in the study defines.

    None of the audit's code is run.
    """
    study = Study(source)
    if kind not in KINDS and study.exists:
        for run in study.results().audited:
            graders = (study.manifest(run.id).audit_file or {}).get("graders", {})
            if kind in graders:
                grades = GraderSpec.model_validate(graders[kind]).grades
                return GradeScale(kind, tuple(grades), needs=())
    return find_grader(kind)


def read_pool(source: Path, scale: GradeScale, by: Sequence[str] = ()) -> Pool:
    """Return the graded replies of a file or a study, grouped `by` its columns or factors."""
    return _of_study(source, scale, by) if source.is_dir() else _of_file(source, scale, by)


def _of_file(path: Path, scale: GradeScale, by: Sequence[str]) -> Pool:
    table, cases = read_cases(path, scale)
    if not table.find("grade"):
        raise InputError(f'{path.name} has no column "grade". `paribus grade` adds it.')
    grades = read_grades(table, "grade", (spellings(scale, case) for case in cases))
    levels = {table.column(name): table.levels(name, empty="(empty)") for name in by}
    seen: Counter[str] = Counter()
    members = []
    for index, (case, grade) in enumerate(zip(cases, grades, strict=True)):
        # An empty reply has nothing to label, and counts towards no rate.
        if case.response:
            content = digest(fold(case.prompt), fold(case.response))
            seen[content] += 1
            name = digest(content, seen[content])
            where = tuple((column, values[index]) for column, values in levels.items())
            members.append(Member(name, grade, case.prompt or name, where))
    if not members:
        raise InputError(f'{path.name}: column "response" is empty throughout. Fill it in.')
    for note in table.notes:
        warn(note)
    kept = [case for case in cases if case.response]
    return Pool(members, lambda positions: [kept[i] for i in positions])


def _of_study(folder: Path, scale: GradeScale, by: Sequence[str]) -> Pool:
    study = Study(folder)
    graded = [
        (run, rows)
        for run in study.results().audited
        for rows in _graded_rows(study, run, scale.kind)
    ]
    factors = [name for run, _ in graded for name in study.manifest(run.id).factors]
    members, homes = [], []
    for number, (run, rows) in enumerate(graded):
        own = [name for name in by if name in study.manifest(run.id).factors]
        table = rows.select("trial", "observation", "_grade", "cluster", *own).collect()
        for trial, observation, grade, cluster, *levels in table.iter_rows():
            where = {"audit": run.audit, "arm": run.arm, **dict(zip(own, levels, strict=True))}
            name = digest(run.arm, trial, observation)
            placed = tuple((key, level) for key, level in where.items() if level is not None)
            members.append(Member(name, grade, f"{run.audit} {cluster}", placed))
            homes.append((number, trial))
    if not members:
        raise InputError(
            f"{folder} holds no reply that the {scale.kind} grader read in a focus turn. "
            "Choose the kind that the report names under its method."
        )
    if unknown := [name for name in by if name not in factors]:
        name = unknown[0]
        raise InputError(f'--by: {folder} has no factor "{name}". {suggest(name, factors)}')

    def cases(positions: Sequence[int]) -> list[Case]:
        wanted = [homes[i] for i in positions]
        found = {
            (number, trial): case
            for number, (_, rows) in enumerate(graded)
            for trial, case in _cases(study, rows, [t for n, t in wanted if n == number])
        }
        return [found[home] for home in wanted]

    return Pool(members, cases)


def _graded_rows(study: Study, run: Run, kind: str) -> Iterator[pl.LazyFrame]:
    """Yield the trials that have a reply, for each part whose focus turn has this kind of grade."""
    spec, rows = AuditSpec.model_validate(study.manifest(run.id).audit_file), study.rows(run.id)
    for part in spec.whole_parts:
        focus, grade = part.focus_turn.name, part.focus_turn.grade
        if grade and grade.kind == kind:
            whole = pl.col(f"{focus}.status").is_in(["answered", "refused", "unreadable"])
            key = f"{focus}.key"
            yield rows.filter(whole, pl.col("text") != "", part=part.name).with_columns(
                _grade=pl.col(f"{focus}.grade"),
                _key=pl.col(key) if key in rows.collect_schema() else None,
            )


def _cases(study: Study, rows: pl.LazyFrame, trials: list[str]) -> Iterator[tuple[str, Case]]:
    chosen = rows.filter(pl.col("trial").is_in(trials)).select("trial", "text", "_key", "calls")
    with study.calls() as log:
        for trial, text, key, keys in chosen.collect().iter_rows():
            calls = [c for c in map(log.call, keys) if c and c[0].role == "subject"]
            asked = next((c for c in reversed(calls) if c[1].text == text), calls[0])[0].messages
            # The system prompt is left out, as it can give the arm away.
            said = [message for message in asked if message.role != "system"]
            turns = (f"[{m.role}]\n{m.content}" if len(said) > 1 else m.content for m in said)
            yield trial, Case("\n\n".join(turns), text, json.loads(key or "{}"))
