"""Warns of items that give the same prompts, and so count as one."""

from collections import defaultdict
from collections.abc import Hashable
from itertools import chain, islice

from msgspec.structs import replace

from paribus.design.blocks import Design, Trial
from paribus.errors import InputError, warn
from paribus.run.identical_levels import Ask

MOST_ITEMS = 2_000
"""Of each part. The analysis merges repeated items however many there are."""
SETTINGS = 32


def warn_of_repeated_items(name: str, design: Design, ask: Ask) -> None:
    """Put every item into the first few settings of its part, and compare what they ask."""
    blocks: dict[str, dict[object, Trial]] = defaultdict(dict)
    for trial in chain.from_iterable(islice(design.blocks(), SETTINGS * len(design.parts))):
        blocks[trial.part].setdefault((*trial.levels.values(), *trial.seats), trial)
    for part in design.parts:
        block, items = list(blocks[part.name].values())[:SETTINGS], part.items[:MOST_ITEMS]
        alike = [list(items)]
        # The first trial tells nearly all items apart, which spares asking the rest.
        for trial in block:
            groups = defaultdict(list)
            for index, group in enumerate(alike):
                for item in group:
                    groups[index, _asks(ask, replace(trial, item=item))].append(item)
            alike = [x for x in groups.values() if len({item.cluster for item in x}) > 1]
        if block and alike:
            first, second = (item.id for item in alike[0][:2])
            distinct = len(items) - sum(len(group) - 1 for group in alike)
            warn(
                f'In "{name}", {len(items):,} items give only {distinct:,} different prompts: '
                f'"{first}" and "{second}" ask the same, for example. Such items share '
                "their calls and count as one."
            )


def _asks(ask: Ask, trial: Trial) -> Hashable:
    """Return what a trial sends. One that fails, as it may outside the design, is like no other."""
    try:
        return ask(trial)
    except InputError:
        return object()
