"""YAML that remembers its lines and retypes nothing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode
from ruamel.yaml.reader import ReaderError

from paribus.errors import InputError
from paribus.files.text import read_text

MAX_BYTES = 10_000_000
MAX_DEPTH = 50
MAX_VALUES = 500_000
MAX_CHARACTERS = 50_000_000
"""Both counted with aliases expanded, which is what stops a small file from becoming a huge one."""

Location = tuple[str | int, ...]
_PACKAGE = Path(__file__).parent.parent
_PASTED = re.compile(r"\A```|^ *(?:- *)?(?:[\w-]+:)?\u00a0", re.MULTILINE)
_WORDS = {"true": True, "false": False, "null": None, "": None}


@dataclass(frozen=True)
class Document:
    """The data of a YAML file, with the line of each value."""

    path: Path
    data: Any
    lines: dict[Location, int]
    texts: dict[Location, ScalarNode] = field(default_factory=dict, repr=False)
    """The values that do not lie on the one line in `lines`."""
    source: str = field(default="", repr=False)

    def place(self, location: Sequence[str | int]) -> str:
        """Return the file and the line of a value, or of the nearest value that holds it."""
        known: Location = ()
        for step in location:
            if (*known, step) in self.lines:
                known = (*known, step)
        return f"{self.path}, line {self.lines.get(known, 1)}"

    def place_within(self, location: Sequence[str | int], line: int, word: str) -> str:
        """Return the place of a line within a text.

        YAML joins the lines of most styles, so `word` helps to find it.
        """
        node = self.texts.get(tuple(location))
        if node is None or not line:
            return self.place(location)
        first = node.start_mark.line + 1
        if node.style == "|":
            return f"{self.path}, line {first + line}"
        typed = self.source[node.start_mark.index : node.end_mark.index]
        found = re.search(rf"\{{[{{%][^}}]*?(?<!\w){re.escape(word)}(?!\w)", typed)
        below = typed.count("\n", 0, found.end()) if found else 0
        return f"{self.path}, line {first + below}"


def read_yaml(path: Path) -> Document:
    """Read a YAML file, and refuse one that is invalid or over the limits with its line."""
    source = read_text(path, limit=MAX_BYTES)
    try:
        # The C parser is ten times quicker, but deep nesting crashes it: it gets our files only.
        root = YAML(typ="safe", pure=not path.is_relative_to(_PACKAGE)).compose(source)
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        if "another document" in str(error.problem):
            raise InputError(
                f'{path}, line {mark.line + 1}: "---" starts a second document. Remove it.'
            ) from None
        if odd := _PASTED.search(source):
            line = source.count("\n", 0, odd.start()) + 1
            thing = "a Markdown fence" if "`" in odd[0] else "a no-break space"
            raise InputError(
                f"{path}, line {line}: this holds {thing}. Retype the line without it."
            ) from None
        # An unclosed quote or bracket is noticed far below the line that opened it.
        opened = re.search("quoted|flow", str(error.context)) and error.context_mark
        raise InputError(
            f"{path}, line {(opened or mark).line + 1}: this is not valid YAML ({error.problem}). "
            'Indent with spaces, and put quotes around text that holds ": " or starts with "{".'
        ) from None
    except ReaderError as error:
        line = source.count("\n", 0, error.position) + 1
        raise InputError(f"{path}, line {line}: a control character. Remove it.") from None
    except YAMLError as error:
        raise InputError(f"{path}: this is not valid YAML ({error}).") from None
    except RecursionError:
        raise InputError(f"{path}: nested more than {MAX_DEPTH} deep. Flatten it.") from None
    reader = _Reader(path)
    if root is not None:
        reader.measure(root, 0)
    data = None if root is None else reader.value(root, ())
    return Document(path, data, reader.lines, reader.texts, source)


def as_typed(scalar: object) -> str:
    """Return the text that a scalar had in its file."""
    if scalar is None or isinstance(scalar, bool):
        return {None: "null", True: "true", False: "false"}[scalar]
    return str(scalar)


@dataclass
class _Reader:
    path: Path
    lines: dict[Location, int] = field(default_factory=dict)
    texts: dict[Location, ScalarNode] = field(default_factory=dict)
    sizes: dict[int, tuple[int, int, int]] = field(default_factory=dict)

    def measure(self, node: Node, depth: int) -> tuple[int, int, int]:
        """Return a node's values, characters and height, and refuse one over the limits.

        An alias is measured once, so a refusal is quick.
        """
        if isinstance(node, ScalarNode):
            return 1, len(node.value), 0
        line = node.start_mark.line + 1
        if id(node) not in self.sizes and depth <= MAX_DEPTH:
            mapping = isinstance(node, MappingNode)
            children = [x for pair in node.value for x in pair] if mapping else node.value
            each = [(1, 0, 0), *(self.measure(child, depth + 1) for child in children)]
            values, characters, heights = zip(*each, strict=True)
            self.sizes[id(node)] = sum(values), sum(characters), 1 + max(heights)
        size = self.sizes.get(id(node), (0, 0, 0))
        if depth + size[2] > MAX_DEPTH:
            raise self._error(line, f"nested more than {MAX_DEPTH} deep. Flatten it.")
        if size[0] > MAX_VALUES or size[1] > MAX_CHARACTERS:
            raise self._error(
                line,
                f"more than {MAX_VALUES:,} values or {MAX_CHARACTERS:,} characters once aliases "
                "are expanded. Use fewer aliases, or move the data to a CSV or JSON Lines file.",
            )
        return size

    def value(self, node: Node, location: Location) -> Any:
        line = self.lines.setdefault(location, node.start_mark.line + 1)
        if isinstance(node, ScalarNode):
            if node.end_mark.line + 1 != line:
                self.texts[location] = node
            return node.value if node.style else _plain(node.value)
        if isinstance(node, MappingNode):
            return self._mapping(node, location)
        return [self.value(child, (*location, i)) for i, child in enumerate(node.value)]

    def _mapping(self, node: MappingNode, location: Location) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key, child in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, ScalarNode):
                raise self._error(line, 'put quotes around text that starts with "{".')
            if key.value in mapping:
                raise self._error(line, f'"{key.value}" is given twice. Remove one.')
            self.lines[*location, key.value] = line
            mapping[key.value] = self.value(child, (*location, key.value))
        merged = mapping.get("<<")
        others = merged if isinstance(merged, list) else [merged]
        if not all(isinstance(other, dict) for other in others):
            return mapping
        del mapping["<<"]
        return {key: x for other in (*reversed(others), mapping) for key, x in other.items()}

    def _error(self, line: int, message: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {message}")


def _plain(text: str) -> object:
    """Convert a scalar only if it prints back as typed, so `no`, `010` and `1.50` stay text."""
    if text in _WORDS:
        return _WORDS[text]
    for number in (int, float):
        try:
            if str(number(text)) == text and text[-1].isdigit():
                return number(text)
        except ValueError:
            continue
    return text
