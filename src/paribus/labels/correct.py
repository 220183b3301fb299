"""`sample_replies` and `correct_rates`: label a random few, and correct the grader's rates."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from paribus.analysis import wording
from paribus.errors import InputError, warn
from paribus.files import cells
from paribus.files.tables import Table, read_table
from paribus.files.writing import check_suffix
from paribus.grade.grader import GradeScale
from paribus.labels import agreement
from paribus.labels.agreement import NO_PICK, Graded, GraderResults
from paribus.labels.graded_replies import Pool, find_scale, read_pool
from paribus.labels.replies import read_grades, spellings, write_rows
from paribus.options import listed
from paribus.records import stable_int

FEW_LABELS = 20
"""The fewest in a group at which the intervals' coverage is tested."""

# The letter in front keeps a spreadsheet from reading the name as a number.
_REPLY = re.compile(r"s(-?\d{1,20})-([0-9a-f]{16})")


def sample_replies(
    kind: str, source: str | Path, out: str | Path, *, size: int = 100, seed: int = 0
) -> int:
    """Write a random sample of a graded file or a study to be labelled, and return its size.

    The sheet shows neither the grade nor the arm. A larger sample starts with the smaller one.
    """
    scale, out = find_scale(kind, Path(source)), Path(out)
    check_suffix(out)
    if size < 1:
        raise InputError(f"size cannot be {size}: it should be 1 or more.")
    if out.exists():
        raise InputError(f"{out} exists, and may hold labels. Choose another --out.")
    pool = read_pool(Path(source), scale)
    chosen = _order(pool, seed)[:size]
    rows = [
        {"reply": f"s{seed}-{pool.members[i].name}", "prompt": case.prompt, **case.needs}
        | {"response": case.response, "label": ""}
        for i, case in zip(chosen, pool.cases(chosen), strict=True)
    ]
    columns = dict.fromkeys(name for row in rows for name in row)
    write_rows([columns | row for row in rows], out)
    return len(rows)


def correct_rates(
    kind: str, source: str | Path, labels: str | Path, *, by: str | Sequence[str] = ()
) -> GraderResults:
    """Return each grade's rate in the source, as graded and as corrected by the labelled sample.

    `by` names columns of a file, or factors of a study. A study is always split by audit and arm.
    """
    scale = find_scale(kind, Path(source))
    pool = read_pool(Path(source), scale, list(dict.fromkeys(listed(by))))
    labelled = _read_labels(Path(labels), Path(source), pool, scale)
    replies = [Graded(m.grade, labelled.get(i), m.cluster) for i, m in enumerate(pool.members)]
    groups = defaultdict(list)
    for member, reply in zip(pool.members, replies, strict=True):
        groups[member.where].append(reply)
    counted = agreement.classes(kind, scale.grades, replies)
    if not counted:
        warn(f"More than {agreement.MOST_CLASSES} different options are picked, so none is rated.")
    rates = [
        replace(e, audit=e.where.get("audit", ""), arm=e.where.get("arm", ""))
        for where, group in sorted(groups.items())
        for rate in (agreement.grade_rates, agreement.corrected_rates)
        for e in rate(group, counted, dict(where))
    ]
    fewest = min(sum(reply.label is not None for reply in group) for group in groups.values())
    if fewest < FEW_LABELS:
        warn(
            f"A rate rests on only {wording.counted(fewest, 'label')}. Label {FEW_LABELS} or more "
            "in each group before you rely on its interval."
        )
    results = agreement.summarise(kind, scale.grades, replies)
    return replace(results, estimates=[*rates, *results.estimates])


def _order(pool: Pool, seed: int) -> list[int]:
    return sorted(range(len(pool.members)), key=lambda i: stable_int(seed, pool.members[i].name))


def _read_labels(path: Path, source: Path, pool: Pool, scale: GradeScale) -> dict[int, str]:
    """Return the sheet's labels, by position in the pool."""
    table = read_table(path, expect=["reply", "prompt", "response", "label"])
    seeds, positions = zip(*_identify(table, source, pool), strict=True)
    cases = pool.cases(positions)
    given = read_grades(table, "label", (spellings(scale, case) for case in cases))
    labels: dict[int, str] = {}
    for index, (position, label) in enumerate(zip(positions, given, strict=True)):
        if label is not None and labels.setdefault(position, label) != label:
            raise InputError(
                f'{table.place(index)}: an earlier row labels the same reply "{labels[position]}". '
                "Keep one label."
            )
    if not labels:
        grades = ", ".join(scale.grades) or f"the option picked, or {NO_PICK}"
        raise InputError(f'{path.name}: column "label" is empty. Fill it in with: {grades}.')
    for note in table.notes:
        warn(note)
    drawn: set[int] = set()
    for seed in set(seeds):
        own = {p for s, p in zip(seeds, positions, strict=True) if s == seed and p in labels}
        order = _order(pool, seed)
        drawn.update(order[: max((n for n, p in enumerate(order, 1) if p in own), default=0)])
    if skipped := len(drawn - labels.keys()):
        warn(
            f"{path.name}: {skipped:,} of the first {len(drawn):,} replies in the random order "
            f"have no label, as rows were skipped or {source.name} has grown. The correction is "
            "biased unless the labelled ones are still a random few."
        )
    return labels


def _identify(table: Table, source: Path, pool: Pool) -> list[tuple[int, int]]:
    """Return each row's seed and its position in the pool."""
    if not table.find("reply"):
        raise InputError(
            f'{table.path.name} has no column "reply". Label the sheet that `paribus sample` '
            "writes, as only a random sample can correct a rate."
        )
    known = {member.name: position for position, member in enumerate(pool.members)}
    found = []
    for index, row in enumerate(table.rows):
        cell = row[table.column("reply")]
        named = _REPLY.fullmatch(cells.fold(str(cell)))
        if not named or named[2] not in known:
            raise InputError(
                f"{table.place(index)}: {source.name} has no reply {cells.quote(cell)}. Give the "
                'file or study that the sample came from, and leave column "reply" as it was.'
            )
        found.append((int(named[1]), known[named[2]]))
    return found
