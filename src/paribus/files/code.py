"""Finds the Python function that a user names as `FILE.py:FUNCTION` or `MODULE:FUNCTION`."""

import importlib
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from paribus.errors import InputError, suggest
from paribus.records import digest


@dataclass(frozen=True)
class Code:
    """A user's function and its fingerprint."""

    function: Callable[..., Any]
    fingerprint: str
    """Covers the function's name and its file's content, and not what that file imports."""


def load_function(reference: str, folder: Path) -> Code:
    """Import the function, looking for files and modules in `folder`."""
    source, _, name = reference.rpartition(":")
    if not source or not name:
        raise InputError(f'"{reference}" names no function. Write FILE.py:FUNCTION.')
    try:
        module = _from_file(folder / source) if source.endswith(".py") else _named(source, folder)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"{source} could not be imported: {describe(error)}") from error
    function = getattr(module, name, None)
    if not callable(function):
        known = [key for key, value in vars(module).items() if callable(value)]
        raise InputError(f'{source} has no function "{name}". {suggest(name, known)}')
    file = getattr(module, "__file__", None)
    return Code(function, digest(name, Path(file).read_bytes() if file else source))


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def _named(name: str, folder: Path) -> ModuleType:
    _search(folder)
    return importlib.import_module(name)


def _from_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file.")
    source = path.read_bytes()
    name = f"paribus_user_{digest(str(path.resolve()), source)}"
    if name not in sys.modules:
        _search(path.parent)
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path.resolve())
        try:
            # Compiled from the bytes that were hashed: a stale .pyc would run under the wrong name.
            exec(compile(source, module.__file__, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _search(folder: Path) -> None:
    if (entry := str(folder.resolve())) not in sys.path:
        sys.path.append(entry)
