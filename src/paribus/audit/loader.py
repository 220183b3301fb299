"""Loads an audit, with the items and levels that a run asks for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from paribus.audit.checks import check_questions, check_use
from paribus.audit.factors import Locate, build_part, narrow, pick
from paribus.audit.items import PlacedRow, make_items, numbered, read_rows
from paribus.audit.sandbox import variable_name
from paribus.audit.source import Source, as_defined, find_audit, is_ours, read_source
from paribus.audit.spec import AuditSpec, Function, PartSpec
from paribus.audit.templates import UnknownVariableError
from paribus.audit.turns import Dialogue, build_dialogue
from paribus.design.factors import Part
from paribus.errors import InputError, suggest
from paribus.files.code import Code
from paribus.records import digest


@dataclass(frozen=True)
class Audit:
    """An audit that is loaded, checked and ready to run."""

    source: Source
    constants: Mapping[str, Any]
    parts: tuple[Part, ...]
    """Narrowed to the run's items and levels."""
    specs: Mapping[str, PartSpec]
    dialogues: Mapping[str, Dialogue]
    offered: Mapping[str, list[str]]
    """Every level of every factor and field, whether or not it runs."""
    fingerprint: str
    whole: tuple[Part, ...]
    """With every item and level."""
    own_items: bool
    """False under --items."""
    digests: Mapping[str, str]
    """Of each file, function and set of items in the fingerprint."""

    @cached_property
    def analysis(self) -> Code | None:
        """Its `analysis` function. No trial depends on that, so it is not in the fingerprint."""
        if self.spec.analysis is None:
            return None
        return as_defined(self.source.code(self.spec.analysis, "analysis"))

    @property
    def file_digests(self) -> dict[str, str]:
        """The digests as the first release took them, without what each function imports."""
        data = {*self.source.files, *(f"items of {part}" for part in self.specs)}
        functions = {name: self.source.code(name) for name in self.digests if name not in data}
        alone = {name: x.file_fingerprint or x.fingerprint for name, x in functions.items()}
        return {**self.digests, **alone}

    @property
    def spec(self) -> AuditSpec:
        return self.source.spec

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def levels(self) -> dict[str, list[str]]:
        """The levels that run, by factor and field."""
        return _levels(self.parts)

    @property
    def tested_metrics(self) -> list[str]:
        """The metrics whose margin a user can set."""
        asked = self.spec.questions.items()
        names = [q.metric or name for name, q in asked if q.between or q.null is not None]
        lineups = ["selection_rate"] if any(part.lineup for part in self.parts) else []
        return [*lineups, *names, *self.spec.margins]


def load_audit(
    name: str | Path,
    *,
    items: str | Path | None = None,
    levels: Mapping[str, Sequence[str]] | None = None,
    ignore_unknown: bool = False,
) -> Audit:
    """Load and check a built-in audit, or the one at a path.

    `ignore_unknown` passes over factors in `levels` that belong to the run's other audits.
    """
    source = read_source(find_audit(name))
    constants = _constants(source)
    located = _part_specs(source)
    specs = {spec.name: spec for spec, _ in located}
    dialogues = {spec.name: _dialogue(source, spec, at, constants) for spec, at in located}
    columns = sorted({c for d in dialogues.values() for t in d.templates for c in t.columns})
    given = None if items is None else _given_rows(source, items, columns)
    whole = []
    for spec, at in located:
        rows = _own_rows(source, spec, at, columns) if given is None else given.get(spec.name, [])
        made = make_items(rows, spec, own=given is None)
        content = digest(repr(sorted((item.id, repr(item.data)) for item in made)))
        source.note(f"items of {spec.name}", content, ours=_are_ours(source, spec, items))
        whole.append(build_part(source, spec, at, made, constants))
    if not any(part.items for part in whole):
        raise InputError(f"{items or source.document.path}: there are no items. Add a row.")

    offered = _levels(whole)
    check_questions(source, offered, dialogues)
    check_use(source, whole, dialogues)
    chosen = _chosen(levels or {}, offered, source.spec.name, ignore_unknown)
    parts = [narrow(part, specs[part.name], chosen) for part in whole]
    parts = [p for p in parts if p.items and all(factor.levels for factor in p.all_factors)]
    fingerprint = digest(source.document.data, source.digests, _levels(parts))
    return Audit(
        source=source,
        constants=constants,
        parts=tuple(parts),
        specs=specs,
        dialogues=dialogues,
        offered=offered,
        fingerprint=fingerprint,
        whole=tuple(whole),
        own_items=given is None,
        digests=dict(source.digests),
    )


def _are_ours(source: Source, spec: PartSpec, items: str | Path | None) -> bool:
    """Say whether a part's items come with Paribus."""
    if items is not None:
        return source.is_built_in and items in source.spec.sets
    generated = isinstance(spec.items, Function) and is_ours(spec.items.function)
    return source.is_built_in or generated


def _dialogue(source: Source, spec: PartSpec, at: Locate, constants: Mapping[str, Any]) -> Dialogue:
    try:
        return build_dialogue(source, spec, at, constants)
    except UnknownVariableError as error:
        hint = ""
        if spec.lineup and error.name == spec.lineup.of:
            hint = 'It stands in the line-up, so write "{% for seat in seats %}".'
        _, row = next(iter(_own_rows(source, spec, at, ())), ("", {}))
        if isinstance(row, Mapping) and variable_name(error.name) in map(variable_name, row):
            hint = f'Did you mean "item.{error.name}"?'
        raise (UnknownVariableError(error.place, error.name, hint) if hint else error) from None


def _constants(source: Source) -> dict[str, Any]:
    spec = source.spec
    constants = {
        name: source.yaml(value["file"]) if isinstance(value, dict) and "file" in value else value
        for name, value in spec.data.items()
    }
    return constants | {
        name: source.function(reference, "functions", name)
        for name, reference in spec.functions.items()
    }


def _part_specs(source: Source) -> list[tuple[PartSpec, Locate]]:
    """Return each part, with a function that finds where in the file one of its keys is set."""
    parts = source.spec.whole_parts
    for index, part in enumerate(parts):
        if [other.name for other in parts].count(part.name) > 1:
            raise source.error(("parts", index), f'two parts are called "{part.name}".')

    def locate(index: int, *path: str | int) -> tuple[str | int, ...]:
        own = ("parts", index, *path)
        return own if own[:4] in source.document.lines else path

    return [(part, partial(locate, index)) for index, part in enumerate(parts)]


def _own_rows(
    source: Source, spec: PartSpec, at: Locate, columns: Sequence[str]
) -> list[PlacedRow]:
    if spec.items is None:
        return [(source.place(*at("turns")), {"id": "prompt"})]
    if isinstance(spec.items, str):
        path = source.folder / spec.items
        if not path.exists():
            beside = sorted(file.name for file in source.folder.iterdir())
            raise source.error(at("items"), f'no file "{path}". {suggest(spec.items, beside)}')
        return read_rows(path, [*spec.fields, *columns])
    if isinstance(spec.items, Function):
        return numbered(spec.items.function, source.function(spec.items.function, *at("items"))())
    return [(source.place(*at("items", i)), row) for i, row in enumerate(spec.items)]


def _given_rows(
    source: Source, items: str | Path, columns: Sequence[str]
) -> dict[str, list[PlacedRow]]:
    """Return the rows of `--items` by part. A loader may give them by part, or as one list."""
    spec = source.spec
    path = source.folder / spec.sets[items] if items in spec.sets else Path(items)
    if not path.exists() and spec.sets:
        raise InputError(f"{path}: there is no such file or set. {suggest(str(items), spec.sets)}")
    loaded = source.function(spec.loader, "loader")(path) if spec.loader else None
    if isinstance(loaded, Mapping):
        return {part: numbered(path, rows) for part, rows in loaded.items()}
    rows = read_rows(path, columns) if loaded is None else numbered(path, loaded)
    return {part.name: rows for part in spec.parts or [spec]}


def _levels(parts: Sequence[Part]) -> dict[str, list[str]]:
    found: dict[str, dict[str, None]] = {}
    for part in parts:
        for item in part.items:
            for name, value in item.fields.items():
                values = found.setdefault(name, {})
                if value:
                    values[value] = None
        parents = {factor.name: factor.levels for factor in part.factors}
        for factor in part.all_factors:
            levels = [
                x for x in factor.levels if x.parent in parents.get(factor.parent or "", [None])
            ]
            names = map(str, filter(None, (factor.baseline, factor.otherwise, *levels)))
            found.setdefault(factor.name, {}).update(dict.fromkeys(names))
    return {name: list(levels) for name, levels in found.items()}


def _chosen(
    levels: Mapping[str, Sequence[str]],
    offered: Mapping[str, list[str]],
    audit: str,
    ignore_unknown: bool,
) -> dict[str, list[str]]:
    chosen = {}
    for name, names in levels.items():
        if name in offered:
            try:
                chosen[name] = offered[name] if list(names) == ["*"] else pick(offered[name], names)
            except InputError as error:
                raise InputError(f'--set {name}: in "{audit}" {error}') from None
        elif not ignore_unknown:
            raise InputError(f'--set: "{audit}" has no factor "{name}". {suggest(name, offered)}')
    return chosen
