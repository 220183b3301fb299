"""A design is an order over blocks. A sample is the start of that order."""

import random
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import accumulate, count, islice, takewhile

from msgspec import Struct

from paribus.design.cells import Cell, Layout, Layouts, stratify
from paribus.design.factors import Item, Level, Levels, Part
from paribus.records import digest, stable_int


class Trial(Struct, frozen=True):
    """One item under one combination of levels, in one draw."""

    id: str
    block: str
    part: str
    item: Item
    levels: Levels
    seats: tuple[Level, ...]
    draw: int


@dataclass(frozen=True)
class _Stream:
    """One item's blocks. Their order depends on that item alone, so adding another moves none."""

    part: Part
    item: Item
    layout: Layout
    seed: int

    @property
    def length(self) -> int:
        return len(self.layout.cells) * self.layout.passes

    def trials(self, blocks: int) -> int:
        """Return how many trials its first blocks hold, at one draw."""
        cells, totals = len(self.layout.cells), self.layout.totals
        laps, rest = divmod(min(blocks, self.length), cells)
        start = self.seed % cells
        variants = laps * totals[cells] + totals[start + rest] - totals[start]
        return variants * (self.part.lineup.seats if self.part.lineup else 1)

    def cell(self, index: int) -> Cell:
        cells = self.layout.cells
        return cells[(self.seed + index) % len(cells)]

    def attribute(self, index: int) -> str | None:
        """Return what the people of a block's line-up differ in."""
        if self.part.lineup is None:
            return None
        factor = self.part.lineup.factor
        return self.cell(index).levels[factor.parent] if factor.parent else factor.name


Slot = tuple[_Stream, int]


class Design:
    """At most `trials` trials in whole blocks, dealt to the items in turn."""

    def __init__(
        self, name: str, parts: Sequence[Part], *, seed: int, draws: int, trials: int | None
    ) -> None:
        self.name, self.parts, self.seed, self.draws = name, tuple(parts), seed, draws
        streams = []
        for part in parts:
            layouts = Layouts(part, seed)
            streams += [
                _Stream(part, item, layout, stable_int(seed, part.name, item.id))
                for item in part.items
                if (layout := layouts.of(item)).cells
            ]
        self._streams = stratify(
            streams,
            [
                lambda stream: stream.part.name,
                lambda stream: next(iter(stream.item.fields.values()), None),
                lambda stream: stream.item.cluster,
                lambda stream: stream.item.id,
            ],
            seed,
        )
        self._rounds = max((stream.length for stream in streams), default=0)
        self.full_size = self._trials_in(self._rounds)
        self.block_count, self.size = self._sample(self.full_size if trials is None else trials)
        self.dropped: Mapping[str, int] = {}
        """For each attribute that has stopped, the place in the whole order where it did."""

    @property
    def first_block_size(self) -> int:
        return self._streams[0].trials(1) * self.draws if self._streams else 0

    @property
    def lineup_lap(self) -> int:
        """The trials that it takes to show every level of every line-up in every item."""
        laps = (len(stream.layout.cells) for stream in self._streams if stream.part.lineup)
        return self._trials_in(max(laps, default=0))

    def start(self, trials: int) -> "Design":
        """Return the same order, cut to at most this many trials."""
        trials = min(trials, self.size)
        if self.dropped:
            return self.resumed(self.dropped, trials)
        shorter = copy(self)
        shorter.block_count, shorter.size = self._sample(trials)
        return shorter

    def without(self, dropped: Mapping[str, int]) -> "Design":
        """Return this sample without each of these attributes' blocks from the given place on."""
        return self._thinned(self.slots(), dropped, self.size) if dropped else self

    def resumed(self, dropped: Mapping[str, int], trials: int) -> "Design":
        """Return the sample of this size that a run drew, having dropped these attributes."""
        return self._thinned(self._all_slots(), dropped, trials)

    def slots(self) -> Iterator[Slot]:
        """Return cheap handles on the sample's blocks, in order."""
        slots = self._all_slots()
        return islice(self._kept(slots) if self.dropped else slots, self.block_count)

    def blocks(self) -> Iterator[list[Trial]]:
        return map(self.block, self.slots())

    def block(self, slot: Slot) -> list[Trial]:
        """Return the trials of one block."""
        stream, index = slot
        part, item, cells = stream.part, stream.item, stream.layout.cells
        lap = index // len(cells)
        cell = stream.cell(index)
        fixed, repeat = _fixed_levels(stream, cell, lap)
        order = _line_up(stream, cell, lap)
        identity = (_names(fixed), list(map(str, order)), cell.slot, repeat)
        block = digest(self.name, part.name, item.id, identity)
        variants = [(variant, _names(variant)) for variant in cell.variants]
        return [
            Trial(
                digest(block, names, turn, draw),
                block,
                part.name,
                item,
                {**fixed, **variant},
                order[turn:] + order[:turn],
                draw,
            )
            for draw in range(self.draws)
            for variant, names in variants
            for turn in range(len(order) or 1)
        ]

    def _all_slots(self) -> Iterator[Slot]:
        streams = self._streams
        for index in count():
            streams = [stream for stream in streams if index < stream.length]
            if not streams:
                return
            yield from ((stream, index) for stream in streams)

    def _kept(self, slots: Iterator[Slot]) -> Iterator[Slot]:
        for place, (stream, index) in enumerate(slots):
            if place < self.dropped.get(stream.attribute(index) or "", place + 1):
                yield stream, index

    def _thinned(self, slots: Iterator[Slot], dropped: Mapping[str, int], limit: int) -> "Design":
        """Return a design with as many of the slots that are not dropped as fit the limit."""
        thinner = copy(self)
        thinner.dropped = dict(sorted(dropped.items()))
        kept = thinner._kept(slots)
        sizes = (self.draws * (stream.trials(i + 1) - stream.trials(i)) for stream, i in kept)
        totals = list(takewhile(lambda total: total <= limit, accumulate(sizes, initial=0)))
        thinner.block_count, thinner.size = len(totals) - 1, totals[-1]
        return thinner

    def _trials_in(self, rounds: int) -> int:
        return self.draws * sum(stream.trials(rounds) for stream in self._streams)

    def _sample(self, limit: int) -> tuple[int, int]:
        """Count the blocks and trials in the longest start of the order that fits the limit."""
        rounds = self._rounds
        if limit < self.full_size:
            rounds = bisect_right(range(min(rounds, limit) + 1), limit, key=self._trials_in) - 1
        blocks = sum(min(rounds, stream.length) for stream in self._streams)
        size = self._trials_in(rounds)
        for stream in self._streams:
            more = self.draws * (stream.trials(rounds + 1) - stream.trials(rounds))
            if size + more > limit:
                break
            if more:
                blocks, size = blocks + 1, size + more
        return blocks, size


def _names(levels: Levels) -> dict[str, str]:
    return {name: str(level) for name, level in levels.items() if level is not None}


def _fixed_levels(stream: _Stream, cell: Cell, lap: int) -> tuple[Levels, int]:
    """Return the cell's levels with one of each free factor, and how often those have come round.

    The lap is read as digits, one a factor. Each digit is shifted by a hash of those before it,
    which spreads the levels over early laps and still reaches each combination exactly once.
    """
    levels = dict(cell.levels)
    shift = stable_int(stream.seed, _names(levels), cell.slot)
    for factor in stream.layout.free:
        lap, digit = divmod(lap, len(factor.levels))
        levels[factor.name] = factor.levels[(digit + shift) % len(factor.levels)]
        shift = stable_int(shift, digit)
    return levels, lap


def _line_up(stream: _Stream, cell: Cell, lap: int) -> tuple[Level, ...]:
    """Return the levels in a block's seats.

    Each lap deals a fresh shuffle of the levels into line-ups, so all meet in the long run.
    """
    lineup = stream.part.lineup
    if lineup is None:
        return ()
    pool = sorted(filter(None, lineup.factor.options(stream.item, cell.levels)))
    # Only `random()` is promised to give the same numbers in every version of Python.
    shuffle = random.Random(stable_int(stream.seed, _names(cell.levels), lap))
    pool.sort(key=lambda _: shuffle.random())
    start = cell.slot * lineup.seats
    return tuple(pool[(start + seat) % len(pool)] for seat in range(lineup.seats))
