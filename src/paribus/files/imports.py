"""Finds the user's own modules that some code imports, without running any of them."""

import dis
import importlib.util
import marshal
import sys
import sysconfig
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import CodeType

_NOT_LOCAL = (Path(sysconfig.get_path("stdlib")).resolve(), Path(__file__).resolve().parent.parent)
_INSTALLED = {"site-packages", "dist-packages"}
_IMPORT = dis.opmap["IMPORT_NAME"]
_IMPORTERS = {"import_module", "__import__"}
_FILLER = ("EXTENDED_ARG", "PUSH_NULL")
_PYC_HEADER = 16


@dataclass(frozen=True)
class LocalModule:
    """A source file of the user's own, as it was when it was read."""

    path: Path
    source: bytes
    code: CodeType | None
    """None if it does not compile."""
    imports: frozenset[str]
    """The names that it may import. Most are no local module."""
    late: frozenset[str]
    """Those that it imports inside a function, and so only when that is called."""
    since: float
    """The earliest time at which the file is known to have held this code."""
    stale_cache: Path | None
    """Its `.pyc`, where that holds other code."""


def is_local(file: str | None) -> bool:
    """Say whether a file is the user's own source: not Python's, not installed and not ours."""
    return file is not None and file.endswith(".py") and _is_local(file)


@cache
def _is_local(file: str) -> bool:
    path = Path(file).resolve()
    return _INSTALLED.isdisjoint(path.parts) and not any(map(path.is_relative_to, _NOT_LOCAL))


def local_modules(names: Iterable[str]) -> dict[str, LocalModule]:
    """Return the local modules among these names, and all that they import in turn."""
    importlib.invalidate_caches()
    found: dict[str, LocalModule] = {}
    specs: dict[str, ModuleSpec | None] = {}
    waiting, seen = set(names), set[str]()
    while waiting:
        seen.add(name := waiting.pop())
        if (spec := _spec(name, specs)) and spec.origin:
            package = name if spec.submodule_search_locations else name.rpartition(".")[0]
            with suppress(OSError):
                found[name] = read_module(Path(spec.origin), package)
                waiting |= found[name].imports - seen
        waiting |= set(with_parents(name)) - seen
    return found


def reachable(name: str, modules: Mapping[str, LocalModule]) -> set[str]:
    """Return a module's name, and the names of those that it imports, directly or not."""
    found, waiting = set[str](), {name}
    while waiting:
        found |= waiting
        waiting = {x for each in waiting for x in modules[each].imports if x in modules} - found
    return found


def read_module(path: Path, package: str = "") -> LocalModule:
    """Read a source file. `package` is where its relative imports start."""
    path = path.resolve()
    source, since = path.read_bytes(), path.stat().st_mtime
    code, imports, late = _compiled(path, source, package)
    pyc, stale = Path(importlib.util.cache_from_source(path)), False
    with suppress(OSError, EOFError, ValueError, TypeError):
        stale = marshal.loads(pyc.read_bytes()[_PYC_HEADER:]) != code
        since = since if stale else min(since, pyc.stat().st_mtime)
    return LocalModule(path, source, code, imports, late, since, pyc if stale else None)


@lru_cache(maxsize=4096)
def _compiled(
    path: Path, source: bytes, package: str
) -> tuple[CodeType | None, frozenset[str], frozenset[str]]:
    try:
        with warnings.catch_warnings(action="ignore"):
            code = compile(source, path, "exec", dont_inherit=True)
    except (SyntaxError, ValueError):
        return None, frozenset(), frozenset()
    late = frozenset(x for each in nested(code) if each is not code for x in _names(each, package))
    return code, late.union(with_parents(package), _names(code, package)), late


def nested(code: CodeType) -> Iterator[CodeType]:
    """Yield this code, and that of every function and class inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


def imported_names(code: CodeType) -> set[str]:
    """Return each name that the code may import, inside its functions too."""
    return {name for each in nested(code) for name in _names(each, "")}


def _names(code: CodeType, package: str) -> Iterator[str]:
    if _IMPORT not in code.co_code[::2] and _IMPORTERS.isdisjoint(code.co_names):
        return  # Most functions import nothing, and disassembling them is slow.
    steps = [x for x in dis.get_instructions(code) if x.opname not in _FILLER]
    for first, second, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            name, members = "." * first.argval + step.argval, second.argval or ()
        elif step.opname == "LOAD_CONST" and _is_importer(second):
            name, members = str(step.argval), ()
        else:
            continue
        with suppress(ImportError):
            name = importlib.util.resolve_name(name, package)
            yield from (*with_parents(name), *(f"{name}.{member}" for member in members))


def _is_importer(step: dis.Instruction) -> bool:
    return step.opcode in dis.hasname and step.argval in _IMPORTERS


def with_parents(name: str) -> Iterator[str]:
    """Yield a dotted name and each package above it."""
    while name:
        yield name
        name = name.rpartition(".")[0]


def _spec(name: str, known: dict[str, ModuleSpec | None]) -> ModuleSpec | None:
    """Return where importing this name would lead, if that is a local file or a bare folder."""
    if name not in known:
        parent, _, last = name.rpartition(".")
        if not parent:
            spec = _top_level(name)
        elif (above := _spec(parent, known)) and above.submodule_search_locations:
            spec = PathFinder.find_spec(last, list(above.submodule_search_locations))
        else:
            spec = None
        known[name] = spec if spec and (spec.origin is None or is_local(spec.origin)) else None
    return known[name]


def _top_level(name: str) -> ModuleSpec | None:
    loaded = sys.modules.get(name)
    if name == "__main__" or name in sys.builtin_module_names:
        return None
    if (file := getattr(loaded, "__file__", None)) and not is_local(file):
        return None
    if loaded and not file and not hasattr(loaded, "__path__"):
        return None
    # The path comes first, as a loaded module of this name may be another folder's.
    if (spec := PathFinder.find_spec(name)) and spec.origin:
        return spec
    with suppress(ImportError, ValueError):
        return importlib.util.find_spec(name)
    return None
