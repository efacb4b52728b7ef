"""Showing the other workers that this one lives, however long its steps take."""

import threading
import time
from contextlib import closing, suppress

from focuscrawl.errors import FocusCrawlError
from focuscrawl.job.db.postgres import CLOCK, PostgresDatabase
from focuscrawl.job.frontier.leases import LEASE_SECONDS

CLIENT_NAME = "focuscrawl worker "  # and then its name
_BEAT_SECONDS = 1.0
_BEAT = f"UPDATE workers SET seen_at = {CLOCK} WHERE name = ?"
# A worker that was suspended inside a transaction would keep its locks.
_DISCONNECT_DEAD = f"""
SELECT pg_terminate_backend(pid) FROM pg_stat_activity
WHERE usename = current_user AND state LIKE 'idle in%' AND application_name IN (
    SELECT '{CLIENT_NAME}' || name FROM workers WHERE seen_at < {CLOCK} - {LEASE_SECONDS}
)"""


class Heartbeat:
    """A thread with a connection of its own. Its times are wall times, which count a sleep."""

    def __init__(self, url: str, worker: str, timeout: float) -> None:
        self._url, self._worker, self._timeout = url, worker, timeout
        self._stopped = threading.Event()
        self._steady_since = self._beat_at = time.time()
        threading.Thread(target=self._run, name="heartbeat", daemon=True).start()

    @property
    def is_fresh(self) -> bool:
        """Whether no other worker can have taken this one for dead."""
        return time.time() - self._beat_at < LEASE_SECONDS - _BEAT_SECONDS

    @property
    def may_judge_others(self) -> bool:
        """False after a gap, as the database may have been away for them too."""
        return self.is_fresh and self._beat_at - self._steady_since > LEASE_SECONDS / 2

    def stop(self) -> None:
        self._stopped.set()

    def _run(self) -> None:
        while not self._stopped.is_set():
            # The steps meet the same trouble, and report it.
            with (
                suppress(FocusCrawlError),
                closing(PostgresDatabase(self._url, timeout=self._timeout)) as database,
            ):
                while not self._stopped.is_set():
                    self._beat(database)
                    self._stopped.wait(_BEAT_SECONDS)
            self._stopped.wait(_BEAT_SECONDS)

    def _beat(self, database: PostgresDatabase) -> None:
        sent = time.time()
        if database.changed(_BEAT, self._worker):
            if sent - self._beat_at > LEASE_SECONDS / 2:
                self._steady_since = sent
            self._beat_at = sent
        if self.may_judge_others:
            database.query(_DISCONNECT_DEAD)
