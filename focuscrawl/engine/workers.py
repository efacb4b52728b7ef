"""The engine of a worker that shares its job with others."""

import uuid
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

from focuscrawl.analysis.page import Analysis
from focuscrawl.engine import stops
from focuscrawl.engine.dispatch import Dispatch
from focuscrawl.engine.startup.plan import Plan
from focuscrawl.engine.step import CrawlEngine, StepResult
from focuscrawl.engine.tasks import FetchResult, PageResult
from focuscrawl.job.db.postgres import PostgresDatabase
from focuscrawl.job.frontier.url_record import key_number
from focuscrawl.job.shared.job import SharedJob
from focuscrawl.job.shared.leases import Claim, Wanted
from focuscrawl.job.store import Job
from focuscrawl.records import FetchResponse
from focuscrawl.urls import host_of, resolve

_POLL_SECONDS = 0.1  # how soon an idle worker looks again for what the others have added
_MOST_SPARE_URLS = 256


class SharedEngine(CrawlEngine):
    """A step is two batches: one stores the results, and one claims hosts and leases their URLs.

    Neither holds a lock between round trips. Only rare work takes the job for itself: learning
    labels, clearing up after a dead worker, and deciding that the crawl is over. A step that
    raises `DatabaseAwayError` may be repeated after `recover`.
    """

    job: SharedJob

    def __init__(
        self, job: Job, plan: Plan, notify: Callable[[str], None] = lambda line: None
    ) -> None:
        assert isinstance(job.database, PostgresDatabase)
        worker = uuid.uuid4().hex
        job = SharedJob(job.database, worker)
        self._stored: dict[int, PageResult] = {}  # by a step that has yet to return
        self._claim: Claim | None = None
        self._scope_changes = -1
        self._spare_urls = 1  # read from each queue, in place of those that cannot be leased
        try:
            job.leases.await_sign_of_life()
            super().__init__(job, plan, notify, worker)
        except BaseException:
            job.close()
            raise

    @property
    def may_send(self) -> bool:
        """False after a suspension, as its hosts may be another worker's by now."""
        return self.job.heartbeat.is_fresh

    def recover(self, held: Collection[int]) -> None:
        """After a step whose outcome is unknown: give back all leases but these."""
        job = self.job
        with job.transaction():
            self.checkpoint.rewind()
            job.leases.read_own()
            self._reclaim([lease for lease in job.leases.own.values() if lease.id not in held])
            job.leases.report_alive(self.worker)

    def step(
        self, results: list[FetchResult], stalled: int = 0, stopping: bool = False
    ) -> StepResult:
        step = super().step(results, stalled, stopping)
        self._stored = {}
        return step

    def _advance(
        self, step: StepResult, results: list[FetchResult], stalled: int, stopping: bool
    ) -> None:
        if results := [one for one in results if one.lease.id in self.job.leases.own]:
            with self.job.batch():
                self._prefetch(results)
                pages = self._store(results)
            self._stored |= pages
        step.pages = dict(self._stored)
        if stopping:
            step.totals = self.job.counters.read()
            return
        self._maintain()
        dispatch = self._lease(stalled)
        assert self._claim
        step.totals = self._claim.totals
        step.tasks, pause, step.stop = dispatch or self._dispatch_alone(stalled)
        step.pause = min(pause, _POLL_SECONDS)

    def _prefetch(self, results: list[FetchResult]) -> None:
        analyses = [one.analysis for one in results if isinstance(one.analysis, Analysis)]
        urls = {key: url for analysis in analyses for url, key, _ in analysis.targets}
        urls |= {key_number(url): url for url in filter(None, map(self._location, results))}
        leases, pages = [one.lease for one in results], [one.document for one in analyses]
        news = self.job.prefetch(leases, pages, urls, self.checkpoint.learned)
        self.checkpoint.learn_news(news.updates)
        self.checkpoint.snapshot()  # now, as the ranker has learned just what is in the log
        self._follow_scope(news.totals)

    def _location(self, result: FetchResult) -> str | None:
        headers = result.outcome.headers if isinstance(result.outcome, FetchResponse) else {}
        location = headers.get("location", "")[: self.plan.limits.max_url_length]
        return resolve(location, result.lease.url) if location and result.lease.entry else None

    def _follow_scope(self, totals: Counter[str]) -> None:
        if self.plan.options.scope != "web" and totals["scope_changes"] != self._scope_changes:
            self._scope_changes = totals["scope_changes"]
            self._queuer.load_seeds()

    def _maintain(self) -> None:
        """Do what the last claim found due."""
        job, claim = self.job, self._claim
        if claim and claim.has_dead_workers and job.heartbeat.may_judge_others:
            with job.transaction():
                job.leases.check_standing()
                self._keep_only(job.leases.live_workers() | {self.worker})
        if claim and claim.has_rechecks:
            with job.transaction():
                job.recheck_duplicates()
        if claim and self._scorer.is_due(claim.totals["fetched"]):
            with self._alone():
                self._scorer.poll(claim.totals["fetched"])

    @contextmanager
    def _alone(self) -> Iterator[None]:
        with self.job.transaction():
            self.job.leases.check_standing()
            self.checkpoint.catch_up()
            yield

    def _lease(self, stalled: int) -> Dispatch | None:
        """None if no worker seems to have anything to do."""
        job, dispatcher, policy = self.job, self._dispatcher, self.plan.policy
        active = list(job.leases.own.values())
        fetched = self._claim.totals["fetched"] if self._claim else 0
        in_lockstep = self.plan.options.repeatable is not None
        # Leases beyond the concurrency wait in the scheduler, so no download waits for a step.
        most = 0 if in_lockstep else max(policy.concurrency * 3 // 2 - len(active), 0)
        room = self.checkpoint.ranker.window(fetched) + stalled - len(active)
        per_host = 1 if self.plan.options.delay else policy.per_host
        in_flight = Counter(host_of(lease.url) for lease in active)
        wanted = Wanted(
            urls=most,
            links=room,
            per_origin=min(per_host, most) + self._spare_urls,
            least_priority=dispatcher.least_priority,
            max_pages=dispatcher.max_pages,
            whole_sites=self.plan.options.max_pages_per_site is not None,
            full_hosts=[host for host, count in in_flight.items() if count >= per_host],
        )
        with job.batch():
            self._claim = claim = job.leases.claim(wanted)
            if claim.totals["fetched"] >= dispatcher.max_pages:
                return Dispatch(stop=stops.MAX_PAGES)
            if claim.has_due_retries:
                dispatcher.queue_due_retries(job.database.now())
            dispatch = dispatcher.lease_claimed(active, room, most, claim.pages)
            turned_down = job.frontier.changed_urls - len(dispatch.tasks)
        if turned_down > 0:
            self._spare_urls = min(2 * self._spare_urls, _MOST_SPARE_URLS)
            return dispatch._replace(pause=0)
        self._spare_urls = max(self._spare_urls // 2, 1)
        if dispatch.tasks or dispatch.stop or active or claim.others_are_busy:
            return dispatch
        return None if in_lockstep else dispatcher.wait_for_hosts()

    def _dispatch_alone(self, stalled: int) -> Dispatch:
        job = self.job
        with self._alone():
            if job.leases.others_are_busy():
                return Dispatch()
            totals = job.counters.read()
            self._follow_scope(totals)
            return self._dispatcher.dispatch(totals["fetched"], stalled)

    def finish(self) -> None:
        self.job.leases.await_sign_of_life()
        with self.job.transaction():
            self.job.recheck_duplicates()
        super().finish()
        self.job.heartbeat.stop()
