"""Keeps the local modules in this process the same as their files, which are what is hashed."""

import importlib
import inspect
import sys
from collections.abc import Mapping
from contextlib import suppress
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import ModuleType

from paribus.files.imports import LocalModule, nested, reachable, with_parents

Sources = dict[str, tuple[Path, bytes]]

_loaded_from: dict[tuple[str, Path], tuple[ModuleSpec | None, Sources]] = {}
"""By a module's name and file, the files behind it. Its spec changes where the user reloads it."""


def remember(modules: Mapping[str, LocalModule]) -> None:
    """Note that these modules are, or will be, loaded from what their files hold now."""
    for name, module in modules.items():
        spec = getattr(sys.modules.get(name), "__spec__", None)
        _loaded_from[name, module.path] = spec, _sources(name, modules)


def mark_stale(name: str, module: LocalModule) -> None:
    """Note that a module was loaded from other code than was remembered."""
    _loaded_from[name, module.path] = None, {}


def unload_stale(modules: Mapping[str, LocalModule]) -> bool:
    """Unload each module that differs from its file, with its importers. Say if there were any."""
    loaded = modules.keys() & sys.modules.keys()
    changed = {name for name in loaded if _is_stale(name, modules)}
    stale = {name for name in loaded if changed and changed & reachable(name, modules)}
    for name, module in modules.items():
        if name in stale or name not in loaded:
            _loaded_from.pop((name, module.path), None)
        # Python trusts a .pyc after an edit that keeps the file's size, within the same second.
        if module.stale_cache:
            with suppress(OSError):
                module.stale_cache.unlink()
    inside = [name for name in list(sys.modules) if not stale.isdisjoint(with_parents(name))]
    unloaded = {name: _unload(name) for name in sorted(inside, reverse=True)}
    _rebind({x: old for x, old in unloaded.items() if x in modules and is_from(old, modules[x])})
    return bool(unloaded)


def is_from(loaded: ModuleType, module: LocalModule) -> bool:
    """Say whether a loaded module came from this file, and not from another of the same name."""
    return Path(getattr(loaded, "__file__", None) or "").resolve() == module.path


def _sources(name: str, modules: Mapping[str, LocalModule]) -> Sources:
    return {x: (modules[x].path, modules[x].source) for x in reachable(name, modules)}


def _is_stale(name: str, modules: Mapping[str, LocalModule]) -> bool:
    loaded, module = sys.modules[name], modules[name]
    if not is_from(loaded, module):
        return True
    spec, sources = _loaded_from.get((name, module.path), (None, None))
    if sources is not None and (spec is None or spec is loaded.__spec__):
        return sources != _sources(name, modules)
    # The user loaded it, and may have set it up since. It stays unless it shows other code.
    if type(loaded.__loader__) is not SourceFileLoader:
        return False
    members = list(vars(loaded).values())
    members += [x for each in members if inspect.isclass(each) for x in vars(each).values()]
    functions = (x.__code__ for x in members if inspect.isfunction(x))
    own = {code for code in functions if code.co_filename == loaded.__file__}
    return bool(module.stale_cache or not module.code or own - set(nested(module.code)))


def _unload(name: str) -> ModuleType:
    module = sys.modules.pop(name)
    parent, _, last = name.rpartition(".")
    if getattr(sys.modules.get(parent), last, None) is module:
        delattr(sys.modules[parent], last)
    return module


def _rebind(unloaded: Mapping[str, ModuleType]) -> None:
    """Point a notebook's names for these modules, their functions and classes, at the new ones."""
    names = vars(sys.modules["__main__"])
    for key, value in list(names.items()) if unloaded else ():
        if inspect.ismodule(value) and unloaded.get(value.__name__) is value:
            names[key] = importlib.import_module(value.__name__)
        elif inspect.isfunction(value) or inspect.isclass(value):
            home, name = value.__module__, value.__name__
            if getattr(unloaded.get(home), name, None) is value:
                names[key] = getattr(importlib.import_module(home), name, value)
