"""A worker that shares its job with others."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from focuscrawl.job.db.database import Row
from focuscrawl.job.db.postgres import PostgresDatabase
from focuscrawl.job.frontier.leases import Lease
from focuscrawl.job.pages.storage import AnalysedPage
from focuscrawl.job.shared.job import SharedJob
from focuscrawl.job.shared.leases import Wanted
from focuscrawl.job.store import Job
from focuscrawl.job.worker import Claim, Demand, Worker
from focuscrawl.urls import host_of

_MOST_SPARE_URLS = 256


class SharedWorker(Worker):
    """Its step is two batches: one stores the results, and one claims hosts and leases their URLs.

    Neither holds a lock between round trips. Only rare work takes the job for itself.
    """

    job: SharedJob
    is_remote = True

    def __init__(self, job: Job, name: str) -> None:
        assert isinstance(job.database, PostgresDatabase)
        super().__init__(SharedJob(job.database, name), name)
        self._fetched, self._scope_changes = 0, -1
        self._has_dead_workers = self._has_rechecks = False  # as the last claim found
        self._spare_urls = 1  # read from each queue, in place of those that cannot be leased
        try:
            self.job.leases.wait_for_peer_heartbeat()
        except BaseException:
            self.job.close()
            raise

    def may_send(self) -> bool:
        return self.job.heartbeat.is_fresh

    def sees_dead_workers(self) -> bool:
        return self._has_dead_workers and self.job.heartbeat.may_judge_others

    def step(self) -> AbstractContextManager[None]:
        return nullcontext()

    def batch(self) -> AbstractContextManager[None]:
        return self.job.batch()

    @contextmanager
    def claim(self, demand: Demand) -> Iterator[Claim]:
        job, active = self.job, list(self.job.leases.own.values())
        if self._has_rechecks:
            self._recheck_duplicates()
        wanted = self._wanted(demand, active)
        with job.batch():
            found = job.leases.claim(wanted)
            self._fetched = found.totals["fetched"]
            self._has_dead_workers, self._has_rechecks = found.has_dead_workers, found.has_rechecks
            claim = Claim(
                *(active, wanted.urls, found.pages, found.totals, job.database.now()),
                may_have_due_retries=found.has_due_retries,
                others_are_busy=found.others_are_busy,
            )
            yield claim
            leased = len(job.leases.own) - len(active)
            claim.was_too_small = job.frontier.changed_urls > leased  # some were turned down
        spare = 2 * self._spare_urls if claim.was_too_small else self._spare_urls // 2
        self._spare_urls = min(max(spare, 1), _MOST_SPARE_URLS)

    def _wanted(self, demand: Demand, active: list[Lease]) -> Wanted:
        # Leases beyond the concurrency wait in the scheduler, so no download waits for a step.
        urls = max(demand.urls * 3 // 2 - len(active), 0)
        in_flight = Counter(host_of(lease.url) for lease in active)
        return Wanted(
            urls=urls,
            links=demand.links - len(active),
            per_origin=min(demand.per_host, urls) + self._spare_urls,
            least_priority=demand.least_priority,
            max_pages=demand.max_pages,
            whole_sites=demand.whole_sites,
            full_hosts=[host for host, count in in_flight.items() if count >= demand.per_host],
        )

    @contextmanager
    def alone(self) -> Iterator[None]:
        with self.job.transaction():
            self.job.leases.fail_if_evicted()
            yield

    @contextmanager
    def leaving(self) -> Iterator[None]:
        self.job.leases.wait_for_peer_heartbeat()
        self._recheck_duplicates()
        with self.job.transaction():
            yield
        self.job.heartbeat.stop()

    def prefetch(
        self,
        leases: list[Lease],
        pages: list[AnalysedPage],
        links: Iterable[tuple[int, str]],
        learned: int,
    ) -> list[Row]:
        news = self.job.prefetch(leases, pages, dict(links), learned)
        self._follow_scope(news.totals)
        return news.updates

    def has_ended(self, lease: Lease) -> bool:
        return lease.id not in self.job.leases.own

    def fetched(self) -> int:
        return self._fetched

    def claim_all(self, demand: Demand) -> Claim | None:
        if self.job.leases.others_are_busy():
            return None
        claim = self._whole_job(demand)
        self._follow_scope(claim.totals)
        return claim

    def rejoin(self) -> list[Lease]:
        leases = super().rejoin()
        self.job.leases.reset(leases)
        return leases

    def _follow_scope(self, totals: Counter[str]) -> None:
        if totals["scope_changes"] != self._scope_changes:
            self.on_scope_change()
            self._scope_changes = totals["scope_changes"]

    def _recheck_duplicates(self) -> None:
        with self.job.transaction():
            self.job.recheck_duplicates()
