"""Finds the runs in a file or folder, and tells their formats apart by content."""

import re
import sys
import zlib
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

from paribus.errors import InputError
from paribus.files.compression import content_suffix
from paribus.files.jsons import JSON_START, JSON_SUFFIXES, json_values
from paribus.files.text import MAX_TABLE_BYTES, decode, read_bytes, too_large, unify_line_ends
from paribus.verify.formats import from_inspect, from_openhands, from_swe_agent, from_text
from paribus.verify.log import Log, Step
from paribus.verify.messages import from_messages

# Inspect packs its newer archives with Zstandard, which `zipfile` reads from Python 3.14.
if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

_STRUCTURED = (*JSON_SUFFIXES, ".traj", ".eval")
_SUFFIXES = (*_STRUCTURED, ".txt", ".log")
_ITEMS = ("function_call", "function_call_output", "reasoning")


def read_logs(path: Path) -> Iterator[Log]:
    """Yield every run in a file, or in the log files in and below a folder."""
    if not path.is_dir():
        yield from _read_file(path, path.name)
        return
    names = sorted(file.relative_to(path) for file in path.rglob("*") if file.is_file())
    names = [name for name in names if not any(part.startswith(".") for part in name.parts)]
    logs = [name for name in names if content_suffix(name.name) in _SUFFIXES]
    if not logs:
        raise InputError(f"{path} holds no logs. Their names end in {', '.join(_SUFFIXES)}.")
    others = [str(name) for name in names if content_suffix(name.name) not in _SUFFIXES]
    notes = [f"Skipped {len(others)} other file(s), such as {others[0]}."] if others else []
    for name in logs:
        for log in _read_file(path / name, name.as_posix()):
            yield Log(log.name, log.format, log.steps, (*log.notes, *notes))
            notes = []


def _read_file(path: Path, name: str) -> Iterator[Log]:
    data = read_bytes(path, limit=MAX_TABLE_BYTES)
    notes: list[str] = []
    if data.startswith(b"PK\x03\x04"):
        values = _archived_samples(data, name, notes)
    else:
        text, notes = decode(data, name)
        text = unify_line_ends(text)
        if not text.strip():
            raise InputError(f"{name} is empty. Give the log of an agent's run.")
        if content_suffix(path.name) not in _STRUCTURED and not JSON_START.match(text):
            steps = from_text(text, notes)
            yield Log(name, "text", tuple(steps), tuple(notes))
            return
        values = [value for _, value in json_values(text, name, notes)]
    runs = _runs(values)
    if not runs:
        raise InputError(f"{name} holds no runs. Give a log that was saved with its messages.")
    for number, run in enumerate(runs, 1):
        label = name if len(runs) == 1 else f"{name}, run {number}{_identity(run)}"
        try:
            kind, steps = _steps(run)
        except (AttributeError, LookupError, TypeError, ValueError):
            raise InputError(
                f"{label} is not an agent log in a known form, or a part of it is missing. Give "
                "chat messages, a SWE-agent, OpenHands, Inspect or tau-bench log, or plain text."
            ) from None
        yield Log(label, kind, tuple(steps), tuple(notes))


def _archived_samples(data: bytes, name: str, notes: list[str]) -> list[Any]:
    try:
        with zipfile.ZipFile(BytesIO(data)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_TABLE_BYTES:
                raise too_large(f"{name}, unpacked,", MAX_TABLE_BYTES)
            parts = {part for part in archive.namelist() if re.match(r"samples/.*\.json$", part)}
            return [
                value
                for part in sorted(parts, key=lambda part: (len(part), part))
                for _, value in json_values(decode(archive.read(part), name)[0], name, notes)
            ]
    except (zipfile.BadZipFile, zlib.error, ZstdError, RuntimeError, EOFError):
        raise InputError(
            f"{name} is damaged, or packed in an unknown way. "
            "Convert it with `inspect log convert --to json`."
        ) from None


def _is_turn(value: Any) -> bool:
    return isinstance(value, dict) and ("role" in value or value.get("type") in _ITEMS)


def _is_event(value: Any) -> bool:
    keys = value if isinstance(value, dict) else ()
    return "source" in keys and ("action" in keys or "observation" in keys)


def _runs(values: list[Any]) -> list[Any]:
    if values and (_is_turn(values[0]) or _is_event(values[0])):
        return [values]
    runs = []
    for value in values:
        if isinstance(value, list):
            runs += _runs(value)
        elif isinstance(value, dict) and "eval" in value:
            samples = value.get("samples")
            runs += samples if isinstance(samples, list) else []
        else:
            runs.append(value)
    return runs


def _identity(run: Any) -> str:
    keys = ("id", "instance_id", "task_id") if isinstance(run, dict) else ()
    return next((f" ({key} {run[key]})" for key in keys if key in run), "")


def _steps(run: Any) -> tuple[str, list[Step]]:
    if isinstance(run, dict):
        if "epoch" in run and "messages" in run:
            return "inspect", from_inspect(run)
        if "traj" in run:
            return "tau-bench", from_messages(run["traj"])
        if run.get("trajectory") and not _is_turn(first := run["trajectory"][0]):
            if _is_event(first):
                return "openhands", from_openhands(run["trajectory"])
            return "swe-agent", from_swe_agent(run)
        run = run.get("messages") or run.get("trajectory") or run["history"]
    if _is_event(run[0]):
        return "openhands", from_openhands(run)
    if not all(map(_is_turn, run)):
        raise ValueError("not messages")
    return "messages", from_messages(run)
