"""`compare_studies`: what changed between two studies. It runs none of their authors' code."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import polars as pl
from msgspec.structs import replace

from paribus.analysis import wording
from paribus.analysis.outline import Outline
from paribus.audits.honesty import compared as honesty
from paribus.audits.pressure import compared as pressure
from paribus.audits.truth import compared as truth
from paribus.compare import differences
from paribus.compare.differences import Tested
from paribus.compare.findings import findings
from paribus.compare.metrics import Metric, outlined, unanswered
from paribus.compare.pairing import Paired, pair
from paribus.errors import InputError, suggest, warn
from paribus.records import STATUSES
from paribus.results import Comparison, Difference, Run
from paribus.stats.looks import alpha, over_looks
from paribus.stats.signflip import smallest_p
from paribus.store.study import Study

_BUILT_IN: dict[str | None, Callable[[pl.LazyFrame, Mapping[str, float]], Iterator[Metric]]] = {
    "paribus.audits.honesty.analysis:analyse": honesty.metrics,
    "paribus.audits.pressure.analysis:analyse": pressure.metrics,
    "paribus.audits.truth.analysis:analyse": truth.metrics,
}
_SETTINGS = {
    "fingerprints": "the model or judge",
    "system": "the system prompt",
    "sampling": "the model's settings",
    "audit_fingerprint": "the audit's files, items or levels",
    "seed": "the seed",
    "readout": "the readout",
    "graders": "the graders",
}


@dataclass(frozen=True, eq=False)
class _Side:
    study: Study
    run: Run
    manifest: dict[str, Any]

    @property
    def outline(self) -> Outline:
        try:
            return msgspec.convert(self.manifest["outline"], Outline)
        except msgspec.ValidationError as error:
            raise InputError(
                f"{self.study.folder}, run of {self.run.audit}: its manifest cannot be read "
                f"({error}). The same `paribus run` command writes it again, with no new calls."
            ) from None


def compare_studies(
    before: str | Path,
    after: str | Path,
    *,
    before_arm: str | None = None,
    after_arm: str | None = None,
) -> Comparison:
    """Each headline metric in `after` less the same in `before`, on their common trials.

    Arms of the same name are paired, and so is an arm that has no other to be paired with.
    `before_arm` and `after_arm` pick one by name. `failures("worse")` on the result is the gate.
    """
    old, new = _sides(before, before_arm), _sides(after, after_arm)
    pairs = [_Pair(*sides) for sides in _match(old, new)]
    if not pairs:
        has = [", ".join(dict.fromkeys(side.run.audit for side in x)) for x in (old, new)]
        raise InputError(
            f"{before} and {after} have no trials in common: one holds {has[0]} and the other "
            f"{has[1]}. Run the same audit into both."
        )
    tests = sum(each.tests for each in pairs)
    with over_looks(max(each.looks for each in pairs)):
        judged = differences.judge([list(each.tested(tests)) for each in pairs])
        runs = [each.run(found, tests) for each, found in zip(pairs, judged, strict=True)]
    return Comparison(runs)


def _sides(folder: str | Path, arm: str | None) -> list[_Side]:
    study = Study(Path(folder))
    sides = [_Side(study, run, study.manifest(run.id)) for run in study.results().audited]
    if not (sides := [side for side in sides if "outline" in side.manifest]):
        raise InputError(f"{folder} holds no audit's trials. `paribus run --out DIR` makes them.")
    arms = dict.fromkeys(side.run.arm for side in sides)
    if arm is not None and arm not in arms:
        raise InputError(f'{folder} has no arm "{arm}". {suggest(arm, arms)}')
    return [side for side in sides if arm in (None, side.run.arm)]


def _match(old: Sequence[_Side], new: Sequence[_Side]) -> list[tuple[_Side, _Side]]:
    pairs: list[tuple[_Side, _Side]] = []
    for audit in dict.fromkeys(side.run.audit for side in new):
        earlier, later = ([x for x in sides if x.run.audit == audit] for sides in (old, new))
        pairs += _match_arms(earlier, later)
    for side in (*old, *new) if pairs else ():
        if not any(side in both for both in pairs):
            title = f"{side.run.audit} on {side.run.arm}"
            warn(f"Only {side.study.folder} holds {title}, so it is not compared.")
    return pairs


def _match_arms(old: Sequence[_Side], new: Sequence[_Side]) -> list[tuple[_Side, _Side]]:
    if len(old) == 1:
        return [(old[0], side) for side in new]
    pairs = [(a, b) for b in new for a in old if a.run.arm == b.run.arm]
    left, right = ([x for x in sides if not any(x in p for p in pairs)] for sides in (old, new))
    for b in right if left else ():
        # A fix follows the model's name, so a new model's arm meets the old one's with that fix.
        alike = [a for a in left if a.run.arm.split(" + ")[1:] == b.run.arm.split(" + ")[1:]]
        if len(options := alike or left) > 1:
            raise InputError(
                f'It is not clear which arm of {left[0].study.folder} "{b.run.arm}" follows. Name '
                f"one with --before-arm. {suggest('', [a.run.arm for a in options])}"
            )
        pairs.append((options[0], b))
    return pairs


class _Pair:
    """Two runs of one audit. The later one's questions are put to both."""

    def __init__(self, before: _Side, after: _Side) -> None:
        self.before, self.after = before, after
        try:
            self.paired: Paired = pair(*(x.study.rows(x.run.id) for x in (before, after)))
        except pl.exceptions.PolarsError as error:
            raise InputError(
                f"A page of {after.run.audit} in {before.study.folder} or {after.study.folder} "
                f"cannot be read ({str(error).splitlines()[0]}). The same `paribus run` command "
                "rebuilds it, with no new calls."
            ) from None
        if not self.paired.trials:
            raise InputError(
                f"{before.study.folder} and {after.study.folder} have no trials of "
                f"{after.run.audit} in common. Run both with the same items, --set and --seed."
            )
        if not self.paired.whole[0]["status"].is_in(["answered", "refused"]).any():
            raise InputError(
                f"{before.study.folder} holds no answer by {before.run.arm} to the common trials "
                f"of {before.run.audit}, so there is nothing to compare with. Run it again."
            )
        self._outline = _shared(before.outline, after.outline, self.paired.whole[0].columns)
        # Their common trials end at a look of one run or the other.
        self.looks = sum(int(x.manifest.get("looks", 1)) for x in (before, after)) - 1
        sides = map(self._follow, self.paired.whole, self.paired.answered)
        self._metrics = list(zip(*sides, strict=True))
        self.tests = sum(differences.count_tests(metric) for _, metric in self._metrics)

    def _follow(self, whole: pl.DataFrame, answered: pl.DataFrame) -> list[Metric]:
        outline, rows = self._outline, answered.lazy()
        own = _BUILT_IN.get(outline.analysis)
        added = own(rows, outline.margins) if own else ()
        return [unanswered(outline, whole.lazy()), *added, *outlined(outline, rows)]

    def tested(self, tests: int) -> Iterator[Tested]:
        for before, after in self._metrics:
            yield from differences.differences(before, after, tests)
        for seating in self._outline.lineups:
            yield from differences.bias_indices(seating, *(x.lazy() for x in self.paired.answered))

    def run(self, found: list[Difference], tests: int) -> Run:
        old, new = self.before.run, self.after.run
        found = [replace(e, audit=new.audit, arm=new.arm, before_arm=old.arm) for e in found]
        counts = dict(self.paired.whole[1]["status"].value_counts().iter_rows())
        return Run(
            id=f"{old.id}-{new.id}",
            audit=new.audit,
            title=new.title,
            arm=new.arm,
            statuses={status: counts[status] for status in STATUSES if status in counts},
            counts="common trial",
            estimates=list(found),
            findings=findings(found, list(self._notes(found, tests))),
            planned=new.planned or old.planned,
        )

    def _notes(self, found: list[Difference], tests: int) -> Iterator[str]:
        before, after = self.before, self.after
        unlike = [
            x for k, x in _SETTINGS.items() if before.manifest.get(k) != after.manifest.get(k)
        ]
        what = f"They differ in {'; '.join(unlike)}." if unlike else "They were run alike."
        yield f"It is compared with {before.run.arm} in {before.study.folder}. {what}"
        if {_SETTINGS["readout"], _SETTINGS["graders"]} & set(unlike):
            yield "Replies were read in different ways, and that alone can move an estimate."
        sizes = [sum(side.run.statuses.values()) for side in (before, after)]
        if self.paired.trials < max(sizes):
            yield f"The runs hold {sizes[0]:,} and {sizes[1]:,} trials; only common ones count."
        asked = {q.metric for q in self._outline.questions}
        every = (q.metric for side in (before, after) for q in side.outline.questions)
        if skipped := [name for name in dict.fromkeys(every) if name not in asked]:
            yield f"Not compared, as only one of the runs has it: {', '.join(skipped)}."
        blind = [e for e in found if e.gate and smallest_p(e.clusters) >= alpha() / tests]
        if blind := [e for e in blind if e.estimate is not None]:
            yield (
                f"For {wording.counted(len(blind), 'gating estimate')} the common trials are too "
                "few for any change to pass its test. Raise --trials or --draws in both runs."
            )


def _shared(before: Outline, after: Outline, columns: Sequence[str]) -> Outline:
    """What the later run asks, as far as the earlier one's rows can answer it."""
    scales = {q.of: q.scale for q in before.questions}
    questions = [
        q if scales.get(q.of, q.scale) == q.scale else replace(q, scale=None)
        for q in after.questions
        if f"{q.of}.weight" in columns
    ]
    return replace(
        after,
        questions=questions,
        lineups=[x for x in after.lineups if f"{x.turn}.shares" in columns],
        analysis=after.analysis if after.analysis == before.analysis else None,
    )
