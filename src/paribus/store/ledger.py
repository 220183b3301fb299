"""What a study has been charged, and the batch jobs that it has started."""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

import msgspec

from paribus.records import Request, Usage

SCHEMA = """
CREATE TABLE IF NOT EXISTS charges (
    key BLOB,
    model TEXT NOT NULL,
    served TEXT NOT NULL,
    input INTEGER,
    output INTEGER,
    cached INTEGER,
    cost REAL,
    most REAL
);
CREATE TABLE IF NOT EXISTS in_flight (id INTEGER PRIMARY KEY, most REAL NOT NULL);
CREATE TABLE IF NOT EXISTS jobs (
    tag TEXT PRIMARY KEY,
    model TEXT NOT NULL,
    id TEXT,
    state TEXT NOT NULL,
    made REAL NOT NULL,
    most REAL NOT NULL,
    cap INTEGER,
    requests BLOB
);
"""
_TALLIES = """
SELECT model, served, count(key), sum(input), sum(output), sum(cached), sum(cost), total(most)
FROM charges {} GROUP BY model, served, input IS NULL, cost IS NULL, most IS NULL
ORDER BY min(rowid)
"""


class Charge(NamedTuple):
    """One attempt that was, or may have been, billed."""

    key: bytes | None
    """None where no reply came."""
    model: str
    """Its fingerprint."""
    served: str = ""
    usage: Usage | None = None
    max_cost: float | None = None
    """What a budget counts in place of a cost that nobody stated."""


class Tally(NamedTuple):
    """Charges that are alike in what is known of them, added up."""

    model: str
    served: str
    calls: int
    usage: Usage | None
    max_cost: float


class BatchJob(NamedTuple):
    tag: str
    model: str
    id: str | None
    """None until the provider has been heard to accept it."""
    state: Literal["open", "guessed", "missing", "closed"]
    made: float
    max_cost: float
    cap: int | None
    """The budget's cap on replies that had none."""


class Ledger:
    """A study's charges and jobs. It writes in the caller's transaction, beside the replies."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def charge(self, charges: Iterable[Charge]) -> None:
        rows = ((c.key, c.model, c.served, *_columns(c.usage), c.max_cost) for c in charges)
        self._db.executemany("INSERT INTO charges VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def tallies(self, keys: Iterable[bytes] | None = None) -> list[Tally]:
        """Add up the charges of the whole study, or of the calls with these keys."""
        if keys is None:
            rows = self._db.execute(_TALLIES.format("")).fetchall()
        else:
            with wanted(self._db, keys):
                rows = self._db.execute(_TALLIES.format("WHERE key IN wanted")).fetchall()
        return [
            Tally(model, served, calls, None if usage[0] is None else Usage(*usage), max_cost)
            for model, served, calls, *usage, max_cost in rows
        ]

    def in_flight(self) -> float:
        return float(self._db.execute("SELECT total(most) FROM in_flight").fetchone()[0])

    def set_in_flight(self, max_cost: float) -> None:
        self._db.execute("INSERT OR REPLACE INTO in_flight VALUES (0, ?)", (max_cost,))

    def jobs(self) -> list[BatchJob]:
        query = "SELECT tag, model, id, state, made, most, cap FROM jobs ORDER BY rowid"
        return [BatchJob(*row) for row in self._db.execute(query)]

    def add_job(self, job: BatchJob, requests: dict[str, Request]) -> None:
        packed = zlib.compress(msgspec.json.encode(requests))
        self._db.execute("INSERT INTO jobs VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (*job, packed))

    def update_job(self, job: BatchJob) -> None:
        change = "UPDATE jobs SET id = ?, state = ? WHERE tag = ?"
        self._db.execute(change, (job.id, job.state, job.tag))
        if job.state == "closed":
            self._db.execute("UPDATE jobs SET requests = NULL WHERE tag = ?", (job.tag,))

    def job_requests(self, job: BatchJob) -> dict[str, Request]:
        row = self._db.execute("SELECT requests FROM jobs WHERE tag = ?", (job.tag,)).fetchone()
        return msgspec.json.decode(zlib.decompress(row[0]), type=dict[str, Request])


@contextmanager
def wanted(db: sqlite3.Connection, keys: Iterable[bytes]) -> Iterator[None]:
    """Hold these keys in the table `wanted`, for a query to join."""
    with db:
        db.execute("CREATE TEMP TABLE IF NOT EXISTS wanted (key BLOB PRIMARY KEY)")
        db.executemany("INSERT OR IGNORE INTO wanted VALUES (?)", zip(keys))
        yield
        db.execute("DROP TABLE wanted")


def _columns(usage: Usage | None) -> tuple[float | None, ...]:
    return (usage.input, usage.output, usage.cached, usage.cost) if usage else (None,) * 4
