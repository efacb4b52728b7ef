"""One worker's run over a job, a turn at a time.

A turn is one transaction: it stores the results that have come in, ends their leases, lets the
navigator re-rank, and leases what comes next. Whatever kills the process, the job is whole.
"""

import math
import time
import uuid
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from focuscrawl.errors import FocusCrawlError
from focuscrawl.job.entry import State
from focuscrawl.job.leases import LEASE_SECONDS, Lease
from focuscrawl.job.store import Job
from focuscrawl.steering import stops
from focuscrawl.steering.hosts import HostKeeper
from focuscrawl.steering.learning import Learning
from focuscrawl.steering.leasing import Leaser
from focuscrawl.steering.linking import Linker
from focuscrawl.steering.plan import Plan
from focuscrawl.steering.rebuild import basis, rebuild
from focuscrawl.steering.results import Find, Order, Result
from focuscrawl.steering.resuming import apply_scope, queue_known_sitemaps, reopen_failed
from focuscrawl.steering.revisits import count_revisits, describe_changes, queue_revisits
from focuscrawl.steering.settling import Settler
from focuscrawl.steering.stops import Stop

_HEARTBEAT_SECONDS = 3.0
_PROBE_SECONDS = 2.0
# How soon an idle worker looks again for what the others have added.
_SHARED_POLL_SECONDS = 0.1


@dataclass(slots=True)
class Turn:
    orders: list[Order] = field(default_factory=list)
    finds: dict[int, Find] = field(default_factory=dict)  # by lease id
    totals: Counter[str] = field(default_factory=Counter)
    pause: float = 1.0  # the next turn is due within this many seconds
    outage: str | None = None
    stop: Stop | None = None


class Helm:
    def __init__(self, job: Job, plan: Plan, tell: Callable[[str], None] = lambda line: None):
        self.job, self.plan, self._tell = job, plan, tell
        self.worker = uuid.uuid4().hex
        self._keeper = HostKeeper(job.origins, plan.policy, plan.options.delay)
        self._leaser = Leaser(job, plan.options, plan.policy, self.worker, bool(plan.refresh))
        self._heartbeat_at = self._probed_at = 0.0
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
            stored_basis, wanted_basis = job.fact("basis", []), basis(job, plan.focus)
            stale = stored_basis not in ([], wanted_basis)
            if stale and others:
                raise FocusCrawlError(
                    f"The workers on {job.name} use another model or strategy. Give the same"
                    " options as they have, or stop them first."
                )
            self._sign_in(others)
            if not stale:
                job.set_fact("basis", wanted_basis)
        if stale:
            self._tell("The model or strategy has changed: judging the stored pages again.")
            rebuild(job, plan.options, plan.focus, plan.limits, lambda _: self._report_alive())
        with job.transaction():
            self.learning = Learning(job, plan.topic, plan.focus)
            self._linker = Linker(job, self.learning.navigator, plan.options)
            for url in plan.seeds:
                self._linker.add_seed(url)
        self._settler = Settler(job, plan, self.learning, self._linker, self._keeper)
        apply_scope(job, self._linker, plan.options)
        queue_known_sitemaps(job, self._linker, plan.options)
        if not others:
            reopen_failed(job)
        if plan.refresh:
            queue_revisits(job, plan.refresh == "all")
            due = count_revisits(job)
            hint = "" if due or plan.refresh == "all" else " None is due; --all takes every one."
            self._tell(f"Revisiting {due:,} pages.{hint}")
        if others:
            self._tell(f"Joining other workers. A dead one's URLs are free in {LEASE_SECONDS} s.")

    def _sign_in(self, others: set[str]) -> None:
        job = self.job
        job.leases.keep_only(others)
        job.leases.report_alive(self.worker)
        self._take_back([lease for lease in job.leases.all() if lease.worker not in others])
        if not others:
            job.origins.pardon()
        if not self.plan.refresh:
            job.set_fact("options", self.plan.options.lasting())
        job.set_fact("threshold", self.plan.threshold)
        job.set_fact("started_at", job.fact("started_at", job.database.now()))
        job.set_fact("stop", None)
        job.set_fact("stop_message", "")

    def _report_alive(self) -> None:
        with self.job.transaction():
            self.job.leases.report_alive(self.worker)

    def _take_back(self, leases: list[Lease]) -> None:
        """Their requests may have been sent a moment ago, so each host gets its gap."""
        job = self.job
        for lease in leases:
            job.leases.end(lease)
            origin = job.origins.get(job.origins.id_of(lease.url))
            self._keeper.rest(origin, job.database.now())
            job.origins.save(origin)
            if lease.entry:
                entry = job.frontier.get(lease.entry)
                entry.become(State.WAITING)
                job.frontier.save([entry])

    def recover(self, held: Collection[int]) -> None:
        """After a lost connection: give back the leases of a turn whose answer never came."""
        with self.job.transaction():
            self.learning.rewind()
            mine = [lease for lease in self.job.leases.all() if lease.worker == self.worker]
            self._take_back([lease for lease in mine if lease.id not in held])
            self.job.leases.report_alive(self.worker)

    def turn(self, results: list[Result], stalled: int = 0, stopping: bool = False) -> Turn:
        """`stalled` requests have been slow to answer, and so do not count against the window."""
        job, turn = self.job, Turn()
        with job.transaction():
            if job.database.shared:
                self._meet_other_workers()
            clock_offset = job.database.now() - time.time()
            for lease, outcome, finished_at in results:
                if find := self._settler.settle(lease, outcome, finished_at + clock_offset):
                    turn.finds[lease.id] = find
            if results:
                self.learning.navigator.revise(job.frontier)
                job.frontier.flush()
                self.learning.snapshot()
            if not stopping:
                self._steer(turn, stalled)
            turn.outage = self._keeper.network.outage and self._keeper.network.outage[1]
            turn.totals = job.counters.read()
        return turn

    def _meet_other_workers(self) -> None:
        job = self.job
        self.learning.catch_up()
        if time.monotonic() - self._heartbeat_at > _HEARTBEAT_SECONDS:
            self._heartbeat_at = time.monotonic()
            job.leases.report_alive(self.worker)
            live = job.leases.live_workers()
            self._take_back([lease for lease in job.leases.all() if lease.worker not in live])
        if self.plan.options.scope != "web":
            self._linker.load_seeds()

    def _steer(self, turn: Turn, stalled: int) -> None:
        job, now = self.job, self.job.database.now()
        fetched = job.counters.read()["fetched"]
        if fetched >= self._max_pages:
            turn.stop = stops.MAX_PAGES
            return
        job.origins.wake(now)
        retries = job.frontier.due_retries(now)
        for entry in retries:
            entry.become(State.WAITING, entry.reason)
        job.frontier.save(retries)
        active = job.leases.all()
        if self._keeper.network.outage:
            self._probe(turn, active, fetched, now)
            return
        wait, long_wait = self._next_wait(now)
        if self.plan.options.repeatable is not None and (active or (wait and not long_wait)):
            # In lockstep, timing decides nothing: every round starts with all hosts ready.
            turn.pause = min(turn.pause, wait or turn.pause)
            return
        turn.orders = self._lease(active, fetched, stalled)
        idle = not (turn.orders or active or self._leaser.unfinished)
        if idle and (wait is None or long_wait) and not self.plan.refresh:
            self.learning.navigator.revise(job.frontier, final=True)
            turn.orders = self._lease(active, fetched, stalled)
            idle = not (turn.orders or self._leaser.unfinished)
        wait, long_wait = self._next_wait(now)
        if idle and (wait is None or long_wait):
            turn.stop = long_wait or self._out_of_work()
            if not fetched:
                turn.stop = stops.nothing_fetched(job)
        elif self._leaser.unfinished:
            turn.pause = 0
        else:
            longest = _SHARED_POLL_SECONDS if job.database.shared else turn.pause
            turn.pause = min(longest, longest if wait is None else wait)

    def _out_of_work(self) -> Stop:
        if self.plan.refresh:
            return stops.refreshed(left=count_revisits(self.job))
        return stops.ONLY_RETIRED if self.job.origins.retired(1) else stops.FINISHED

    def _lease(self, active: list[Lease], fetched: int, stalled: int, most: int = 0) -> list[Order]:
        mine = sum(lease.worker == self.worker for lease in active)
        room = self.learning.navigator.window(fetched) + stalled - mine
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

    def _probe(self, turn: Turn, active: list[Lease], fetched: int, now: float) -> None:
        """While the network is away, try one request now and then."""
        network = self._keeper.network
        assert network.outage
        since, cause = network.outage
        if not network.ever_answered or now - since > self.plan.policy.network_wait:
            turn.stop = stops.network_down(cause)
        elif now - max(since, self._probed_at) >= _PROBE_SECONDS:
            self._probed_at = now
            if witness := network.next_witness():
                turn.orders = self._leaser.probe(self.job.origins.get(witness), active)
            else:
                turn.orders = self._lease(active, fetched, stalled=len(active), most=1)

    def finish(self, stop: Stop) -> None:
        """Leave the job. The last worker to do so judges the early pages again."""
        job = self.job
        with job.transaction():
            self.learning.catch_up()
            self._take_back([lease for lease in job.leases.all() if lease.worker == self.worker])
            others = job.leases.live_workers() - {self.worker}
            job.leases.keep_only(others)
            if not others:
                self.learning.snapshot(force=True)
                job.set_fact("stop", stop.reason)
                job.set_fact("stop_message", stop.message)
                job.set_fact("stopped_at", job.database.now())
                if not self.plan.refresh:
                    self.learning.rejudge()
        if self.plan.refresh:
            self._tell(describe_changes(job, self._started_at))
