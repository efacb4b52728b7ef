"""One worker's run over a job, a step at a time."""

import math
import time
import uuid
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from focuscrawl.engine import stops
from focuscrawl.engine.checkpoint import ModelCheckpoint
from focuscrawl.engine.leasing import Leaser
from focuscrawl.engine.links import LinkQueuer
from focuscrawl.engine.plan import Plan
from focuscrawl.engine.rebuild import evidence_key, rebuild
from focuscrawl.engine.recent_yield import RecentYield
from focuscrawl.engine.refresh import describe_changes, queue_revisits
from focuscrawl.engine.reopening import reopen_blocked
from focuscrawl.engine.results import ResultHandler
from focuscrawl.engine.resuming import apply_scope, queue_known_sitemaps, reopen_failed
from focuscrawl.engine.scoring import JobScorer
from focuscrawl.engine.stops import Stop
from focuscrawl.engine.tasks import FetchResult, FetchTask, PageResult
from focuscrawl.errors import FocusCrawlError
from focuscrawl.job.corpus import get_pages
from focuscrawl.job.leases import LEASE_SECONDS, Lease
from focuscrawl.job.revisits import count_revisits
from focuscrawl.job.store import Job
from focuscrawl.job.url_record import State
from focuscrawl.politeness.hosts import HostPolicy

_HEARTBEAT_SECONDS = 3.0
_PROBE_SECONDS = 2.0
# How soon an idle worker looks again for what the others have added.
_SHARED_POLL_SECONDS = 0.1


@dataclass(slots=True)
class StepResult:
    tasks: list[FetchTask] = field(default_factory=list)
    pages: dict[int, PageResult] = field(default_factory=dict)  # by lease id
    totals: Counter[str] = field(default_factory=Counter)
    pause: float = 1.0  # the next step is due within this many seconds
    recent_yield: float | None = None
    outage: str | None = None
    stop: Stop | None = None


class CrawlEngine:
    """A crawl without its network: results go in, and the next URLs to fetch come out.

    Each `step` is one transaction. It stores the results, ends their leases, ranks waiting URLs
    again and leases the best. So whatever kills the process, the job is whole. Call `finish`
    after the last step, and only from one thread at a time.
    """

    def __init__(self, job: Job, plan: Plan, notify: Callable[[str], None] = lambda line: None):
        self.job, self.plan, self._notify = job, plan, notify
        self.worker = uuid.uuid4().hex
        self._hosts = HostPolicy(job.origins, plan.policy, plan.options.delay)
        self._leaser = Leaser(job, plan, self.worker)
        self._heartbeat_at = self._probed_at = 0.0
        self._revisiting, self.left_last = bool(plan.refresh), False
        self._yield = RecentYield(plan.options.min_yield)
        self._max_pages = math.inf
        if plan.options.max_pages is not None and not plan.refresh:
            self._max_pages = plan.options.max_pages
        self._start()
        self._started_at = job.database.now()
        job.frontier.sole_writer = not job.database.shared

    def _start(self) -> None:
        job, plan = self.job, self.plan
        with job.transaction():
            others = job.leases.live_workers() if job.database.shared else set()
            stored_key, wanted_key = job.metadata("basis", []), evidence_key(job, plan.focus)
            stale = stored_key not in ([], wanted_key)
            if stale and others:
                raise FocusCrawlError(
                    f"The workers on {job.name} use another model or strategy. Give the same"
                    " options as they have, or stop them first."
                )
            self._register(others)
            if not stale:  # or else it changes with the scores
                job.set_metadata("threshold", plan.threshold)
                job.set_metadata("basis", wanted_key)
        if stale:
            self._notify("The model or strategy has changed: judging the stored pages again.")
            rebuild(job, plan.options, plan.focus, plan.limits, lambda _: self._report_alive())
        with job.transaction():
            self.checkpoint = ModelCheckpoint(job, plan.topic, plan.focus)
            self._scorer = JobScorer(job, plan.topic, self.checkpoint)
            self._queuer = LinkQueuer(job, self.checkpoint.ranker, plan.options)
            for url in plan.seeds:
                self._queuer.add_seed(url)
        self._results = ResultHandler(job, plan, self.checkpoint, self._queuer, self._hosts)
        apply_scope(job, self._queuer, plan.options)
        queue_known_sitemaps(job, self._queuer, plan.options)
        if not others:
            reopen_failed(job)
            reopen_blocked(job, self._queuer, bool(plan.refresh))
        if plan.refresh:
            queue_revisits(job, plan.refresh == "all")
            due = count_revisits(job)
            hint = "" if due or plan.refresh == "all" else " None is due; --all takes every one."
            self._notify(f"Revisiting {due:,} pages.{hint}")
        if others:
            self._notify(f"Joining other workers. A dead one's URLs are free in {LEASE_SECONDS} s.")

    def _register(self, others: set[str]) -> None:
        job = self.job
        job.leases.keep_only(others)
        job.leases.report_alive(self.worker)
        self._reclaim([lease for lease in job.leases.all() if lease.worker not in others])
        if not others:
            job.origins.reset_failures()
        if not self.plan.refresh:
            job.set_metadata("options", self.plan.options.lasting())
        job.set_metadata("has_contact", bool(self.plan.options.contact))
        job.set_metadata("max_url_length", self.plan.limits.max_url_length)
        job.set_metadata("started_at", job.metadata("started_at", job.database.now()))
        job.set_metadata("stop", None)
        job.set_metadata("stop_message", "")

    def _report_alive(self) -> None:
        with self.job.transaction():
            self.job.leases.report_alive(self.worker)

    def _reclaim(self, leases: list[Lease]) -> None:
        """Their requests may have been sent a moment ago, so each host gets its gap."""
        job = self.job
        for lease in leases:
            job.leases.end(lease)
            origin = job.origins.get(job.origins.id_of(lease.url))
            self._hosts.delay_next_request(origin, job.database.now())
            job.origins.save(origin)
            if lease.entry:
                entry = job.frontier.get(lease.entry)
                entry.become(State.WAITING)
                job.frontier.save([entry])

    def recover(self, held: Collection[int]) -> None:
        """After a lost connection: give back the leases of a step whose outcome is unknown."""
        with self.job.transaction():
            self.checkpoint.rewind()
            mine = [lease for lease in self.job.leases.all() if lease.worker == self.worker]
            self._reclaim([lease for lease in mine if lease.id not in held])
            self.job.leases.report_alive(self.worker)

    def step(
        self, results: list[FetchResult], stalled: int = 0, stopping: bool = False
    ) -> StepResult:
        """`stalled` requests have been slow to answer, and so do not count against the window."""
        job, step = self.job, StepResult()
        with job.transaction():
            if job.database.shared:
                self._sync_with_other_workers()
            clock_offset = job.database.now() - time.time()
            for result in results:
                if page := self._results.handle(result, result.finished_at + clock_offset):
                    step.pages[result.lease.id] = page
            if results:
                self.checkpoint.ranker.revise(job.frontier)
                job.frontier.flush()
                self.checkpoint.snapshot()
            if not stopping:
                self._lease_or_stop(step, stalled)
            step.outage = self._hosts.network.outage and self._hosts.network.outage[1]
            step.totals = job.counters.read()
        for page in step.pages.values() if not self._revisiting else ():
            self._yield.add(page.exported)
        step.recent_yield = self._yield.share
        if self._yield.stayed_under and not step.stop:
            step.stop = stops.min_yield(self.plan.options.min_yield or 0, self._yield.window)
        if self.plan.wants_records:
            self._add_records(step.pages)
        return step

    def _add_records(self, pages: dict[int, PageResult]) -> None:
        leases = {page.page_id: lease_id for lease_id, page in pages.items() if page.exported}
        for stored in get_pages(self.job, list(leases)) if leases else []:
            lease_id = leases[stored.id]
            pages[lease_id] = pages[lease_id]._replace(record=stored.record())

    def _sync_with_other_workers(self) -> None:
        job = self.job
        self.checkpoint.catch_up()
        if time.monotonic() - self._heartbeat_at > _HEARTBEAT_SECONDS:
            self._heartbeat_at = time.monotonic()
            job.leases.report_alive(self.worker)
            live = job.leases.live_workers()
            self._reclaim([lease for lease in job.leases.all() if lease.worker not in live])
        if self.plan.options.scope != "web":
            self._queuer.load_seeds()

    def _lease_or_stop(self, step: StepResult, stalled: int) -> None:
        job, now = self.job, self.job.database.now()
        fetched = job.counters.read()["fetched"]
        if fetched >= self._max_pages:
            step.stop = stops.MAX_PAGES
            return
        self._scorer.poll(fetched)
        job.origins.wake(now)
        retries = job.frontier.due_retries(now)
        for entry in retries:
            entry.become(State.WAITING, entry.reason)
        job.frontier.save(retries)
        active = job.leases.all()
        if self._hosts.network.outage:
            self._probe(step, active, fetched, now)
            return
        wait, long_wait = self._next_wait(now)
        if self.plan.options.repeatable is not None and (active or (wait and not long_wait)):
            # In lockstep, timing decides nothing: every round starts with all hosts ready.
            step.pause = min(step.pause, wait or step.pause)
            return
        step.tasks = self._lease(active, fetched, stalled)
        idle = not (step.tasks or active or self._leaser.unfinished)
        if (
            idle
            and (wait is None or long_wait)
            and self._revisiting
            and self._follow_new_links(fetched)
        ):
            step.pause = 0
            return
        if idle and (wait is None or long_wait) and not self._revisiting:
            if job.counters.read()["state:pruned"]:
                self._scorer.finish()  # final scores may bring pruned links back
            self.checkpoint.ranker.revise(job.frontier, final=True)
            step.tasks = self._lease(active, fetched, stalled)
            if not (step.tasks or self._leaser.unfinished):
                most = min(self._max_pages - fetched, self.plan.policy.concurrency)
                step.tasks = self._leaser.lease_archived(most)
            if not (step.tasks or self._leaser.unfinished):
                self._leaser.unfinished = self._queuer.release_postponed()
            idle = not (step.tasks or self._leaser.unfinished)
        wait, long_wait = self._next_wait(now)
        if idle and (wait is None or long_wait):
            step.stop = long_wait or self._frontier_exhausted()
            if self.plan.refresh:
                step.stop = stops.refresh_refused(job, self._started_at) or step.stop
            if not fetched:
                step.stop = stops.nothing_fetched(job)
        elif self._leaser.unfinished:
            step.pause = 0
        else:
            longest = _SHARED_POLL_SECONDS if job.database.shared else step.pause
            step.pause = min(longest, longest if wait is None else wait)

    def _follow_new_links(self, fetched: int) -> bool:
        """After its revisits, a refresh with `--max-pages` goes on as a crawl."""
        if count := self.plan.options.max_pages:
            self._revisiting, self._max_pages = False, fetched + count
            self._leaser.least_priority = -math.inf
        return bool(count)

    def _frontier_exhausted(self) -> Stop:
        if self._revisiting:
            return stops.refreshed(left=count_revisits(self.job))
        return stops.ONLY_RETIRED if self.job.origins.retired(1) else stops.FINISHED

    def _lease(
        self, active: list[Lease], fetched: int, stalled: int, most: int = 0
    ) -> list[FetchTask]:
        mine = sum(lease.worker == self.worker for lease in active)
        room = self.checkpoint.ranker.window(fetched) + stalled - mine
        pages = self._max_pages - fetched - sum(lease.entry is not None for lease in active)
        return self._leaser.lease(active, room, most or self.plan.policy.concurrency - mine, pages)

    def _next_wait(self, now: float) -> tuple[float | None, Stop | None]:
        """Seconds until more can be fetched, if ever; and the stop, if that is too long."""
        origin = self.job.origins.next_to_wake(self._leaser.least_priority)
        retry_at = self.job.frontier.next_retry()
        if origin and (retry_at is None or origin.ready_at < retry_at):
            wait, who, reason = origin.ready_at - now, origin.host, origin.reason
        elif retry_at is not None:
            wait, who, reason = retry_at - now, "a retry", ""
        else:
            return None, None
        is_long = wait > max(self.plan.policy.max_wait, self.plan.options.delay)
        return max(wait, 0), stops.long_wait(who, wait, reason) if is_long else None

    def _probe(self, step: StepResult, active: list[Lease], fetched: int, now: float) -> None:
        """While the network is away, try one request now and then."""
        network = self._hosts.network
        assert network.outage
        since, cause = network.outage
        if not network.ever_answered or now - since > self.plan.policy.network_wait:
            step.stop = stops.network_down(cause)
        elif now - max(since, self._probed_at) >= _PROBE_SECONDS:
            self._probed_at = now
            if witness := network.next_witness():
                step.tasks = self._leaser.probe(self.job.origins.get(witness), active)
            else:
                step.tasks = self._lease(active, fetched, stalled=len(active), most=1)

    def finish(self) -> None:
        """Leave the job. The last worker to do so gives the pages their final scores."""
        job = self.job
        with job.transaction():
            self.checkpoint.catch_up()
            self._reclaim([lease for lease in job.leases.all() if lease.worker == self.worker])
            others = job.leases.live_workers() - {self.worker}
            job.leases.keep_only(others)
            self.left_last = not others
            if not others:
                self.checkpoint.snapshot(force=True)
                self._scorer.finish(judge=not self._revisiting)
        if self.plan.refresh:
            self._notify(describe_changes(job, self._started_at))

    def record_stop(self, stop: Stop) -> None:
        if self.left_last:
            with self.job.transaction():
                self.job.set_metadata("stop", stop.reason)
                self.job.set_metadata("stop_message", stop.message)
                self.job.set_metadata("stopped_at", self.job.database.now())
