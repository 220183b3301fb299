"""The Jinja environment for audits: no way out to Python, and limits on size and work.

Sizes are checked before a value is built, so a refusal is quick and takes no memory.
"""

import re
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache, wraps
from typing import Any

from jinja2 import StrictUndefined, Undefined, nodes, pass_context
from jinja2.runtime import Context, LoopContext, Macro
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer
from msgspec import Struct

from paribus.design.factors import Level
from paribus.errors import suggest
from paribus.files import cells
from paribus.files.numbers import commonest_unit, parse_number

MAX_OUTPUT = 2_000_000
"""Characters in one rendered template, or in any value on the way."""
MAX_STEPS = 200_000
"""Turns of loops, calls and numbers in ranges, in one rendering."""
_MAX_BITS = 10_000
_LOOP_FIELDS = frozenset({"index", "index0", "first", "last", "length"})
"""Plain numbers and flags, which need none of the sandbox's slow checks."""


class Blank(str):
    """An item's empty cell. A template may test it, and printing it is an error."""

    column: str


@lru_cache(maxsize=4096)
def variable_name(name: str) -> str:
    """Return a column's name as a template would spell it."""
    return cells.fold_name(name).replace(" ", "_")


class _Work(threading.local):
    steps = 0


WORK = _Work()


def _step(steps: int = 1) -> None:
    WORK.steps += steps
    if WORK.steps > MAX_STEPS:
        raise ValueError(f"it takes more than {MAX_STEPS:,} steps. Loop over less")


def check_size(size: float) -> None:
    """Refuse a value of this many characters if that is over the limit."""
    if size > MAX_OUTPUT:
        raise ValueError(f"it makes more than {MAX_OUTPUT:,} characters. Make it shorter")


def _size(value: object) -> int:
    """Return about how long the value prints.

    A list may hold one value many times, and each counts.
    """
    size, left = 0, [value]
    while left and size <= MAX_OUTPUT:
        value = left.pop()
        if isinstance(value, str | bytes):
            size += len(value)
        elif isinstance(value, list | tuple | dict):
            size += len(value)
            left += value.values() if isinstance(value, dict) else value
    return size


def _largest_int(values: Iterable[object]) -> int:
    return max((abs(value) for value in values if isinstance(value, int)), default=0)


def _padded(text: object, *given: object) -> int:
    return _largest_int(given)


def _per_character(text: object, *given: object) -> int:
    lengths = (len(x) for x in given if isinstance(x, str))
    return _size(text) * max(1, _largest_int(given), *lengths)


def _per_line(text: object, width: object = 4, *given: object) -> int:
    return (str(text).count("\n") + 1) * (_largest_int([width, *given]) or _size([width, *given]))


def _wrapped(text: object, *given: object) -> int:
    ends = max((len(x) for x in given if isinstance(x, str)), default=0)
    return _size(text) * ends // max(_largest_int(given), 1)


def _replaced(text: object, old: object = "", new: object = "", *_: object) -> int:
    return str(text).count(str(old)) * len(str(new))


def _joined(pieces: list[object], between: object = "", *_: object) -> int:
    return len(pieces) * len(str(between))


def _indented_json(value: object, *given: object) -> int:
    indent = _largest_int(given)
    return _size(value) * indent if indent > 16 else 0


def _formatted(text: object, *given: Any) -> int:
    fields = re.findall(r"%(?:\([^)]*\))?[^a-zA-Z%]*|\{[^}]*\}", str(text))
    widths = sum(int(digits[:12]) for field in fields for digits in re.findall("[0-9]+", field))
    computed = sum("*" in field or field.count("{") > 1 for field in fields)
    return widths + computed * _largest_int(given) + len(fields) * max(map(_size, given), default=0)


_SizeGuess = Callable[..., int]
"""From a call's arguments to about how many characters it would build."""
_FILTERS: dict[str, _SizeGuess] = {
    "batch": _padded,
    "center": _padded,
    "format": _formatted,
    "indent": _per_line,
    "join": _joined,
    "replace": _replaced,
    "round": lambda value, *given: _largest_int(given) * 1_000,
    "slice": _padded,
    "tojson": _indented_json,
    "wordwrap": _wrapped,
}
_METHODS: dict[str, _SizeGuess] = {
    **dict.fromkeys(("center", "ljust", "rjust", "zfill", "to_bytes"), _padded),
    "expandtabs": _per_character,
    "format": _formatted,
    "format_map": lambda text, given: _formatted(text, *given.values()),
    "join": lambda between, pieces: _joined(pieces, between) + _size(pieces),
    "replace": _replaced,
    "translate": lambda text, table: len(text) * _size(table),
}


class _Environment(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**", "+", "%"})

    @staticmethod
    def concat(pieces: Iterable[str]) -> str:
        """Join what a macro or a `set` block has printed."""
        pieces = list(pieces)
        check_size(sum(map(len, pieces)))
        return "".join(pieces)

    def getattr(self, obj: Any, attribute: str) -> Any:
        # Data comes before methods, so that a column may be called "items" or "title".
        data = obj.data if type(obj) is Level else obj
        if not isinstance(data, dict):
            if type(obj) is LoopContext and attribute in _LOOP_FIELDS:
                return getattr(obj, attribute)
            if not isinstance(obj, Struct):
                return super().getattr(obj, attribute)
            if attribute in obj.__struct_fields__:
                return getattr(obj, attribute)
            known = suggest(attribute, obj.__struct_fields__)
            return self.undefined(f'there is no "{attribute}". {known}')
        if attribute in data:
            return data[attribute]
        if isinstance(obj, Level) and attribute in ("parent", "parts"):
            return getattr(obj, attribute)
        for key, value in data.items():
            if isinstance(key, str) and variable_name(key) == variable_name(attribute):
                return value
        if attribute != "data" and hasattr(obj, attribute):
            return super().getattr(obj, attribute)
        return _Missing(obj=obj, name=attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        if isinstance(argument, str) and (isinstance(obj, dict) or type(obj) is Level):
            return self.getattr(obj, argument)
        return super().getitem(obj, argument)

    def call(self, context: Context, obj: Any, /, *args: Any, **kwargs: Any) -> Any:
        _step()
        if type(obj) is Macro and not kwargs:
            return obj(context.eval_ctx, *args)
        method = getattr(obj, "__wrapped__", obj)  # The sandbox wraps str.format.
        owner = getattr(method, "__self__", None)
        if isinstance(owner, str | bytes | int) and method.__name__ in _METHODS:
            args = tuple(map(list, args)) if method.__name__ == "join" else args
            given = [value for key, value in kwargs.items() if not key.startswith("_")]
            check_size(_METHODS[method.__name__](owner, *args, *given))
        result = super().call(context, obj, *args, **kwargs)
        if isinstance(result, range):
            _step(len(result))
        return _sized(result) if obj is dict else result

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "**" and (abs(right) > 100 or abs(left) > 1e100):
            raise ValueError("the power is too large")
        if operator == "*":
            check_size(_size(left) * _largest_int([right]))
            check_size(_size(right) * _largest_int([left]))
        elif operator == "+":
            check_size(_size(left) + _size(right))
        elif operator == "%" and isinstance(left, str):
            check_size(_formatted(left, *(right if isinstance(right, tuple) else [right])))
        result = super().call_binop(context, operator, left, right)
        if isinstance(result, int) and result.bit_length() > _MAX_BITS:
            raise ValueError("the number is too large")
        return result


class _Missing(StrictUndefined):
    """A key that is not there. Templates often only test for one, so its message is made late."""

    __slots__ = ()

    @property
    def _undefined_message(self) -> str:
        obj, name = self._undefined_obj, str(self._undefined_name)
        owner = f'"{obj}" has no' if isinstance(obj, Level) else "there is no"
        keys = obj.data if isinstance(obj, Level) else obj
        spelt = (variable_name(key) if " " in key else key for key in map(str, keys))
        return f'{owner} "{name}". {suggest(name, spelt)}'


class _Limiter(NodeTransformer):
    """A pass that adds checks to loops, and to values built where Jinja cannot intercept."""

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        node = super().generic_visit(node)
        if isinstance(node, nodes.For):
            node.iter = _through("_counted", node.iter)
        elif isinstance(node, nodes.Assign) and isinstance(node.target, nodes.NSRef):
            node.node = _through("_sized", node.node)
        built = isinstance(node, nodes.Concat | nodes.List | nodes.Dict | nodes.Tuple)
        if built and getattr(node, "ctx", "load") == "load":
            return _through("_sized", node)
        return node


def _through(name: str, node: nodes.Node) -> nodes.Filter:
    return nodes.Filter(node, name, [], [], None, None, lineno=node.lineno)


def limited(tree: nodes.Template) -> nodes.Template:
    """Return the template's tree with the checks on size and work added."""
    _Limiter().visit(tree)
    tree.set_environment(ENVIRONMENT)
    return tree


@pass_context  # Jinja then never runs it ahead of time, outside a rendering.
def _counted(context: Context, values: Iterable[object]) -> Iterator[object]:
    for value in values:
        _step()
        yield value


def _sized(value: object) -> object:
    check_size(_size(value))
    return value


def _checked(name: str, original: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a filter so that it refuses too large a result before building it."""
    first = int(hasattr(original, "jinja_pass_arg"))

    @wraps(original)
    def checked(*args: Any, **kwargs: Any) -> Any:
        value, given = args[first], args[first + 1 :]
        # An empty cell stays one, so that printing it is still refused.
        if isinstance(value, Blank) and name != "join":
            return value
        value = list(value) if name == "join" else value
        if name in _FILTERS:
            check_size(_FILTERS[name](value, *given, *kwargs.values()))
        return original(*args[:first], value, *given, **kwargs)

    return checked


def _strict(kind: type[int] | type[float], original: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap the `int` or `float` filter so that it reads a number properly or fails.

    Jinja's own filters turn "n/a" and "$1,200" into 0 without a word.
    """

    def convert(value: Any, *given: Any, **named: Any) -> Any:
        if given or named:
            return original(value, *given, **named)
        if not isinstance(_printable(value), str) or re.fullmatch("-?[0-9]+", value):
            return kind(value)
        unit = commonest_unit([value])
        try:
            return kind(parse_number(value, set() if "," in value else {"."}, unit))
        except cells.CellError as error:
            raise ValueError(f"a number is read from {cells.quote(value)}, {error}") from None

    return convert


def _default(value: object, default_value: object = "", boolean: bool = False) -> object:
    absent = isinstance(value, Undefined | Blank) or value is None
    return default_value if absent or (boolean and not value) else value


def _printable(value: object) -> object:
    if type(value) is str or type(value) is Level:
        return value
    if isinstance(value, Blank):
        raise ValueError(f'column "{value.column}" is empty. Fill it in or remove the row')
    if value is None:
        raise ValueError("it prints a value that is not there. Test for it with {% if %}")
    if callable(value) and not isinstance(value, Undefined):
        raise ValueError(f'there is no "{getattr(value, "__name__", value)}" to print')
    return value


def _environment() -> _Environment:
    environment = _Environment(
        undefined=StrictUndefined, finalize=_printable, trim_blocks=True, lstrip_blocks=True
    )
    filters: Mapping[str, Callable[..., Any]] = dict(environment.filters)
    texts = ("capitalize", "lower", "title", "trim", "upper")
    environment.filters.update(
        {name: _checked(name, filters[name]) for name in (*_FILTERS, *texts)},
        int=_strict(int, filters["int"]),
        float=_strict(float, filters["float"]),
        default=_default,
        d=_default,
        _counted=_counted,
        _sized=_sized,
    )
    # Scripts are replayed on resume, so nothing in a template may be random.
    del environment.filters["random"], environment.globals["lipsum"]
    return environment


ENVIRONMENT = _environment()
