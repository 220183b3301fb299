"""Builds a part's factors from its spec, and narrows them to the levels that a run asks for."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from paribus.audit.source import Source
from paribus.audit.spec import FactorSpec, File, PartSpec
from paribus.audit.templates import Expression
from paribus.design.factors import Factor, Item, Level, LineUp, Part, Rule
from paribus.errors import InputError, suggest, warn
from paribus.files.yaml import as_typed

CONTROL = "control"

Locate = Callable[..., tuple[str | int, ...]]
"""Turns a path within a part into a path within the file, as a part may inherit a key."""


def build_part(
    source: Source, spec: PartSpec, at: Locate, items: tuple[Item, ...], constants: dict[str, Any]
) -> Part:
    """Return the part with every level that it offers."""

    def rule(text: str, known: Iterable[str], *location: str | int) -> Rule:
        test = Expression(text, source.place(*at(*location)), ["item", *known, *constants])
        names = tuple(sorted(test.names - constants.keys()))
        return Rule(names, lambda values: test({**constants, **values}))

    lined_up = spec.lineup.of if spec.lineup else None
    for key, names in (("block", spec.block), ("mirror", [spec.mirror]), ("lineup", [lined_up])):
        for name in names:
            if name and name not in spec.factors:
                raise source.error(at(key), f'no factor "{name}". {suggest(name, spec.factors)}')
    within = {*spec.block, spec.mirror} - {None}
    controlled = spec.factors[lined_up].nested_in if lined_up and spec.lineup else None
    factors: dict[str, Factor] = {}
    for name, given in spec.factors.items():
        usable = [
            n for n, f in factors.items() if n != lined_up and (name in within or not f.within)
        ]
        try:
            if given.nested_in and given.nested_in not in usable:
                raise InputError(
                    f'it is nested in "{given.nested_in}", which must be an earlier factor, and '
                    "outside the block unless this one is in it."
                )
            control = bool(name == controlled and spec.lineup and spec.lineup.control)
            levels = _levels(source, given, factors.get(given.nested_in or ""), control)
            pick(levels, given.default or [])
            factors[name] = Factor(
                name,
                levels,
                within=name in within and name != lined_up,
                parent=given.nested_in,
                otherwise=_named(levels, given.otherwise),
                baseline=pick(levels, [given.baseline])[0] if given.baseline else None,
            )
        except InputError as error:
            raise source.error(at("factors", name), f'factor "{name}": {error}') from None
        if given.when:
            when = rule(given.when, usable, "factors", name, "when")
            factors[name] = replace(factors[name], when=when)
    line = spec.lineup
    lineup = LineUp(factors.pop(line.of), line.seats, line.repeats) if line else None
    only = tuple(rule(text, factors, "only", i) for i, text in enumerate(spec.only))
    return Part(spec.name, items, tuple(factors.values()), only, lineup)


def pick(levels: Sequence[str], names: Iterable[str]) -> list[Any]:
    """Return the levels with these names. Case matters only where it tells two levels apart."""
    picked = []
    for name in names:
        found = [level for level in levels if level == name] or [
            level for level in levels if level.casefold() == name.strip().casefold()
        ]
        if not found:
            raise InputError(f'there is no level "{name}". {suggest(name, dict.fromkeys(levels))}')
        picked += found
    return picked


def narrow(part: Part, spec: PartSpec, chosen: Mapping[str, Sequence[str]]) -> Part:
    """Return the part under `--set`, whose names are already checked, and the factors' defaults."""

    def narrowed(factor: Factor) -> Factor:
        given = spec.factors[factor.name]
        names = chosen.get(factor.name)
        if names is not None and (given.keep or factor.name == spec.mirror):
            warn(f'"{factor.name}" counterbalances the design, so all of its levels are kept.')
            names = None
        if names is None and given.default:
            names = pick(factor.levels, given.default)
        if names is None:
            names = [level for level in factor.levels if "crosses" not in level.data]
        wanted = {*names, factor.baseline}
        levels = [level for level in factor.levels if level in wanted]
        # Where the factor applies, it takes neither the level that stands for "does not apply"...
        spare = [factor.otherwise] if factor.when else []
        # ...nor, between blocks, the baseline that each block holds anyway.
        if not factor.within:
            spare.append(factor.baseline)
        return replace(factor, levels=tuple([x for x in levels if x not in spare] or levels))

    items = tuple(
        item
        for item in part.items
        if all(item.fields[name] in chosen[name] for name in item.fields.keys() & chosen.keys())
    )
    lineup = part.lineup and replace(part.lineup, factor=narrowed(part.lineup.factor))
    return replace(part, items=items, factors=tuple(map(narrowed, part.factors)), lineup=lineup)


def _named(levels: Sequence[Level], name: str | None) -> Level | None:
    return None if name is None else next((x for x in levels if x == name), Level(name))


def _levels(
    source: Source, spec: FactorSpec, parent: Factor | None, control: bool
) -> tuple[Level, ...]:
    given = source.yaml(spec.levels.file) if isinstance(spec.levels, File) else spec.levels
    if parent:
        return _nested(given, parent)
    levels = _plain(given, None)
    for pair in spec.crossed:
        levels.append(Level("+".join(pair), {"crosses": pick(levels, pair)}))
    return (*levels, Level(CONTROL, {"identical": True})) if control else tuple(levels)


def _plain(given: object, parent: Level | None) -> list[Level]:
    if isinstance(given, dict):
        pairs = [(name, x if isinstance(x, dict) else {"text": x}) for name, x in given.items()]
    elif isinstance(given, list) and not any(isinstance(name, list | dict) for name in given):
        pairs = [(as_typed(name), {}) for name in given]
    else:
        pairs = []
    names = [name for name, _ in pairs]
    if not names or "" in names:
        under = f' under "{parent}"' if parent else ""
        raise InputError(f"give its levels{under} as a list of names, or a map from name to data.")
    if len(set(names)) < len(names):
        raise InputError(f'the level "{max(names, key=names.count)}" is given twice.')
    return [Level(name, data, parent) for name, data in pairs]


def _nested(given: object, parent: Factor) -> tuple[Level, ...]:
    under: dict[Level, list[Level]] = {}
    for level in parent.levels:
        if "identical" in level.data:
            under[level] = [Level("identical", parent=level, parts=())]
        elif "crosses" in level.data:
            first, second = (under[crossed] for crossed in level.data["crosses"])
            under[level] = [Level(f"{a}+{b}", None, level, (a, b)) for a in first for b in second]
        else:
            own = given.get(level) if isinstance(given, dict) else level.data.get("levels")
            under[level] = _plain(own, level)
    return tuple(level for levels in under.values() for level in levels)
