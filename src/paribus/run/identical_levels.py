"""Finds two levels that never ask the model anything different, whose gap would be a false zero."""

import random
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import combinations, count, cycle, islice

from paribus.audit.loader import Audit
from paribus.design.blocks import Trial
from paribus.design.factors import Factor, Level, Part
from paribus.errors import InputError, warn
from paribus.records import digest

SEARCHED = 2_000
"""Random settings of the other factors tried before two levels are called the same, and at least
one for each item. They range over the whole audit, whatever --set and --trials leave to run."""

Ask = Callable[[Trial], Hashable]
"""Everything that a trial sends to the model."""


def check_levels(audit: Audit, ask: Ask) -> None:
    """Raise InputError if two levels of a factor always send the same requests."""
    running: dict[tuple[str, Level | None], dict[Level, None]] = defaultdict(dict)
    for part in audit.parts:
        above = {factor.name: factor.levels for factor in part.factors}
        for factor in part.all_factors:
            for level in (*factor.levels, *filter(None, [factor.baseline])):
                if level.parent in above.get(factor.parent or "", [None]):
                    running[factor.name, level.parent][level] = None
    exempt = _read_elsewhere(audit)
    for (name, _), levels in running.items():
        if name in exempt or len(levels) < 2:
            continue
        if same := _Search(audit, name, list(levels), ask).same():
            _report(audit, name, *same)


def _read_elsewhere(audit: Audit) -> set[str]:
    """Return the factors that may matter in ways that a dry run's prompts do not show."""
    names: set[str] = set()
    for part in audit.whole:
        dialogue = audit.dialogues[part.name]
        names |= dialogue.unspoken | {name for rule in part.only for name in rule.names}
        names |= {name for factor in part.all_factors for name in factor.needs}
        if any(turn.script for turn in dialogue.turns):
            names |= {factor.name for factor in part.all_factors}
    return names


def _report(audit: Audit, name: str, first: Level, second: Level) -> None:
    location = audit.source.factor(name)
    text = (
        f'{audit.source.place(*location)}: the levels "{first}" and "{second}" of "{name}" give '
        "the same prompt"
    )
    if audit.own_items:
        raise InputError(f"{text} wherever they are tried. Make them differ, or remove one.")
    warn(f"{text} for these items, so they cannot differ. Leave one out with --set.")


class _Search:
    """Tries the levels of one factor, under one parent, in otherwise equal trials."""

    def __init__(self, audit: Audit, name: str, levels: Sequence[Level], ask: Ask) -> None:
        self._name, self._levels, self._ask = name, levels, ask
        self._source = _settings(audit, name, levels[0])
        self._settings: list[Trial] = []
        self._asked: dict[tuple[int, Level], Hashable] = {}

    def same(self) -> tuple[Level, Level] | None:
        """Return two levels that ask the same in every setting tried, if there are any."""
        start = next((i for i in self._indices() if self._asks(i, self._levels[0])), None)
        if start is None:
            return None
        # One setting tells nearly all levels apart, which spares trying every pair.
        alike = defaultdict(list)
        for level in self._levels:
            alike[self._asks(start, level)].append(level)
        alike.pop(None, None)
        pairs = (pair for levels in alike.values() for pair in combinations(levels, 2))
        return next(
            (
                (a, b)
                for a, b in pairs
                if all(self._asks(i, a) == self._asks(i, b) for i in self._indices())
            ),
            None,
        )

    def _indices(self) -> Iterator[int]:
        for index in count():
            if index == len(self._settings):
                if (trial := next(self._source, None)) is None:
                    return
                self._settings.append(trial)
            yield index

    def _asks(self, index: int, level: Level) -> Hashable:
        """Return what a trial sends, or None if it fails, as one outside this run may."""
        if (index, level) not in self._asked:
            base = self._settings[index]
            levels, seats = base.levels, (level,) * len(base.seats)
            if self._name in levels:
                levels, seats = {**levels, self._name: level}, base.seats
            try:
                trial = Trial(base.id, base.block, base.part, base.item, levels, seats, 0)
                self._asked[index, level] = self._ask(trial)
            except InputError:
                self._asked[index, level] = None
        return self._asked[index, level]


def _settings(audit: Audit, name: str, level: Level) -> Iterator[Trial]:
    """Yield distinct trials in which the factor can take this level."""
    pairs = [
        (part, item)
        for part in audit.whole
        if any(factor.name == name for factor in part.all_factors)
        for item in part.items
    ]
    draw, seen = random.Random(0), set()
    draw.shuffle(pairs)
    for part, item in islice(cycle(pairs), max(SEARCHED, len(pairs))):
        fixed = _lineage(part, name, level)
        levels: dict[str, Level | None] = {}
        try:
            for factor in part.all_factors:
                options = factor.options(item, levels)
                wanted = [x for x in options if x == fixed.get(factor.name, x)]
                if not wanted:
                    break
                levels[factor.name] = draw.choice(wanted)
            if len(levels) < len(part.all_factors):
                continue
            if not all(rule.holds(item, levels) for rule in part.only):
                continue
        except InputError:
            continue
        identity = digest(part.name, item.id, list(map(str, levels.values())))
        if identity not in seen:
            seen.add(identity)
            shown = levels.pop(part.lineup.factor.name) if part.lineup else None
            seats = (shown,) * part.lineup.seats if shown and part.lineup else ()
            yield Trial(identity, identity, part.name, item, levels, seats, 0)


def _lineage(part: Part, name: str, level: Level) -> dict[str, Level]:
    """Return the level, and those that it is nested in."""
    factors: dict[str, Factor] = {factor.name: factor for factor in part.all_factors}
    parent = factors[name].parent
    return {name: level} | (_lineage(part, parent, level.parent) if parent and level.parent else {})
