"""What a call log knows of the states in which its models were asked."""

import sqlite3
from typing import Any, NamedTuple

SCHEMA = """
CREATE TABLE IF NOT EXISTS undated (until REAL NOT NULL);
CREATE TABLE IF NOT EXISTS functions (file TEXT PRIMARY KEY, model TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS fresh (
    scope TEXT PRIMARY KEY,
    number INTEGER NOT NULL,
    finished INTEGER NOT NULL
);
"""


class FreshStart(NamedTuple):
    """The latest `--fresh` of one audit on one model. Number 0 stands for none."""

    number: int = 0
    finished: bool = True


class States:
    """A log's fresh starts, and whose calls it holds. An old log that is only read has neither."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def undated_until(self) -> float | None:
        """Return when the first release last wrote to this log, if it stored any call."""
        return next((until for (until,) in self._rows("undated")), None)

    def owner(self, file: str) -> str | None:
        """Return the fingerprint of the function whose calls are keyed by this file's alone."""
        return dict(self._rows("functions")).get(file)

    def set_owner(self, file: str, model: str) -> None:
        with self._db:
            self._db.execute("INSERT INTO functions VALUES (?, ?)", (file, model))

    def fresh_starts(self) -> dict[str, FreshStart]:
        return {scope: FreshStart(n, bool(done)) for scope, n, done in self._rows("fresh")}

    def set_fresh_starts(self, starts: dict[str, FreshStart]) -> None:
        rows = [(scope, *start) for scope, start in starts.items() if start.number]
        with self._db:
            self._db.executemany("INSERT OR REPLACE INTO fresh VALUES (?, ?, ?)", rows)

    def _rows(self, table: str) -> list[Any]:
        if not self._db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (table,)).fetchone():
            return []
        return self._db.execute(f"SELECT * FROM {table}").fetchall()
