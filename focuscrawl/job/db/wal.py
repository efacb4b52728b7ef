"""Checkpointing SQLite's write-ahead log beside the crawl."""

import sqlite3
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

_PAUSE_SECONDS = 1.5
_MOST_ROUNDS = 5
# SQLite's own checkpoint, in a commit, is left for one huge transaction.
_MOST_LOG_PAGES = 50_000


class Checkpointer:
    """Copies the log into the database on a thread of its own.

    In a large job each new URL changes index pages of its own, and writing those back and waiting
    for the disk would take a quarter of the crawl's time.
    """

    def __init__(self, writer: sqlite3.Connection, own: sqlite3.Connection) -> None:
        self._writer, self._own = writer, own
        self._thread = ThreadPoolExecutor(1, "checkpoint")
        self._copying: Future[None] | None = self._thread.submit(self._catch_up)
        self._due = 0.0
        writer.execute(f"PRAGMA wal_autocheckpoint = {_MOST_LOG_PAGES}")

    def after_commit(self) -> None:
        if self._copying is None:
            if time.monotonic() >= self._due:
                self._copying = self._thread.submit(self._catch_up)
        elif self._copying.done():
            # The log starts over only if all of it is copied when a transaction begins.
            _checkpoint(self._writer)
            self._copying, self._due = None, time.monotonic() + _PAUSE_SECONDS

    def _catch_up(self) -> None:
        """SQLite syncs the database only in a round that no commit has overtaken."""
        for _ in range(_MOST_ROUNDS):
            before = self._version()
            _checkpoint(self._own)
            if self._version() == before:
                return

    def _version(self) -> object:
        return self._own.execute("PRAGMA data_version").fetchall()

    def close(self) -> None:
        self._thread.shutdown()
        self._own.close()


def _checkpoint(connection: sqlite3.Connection) -> None:
    # The log still has all that was committed, and the next write reports a full disk.
    with suppress(sqlite3.Error):
        connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
