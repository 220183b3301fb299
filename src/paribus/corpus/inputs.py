"""Turns what a user typed into the files to read: paths, folders and Hugging Face datasets."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import IO

from paribus.corpus.hub import dataset_sources
from paribus.corpus.sources import DATA_SUFFIX, PAPERWORK, STAGES, Source, data_format, stage_named
from paribus.errors import InputError, suggest, warn
from paribus.files.cells import some
from paribus.files.text import suggest_path

_DATASET = re.compile(r"\w[\w.-]*/\w[\w.-]*(?:@[\w.-]+)?")


def find_sources(inputs: Sequence[str | Path], stage: str | None = None) -> list[Source]:
    """Return each file that the inputs name, once.

    An input may start with `STAGE=`. `stage` is for those that do not.
    """
    if stage is not None and not stage_named(stage):
        raise InputError(f'--stage: there is no stage "{stage}". {suggest(stage, STAGES)}')
    sources: dict[object, Source] = {}
    for given in inputs:
        for source in _expand(*_untag(str(given), stage_named(stage))):
            key = source.path.resolve() if source.path else source.name
            if sources.setdefault(key, source) is not source:
                warn(f"{source.name} was named twice, and is read once.")
    if not sources:
        raise InputError("Name a file, a folder or a Hugging Face dataset to read.")
    return list(sources.values())


def _untag(given: str, stage: str | None) -> tuple[str, str | None]:
    tag, equals, rest = given.partition("=")
    if not equals or _exists(given):
        return given, stage
    if not stage_named(tag) and _exists(rest):
        raise InputError(f'{given}: there is no stage "{tag}". {suggest(tag, STAGES)}')
    return (rest, stage_named(tag)) if stage_named(tag) else (given, stage)


def _exists(name: str) -> bool:
    try:
        return bool(name) and Path(name).expanduser().exists()
    except (OSError, RuntimeError, ValueError):
        return False


def _expand(name: str, stage: str | None) -> list[Source]:
    if not _exists(name):
        # A mistyped path is not sent to the hub.
        bare = _DATASET.fullmatch(name) and not DATA_SUFFIX.search(name)
        if name.startswith("hf:") or (bare and not _exists(name.partition("/")[0])):
            return dataset_sources(name.removeprefix("hf:"), stage)
        raise InputError(f"{name}: there is no such file. {suggest_path(Path(name))}")
    path = Path(name).expanduser()
    if not path.is_dir():
        return [_file(path, path.name, stage)]
    studies = [index.parent for index in path.rglob("study.json")]
    names = [
        file.relative_to(path).as_posix()
        for file in sorted(path.rglob("*"))
        if file.is_file() and not any(map(file.is_relative_to, studies))
    ]
    if not (data := [inner for inner in names if data_format(inner)]):
        raise InputError(
            f"{path} holds no JSON, JSON Lines, CSV, Parquet or text file. Name the files to read."
        )
    if others := [inner for inner in names if not (data_format(inner) or PAPERWORK.search(inner))]:
        warn(f"{path}: left out {some(others)}. To read such a file, name it.")
    return [_file(path / inner, inner, stage) for inner in data]


def _file(path: Path, label: str, stage: str | None) -> Source:
    stat = path.stat()
    return Source(
        str(path), label, stat.st_size, str(stat.st_mtime_ns), partial(_open, path), stage, path
    )


def _open(path: Path) -> IO[bytes]:
    try:
        return path.open("rb")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
