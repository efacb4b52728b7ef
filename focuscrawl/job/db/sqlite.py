"""A job in a folder: one SQLite file, and a lock that admits one crawler."""

import json
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from focuscrawl.errors import FocusCrawlError
from focuscrawl.job.db import schema
from focuscrawl.job.db.database import Row
from focuscrawl.job.db.wal import Checkpointer

FILE_NAME = "job.sqlite"
# Checking reads the whole file, so in a larger job damage is found when it is met.
_CHECKED_UP_TO = 128 * 1024 * 1024
_TYPES = {"id": "INTEGER PRIMARY KEY", "blob": "BLOB", "bare": "WITHOUT ROWID"}
_NO_ROOM = ("SQLITE_FULL", "SQLITE_IOERR")


class SqliteDatabase:
    shared = False
    types = _TYPES
    next_seq = "(SELECT coalesce(max(seq), 0) + 1 FROM pages)"
    timeout: float | None = None  # It has no server.

    def __init__(self, folder: Path | None, create: bool = False) -> None:
        """With no folder, the job lives in memory."""
        self.name = str(folder or "in memory")
        self._folder = folder
        self._checkpointer: Checkpointer | None = None
        self._lock = folder and FileLock(folder / "crawl.lock", thread_local=False)
        try:
            self._connection = self._open(folder, create) if folder else _new_database(":memory:")
        except sqlite3.Error as error:
            raise self._explained(error) from error
        except OSError as error:
            raise FocusCrawlError(
                f"Cannot use {folder} as a job folder: {error.strerror}. Choose another --job."
            ) from error

    def _open(self, folder: Path, create: bool) -> sqlite3.Connection:
        path = folder / FILE_NAME
        if not path.exists():
            if not create:
                raise FocusCrawlError(f"There is no job in {folder}. Name the --job of a crawl.")
            self._create(path)
        size = path.stat().st_size
        if not size:
            raise sqlite3.DatabaseError(f"{FILE_NAME} is empty")
        # On a read-only disk SQLite cannot make its shared-memory file, and nobody can be writing.
        frozen = not os.access(folder, os.W_OK) and not Path(f"{path}-wal").exists()
        connection = _connect(f"{path.resolve().as_uri()}?immutable=1" if frozen else path)
        try:
            if create and size < _CHECKED_UP_TO:
                (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
                if verdict != "ok":
                    raise sqlite3.DatabaseError(verdict.splitlines()[-1])
            connection.execute("PRAGMA synchronous = NORMAL")
            connection.execute("PRAGMA wal_autocheckpoint = 8000")
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def _create(self, path: Path) -> None:
        """Built aside and renamed, so a file with the job's name is never half made."""
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name("create.lock")):
            if not path.exists():
                scratch = path.with_suffix(".new")
                for leftover in path.parent.glob(f"{scratch.name}*"):
                    leftover.unlink()
                with closing(_new_database(scratch)) as connection:
                    connection.execute("PRAGMA journal_mode = WAL")
                scratch.replace(path)
        path.with_name("create.lock").unlink(missing_ok=True)

    def query(self, sql: str, *parameters: Any) -> list[Row]:
        try:
            return self._run(sql, parameters).fetchall()
        except sqlite3.Error as error:
            raise self._explained(error) from error

    def execute(self, sql: str, *parameters: Any) -> None:
        self.changed(sql, *parameters)

    def changed(self, sql: str, *parameters: Any) -> int:
        try:
            return self._run(sql, parameters).rowcount
        except sqlite3.Error as error:
            raise self._explained(error) from error

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        try:
            self._connection.executemany(sql, rows)
        except sqlite3.Error as error:
            raise self._explained(error) from error

    def _run(self, sql: str, parameters: Sequence[Any]) -> sqlite3.Cursor:
        if "ANY(?)" in sql:
            sql = _with_json_lists(sql)
            parameters = [json.dumps(p) if isinstance(p, list) else p for p in parameters]
        return self._connection.execute(sql, parameters)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.execute("BEGIN IMMEDIATE")
        try:
            yield
            self.execute("COMMIT")
        except BaseException:
            with suppress(sqlite3.Error):
                self._connection.rollback()
            raise
        if self._checkpointer:
            self._checkpointer.after_commit()

    def now(self) -> float:
        return time.time()

    def committed_time(self) -> float:
        now = self.now()
        if not self.is_claimed():
            return now
        # Changes are stamped inside their transaction, so wait for the one that may be open.
        with self.transaction():
            return self.now()

    def claim(self) -> bool:
        try:
            if self._lock:
                # A moment's patience, as `is_claimed` in another process holds it briefly.
                self._lock.acquire(timeout=0.3)
        except Timeout:
            return False
        # Readers stream, and would fill a large cache for nothing.
        self.execute("PRAGMA cache_size = -65536")
        if self._folder and not self._checkpointer:
            self._checkpointer = Checkpointer(self._connection, _connect(self._folder / FILE_NAME))
        return True

    def is_claimed(self) -> bool:
        if not self._lock or self._lock.is_locked:
            return bool(self._lock)
        try:
            with self._lock.acquire(timeout=0):
                return False
        except Timeout:
            return True
        except OSError:
            return False

    def close(self) -> None:
        if self._checkpointer:
            self._checkpointer.close()
        self._connection.close()
        if self._lock:
            self._lock.release(force=True)

    def _explained(self, error: sqlite3.Error) -> FocusCrawlError:
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith(_NO_ROOM):
            advice = "The disk is full or failing. Free some space and run the same command again"
            return FocusCrawlError(f"Cannot write the job {self.name} ({error}). {advice}.")
        if code.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_BUSY")):
            advice = "Check that you may write there and that no other program holds it"
            return FocusCrawlError(f"Cannot use the job {self.name} ({error}). {advice}.")
        advice = "Restore it from a copy, or start again with another --job"
        return FocusCrawlError(f"The job {self.name} is damaged ({error}). {advice}.")


def _connect(path: Path | str) -> sqlite3.Connection:
    is_uri = isinstance(path, str) and path.startswith("file:")
    return sqlite3.connect(
        path, timeout=60, isolation_level=None, check_same_thread=False, uri=is_uri
    )


def _new_database(path: Path | str) -> sqlite3.Connection:
    connection = _connect(path)
    connection.executescript(";".join(["BEGIN", *schema.statements(_TYPES), "COMMIT"]))
    return connection


@lru_cache(maxsize=256)
def _with_json_lists(sql: str) -> str:
    return sql.replace("= ANY(?)", "IN (SELECT value FROM json_each(?))")
