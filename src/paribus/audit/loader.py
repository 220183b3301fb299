"""Loads an audit, with the items and levels that a run asks for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paribus.audit import spec as format_
from paribus.audit.checks import check_questions, check_use
from paribus.audit.factors import Locate, build_part, narrow, pick
from paribus.audit.items import Row, make_items, numbered, read_rows
from paribus.audit.source import Source, find_audit, read_source
from paribus.audit.spec import AuditSpec, PartSpec
from paribus.audit.templates import UnknownVariableError, fold
from paribus.audit.turns import Dialogue, build_dialogue
from paribus.design.factors import Part
from paribus.errors import InputError, suggest
from paribus.records import digest


@dataclass(frozen=True)
class Audit:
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
        """Those whose margin a user can set."""
        asked = self.spec.questions.items()
        names = [q.metric or name for name, q in asked if q.between or q.null is not None]
        lineups = ["selection_rate"] * any(part.lineup for part in self.parts)
        return [*lineups, *names, *self.spec.margins]


def load_audit(
    name: str | Path,
    *,
    items: str | Path | None = None,
    levels: Mapping[str, Sequence[str]] | None = None,
    ignore_unknown: bool = False,
) -> Audit:
    """`ignore_unknown` passes over factors in `levels` that belong to the run's other audits."""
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
        source.digests[f"items of {spec.name}"] = digest(repr(sorted(map(_content, made))))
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
    own = given is None
    return Audit(
        source, constants, tuple(parts), specs, dialogues, offered, fingerprint, tuple(whole), own
    )


def _dialogue(source: Source, spec: PartSpec, at: Locate, constants: Mapping[str, Any]) -> Dialogue:
    try:
        return build_dialogue(source, spec, at, constants)
    except UnknownVariableError as error:
        hint = ""
        if spec.lineup and error.name == spec.lineup.of:
            hint = 'It stands in the line-up, so write "{% for seat in seats %}".'
        for _, row in _own_rows(source, spec, at, ())[:1]:
            if isinstance(row, Mapping) and fold(error.name) in map(fold, row):
                hint = f'Did you mean "item.{error.name}"?'
        raise (UnknownVariableError(error.place, error.name, hint) if hint else error) from None


def _content(item: Any) -> tuple[str, str]:
    return item.id, repr(item.data)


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
    """Each part with what it inherits filled in. Factors and outcomes add to the top level's."""
    top = source.spec
    shared = {key: getattr(top, key) for key in PartSpec.model_fields}
    if not top.parts:
        return [(PartSpec.model_construct(**shared), lambda *path: path)]

    def inherit(index: int, part: PartSpec) -> tuple[PartSpec, Locate]:
        if [other.name for other in top.parts].count(part.name) > 1:
            raise source.error(("parts", index), f'two parts are called "{part.name}".')
        own = {key: getattr(part, key) for key in part.model_fields_set}
        own |= {"factors": top.factors | part.factors, "outcomes": top.outcomes | part.outcomes}

        def locate(*path: str | int) -> tuple[str | int, ...]:
            mine = ("parts", index, *path)
            return mine if mine[:4] in source.document.lines else path

        return PartSpec.model_construct(**(shared | own)), locate

    return [inherit(index, part) for index, part in enumerate(top.parts)]


def _own_rows(source: Source, spec: PartSpec, at: Locate, columns: Sequence[str]) -> list[Row]:
    if spec.items is None:
        return [(source.place(*at("turns")), {"id": "prompt"})]
    if isinstance(spec.items, str):
        path = source.folder / spec.items
        if not path.exists():
            beside = sorted(file.name for file in source.folder.iterdir())
            raise source.error(at("items"), f'no file "{path}". {suggest(spec.items, beside)}')
        return read_rows(path, [*spec.fields, *columns])
    if isinstance(spec.items, format_.Source):
        return numbered(spec.items.function, source.function(spec.items.function, *at("items"))())
    return [(source.place(*at("items", i)), row) for i, row in enumerate(spec.items)]


def _given_rows(source: Source, items: str | Path, columns: Sequence[str]) -> dict[str, list[Row]]:
    """The rows of `--items` for each part. A loader may return them by part, or as one list."""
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
                found.setdefault(name, {}).update({value: None} if value else {})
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
