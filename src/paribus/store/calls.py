"""The call log: every request that reached a model, with its reply."""

import sqlite3
import zlib
from collections.abc import Iterable
from pathlib import Path

import msgspec

from paribus.errors import InputError
from paribus.records import Reply, Request

_SCHEMA = """
CREATE TABLE IF NOT EXISTS calls (
    key BLOB NOT NULL UNIQUE,
    failed INTEGER NOT NULL,
    cost REAL,
    request BLOB NOT NULL,
    reply BLOB NOT NULL
)
"""
_SAVE = """
INSERT INTO calls VALUES (?, ?, ?, ?, ?) ON CONFLICT (key) DO UPDATE SET
    failed = excluded.failed,
    reply = excluded.reply,
    cost = coalesce(cost + excluded.cost, cost, excluded.cost)
"""
_encode = msgspec.json.Encoder().encode
_request = msgspec.json.Decoder(Request).decode
_reply = msgspec.json.Decoder(Reply).decode


class CallLog:
    def __init__(self, path: Path, *, write: bool) -> None:
        try:
            self._db = _connect(path) if write else _connect_to_read(path)
        except sqlite3.DatabaseError as error:
            if write and isinstance(error, sqlite3.OperationalError):
                raise
            raise InputError(f"{path} cannot be read ({error}). Restore it from a copy.") from None

    def reply(self, key: bytes) -> Reply | None:
        """The stored reply, unless the call failed and so is to be tried again."""
        query = "SELECT reply FROM calls WHERE key = ? AND NOT failed"
        row = self._db.execute(query, (key,)).fetchone()
        return _reply(row[0]) if row else None

    def call(self, key: bytes) -> tuple[Request, Reply] | None:
        row = self._db.execute("SELECT request, reply FROM calls WHERE key = ?", (key,)).fetchone()
        return (_request(zlib.decompress(row[0])), _reply(row[1])) if row else None

    def save(self, calls: Iterable[tuple[bytes, Request, Reply]]) -> None:
        """Store the calls in one transaction, which survives a kill once this returns."""
        rows = (
            (
                key,
                reply.status == "error",
                reply.usage.cost if reply.usage else None,
                zlib.compress(_encode(request)),
                _encode(reply),
            )
            for key, request, reply in calls
        )
        with self._db:
            self._db.executemany(_SAVE, rows)

    def close(self) -> None:
        self._db.close()


def _connect(path: Path) -> sqlite3.Connection:
    # The runner may be on another thread than the one that opened the study, but never with it.
    db = sqlite3.connect(path, check_same_thread=False)
    db.execute("PRAGMA journal_mode = WAL")
    db.execute("PRAGMA synchronous = NORMAL")
    db.execute(_SCHEMA)
    return db


def _connect_to_read(path: Path) -> sqlite3.Connection:
    def attempt(mode: str) -> sqlite3.Connection:
        db = sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)
        try:
            db.execute("SELECT key FROM calls LIMIT 1")
        except sqlite3.Error:
            db.close()
            raise
        return db

    try:
        return attempt("mode=rw")
    except sqlite3.OperationalError:
        # In a read-only folder SQLite cannot make the index that a WAL reader needs.
        return attempt("immutable=1")
