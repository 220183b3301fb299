"""The call log: every request that reached a model, with its reply."""

import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec

from paribus.errors import InputError
from paribus.records import Reply, Request
from paribus.store import ledger, states
from paribus.store.legacy import upgrade_reply

Call = tuple[bytes, Request, Reply]

_SCHEMA = """
CREATE TABLE IF NOT EXISTS calls (
    key BLOB NOT NULL UNIQUE,
    failed INTEGER NOT NULL,
    request BLOB NOT NULL,
    reply BLOB NOT NULL,
    made INTEGER
);
"""
# A call that is made again gets a new rowid, so rowids give the order in which calls were made.
_SAVE = "INSERT OR REPLACE INTO calls (key, failed, request, reply, made) VALUES (?, ?, ?, ?, ?)"
_EARLIER = """
SELECT count(*), count(*) - count(made), min(made), max(made)
FROM calls WHERE key IN wanted AND rowid <= ?
"""
_encode = msgspec.json.Encoder().encode
_request = msgspec.json.Decoder(Request).decode
_reply = msgspec.json.Decoder(Reply).decode


class Earlier(NamedTuple):
    """Some stored calls, and when the first and the last of those that have a time were made."""

    calls: int
    undated: int
    first: int | None
    last: int | None


class CallLog:
    def __init__(self, path: Path, *, write: bool) -> None:
        try:
            self._db = _connect(path) if write else _connect_to_read(path)
        except sqlite3.DatabaseError as error:
            if write and isinstance(error, sqlite3.OperationalError):
                raise
            raise InputError(f"{path} cannot be read ({error}). Restore it from a copy.") from None
        self.ledger = ledger.Ledger(self._db)
        self.states = states.States(self._db)
        self._in_transaction = False

    @contextmanager
    def transaction(self, *, durable: bool = False) -> Iterator[None]:
        """Group writes. Once ended, they survive a kill, and if `durable` a power cut."""
        if self._in_transaction:
            yield
            return
        self._in_transaction = True
        try:
            with self._db:
                yield
        finally:
            self._in_transaction = False
        if durable:
            self._db.execute("PRAGMA wal_checkpoint")

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Hold one lock over many look-ups, as taking it costs more than a look-up does."""
        with self.transaction():
            if not self._db.in_transaction:
                self._db.execute("BEGIN")
            yield

    def reply(self, key: bytes) -> tuple[Reply | None, bool]:
        """Return the stored reply, and whether the call failed and so is to be tried again."""
        row = self._db.execute("SELECT reply, failed FROM calls WHERE key = ?", (key,)).fetchone()
        return (upgrade_reply(_reply(row[0])), bool(row[1])) if row else (None, False)

    def call(self, key: bytes) -> tuple[Request, Reply] | None:
        row = self._db.execute("SELECT request, reply FROM calls WHERE key = ?", (key,)).fetchone()
        return (_request(zlib.decompress(row[0])), upgrade_reply(_reply(row[1]))) if row else None

    def save(self, calls: Iterable[Call]) -> None:
        now = int(time.time())
        rows = (
            (key, reply.status == "error", _compress(_encode(request)), _encode(reply), now)
            for key, request, reply in calls
        )
        with self.transaction():
            self._db.executemany(_SAVE, rows)

    def position(self) -> int:
        """Return a mark between the calls that are stored now and those that follow."""
        return int(self._db.execute("SELECT max(rowid) FROM calls").fetchone()[0] or 0)

    def count_since(self, position: int) -> int:
        query = "SELECT count(*) FROM calls WHERE rowid > ?"
        return int(self._db.execute(query, (position,)).fetchone()[0])

    def earlier(self, keys: Iterable[bytes], position: int) -> Earlier:
        """Describe the calls with these keys that were stored before `position`."""
        with ledger.wanted(self._db, keys if position else ()):
            return Earlier(*self._db.execute(_EARLIER, (position,)).fetchone())

    def try_again(self, keys: Iterable[bytes]) -> None:
        """Count these calls as failed, whatever their replies."""
        with self.transaction():
            self._db.executemany("UPDATE calls SET failed = 1 WHERE key = ?", zip(keys))

    def close(self) -> None:
        self._db.close()


def _compress(data: bytes) -> bytes:
    """Compress with tables sized to the data, as clearing zlib's usual ones takes longer."""
    bits = min(max(len(data).bit_length() + 1, 9), zlib.MAX_WBITS)
    packer = zlib.compressobj(wbits=bits, memLevel=bits - 7)
    return packer.compress(data) + packer.flush()


def _connect(path: Path) -> sqlite3.Connection:
    files = [file for file in (path, Path(f"{path}-wal")) if file.exists() and file.stat().st_size]
    written = max((file.stat().st_mtime for file in files), default=0)
    # The runner may be on another thread than the one that opened the study, but never with it.
    db = sqlite3.connect(path, check_same_thread=False)
    db.execute("PRAGMA journal_mode = WAL")
    db.execute("PRAGMA synchronous = NORMAL")
    db.executescript(_SCHEMA + ledger.SCHEMA + states.SCHEMA)
    if "made" not in [name for _, name, *_ in db.execute("PRAGMA table_info(calls)")]:
        # The first release kept no times, so the file's own is all that is known of its calls'.
        with db:
            db.execute("INSERT INTO undated SELECT ? FROM calls LIMIT 1", (written,))
            db.execute("ALTER TABLE calls ADD COLUMN made INTEGER")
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
