"""How many URLs a step may lease, how long to wait for more, and when the crawl is over."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from focuscrawl.engine import stops
from focuscrawl.engine.leasing import Leaser
from focuscrawl.engine.links import LinkQueuer
from focuscrawl.engine.rescoring.job_scorer import JobScorer
from focuscrawl.engine.startup.plan import Plan
from focuscrawl.engine.stops import Stop
from focuscrawl.engine.tasks import FetchTask
from focuscrawl.guards.checks import SiteChecks
from focuscrawl.guards.missing import DeadLinks, MissingPages
from focuscrawl.job.frontier.leases import Lease
from focuscrawl.job.frontier.url_record import State
from focuscrawl.job.pages.revisits import count_revisits
from focuscrawl.job.store import Job
from focuscrawl.politeness.hosts import OutageDetector
from focuscrawl.ranking.ranker import LinkRanker

_PROBE_SECONDS = 2.0
_LONGEST_PAUSE = 1.0


class Dispatch(NamedTuple):
    tasks: Sequence[FetchTask] = ()
    pause: float = _LONGEST_PAUSE
    stop: Stop | None = None


class Dispatcher:
    """Leases URLs within the page budget, the concurrency and the ranker's window.

    When nothing is in flight and nothing waits, it tries every way to find more before it stops.
    """

    def __init__(
        self,
        job: Job,
        plan: Plan,
        worker: str,
        ranker: LinkRanker,
        scorer: JobScorer,
        queuer: LinkQueuer,
        network: OutageDetector,
    ) -> None:
        self._job, self._plan, self._network = job, plan, network
        self._ranker, self._scorer, self._queuer = ranker, scorer, queuer
        self._leaser = Leaser(job, plan, worker)
        self._missing = MissingPages(job, SiteChecks(job, plan.options))
        self._has_sampled_dead_links = False
        self._started_at, self._probed_at = job.database.now(), 0.0
        self.revisiting = bool(plan.refresh)
        self.max_pages = math.inf
        if plan.options.max_pages is not None and not plan.refresh:
            self.max_pages = plan.options.max_pages

    @property
    def least_priority(self) -> float:
        return self._leaser.least_priority

    def dispatch(self, fetched: int, stalled: int) -> Dispatch:
        """In a transaction, while no other worker has a request in flight."""
        job, now = self._job, self._job.database.now()
        if fetched >= self.max_pages:
            return Dispatch(stop=stops.MAX_PAGES)
        job.origins.wake(now)
        self.queue_due_retries(now)
        active = job.leases.all()
        pages = self.max_pages - fetched - sum(lease.entry is not None for lease in active)

        def lease() -> list[FetchTask]:
            room = self._ranker.window(fetched) + stalled - len(active)
            most = self._plan.policy.concurrency - len(active)
            return self._leaser.lease(active, room, most, pages)

        if self._network.outage:
            return self._probe(active, pages)
        if self._plan.options.repeatable is not None:
            # In lockstep, timing decides nothing: every round starts with all hosts ready.
            wait, long_wait = self._next_wait(now)
            if active or (wait and not long_wait):
                return Dispatch(pause=min(_LONGEST_PAUSE, wait or _LONGEST_PAUSE))
        tasks = lease()
        if not (tasks or active or self._leaser.unfinished or self.wait_for_hosts()):
            if (
                self._queuer.queue_seeds()
                or self._missing.send_canaries()
                or self._follow_new_links(fetched)
            ):
                return Dispatch(pause=0)
            tasks = [] if self.revisiting else self._last_resorts(lease, pages)
            if not (tasks or self._leaser.unfinished or self.wait_for_hosts()):
                return Dispatch(stop=self._final_stop(fetched, now))
        return Dispatch(tasks, self._pause(now))

    def lease_claimed(self, active: list[Lease], room: int, most: int, pages: int) -> Dispatch:
        """In a shared job's batch, from the hosts and the pages that this worker has claimed."""
        if self._network.outage:
            return self._probe(active, pages)
        return Dispatch(self._leaser.lease(active, room, most, pages))

    def wait_for_hosts(self) -> Dispatch | None:
        """None if no host's delay and no retry is worth waiting for."""
        wait, long_wait = self._next_wait(self._job.database.now())
        return None if wait is None or long_wait else Dispatch(pause=wait)

    def queue_due_retries(self, now: float) -> None:
        retries = self._job.frontier.due_retries(now)
        for entry in retries:
            entry.become(State.WAITING, entry.reason)
        self._job.frontier.save(retries)

    def _follow_new_links(self, fetched: int) -> bool:
        """After its revisits, a refresh with `--max-pages` goes on as a crawl."""
        if not (self.revisiting and (count := self._plan.options.max_pages)):
            return False
        self.revisiting, self.max_pages = False, fetched + count
        self._leaser.least_priority = -math.inf
        return True

    def _last_resorts(self, lease: Callable[[], list[FetchTask]], pages: float) -> list[FetchTask]:
        job, leaser = self._job, self._leaser
        if job.counters.read()["state:pruned"]:
            self._scorer.finish()  # final scores may bring pruned links back
        self._ranker.revise(job.frontier, final=True)
        tasks = lease()
        if not (tasks or leaser.unfinished):
            tasks = leaser.lease_archived(min(pages, self._plan.policy.concurrency))
        if not (tasks or leaser.unfinished):
            leaser.unfinished = self._queuer.release_postponed()
        if not (tasks or leaser.unfinished or self._has_sampled_dead_links):
            self._has_sampled_dead_links, leaser.unfinished = True, DeadLinks(job).sample()
        return tasks

    def _final_stop(self, fetched: int, now: float) -> Stop:
        job = self._job
        if not fetched:
            return stops.nothing_fetched(job)
        if self._plan.refresh:
            refused = stops.refresh_refused(job, self._started_at)
            self._missing.note_silent_origins(self._started_at)
            if refused:
                return refused
        if long_wait := self._next_wait(now)[1]:
            return long_wait
        if self.revisiting:
            return stops.refreshed(left=count_revisits(job))
        return stops.ONLY_RETIRED if job.origins.retired(1) else stops.FINISHED

    def _pause(self, now: float) -> float:
        wait = 0 if self._leaser.unfinished else self._next_wait(now)[0]
        return _LONGEST_PAUSE if wait is None else min(wait, _LONGEST_PAUSE)

    def _next_wait(self, now: float) -> tuple[float | None, Stop | None]:
        """Seconds until more can be fetched, if ever; and the stop, if that is too long."""
        origin = self._job.origins.next_to_wake(self._leaser.least_priority)
        retry_at = self._job.frontier.next_retry()
        if origin and (retry_at is None or origin.ready_at < retry_at):
            wait, who, reason = origin.ready_at - now, origin.host, origin.reason
        elif retry_at is not None:
            wait, who, reason = retry_at - now, "a retry", ""
        else:
            return None, None
        is_long = wait > max(self._plan.policy.max_wait, self._plan.options.delay)
        return max(wait, 0), stops.long_wait(who, wait, reason) if is_long else None

    def _probe(self, active: list[Lease], pages: float) -> Dispatch:
        """While the network is away, try one request now and then."""
        network, now = self._network, self._job.database.now()
        assert network.outage
        since, cause = network.outage
        if not network.ever_answered or now - since > self._plan.policy.network_wait:
            return Dispatch(stop=stops.network_down(cause))
        if now - max(since, self._probed_at) < _PROBE_SECONDS:
            return Dispatch()
        self._probed_at = now
        if witness := network.next_witness():
            return Dispatch(self._leaser.probe(self._job.origins.get(witness), active))
        return Dispatch(self._leaser.lease(active, 1, 1, pages))
