"""The requests in flight, and the workers that hold them."""

from itertools import count
from typing import NamedTuple

from focuscrawl.job.db.database import Database
from focuscrawl.job.db.schema import FORMAT_VERSION

# A worker unheard of for this long is taken for dead.
LEASE_SECONDS = 6


class Lease(NamedTuple):
    id: int
    worker: str
    origin: int
    site: str
    entry: int | None  # None for robots.txt and tdmrep.json
    url: str
    leased_at: float


class Leases:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.ids = count(1)

    def all(self) -> list[Lease]:
        return [Lease(*row) for row in self._database.query("SELECT * FROM leases ORDER BY id")]

    def grant(self, leases: list[Lease]) -> None:
        self._database.execute_many("INSERT INTO leases VALUES (?, ?, ?, ?, ?, ?, ?)", leases)

    def end(self, lease: Lease) -> bool:
        """False if it had already ended: it expired, or its result is already stored."""
        sql = "DELETE FROM leases WHERE id = ? AND worker = ?"
        return bool(self._database.changed(sql, lease.id, lease.worker))

    def report_alive(self, worker: str) -> None:
        self._database.execute(
            "INSERT INTO workers (name, format, seen_at, committed_at) VALUES (?, ?, ?, ?)"
            " ON CONFLICT (name) DO UPDATE SET seen_at = excluded.seen_at",
            *(worker, FORMAT_VERSION, *[self._database.now()] * 2),
        )

    def live_workers(self) -> set[str]:
        since = self._database.now() - LEASE_SECONDS
        return {
            row[0]
            for row in self._database.query("SELECT name FROM workers WHERE seen_at > ?", since)
        }

    def keep_only(self, workers: set[str]) -> None:
        self._database.execute("DELETE FROM workers WHERE NOT (name = ANY(?))", list(workers))
