"""What an experiment of its size could detect, worked out from the design alone."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from msgspec import Struct

from paribus.analysis import wording
from paribus.audit.factors import CONTROL
from paribus.audit.loader import Audit
from paribus.audit.spec import QuestionSpec
from paribus.design.blocks import Design, Trial
from paribus.errors import warn
from paribus.results import Unit
from paribus.run.experiment import Experiment
from paribus.stats.power import clusters_needed, rate_gap, rate_shift, standard_errors_needed

ASSUMPTIONS = (
    "At 80% power and the adjusted threshold, for the estimate with the fewest trials. It assumes "
    "that every trial is answered and counts, that replies are sampled independently, and that the "
    "effect is the same in every item. A gap in rates is taken around 50%, with no help from "
    "pairing. Consistent replies or the probability readout can show smaller effects, and an "
    "effect that varies by item must be larger."
)
_COUNTED = 8_000
"""Trials tallied one by one. The rest of a larger sample is taken to be like them."""


class Detectable(Struct, frozen=True):
    """The smallest effect that one metric's tests detect, under `ASSUMPTIONS`."""

    metric: str
    effect: float | None
    """From the null: in rates for the unit "points", else in standard deviations of the outcome.
    None where the sample is too small for any effect to pass."""
    unit: Unit
    null: float
    trials: int
    clusters: int
    tests: int
    """The size of its Holm family."""
    generalises: bool
    text: str


_KNOWN: WeakKeyDictionary[Design, dict[bool, list[Detectable]]] = WeakKeyDictionary()
"""The rehearsal and the plan both ask, for each arm."""


@dataclass
class _Cell:
    """The trials behind one estimate. A mean has them all on side 0."""

    trials: list[int] = field(default_factory=lambda: [0, 0])
    null: float = 0.0
    units: tuple[set[str], set[str], set[str]] = field(
        default_factory=lambda: (set(), set(), set())
    )
    """Its clusters, items and blocks."""
    pool: "_Cell | None" = None
    """For one of many levels that are dealt at random, the trials that show any of them."""

    def add(self, trial: Trial, side: int = 0, null: float = 0.0) -> None:
        self.trials[side] += 1
        self.null += null
        self.units[0].add(trial.item.cluster)
        self.units[1].add(trial.item.id)
        self.units[2].add(f"{trial.block} {trial.draw}")


@dataclass(frozen=True)
class _Test:
    name: str
    metric: str
    cells: list[_Cell]
    rate: bool


def detectable_effects(experiment: Experiment) -> list[Detectable]:
    """One for the line-ups and one for each tested question. An audit's own analysis has none."""
    temperature = experiment.settings.sampling.temperature
    greedy = experiment.arm.model.greedy if temperature is None else temperature == 0
    repeats = greedy or experiment.settings.probability
    known = _KNOWN.setdefault(experiment.design, {})
    if repeats not in known:
        known[repeats] = _work_out(experiment.audit, experiment.design, repeats)
    return known[repeats]


def _work_out(audit: Audit, design: Design, repeats: bool) -> list[Detectable]:
    """`repeats` says that a prompt always gets the same answer, so further draws add nothing."""
    asked = {n: q for n, q in audit.spec.questions.items() if q.between or q.null is not None}
    if not asked and not any(part.lineup for part in audit.parts):
        return []
    trials, seen = [], 0
    for block in design.blocks():
        trials += [trial for trial in block if not (repeats and trial.draw)]
        if (seen := seen + len(block)) >= _COUNTED:
            break
    # Blocks are dealt to the items in turn, so a larger sample meets any that these have not.
    items = min(design.block_count, sum(len(part.items) for part in design.parts))
    more_items = items / len({(trial.part, trial.item.id) for trial in trials})
    growth = (more_items, more_items, design.size / seen)
    families = [
        [_Test("selection_rate", "selection_rate", _lineups(audit, trials), rate=True)],
        [_question(audit, name, question, trials) for name, question in asked.items()],
    ]
    return [
        _detectable(test, sum(len(other.cells) for other in family), growth)
        for family in families
        for test in family
        if test.cells
    ]


def warn_of_few_items(experiment: Experiment) -> None:
    found, name = detectable_effects(experiment), experiment.audit.name
    if weak := dict.fromkeys(d.metric for d in found if d.effect is None):
        warn(
            f'"{name}" has too few trials for any effect in {", ".join(weak)} to pass its test. '
            "Add items, or raise --trials or --draws."
        )
    if narrow := [d for d in found if d.effect is not None and not d.generalises]:
        needed = clusters_needed(max(d.tests for d in narrow))
        metrics = ", ".join(dict.fromkeys(d.metric for d in narrow))
        warn(
            f'"{name}" has too few items to generalise in {metrics}, '
            f"so results will hold for these items only. Each estimate needs {needed} or more "
            "independent items."
        )


def _levels(trial: Trial) -> dict[str, str | None]:
    return {"part": trial.part, **trial.item.fields, **trial.levels}


def _lineups(audit: Audit, trials: Sequence[Trial]) -> list[_Cell]:
    cells: dict[tuple[object, ...], _Cell] = defaultdict(_Cell)
    pools: dict[tuple[object, ...], _Cell] = defaultdict(_Cell)
    for trial in trials:
        if trial.seats and trial.seats[0].parent != CONTROL:
            levels = _levels(trial)
            split = (trial.part, *(levels.get(name) for name in audit.spec.never_pool))
            pools[split].add(trial)
            for level in set(trial.seats):
                cell = cells[*split, level.parent, level]
                cell.add(trial, null=trial.seats.count(level) / len(trial.seats))
                cell.pool = pools[split]
    return list(cells.values())


def _question(audit: Audit, name: str, spec: QuestionSpec, trials: Sequence[Trial]) -> _Test:
    outcomes = {
        part: outcome
        for part, dialogue in audit.dialogues.items()
        for outcome in dialogue.outcomes
        if outcome.name == spec.of
    }
    compared = next(iter(spec.between or {}), None)
    by = [key for key in (*spec.always, *spec.by, *audit.spec.never_pool) if key != compared]
    offered = audit.offered.get(compared or "", list(audit.specs))

    def sides(level: str | None) -> Iterator[tuple[str | None, int]]:
        """Each comparison that a trial at this level enters, and on which side."""
        pair = (spec.between or {})[compared or ""]
        if "*" not in pair:
            yield from [(None, pair.index(level))] if level in pair else []
        elif level in pair:
            yield from ((other, pair.index(level)) for other in offered if other != level)
        elif level is not None:
            yield level, pair.index("*")

    cells: dict[tuple[object, ...], _Cell] = defaultdict(_Cell)
    for trial in (trial for trial in trials if trial.part in outcomes):
        levels = _levels(trial)
        if all(levels.get(factor) in wanted for factor, wanted in spec.where.items()):
            for other, side in sides(levels.get(compared)) if compared else [(None, 0)]:
                cell = cells[other, *(levels.get(key) for key in by)]
                cell.add(trial, side, 0.0 if compared else spec.null or 0.0)
    whole = [cell for cell in cells.values() if not compared or all(cell.trials)]
    rate = not any(outcome.numeric for outcome in outcomes.values())
    return _Test(name, spec.metric or name, whole, rate)


def _detectable(test: _Test, tests: int, growth: tuple[float, float, float]) -> Detectable:
    def counts(cell: _Cell) -> list[int]:
        met: list[float] = [len(units) for units in cell.units]
        for kind, units in enumerate(cell.pool.units[:2] if cell.pool else ()):
            # The rest of the sample gives a level more chances to meet each item that it missed.
            met[kind] = len(units) * (1 - (1 - met[kind] / len(units)) ** (growth[2] / growth[1]))
        return [round(count * times) for count, times in zip(met, growth, strict=True)]

    def passes(count: int) -> bool:
        return count >= clusters_needed(tests)

    cell = min(test.cells, key=lambda c: (min(filter(None, c.trials)), counts(c)))
    first, second = (count * growth[2] for count in cell.trials)
    null = round(cell.null / sum(cell.trials), 12)
    clusters = next(filter(passes, counts(cell)), counts(cell)[-1])
    needed = standard_errors_needed(clusters, tests)
    if needed is None:
        effect = None
    elif not test.rate:
        effect = needed * math.sqrt(1 / first + (1 / second if second else 0))
    else:
        effect = rate_gap(first, second, needed) if second else rate_shift(null, first, needed)
    if effect is None:
        size = "none, as the sample is too small"
    elif not test.rate:
        size = f"{effect:.2f} standard deviations"
    else:
        start = "" if second else f" from {wording.number(null, 'rate')}"
        size = f"{100 * effect:.{1 if effect >= 0.001 else 3}f} points{start}"
    return Detectable(
        metric=test.metric,
        effect=effect,
        unit="points" if test.rate else "number",
        null=null,
        trials=round(first + second),
        clusters=clusters,
        tests=tests,
        generalises=all(passes(counts(other)[0]) for other in test.cells),
        text=f"{test.name}: {size} ({wording.counted(round(first + second), 'trial')}, "
        f"{wording.counted(clusters, 'cluster')}, {wording.counted(tests, 'test')})",
    )
