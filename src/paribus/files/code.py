"""Finds the Python function that a user names as `FILE.py:FUNCTION` or `MODULE:FUNCTION`."""

import importlib
import inspect
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import ModuleType
from typing import Any

from paribus.errors import InputError, suggest
from paribus.files.imports import LocalModule, is_local, local_modules, read_module
from paribus.files.notebook import Snapshot, is_in_memory
from paribus.files.reloading import remember, unload_stale
from paribus.records import digest

Modules = dict[str, LocalModule]

_searched: list[str] = []
"""The folders that were added to `sys.path`, the latest first."""


@dataclass(frozen=True)
class Code:
    """A user's function and its fingerprint."""

    function: Callable[..., Any]
    fingerprint: str
    """Covers the function's name, its file, the local modules that it imports and its snapshot."""
    file_fingerprint: str = ""
    """Covers the name and the file alone, as the first release's fingerprint did."""
    file: Path | None = None
    imports: Mapping[str, LocalModule] = field(default_factory=dict)
    late: frozenset[str] = frozenset()
    """The names of those that a call may import."""
    snapshot: Snapshot | None = None
    """For a function of a notebook or of the running script."""


def load_function(reference: str, folder: Path) -> Code:
    """Import the function as its files now stand, looking for files and modules in `folder`."""
    source, _, name = reference.rpartition(":")
    if not source or not name:
        raise InputError(f'"{reference}" names no function. Write FILE.py:FUNCTION.')
    try:
        is_file = source.endswith(".py")
        module, imports = _from_file(folder / source) if is_file else _named(source, folder)
        snapshot = _snapshot(module, name, imports)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"{source} could not be imported: {describe(error)}") from error
    function = getattr(module, name, None)
    if not callable(function):
        known = [key for key, value in vars(module).items() if callable(value)]
        raise InputError(f'{source} has no function "{name}". {suggest(name, known)}')
    file = Path(path) if (path := getattr(module, "__file__", None)) else None
    inside = {x for each in imports.values() for x in each.late}
    if own := imports.pop(module.__name__, None):
        alone = digest(name, own.source)
    else:
        alone = digest(name, file.read_bytes() if file and file.is_file() else source)
    sources = {key: each.source for key, each in imports.items()}
    rest = [sources, snapshot.variables if snapshot else {}]
    whole = digest(alone, rest) if any(rest) else alone
    late = frozenset(x for x in imports if x in inside or x not in sys.modules)
    return Code(function, whole, alone, file, imports, late, snapshot)


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def _current(scan: Callable[[], Modules], load: Callable[[], object]) -> Modules:
    """Load code so that it and its imports are what their files hold, and return those files."""
    before = scan()
    unload_stale(before)
    load()
    # Loading can extend `sys.path`, and so lead to other files.
    found = scan()
    if unload_stale(found):
        load()
    remember(found)
    for name in found.keys() & before.keys():
        if found[name].source == before[name].source:
            found[name] = before[name]  # Loading rewrites the .pyc, which dated it.
    return found


def _named(name: str, folder: Path) -> tuple[ModuleType, Modules]:
    _search(folder)
    found = _current(lambda: local_modules([name]), lambda: importlib.import_module(name))
    return importlib.import_module(name), found


def _from_file(path: Path) -> tuple[ModuleType, Modules]:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file.")
    _search(path.parent)
    own = read_module(path)
    name = f"paribus_user_{digest(str(own.path), own.source)}"

    def scan() -> Modules:
        # A module that it holds may have been imported by a computed name.
        held = vars(sys.modules[name]).values() if name in sys.modules else ()
        names = own.imports | {each.__name__ for each in held if inspect.ismodule(each)}
        return local_modules(names) | {name: replace(own, imports=names, stale_cache=None)}

    def load() -> None:
        if name in sys.modules:
            return
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(own.path)
        try:
            # Compiled from the bytes that were hashed: a stale .pyc would run under the wrong name.
            exec(compile(own.source, module.__file__, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise

    found = _current(scan, load)
    return sys.modules[name], found


def _snapshot(module: ModuleType, name: str, imports: Modules) -> Snapshot | None:
    """Describe a function that lives in memory, and add the modules that it uses to `imports`."""
    function = getattr(module, name, None)
    if not callable(function):
        return None
    if not (is_in_memory(vars(module)) or getattr(function, "__module__", "") == "__main__"):
        return None
    used = Snapshot(function).modules
    if is_local(file := getattr(module, "__file__", None)) and Path(str(file)).is_file():
        used |= read_module(Path(str(file))).imports
    imports |= _current(lambda: local_modules(used), lambda: None)
    return Snapshot(getattr(module, name, function))


def _search(folder: Path) -> None:
    """Put the folder on `sys.path`: after Python's own entries, and before those added earlier."""
    entry = str(folder.resolve())
    if entry in sys.path and entry not in _searched:
        return
    _searched[:] = [entry, *(x for x in _searched if x != entry and x in sys.path)]
    sys.path[:] = [*(x for x in sys.path if x not in _searched), *_searched]
