"""The study folder. `docs/study-format.md` describes it."""

import io
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import polars as pl
from filelock import FileLock, Timeout

from paribus.errors import InputError, RunError
from paribus.files.writing import atomic
from paribus.results import Results, Run
from paribus.store import legacy
from paribus.store.calls import CallLog
from paribus.store.manifest import Manifest
from paribus.store.states import FreshStart

T = TypeVar("T")

FORMAT_VERSION = 1
_OWN_NAMES = ("calls.sqlite", "runs", "report.html")


class _Version(msgspec.Struct):
    format: int


class _Index(_Version):
    runs: list[str] = []
    """The finished runs that make up the results: the latest of each audit and arm."""


class _Results(msgspec.Struct):
    graders: dict[str, Any] | None = None
    """The first release did not write this key."""


class _Sample(msgspec.Struct):
    audit: str
    arm: str
    statuses: dict[str, int]
    planned: int | None = None


class Study:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.report = folder / "report.html"
        self._index = folder / "study.json"

    @property
    def exists(self) -> bool:
        return self._index.is_file()

    def run_ids(self) -> list[str]:
        if not self.exists:
            raise InputError(f"{self.folder} is not a study. `paribus run --out DIR` makes one.")
        version = _read(self._index, _Version).format
        if version != FORMAT_VERSION:
            raise InputError(
                f"{self.folder} is in study format {version}, and this Paribus reads format "
                f"{FORMAT_VERSION}. Upgrade Paribus."
            )
        return _read(self._index, _Index).runs

    def runs(self) -> list[Run]:
        """Return the finished runs, with those of an earlier release brought up to date."""
        runs = []
        for file in (self._run(run) / "results.json" for run in self.run_ids()):
            run, is_old = _read(file, Run), _read(file, _Results).graders is None
            if is_old:
                has_manifest = file.with_name("manifest.json").exists()
                run = legacy.upgrade_run(
                    run, self.manifest(run.id).outline if has_manifest else None
                )
            runs.append(run)
        return runs

    def results(self) -> Results:
        if not (runs := self.runs()):
            raise InputError(
                f"{self.folder} holds no finished run. The same `paribus run` command resumes it."
            )
        return Results(runs)

    def whole_runs(self, audit: str, arm: str) -> dict[str, int]:
        """Return the trials of each run that no budget cut short, replaced or not, by its id."""
        found = {}
        for file in sorted((self.folder / "runs").glob("*/results*.json")):
            with suppress(InputError):
                run, name = _read(file, _Sample), file.parent.name
                if (run.audit, run.arm, run.planned) == (audit, arm, None) and self._pages(name):
                    found[name] = sum(run.statuses.values())
        return found

    def fresh_starts(self) -> dict[str, FreshStart]:
        """Read the latest --fresh of each audit and model, without becoming the writer."""
        with suppress(InputError), self.calls() as log:
            return log.states.fresh_starts()
        return {}

    def manifest(self, run: str) -> Manifest:
        return legacy.upgrade_manifest(_read(self._run(run) / "manifest.json", Manifest))

    def rows(self, run: str) -> pl.LazyFrame:
        pages = self._pages(run)
        if not pages:
            raise InputError(
                f"{self._run(run)} has lost its pages. The same `paribus run` command rebuilds "
                "them from the call log, with no new calls."
            )
        return pl.scan_parquet(pages, glob=False, hive_partitioning=False)

    def calls(self) -> closing[CallLog]:
        return closing(CallLog(self.folder / "calls.sqlite", write=False))

    @contextmanager
    def writing(self) -> Iterator[CallLog]:
        """Become the folder's one writer. The lock goes with the process, however it ends."""
        self._prepare()
        lock = FileLock(self.folder / ".lock", timeout=0)
        try:
            with lock:
                if not self._index.exists():
                    _write(self._index, _Index(FORMAT_VERSION))
                with closing(CallLog(self.folder / "calls.sqlite", write=True)) as log:
                    yield log
        except Timeout:
            raise InputError(
                f"Another Paribus process is writing to {self.folder}. Wait for it to end, or "
                "choose another --out."
            ) from None
        except (OSError, sqlite3.OperationalError) as error:
            raise RunError(
                f"Could not write to {self.folder}: {error}. If the disk is full, free some "
                "space. What was stored is kept, and the same command resumes."
            ) from error

    def begin(self, run: str, manifest: Manifest) -> None:
        (self._run(run) / "pages").mkdir(parents=True, exist_ok=True)
        _write(self._run(run) / "manifest.json", manifest)

    def call_keys(self, run: str) -> Iterator[bytes]:
        """Yield the keys of the calls behind a run's rows, a page at a time and with repeats."""
        for page in self._pages(run):
            calls = pl.read_parquet(page, columns=["calls"], glob=False)["calls"]
            yield from (key for keys in calls.to_list() for key in keys)

    def finished_page(self, run: str, number: int) -> int:
        """Count a page's trials, or give 0 if it is missing, damaged or has a call to retry."""
        try:
            retry = pl.read_parquet(self._page(run, number), columns=["retry"], glob=False)["retry"]
        except (OSError, pl.exceptions.PolarsError):
            return 0
        return 0 if retry.any() else len(retry)

    def write_page(self, run: str, number: int, rows: pl.DataFrame) -> None:
        _write_table(self._page(run, number), rows)

    def write_terms(self, run: str, number: int, terms: pl.DataFrame) -> None:
        """Store each trial's part in the computed metric at this place in the outline."""
        _write_table(self._terms(run, number), terms)

    def terms(self, run: str, number: int) -> pl.LazyFrame:
        return pl.scan_parquet(self._terms(run, number), glob=False, hive_partitioning=False)

    def finish(self, run: Run) -> Run | None:
        """Make the run part of the results. Returns the run that it takes the place of."""
        file = self._run(run.id) / "results.json"
        # A budget can cut a larger run down to a sample that was once analysed in its own right.
        if run.planned and run.id in self.whole_runs(run.audit, run.arm):
            kept = file.with_name("results.whole.json")
            if not kept.exists():
                _write(kept, _read(file, dict[str, Any]))
        _write(file, run)
        runs = {(other.audit, other.arm): other for other in self.runs()}
        earlier = runs.get((run.audit, run.arm))
        runs[run.audit, run.arm] = run
        if earlier and earlier.id != run.id:
            runs = {key: other for key, other in runs.items() if other.explains != earlier.id}
        _write(self._index, _Index(FORMAT_VERSION, [other.id for other in runs.values()]))
        return earlier if earlier and earlier.id != run.id else None

    def _prepare(self) -> None:
        if self._index.exists():
            self.run_ids()
        elif taken := [name for name in _OWN_NAMES if (self.folder / name).exists()]:
            raise InputError(
                f'{self.folder} is not a study, and its "{taken[0]}" would be overwritten. '
                "Choose another --out."
            )
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except (FileExistsError, NotADirectoryError, PermissionError) as error:
            raise InputError(
                f"{self.folder} cannot be a folder ({error.strerror}). Choose another --out."
            ) from None
        except OSError as error:
            raise RunError(f"Could not make {self.folder}: {error.strerror}.") from error

    def _run(self, run: str) -> Path:
        return self.folder / "runs" / Path(run).name

    def _pages(self, run: str) -> list[Path]:
        return sorted((self._run(run) / "pages").glob("[0-9]*.parquet"))

    def _page(self, run: str, number: int) -> Path:
        return self._run(run) / "pages" / f"{number:06}.parquet"

    def _terms(self, run: str, number: int) -> Path:
        return self._run(run) / "metrics" / f"{number:03}.parquet"


def _read(path: Path, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (OSError, msgspec.DecodeError) as error:
        raise InputError(f"{path} cannot be read ({error}). Restore it from a copy.") from None


def _write(path: Path, value: object) -> None:
    with atomic(path) as temporary:
        temporary.write_bytes(msgspec.json.format(msgspec.json.encode(value), indent=1))


def _write_table(path: Path, rows: pl.DataFrame) -> None:
    # Through memory, so that a full disk is an OSError like any other.
    buffer = io.BytesIO()
    rows.write_parquet(buffer)
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic(path) as temporary:
        temporary.write_bytes(buffer.getvalue())
