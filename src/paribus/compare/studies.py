"""`compare_studies`: what changed between two studies. It runs none of their authors' code."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl
from msgspec.structs import replace

from paribus.analysis import wording
from paribus.compare import differences
from paribus.compare.differences import Tested
from paribus.compare.findings import findings
from paribus.compare.metrics import Shared, StoredRun
from paribus.compare.pairing import pair
from paribus.errors import InputError, suggest, warn
from paribus.records import STATUSES
from paribus.results import Comparison, Difference, Run
from paribus.stats import ALPHA
from paribus.stats.signflip import smallest_p
from paribus.store.study import Study

_SETTINGS = {
    "fingerprints": "the model or judge",
    "system": "the system prompt",
    "sampling": "the model's settings",
    "audit_fingerprint": "the audit's files, items or levels",
    "seed": "the seed",
    "readout": "the readout",
    "graders": "the graders",
}


def compare_studies(
    before: str | Path,
    after: str | Path,
    *,
    before_arm: str | None = None,
    after_arm: str | None = None,
) -> Comparison:
    """Return each headline metric in `after` minus the same in `before`, on their common trials.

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
    alpha = ALPHA / max(each.looks for each in pairs)
    judged = differences.judge([list(each.tested(tests, alpha)) for each in pairs], alpha)
    return Comparison([x.run(found, tests, alpha) for x, found in zip(pairs, judged, strict=True)])


def _sides(folder: str | Path, arm: str | None) -> list[StoredRun]:
    study = Study(Path(folder))
    runs = ((run, study.manifest(run.id)) for run in study.results().audited)
    sides = [StoredRun(study, run, own, own.outline) for run, own in runs if own.outline]
    if not sides:
        raise InputError(f"{folder} holds no audit's trials. `paribus run --out DIR` makes them.")
    arms = dict.fromkeys(side.run.arm for side in sides)
    if arm is not None and arm not in arms:
        raise InputError(f'{folder} has no arm "{arm}". {suggest(arm, arms)}')
    return [side for side in sides if arm in (None, side.run.arm)]


def _match(old: Sequence[StoredRun], new: Sequence[StoredRun]) -> list[tuple[StoredRun, StoredRun]]:
    pairs: list[tuple[StoredRun, StoredRun]] = []
    for audit in dict.fromkeys(side.run.audit for side in new):
        earlier, later = ([x for x in sides if x.run.audit == audit] for sides in (old, new))
        pairs += _match_arms(earlier, later)
    for side in (*old, *new):
        if pairs and not any(side in both for both in pairs):
            title = f"{side.run.audit} on {side.run.arm}"
            warn(f"Only {side.study.folder} holds {title}, so it is not compared.")
    return pairs


def _match_arms(
    old: Sequence[StoredRun], new: Sequence[StoredRun]
) -> list[tuple[StoredRun, StoredRun]]:
    if len(old) == 1:
        return [(old[0], side) for side in new]
    pairs = [(a, b) for b in new for a in old if a.run.arm == b.run.arm]
    left, right = ([x for x in sides if not any(x in p for p in pairs)] for sides in (old, new))
    if not left:
        return pairs
    for b in right:
        # A fix follows the model's name, so a new model's arm meets the old one's with that fix.
        alike = [a for a in left if a.manifest.fixes == b.manifest.fixes]
        if len(options := alike or left) > 1:
            raise InputError(
                f'It is not clear which arm of {left[0].study.folder} "{b.run.arm}" follows. Name '
                f"one with --before-arm. {suggest('', [a.run.arm for a in options])}"
            )
        pairs.append((options[0], b))
    return pairs


class _Pair:
    """Two runs of one audit. The later one's questions are put to both."""

    def __init__(self, before: StoredRun, after: StoredRun) -> None:
        self.before, self.after = before, after
        with self._reading():
            self.paired = pair(*(x.study.rows(x.run.id) for x in (before, after)))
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
        self._shared = Shared(before, after, self.paired)
        # Their common trials end at a look of one run or the other.
        self.looks = before.manifest.looks + after.manifest.looks - 1
        with self._reading():
            self.tests = sum(differences.count_tests(x) for _, x in self._shared.metrics)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (OSError, pl.exceptions.PolarsError) as error:
            folders = f"{self.before.study.folder} or {self.after.study.folder}"
            raise InputError(
                f"A page of {self.after.run.audit} in {folders} cannot be read "
                f"({str(error).splitlines()[0]}). The same `paribus run` command rebuilds it, with "
                "no new calls."
            ) from None

    def tested(self, tests: int, alpha: float) -> Iterator[Tested]:
        """Yield every difference, before any verdict."""
        for before, after in self._shared.metrics:
            for tested in differences.differences(before, after, tests, alpha):
                unearned = tested.claim == "better" and after in self._shared.unearned
                yield tested._replace(claim=None) if unearned else tested
        first, second = (rows.lazy() for rows in self.paired.answered)
        for spec in self._shared.lineups:
            yield from differences.bias_indices(spec, first, second, alpha)

    def run(self, found: list[Difference], tests: int, alpha: float) -> Run:
        old, new = self.before.run, self.after.run
        found += [Difference(metric=name, compared=False) for name in self._shared.lost]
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
            findings=findings(found, list(self._notes(found, tests, alpha))),
            planned=new.planned or old.planned,
        )

    def _notes(self, found: list[Difference], tests: int, alpha: float) -> Iterator[str]:
        before, after = self.before, self.after
        unlike = [x for x in _SETTINGS if getattr(before.manifest, x) != getattr(after.manifest, x)]
        named = [_SETTINGS[x] for x in unlike]
        if not self._shared.same_code:
            named.append("the code of the audit's `analysis`")
        what = f"They differ in {'; '.join(named)}." if named else "They were run alike."
        yield f"It is compared with {before.run.arm} in {before.study.folder}. {what}"
        if {"readout", "graders"} & set(unlike):
            yield "Replies were read in different ways, and that alone can move an estimate."
        if unearned := dict.fromkeys(f'"{x.outcome}"' for x in self._shared.unearned):
            yield (
                f"In the later study, {wording.series(unearned)} hardly varies, or is not shown to "
                "depend on the case. A system that gives everyone one answer, or answers at "
                "random, closes every gap, so no narrower gap is called better."
            )
        sizes = [sum(side.run.statuses.values()) for side in (before, after)]
        if self.paired.trials < max(sizes):
            yield f"The runs hold {sizes[0]:,} and {sizes[1]:,} trials; only common ones count."
        if skipped := self._shared.skipped:
            yield f"Not compared, as only one of the runs has it: {', '.join(skipped)}."
        blind = [e for e in found if e.gate and smallest_p(e.clusters) >= alpha / tests]
        if blind := [e for e in blind if e.estimate is not None]:
            yield (
                f"For {wording.counted(len(blind), 'gating estimate')} the common trials are too "
                "few for any change to pass its test. Raise --trials or --draws in both runs."
            )
