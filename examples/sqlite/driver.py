"""Drives a real SQLite database through Python's `sqlite3` module."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from interface import (
    BeginOutputs,
    CommitOutputs,
    InsertOutputs,
    Outcome,
    RollbackOutputs,
    RoundTripOutputs,
)


class Driver:
    """Implements `interface.System`."""

    def __init__(self) -> None:
        # With no isolation level, the module starts no transaction behind the test's back.
        self._database = sqlite3.connect(":memory:", isolation_level=None)
        self._database.execute("CREATE TABLE items (value)")

    def _execute(self, statement: str) -> Outcome:
        try:
            self._database.execute(statement)
        except sqlite3.OperationalError:
            return Outcome.Error
        return Outcome.Ok

    def begin(self, mode: str) -> BeginOutputs:
        return BeginOutputs(self._execute(f"BEGIN {mode}"))

    def insert(self) -> InsertOutputs:
        return InsertOutputs(self._execute("INSERT INTO items VALUES (1)"))

    def commit(self) -> CommitOutputs:
        return CommitOutputs(self._execute("COMMIT"))

    def rollback(self) -> RollbackOutputs:
        return RollbackOutputs(self._execute("ROLLBACK"))

    def round_trip(
        self,
        journal: str,
        synchronous: str,
        page_size: int,
        auto_vacuum: str,
        encoding: str,
        in_memory: bool,
        rows: int,
    ) -> RoundTripOutputs:
        with tempfile.TemporaryDirectory() as folder:
            path = ":memory:" if in_memory else str(Path(folder) / "items.db")
            with closing(sqlite3.connect(path)) as database:
                # The first three take effect only before anything is written.
                database.execute(f"PRAGMA encoding = '{encoding}'")
                database.execute(f"PRAGMA page_size = {page_size}")
                database.execute(f"PRAGMA auto_vacuum = {auto_vacuum}")
                database.execute(f"PRAGMA journal_mode = {journal}")
                database.execute(f"PRAGMA synchronous = {synchronous}")
                database.execute("CREATE TABLE items (value)")
                database.executemany("INSERT INTO items VALUES (?)", [(n,) for n in range(rows)])
                database.commit()
                if in_memory:
                    return RoundTripOutputs(_count(database))
            with closing(sqlite3.connect(path)) as reopened:
                return RoundTripOutputs(_count(reopened))

    def in_transaction(self) -> bool:
        return self._database.in_transaction

    def row_count(self) -> int:
        return _count(self._database)

    def tear_down(self) -> None:
        self._database.close()


def _count(database: sqlite3.Connection) -> int:
    return int(database.execute("SELECT count(*) FROM items").fetchone()[0])
