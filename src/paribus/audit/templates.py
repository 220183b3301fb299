"""The one expression language: sandboxed Jinja, in which an undefined name is an error.

Item text and replies enter as values, so braces in them stay text.
"""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any

from jinja2 import StrictUndefined, TemplateSyntaxError, Undefined, meta, nodes
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from msgspec import Struct

from paribus.design.factors import Level
from paribus.errors import InputError, suggest

MAX_OUTPUT = 2_000_000
"""Characters in one rendered template."""


class Blank(str):
    """An item's empty cell. A template may test it, and printing it is an error."""

    column: str


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """A column's name as a template would spell it."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


class _Environment(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**"})

    def getattr(self, obj: Any, attribute: str) -> Any:
        # Data comes before methods, so that a column may be called "items" or "title".
        data = obj.data if isinstance(obj, Level) else obj
        if not isinstance(data, dict):
            if isinstance(obj, Struct) and attribute in obj.__struct_fields__:
                return getattr(obj, attribute)
            return super().getattr(obj, attribute)
        if attribute in data:
            return data[attribute]
        if isinstance(obj, Level) and attribute in ("parent", "parts"):
            return getattr(obj, attribute)
        for key, value in data.items():
            if isinstance(key, str) and fold(key) == fold(attribute):
                return value
        if attribute != "data" and hasattr(obj, attribute):
            return super().getattr(obj, attribute)
        owner = f'"{obj}" has no' if isinstance(obj, Level) else "there is no"
        return self.undefined(f'{owner} "{attribute}". {suggest(attribute, map(str, data))}')

    def getitem(self, obj: Any, argument: Any) -> Any:
        if isinstance(argument, str) and isinstance(obj, Level | dict):
            return self.getattr(obj, argument)
        return super().getitem(obj, argument)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "**" and (abs(right) > 100 or abs(left) > 1e100):
            raise ValueError("the power is too large")
        for value, times in ((left, right), (right, left)):
            sized = isinstance(value, str | list | tuple) and isinstance(times, int)
            if sized and len(value) * times > MAX_OUTPUT:
                raise ValueError(f"it makes more than {MAX_OUTPUT:,} characters")
        return super().call_binop(context, operator, left, right)


def _printable(value: object) -> object:
    if type(value) is str:
        return value
    if isinstance(value, Blank):
        raise ValueError(f'column "{value.column}" is empty. Fill it in or remove the row')
    if value is None:
        raise ValueError("it prints a value that is not there. Test for it with {% if %}")
    if callable(value) and not isinstance(value, Undefined):
        raise ValueError(f'there is no "{getattr(value, "__name__", value)}" to print')
    return value


_ENVIRONMENT = _Environment(
    undefined=StrictUndefined, finalize=_printable, trim_blocks=True, lstrip_blocks=True
)
# Scripts are replayed on resume, so nothing in a template may be random.
del _ENVIRONMENT.filters["random"], _ENVIRONMENT.globals["lipsum"]


class TemplateError(InputError):
    """Raised without the item and levels, which the caller adds."""


class Template:
    """Text with `{{ values }}` in it. `names` are the variables that it uses."""

    def __init__(self, text: str, place: str, known: Collection[str], *, own_file: bool) -> None:
        self.place = place
        self.names = _check(text, place, known, own_file)
        self._template = _ENVIRONMENT.from_string(text)
        plain = not any(mark in text for mark in ("{{", "{%", "{#"))
        self._constant = text.strip() if plain else None

    def render(self, variables: Mapping[str, Any]) -> str:
        if self._constant is not None:
            return self._constant
        pieces, size = [], 0
        try:
            for piece in self._template.generate(variables):
                pieces.append(piece)
                size += len(piece)
                if size > MAX_OUTPUT:
                    raise ValueError(f"it makes more than {MAX_OUTPUT:,} characters")
        except Exception as error:
            raise _failure(self.place, error) from error
        return "".join(pieces).strip()


class Expression:
    """A value, written as it would be between `{{` and `}}`."""

    def __init__(self, text: str, place: str, known: Collection[str]) -> None:
        if braced := re.fullmatch(r"\s*\{\{(.*)\}\}\s*", text, re.DOTALL):
            text = braced[1]
        self.place = place
        self.names = _check(f"{{{{ {text} }}}}", place, known, own_file=False)
        try:
            self._evaluate = _ENVIRONMENT.compile_expression(text, undefined_to_none=False)
        except TemplateSyntaxError as error:
            raise InputError(f"{place}: {error.message}.") from None

    def __call__(self, variables: Mapping[str, Any]) -> Any:
        try:
            value = self._evaluate(variables)
            if isinstance(value, Undefined):
                str(value)  # Raises with the name that is missing.
        except Exception as error:
            raise _failure(self.place, error) from error
        return value


def _check(text: str, place: str, known: Collection[str], own_file: bool) -> frozenset[str]:
    def at(line: int) -> str:
        return f"{place}, line {line}" if own_file else place

    try:
        tree = _ENVIRONMENT.parse(text)
        names = meta.find_undeclared_variables(tree)
    except TemplateSyntaxError as error:
        raise InputError(f"{at(error.lineno)}: {str(error.message).rstrip('.')}.") from None
    except RecursionError:
        raise InputError(f"{place}: the template is nested too deeply. Simplify it.") from None
    # Jinja counts a name that is set inside an {% if %} as undeclared.
    names -= {node.name for node in tree.find_all(nodes.Name) if node.ctx != "load"} - {*known}
    for node in tree.find_all(nodes.Name):
        if node.name in names and node.name not in known:
            raise InputError(
                f'{at(node.lineno)}: unknown variable "{node.name}". {suggest(node.name, known)}'
            )
    return frozenset(names)


def _failure(place: str, error: Exception) -> TemplateError:
    cause = str(error) or type(error).__name__
    return TemplateError(f"{place}: {cause}{'' if cause.endswith(('.', '?')) else '.'}")
