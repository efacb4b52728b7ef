"""A worker's leases: whole hosts, a part of the page budget, and the requests in flight."""

import secrets
import time
from collections import Counter
from itertools import count
from typing import NamedTuple

from focuscrawl.focus import SEED_PRIORITY
from focuscrawl.job.counters import SELECT_COUNTERS, as_totals
from focuscrawl.job.db.postgres import CLOCK, Lock, PostgresDatabase, Statement
from focuscrawl.job.frontier.leases import LEASE_SECONDS, Lease, Leases
from focuscrawl.job.frontier.origins import SELECT_ORIGINS
from focuscrawl.job.frontier.urls import SELECT_URLS
from focuscrawl.job.shared.frontier import SharedFrontier
from focuscrawl.job.shared.origins import SharedOrigins
from focuscrawl.urls import host_of

_ACTIVE_SECONDS = 2  # a worker that has not committed for longer is left no share of the hosts
_NO_LIMIT = 2**62
_COUNTED_ORIGINS = 2000
# A worker's share of the hosts that have work.
_SHARE = f"""(
    SELECT ceil(count(*) / (
        SELECT greatest(count(*), 1.0) FROM workers WHERE committed_at > {CLOCK} - {_ACTIVE_SECONDS}
    ))
    FROM (
        SELECT FROM origins WHERE state = 'ready' AND best IS NOT NULL LIMIT {_COUNTED_ORIGINS}
    ) AS some_origins
)"""
_CLAIM_HOSTS = f"""
INSERT INTO hosts SELECT host, site, ? FROM (
    SELECT host, site, best, row_number() OVER (ORDER BY best DESC, best_url) AS place FROM origins
    WHERE state = 'ready' AND best IS NOT NULL AND best >= ?
        AND NOT EXISTS (SELECT 1 FROM hosts WHERE name = origins.host)
        AND NOT (? AND EXISTS (SELECT 1 FROM hosts WHERE site = origins.site AND worker <> ?))
    ORDER BY best DESC, best_url LIMIT least(?, {_SHARE})
) AS free
WHERE place <= ? OR best >= {SEED_PRIORITY}
ON CONFLICT DO NOTHING"""
_RESERVE_PAGES = """
UPDATE workers SET reserved = greatest(0, least(?, ?
    - coalesce((SELECT value FROM counters WHERE name = 'fetched'), 0)
    - (SELECT count(entry) FROM leases)
    - (SELECT coalesce(sum(reserved), 0) FROM workers WHERE name <> ?)
)) WHERE name = ?"""
_MY_HOSTS = "SELECT name FROM hosts WHERE worker = ?"
_FIRST_URLS = f"""
SELECT first.* FROM origins, LATERAL (
    {SELECT_URLS} WHERE origin = origins.id AND state = 'waiting'
    ORDER BY priority DESC, id LIMIT ?
) AS first
WHERE host IN ({_MY_HOSTS}) AND NOT (host = ANY(?)) AND origins.state = 'ready'
ORDER BY first.priority DESC, first.id"""
_STANDING = f"""
SELECT
    (SELECT reserved FROM workers WHERE name = ?),
    EXISTS (SELECT 1 FROM workers WHERE name <> ? AND seen_at < {CLOCK} - {LEASE_SECONDS}),
    EXISTS (SELECT 1 FROM rechecks),
    ((SELECT min(retry_at) FROM urls WHERE state = 'deferred') <= {CLOCK}) IS TRUE,
    {_SHARE}"""


class Wanted(NamedTuple):
    """What a worker could lease now."""

    urls: int
    links: int  # of those; the rest must be seeds
    per_origin: int  # how far to read into each queue
    least_priority: float
    max_pages: float  # the whole job's
    whole_sites: bool  # where a limit counts a site's pages, one worker has all its hosts
    full_hosts: list[str]  # held already, and with no room for another request


class Claimed(NamedTuple):
    pages: int  # of the budget, which no other worker can take until this batch ends
    totals: Counter[str]
    has_dead_workers: bool
    has_rechecks: bool
    has_due_retries: bool
    others_are_busy: bool


class SharedLeases(Leases):
    """A worker sends requests only to hosts that it holds, so a host has one delay among them all.

    It holds a host from `claim` until it commits with no request left there.
    """

    def __init__(
        self,
        database: PostgresDatabase,
        worker: str,
        origins: SharedOrigins,
        frontier: SharedFrontier,
    ) -> None:
        super().__init__(database)
        self._postgres, self._worker = database, worker
        self._origins, self._frontier = origins, frontier
        self.ids = count(secrets.randbits(30) << 32)
        self.own: dict[int, Lease] = {}
        self._ended: list[int] = []

    def reset(self, own: list[Lease]) -> None:
        """After a batch that may or may not have been stored."""
        self.own = {lease.id: lease for lease in own}
        self._ended.clear()

    def grant(self, leases: list[Lease]) -> None:
        super().grant(leases)
        self.own.update((lease.id, lease) for lease in leases)

    def end(self, lease: Lease) -> bool:
        was_own = self.own.pop(lease.id, None) is not None
        if not self._postgres.batching:
            return super().end(lease)
        self._ended.append(lease.id)
        return was_own

    def claim(self, wanted: Wanted) -> Claimed:
        """Take the best free hosts and a part of the budget, and offer their first URLs."""
        me, postgres = self._worker, self._postgres
        least = max(wanted.least_priority, -1e300)
        budget = int(min(wanted.max_pages, _NO_LIMIT))
        wake = "UPDATE origins SET state = 'ready' WHERE state = 'snoozed' AND ready_at <= ?"
        writes = [
            postgres.lock(Lock.JOB, shared=True),
            postgres.lock(Lock.MERGE),
            self._fence(),
            (wake, postgres.now()),
            (_CLAIM_HOSTS, me, least, wanted.whole_sites, me, wanted.urls, wanted.links),
            (_RESERVE_PAGES, wanted.urls, budget, me, me),
        ]
        origins, urls, (standing,), (busy,), totals = postgres.exchange(
            writes,
            [
                (f"{SELECT_ORIGINS} WHERE host IN ({_MY_HOSTS})", me),
                (_FIRST_URLS, wanted.per_origin * bool(wanted.urls), me, wanted.full_hosts),
                (_STANDING, me, me),
                self._others_are_busy(),
                (SELECT_COUNTERS,),
            ],
        )
        pages, has_dead, has_rechecks, has_retries, share = standing
        self._origins.adopt(origins)
        hosts, waiting = {row[2] for row in origins}, self._frontier.adopt(urls)
        # Hosts beyond this worker's share get no new request, and so pass to the others.
        best = list(dict.fromkeys(self._origins.get(entry.origin).host for entry in waiting))
        kept = set(best[: int(share)])
        waiting = [entry for entry in waiting if self._origins.get(entry.origin).host in kept]
        self._origins.offer(hosts, waiting)
        return Claimed(pages or 0, as_totals(totals), has_dead, has_rechecks, has_retries, busy[0])

    def others_are_busy(self) -> bool:
        return bool(self._database.query(*self._others_are_busy())[0][0])

    def _others_are_busy(self) -> Statement:
        sql = "EXISTS (SELECT 1 FROM {} WHERE worker <> ?)"
        return (f"SELECT {sql.format('hosts')} OR {sql.format('leases')}", *[self._worker] * 2)

    def wait_for_peer_heartbeat(self) -> None:
        """Wait until another worker has reported, or all that were just killed count as dead."""
        sql = f"SELECT max(seen_at), {CLOCK} FROM workers WHERE name <> ?"
        ((first, now),) = self._database.query(sql, self._worker)
        latest = first
        while latest is not None and latest == first and now - latest <= LEASE_SECONDS:
            time.sleep(0.1)
            ((latest, now),) = self._database.query(sql, self._worker)

    def fail_if_evicted(self) -> None:
        """Undo the transaction if the others have taken this worker for dead."""
        self._database.execute(*self._fence("PERFORM FROM workers"))

    def _fence(self, action: str = f"UPDATE workers SET committed_at = {CLOCK}") -> Statement:
        return (
            f"DO $$ BEGIN {action} WHERE name = ?; IF NOT FOUND THEN RAISE serialization_failure"
            " USING MESSAGE = 'the other workers took this one for dead'; END IF; END $$",
            self._worker,
        )

    def merge(self) -> None:
        """End the leases, and give back the hosts and the budget that no lease needs."""
        execute, me = self._database.execute, self._worker
        execute(*self._fence(f"UPDATE workers SET committed_at = {CLOCK}, reserved = 0"))
        if self._ended:
            execute("DELETE FROM leases WHERE id = ANY(?) AND worker = ?", self._ended, me)
            self._ended = []
        # The two differ where a robots.txt redirects to another host.
        asked = [host_of(lease.url) for lease in self.own.values()]
        origins = [lease.origin for lease in self.own.values()]
        execute(
            "DELETE FROM hosts WHERE worker = ? AND NOT (name = ANY(?))"
            " AND name NOT IN (SELECT host FROM origins WHERE id = ANY(?))",
            *(me, asked, origins),
        )
