"""Describes a function that no file pins down, as in a notebook, by what is in memory."""

import inspect
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any

from paribus.files.imports import imported_names, is_local, nested
from paribus.records import digest

_PLAIN = (type(None), bool, int, float, complex, str, bytes, PurePath)

_as_found: dict[tuple[str, str], str] = {}
"""By a variable's name and its value after a run, its value before that run."""


def is_in_memory(names: Mapping[str, Any]) -> bool:
    """Say whether a module with these global names is a notebook, a prompt or a running script."""
    return names.get("__name__") == "__main__" or not names.get("__file__")


class Snapshot:
    """A function's code and each global variable that it reads, through the functions it calls."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self.modules: set[str] = set()
        """The names of the modules that it uses."""
        self.variables: dict[str, str] = {}
        self._now: dict[str, str] = {}
        self._waiting: dict[str, Any] = {"": function}
        while fresh := sorted(self._waiting.keys() - self.variables.keys()):
            for name in fresh:
                self._seen: dict[int, Any] = {}
                found = self._now[name] = digest(self._value(self._waiting[name]))
                self.variables[name] = _as_found.get((name, found), found)

    def allow_own_changes(self) -> None:
        """Count what a run did to the variables, such as to a counter or a cache, as no change."""
        for name, after in Snapshot(self._function)._now.items():
            if (before := self.variables.get(name, after)) != after:
                _as_found[name, after] = before

    def _value(self, value: Any) -> Any:
        if isinstance(value, _PLAIN):
            return repr(value)
        if id(value) in self._seen:
            return "again"
        self._seen[id(value)] = value
        try:
            return self._parts(value)
        finally:
            # Equal constants may be one object or two, which must not matter.
            if isinstance(value, tuple | frozenset):
                del self._seen[id(value)]

    def _each(self, values: Iterable[Any]) -> list[Any]:
        return [self._value(value) for value in list(values)]

    def _parts(self, value: Any) -> Any:
        match value:
            case list() | tuple():
                return self._each(value)
            case set() | frozenset():
                return sorted(map(digest, self._each(value)))
            case dict():
                return self._each(value.items())
            case re.Pattern():
                return self._each((value.pattern, value.flags))
            case CodeType():
                return value.co_code, value.co_names, value.co_varnames, self._each(value.co_consts)
            case FunctionType():
                return self._function_parts(value)
            case ModuleType():
                self.modules.add(value.__name__)
                return value.__name__
            case type():
                return self._class_parts(value)
            case partial():
                return self._each((value.func, value.args, value.keywords))
            case property():
                return self._value(value.fget)
            case _ if inspect.ismethod(value):
                return self._each((value.__func__, value.__self__))
        kind, fields = type(value), getattr(value, "__dict__", {})
        home = getattr(sys.modules.get(kind.__module__), "__file__", None)
        own = kind.__module__ == "__main__" or is_local(home)
        wrapped = getattr(value, "__wrapped__", None) if callable(value) else None
        return self._each((kind, fields if own else wrapped))

    def _class_parts(self, kind: type) -> Any:
        home = sys.modules.get(kind.__module__)
        self.modules.add(kind.__module__)
        replaced = getattr(home, kind.__name__, None) is not kind
        if kind.__module__ != "__main__" and not (replaced and _is_local(home)):
            return kind.__module__, kind.__qualname__
        members = vars(kind).items()
        kept = {key: x for key, x in members if not key.startswith("__") or inspect.isfunction(x)}
        return self._each((kept, kind.__bases__))

    def _function_parts(self, function: FunctionType) -> Any:
        names, code = function.__globals__, function.__code__
        cells = [cell.cell_contents for cell in function.__closure__ or () if _is_set(cell)]
        home = sys.modules.get(names.get("__name__", ""))
        replaced = is_local(names.get("__file__")) and names is not getattr(home, "__dict__", None)
        if not (is_in_memory(names) or replaced):
            self.modules.add(names["__name__"])
            if _is_local(home):
                return self._each((code, cells))
            return function.__qualname__, self._each(filter(inspect.isfunction, cells))
        self.modules.update(imported_names(code))
        read = {name for each in nested(code) for name in each.co_names}
        for name in read & names.keys():
            self._waiting[f"{names.get('__name__')}.{name}"] = names[name]
            self._note_submodules(names[name], read)
        return self._each((code, cells, function.__defaults__, function.__kwdefaults__))

    def _note_submodules(self, value: Any, read: set[str]) -> None:
        """Note `package.module`, which code reaches as an attribute of the package."""
        for name in read if inspect.ismodule(value) else ():
            if inner := sys.modules.get(f"{value.__name__}.{name}"):
                self.modules.add(inner.__name__)
                self._note_submodules(inner, read - {name})


def _is_local(module: ModuleType | None) -> bool:
    return is_local(getattr(module, "__file__", None))


def _is_set(cell: Any) -> bool:
    try:
        cell.cell_contents  # noqa: B018 (an empty cell raises)
    except ValueError:
        return False
    return True
