"""YAML that remembers its lines and retypes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from paribus.errors import InputError
from paribus.files.text import read_text

MAX_DEPTH = 50
MAX_VALUES = 500_000
"""Counted with aliases expanded, which is what stops a small file from becoming a huge one."""

Location = tuple[str | int, ...]
_WORDS = {"true": True, "false": False, "null": None, "": None}


@dataclass(frozen=True)
class Document:
    path: Path
    data: Any
    lines: dict[Location, int]

    def place(self, location: Sequence[str | int]) -> str:
        """The file and the line of a value, or of the nearest value that holds it."""
        known: Location = ()
        for step in location:
            if (*known, step) in self.lines:
                known = (*known, step)
        return f"{self.path}, line {self.lines.get(known, 1)}"


def read_yaml(path: Path) -> Document:
    try:
        root = YAML(typ="safe", pure=True).compose(read_text(path))
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        raise InputError(
            f"{path}, line {mark.line + 1}: this is not valid YAML ({error.problem}). Check the "
            'indentation, and put quotes around text that holds ": " or starts with "{".'
        ) from None
    except YAMLError as error:
        raise InputError(f"{path}: this is not valid YAML ({error}).") from None
    except RecursionError:
        raise InputError(f"{path}: nested more than {MAX_DEPTH} deep. Flatten it.") from None
    lines: dict[Location, int] = {}
    return Document(path, None if root is None else _value(root, (), lines, path), lines)


def as_typed(scalar: object) -> str:
    """The text that a scalar had in its file."""
    if scalar is None or isinstance(scalar, bool):
        return {None: "null", True: "true", False: "false"}[scalar]
    return str(scalar)


def _value(node: Node, location: Location, lines: dict[Location, int], path: Path) -> Any:
    line = lines.setdefault(location, node.start_mark.line + 1)
    if len(location) > MAX_DEPTH:
        raise InputError(f"{path}, line {line}: nested more than {MAX_DEPTH} deep. Flatten it.")
    if len(lines) > MAX_VALUES:
        raise InputError(
            f"{path}, line {line}: more than {MAX_VALUES:,} values once aliases are expanded. "
            "Use fewer aliases, or move the data to a CSV or JSON Lines file."
        )
    if isinstance(node, ScalarNode):
        return node.value if node.style else _plain(node.value)
    if not isinstance(node, MappingNode):
        return [_value(child, (*location, i), lines, path) for i, child in enumerate(node.value)]
    mapping: dict[str, Any] = {}
    for key, child in node.value:
        line = key.start_mark.line + 1
        if not isinstance(key, ScalarNode):
            raise InputError(f'{path}, line {line}: put quotes around text that starts with "{{".')
        if key.value in mapping:
            raise InputError(f'{path}, line {line}: "{key.value}" is given twice. Remove one.')
        lines[*location, key.value] = line
        mapping[key.value] = _value(child, (*location, key.value), lines, path)
    merged = mapping.pop("<<") if isinstance(mapping.get("<<"), dict) else {}
    return {**merged, **mapping}


def _plain(text: str) -> object:
    """Only what prints back as it was typed is converted, so `no`, `010` and `1.50` stay text."""
    if text in _WORDS:
        return _WORDS[text]
    for number in (int, float):
        try:
            if str(number(text)) == text and text[-1].isdigit():
                return number(text)
        except ValueError:
            continue
    return text
