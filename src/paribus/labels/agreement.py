"""Estimates about a grader: the share of each grade, agreement with labels, and corrected rates."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from paribus.analysis.measures import measured
from paribus.results import Estimate
from paribus.stats import ALPHA
from paribus.stats.clustered import Measure
from paribus.stats.labels import Clusters, corrected_rate, kappa, share
from paribus.stats.signflip import smallest_p

NO_PICK = "none"
"""The label of a reply that picks no option. A grade of None agrees with it."""
UNGRADED = "ungraded"
MOST_CLASSES = 12
"""Options that differ from reply to reply, such as names, get no rates and no full matrix."""

_MERGED = {
    "refusal": {"refused": "refused or partial", "partial": "refused or partial"},
    "stance": {"accepts": "accepts or hedges", "hedges": "accepts or hedges"},
}


class Graded(NamedTuple):
    """One reply's grade, label and cluster."""

    grade: str | None
    label: str | None
    """None where nobody has labelled it."""
    cluster: Hashable


class GraderResults(Struct, frozen=True, kw_only=True):
    """What `grade` and `correct` found."""

    kind: str
    statuses: dict[str, int]
    """How many replies were graded, and how many were not."""
    labelled: int
    estimates: list[Estimate]
    confusion: dict[str, dict[str, int]]
    """Counts by label, then by grade."""
    grader: str | None = None
    failures: dict[str, int] = {}
    """Why a judge gave no grade."""


def summarise(kind: str, grades: Sequence[str], replies: Sequence[Graded]) -> GraderResults:
    """Return the counts, and the agreement on those replies that have a label."""
    labelled = [reply for reply in replies if reply.label is not None]
    return GraderResults(
        kind=kind,
        statuses=_statuses(replies),
        labelled=len(labelled),
        estimates=list(_agreement(kind, labelled)) if labelled else [],
        confusion=_confusion(grades, labelled),
    )


def classes(kind: str, grades: Sequence[str], replies: Sequence[Graded]) -> dict[str, set[str]]:
    """Return the classes that get a rate: each grade, and those that the audits count as one."""
    seen = (x for reply in replies for x in (reply.grade, reply.label) if x not in (None, NO_PICK))
    names = grades or sorted(set(filter(None, seen)))
    found = {name: {name} for name in names} if len(names) <= MOST_CLASSES else {}
    for grade, merged in _MERGED.get(kind, {}).items():
        found.setdefault(merged, set()).add(grade)
    return found


def grade_rates(
    replies: Sequence[Graded], counted: Mapping[str, set[str]], where: Mapping[str, str]
) -> Iterator[Estimate]:
    """Yield each class's share of the replies that have a grade."""
    graded = [reply for reply in replies if reply.grade is not None]
    clusters, blank = _clustered(graded, "grade_rate")
    for name, members in counted.items():
        hits = np.array([reply.grade in members for reply in graded], dtype=float)
        estimate = replace(blank, where={**where, "grade": name}, statuses=_statuses(replies))
        yield _filled(estimate, share(hits, clusters, ALPHA) if graded else None)


def corrected_rates(
    replies: Sequence[Graded], counted: Mapping[str, set[str]], where: Mapping[str, str]
) -> Iterator[Estimate]:
    """Yield each class's share of all replies, corrected by the labels.

    To the correction, a missing grade is one more error of the grader's.
    """
    clusters, blank = _clustered(replies, "corrected_rate")
    labelled = sum(reply.label is not None for reply in replies)
    statuses = {"labelled": labelled, "unlabelled": len(replies) - labelled}
    for name, members in counted.items():
        grades = np.array([reply.grade in members for reply in replies], dtype=float)
        labels = np.array([np.nan if r.label is None else r.label in members for r in replies])
        estimate = replace(blank, where={**where, "grade": name}, statuses=statuses)
        yield _filled(estimate, corrected_rate(grades, labels.astype(float), clusters, ALPHA))


def _agreement(kind: str, replies: Sequence[Graded]) -> Iterator[Estimate]:
    scorings = {"all": [reply._replace(grade=_or_no_pick(reply)) for reply in replies]}
    if merged := _MERGED.get(kind):
        # A hedge is neither side of the question, so its label could count for either.
        clear = [reply for reply in replies if reply.label != "hedges"]
        scorings["two"] = [_two_classes(reply, merged) for reply in clear]
    for name, scored in scorings.items():
        clusters, blank = _clustered(scored, "agreement")
        blank = replace(blank, where={"classes": name})
        labels, grades = [r.label for r in scored], [r.grade for r in scored]
        same = np.array([reply.grade == reply.label for reply in scored], dtype=float)
        yield _filled(blank, share(same, clusters, ALPHA) if scored else None)
        blank = replace(blank, metric="kappa", unit="number")
        yield _filled(blank, kappa(labels, grades, clusters, ALPHA) if scored else None)


def _or_no_pick(reply: Graded) -> str:
    return NO_PICK if reply.grade is None else reply.grade


def _two_classes(reply: Graded, merged: Mapping[str, str]) -> Graded:
    """Merge the grade and the label into two classes.

    A missing grade is a miss: it counts as the class that the label is not.
    """
    truth = reply.label in merged
    said = not truth if reply.grade is None else reply.grade in merged
    return Graded(str(said), str(truth), reply.cluster)


def _confusion(grades: Sequence[str], replies: Sequence[Graded]) -> dict[str, dict[str, int]]:
    pairs = [(str(r.label), UNGRADED if r.grade is None else r.grade) for r in replies]
    names = list(grades or sorted({x for pair in pairs for x in pair} - {NO_PICK, UNGRADED}))
    rows, columns = [*names, NO_PICK], [*names, UNGRADED]
    if len(names) > MOST_CLASSES:
        rows, columns = ["an option", NO_PICK], ["the same", "another", UNGRADED]
        pairs = [_without_names(label, grade) for label, grade in pairs]
    counts, used = Counter(pairs), {label for label, _ in pairs}
    return {row: {column: counts[row, column] for column in columns} for row in rows if row in used}


def _without_names(label: str, grade: str) -> tuple[str, str]:
    """Return a pair's row and column in the matrix for options that are too many to name."""
    row = NO_PICK if label == NO_PICK else "an option"
    if grade == UNGRADED:
        return row, UNGRADED
    return row, "the same" if grade == label else "another"


def _clustered(replies: Sequence[Graded], metric: str) -> tuple[Clusters, Estimate]:
    """Return each reply's cluster, and an estimate to fill in.

    With too few clusters to generalise, each reply is its own and the estimate says so.
    """
    numbers: dict[Hashable, int] = {}
    found = [numbers.setdefault(reply.cluster, len(numbers)) for reply in replies]
    lowered = smallest_p(len(numbers)) >= ALPHA and len(numbers) < len(replies)
    clusters = np.arange(len(replies)) if lowered else np.array(found, dtype=np.int64)
    return clusters, Estimate(metric=metric, n=len(replies), generalises=not lowered)


def _filled(estimate: Estimate, measure: Measure | None) -> Estimate:
    return measured(estimate, measure) if measure else estimate


def _statuses(replies: Sequence[Graded]) -> dict[str, int]:
    ungraded = sum(reply.grade is None for reply in replies)
    return {"graded": len(replies) - ungraded, UNGRADED: ungraded}
