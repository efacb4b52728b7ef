"""Choosing what to fetch next: the best URL among the hosts that are ready now."""

import math
from collections import Counter

from focuscrawl.config.policy import BYTES_IN_FLIGHT, ROBOTS_LIFETIME
from focuscrawl.engine.site_rules.tdmrep import TdmrepReader
from focuscrawl.engine.startup.plan import Plan
from focuscrawl.engine.tasks import FetchTask
from focuscrawl.guards.actions import is_action
from focuscrawl.guards.waste import WasteLearner
from focuscrawl.job.frontier.leases import Lease
from focuscrawl.job.frontier.origins import Origin
from focuscrawl.job.frontier.skipped_actions import ACTION_REASON
from focuscrawl.job.frontier.url_record import REVISIT_PRIORITY, State, UrlRecord
from focuscrawl.job.pages.archives import ArchivedResponse
from focuscrawl.job.pages.revisits import finish_url
from focuscrawl.job.store import Job
from focuscrawl.politeness.robots import RulesCache
from focuscrawl.urls import host_of

# So that a long run of disallowed URLs cannot hold up the crawl.
_LOOKUPS_PER_STEP = 500
_SPREAD = (1, 0.5, 0.25, 0.75, 0.125, 0.625, 0.375, 0.875)  # places in a queue
_BELOW_ALL = 1e300
NOT_ARCHIVED = "--offline, and --reuse has no response for it"
_VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


class Leaser:
    """Leases the best waiting URL of each ready origin, or first the origin's robots.txt.

    Every task may be sent at once: robots.txt, traps, delays and limits have been checked.
    """

    def __init__(self, job: Job, plan: Plan, worker: str) -> None:
        self._job, self._worker = job, worker
        self._options, self._policy = plan.options, plan.policy
        self._archives = plan.archives
        self._reused: dict[int, int] = {}  # the sizes of archived bodies in flight, by lease
        self._rules = RulesCache(job.origins)
        self._tdmrep = TdmrepReader(job, self._rules)
        self._waste = WasteLearner(job)
        self._access = plan.access
        self.least_priority = REVISIT_PRIORITY if plan.refresh else -math.inf
        self.unfinished = False  # whether the last call ran out of look-ups

    def lease(self, active: list[Lease], room: int, most: int, pages: float) -> list[FetchTask]:
        """Up to `room` leases, or `most` while seeds wait; no more than `pages` for pages."""
        now = self._job.database.now()
        in_flight = Counter(host_of(lease.url) for lease in active)
        site_pages = Counter(lease.site for lease in active if lease.entry)
        # No page of an origin is fetched while its rules are on their way.
        passed_over = {lease.origin for lease in active if lease.entry is None}
        tasks: list[FetchTask] = []
        lookups = 0
        self._reused = {one.id: self._reused[one.id] for one in active if one.id in self._reused}
        while len(tasks) < most and pages > 0 and lookups < _LOOKUPS_PER_STEP and self._has_room():
            lookups += 1
            origin = self._job.origins.best_ready(passed_over)
            if origin is None or origin.best is None or origin.best < self.least_priority:
                break
            entry = self._next_url(origin)
            if entry.state is not State.WAITING:  # as a check, whose answer the others wait for
                passed_over.add(origin.id)
                continue
            # Seeds need no ranking, so there is nothing to gain by holding them back.
            if len(tasks) >= room and entry.depth and not entry.revisit:
                break
            if archived := self._archived(entry):
                if not self._site_has_room(origin, entry, site_pages):
                    passed_over.add(origin.id)
                elif not self._reject_waste(origin, entry):
                    tasks.append(self._reuse(origin, entry, archived))
                    pages -= 1
                    site_pages[origin.site] += 1
                continue
            if self._options.offline:
                finish_url(self._job, entry, State.FAILED, "" if entry.revisit else NOT_ARCHIVED)
                self._job.frontier.save([entry])
                continue
            has_rules = now - origin.rules_at < ROBOTS_LIFETIME
            if has_rules and self._reject(origin, entry):
                continue
            first = (
                self._tdmrep.next_request(origin, now) if has_rules else (origin, origin.robots_url)
            )
            asked, url = first or (origin, entry.url)
            if asked.id in passed_over or not (
                self._site_has_room(origin, entry, site_pages)
                and self._host_is_free(origin, host_of(url), in_flight, now)
            ):
                passed_over.add(origin.id)
                continue
            in_flight[host_of(url)] += 1
            if not first:
                pages -= 1
                site_pages[origin.site] += 1
                tasks.append(
                    FetchTask(self._lease_page(origin, entry, now), self._conditions(entry))
                )
            else:
                tasks.append(FetchTask(self._new_lease(asked, None, url, now), {}))
            if first or self._options.delay:
                passed_over |= {origin.id, asked.id}
        self.unfinished = lookups == _LOOKUPS_PER_STEP
        self._job.leases.grant([task.lease for task in tasks])
        return tasks

    def probe(self, origin: Origin, active: list[Lease]) -> list[FetchTask]:
        """Ask for an origin's robots.txt, only to see whether anything answers."""
        now = self._job.database.now()
        in_flight = Counter(host_of(lease.url) for lease in active)
        if in_flight[origin.host] or not self._host_is_free(origin, origin.host, in_flight, now):
            return []
        lease = self._new_lease(origin, None, f"{origin.name}/robots.txt", now)
        self._job.leases.grant([lease])
        return [FetchTask(lease, {})]

    def lease_archived(self, most: float) -> list[FetchTask]:
        """When nothing else is left: URLs that wait on retired hosts, and need no request."""
        job, tasks, site_pages = self._job, list[FetchTask](), Counter[str]()
        for candidate in job.frontier.best(_LOOKUPS_PER_STEP) if self._archives else ():
            entry = job.frontier.get(candidate.id)
            if len(tasks) < most and self._has_room() and (archived := self._archived(entry)):
                origin = job.origins.get(entry.origin)
                if self._site_has_room(origin, entry, site_pages):
                    site_pages[origin.site] += 1
                    tasks.append(self._reuse(origin, entry, archived))
        job.leases.grant([task.lease for task in tasks])
        return tasks

    def _archived(self, entry: UrlRecord) -> ArchivedResponse | None:
        return self._archives.get(entry.url) if self._archives and not entry.revisit else None

    def _reuse(self, origin: Origin, entry: UrlRecord, archived: ArchivedResponse) -> FetchTask:
        lease = self._lease_page(origin, entry, self._job.database.now())
        self._reused[lease.id] = len(archived.response.body)
        return FetchTask(lease, {}, archived)

    def _has_room(self) -> bool:
        """An archived body is in memory from its lease on."""
        return sum(self._reused.values()) < BYTES_IN_FLIGHT

    def _lease_page(self, origin: Origin, entry: UrlRecord, now: float) -> Lease:
        entry.become(State.LEASED)
        self._job.frontier.save([entry])
        return self._new_lease(origin, entry.id, entry.url, now)

    def _next_url(self, origin: Origin) -> UrlRecord:
        frontier = self._job.frontier
        if origin.check_url:
            check = frontier.get(origin.check_url)
            if check.state in (State.WAITING, State.LEASED):
                return check
            origin.check_url = None
            self._job.origins.save(origin)
        assert origin.best_url and origin.best is not None
        # Broken and closed URLs come in runs; one from elsewhere shows whether the host is well.
        if origin.failures and (origin.refusals or origin.failures % 2 == 0):
            tries = origin.failures - 1 if origin.refusals else 0
            least = REVISIT_PRIORITY if origin.best >= REVISIT_PRIORITY else -_BELOW_ALL
            if other := frontier.waiting_at(origin.id, _SPREAD[tries % len(_SPREAD)], least):
                return other
        return frontier.get(origin.best_url)

    def _new_lease(self, origin: Origin, entry_id: int | None, url: str, now: float) -> Lease:
        lease_id = next(self._job.leases.ids)
        return Lease(lease_id, self._worker, origin.id, origin.site, entry_id, url, now)

    def _reject(self, origin: Origin, entry: UrlRecord) -> bool:
        if self._rules.of(origin).allows(entry.url):
            return self._reject_waste(origin, entry)
        finish_url(self._job, entry, State.DISALLOWED, "robots.txt disallows it")
        self._job.frontier.save([entry])
        return True

    def _reject_waste(self, origin: Origin, entry: UrlRecord) -> bool:
        if (
            (entry.depth or entry.hops)
            and self._access.is_signed_in(entry.url)
            and is_action(entry.url, entry.anchor)
        ):
            finish_url(self._job, entry, State.OUT_OF_SCOPE, ACTION_REASON)
        elif entry.depth and not entry.revisit and (verdict := self._waste.verdict(origin, entry)):
            entry.become(*verdict)
        else:
            return False
        self._job.frontier.save([entry])
        return True

    def _site_has_room(self, origin: Origin, entry: UrlRecord, in_flight: Counter[str]) -> bool:
        limit = self._options.max_pages_per_site
        if limit is None or entry.revisit:
            return True
        fetched = self._job.origins.pages_of_site(origin.site)
        if fetched >= limit:
            origin.retire("its site has reached --max-pages-per-site")
            self._job.origins.save(origin)
        return fetched + in_flight[origin.site] < limit

    def _host_is_free(self, origin: Origin, host: str, in_flight: Counter[str], now: float) -> bool:
        if in_flight[host] >= (1 if self._options.delay else self._policy.per_host):
            return False
        if not self._job.origins.hold(host, origin.site):
            return False
        timing = self._job.origins.timing(host)
        if timing.quiet_until > now:
            origin.snooze(timing.quiet_until)
            self._job.origins.save(origin)
            return False
        return not (in_flight[host] and (timing.crawl_delay or timing.slow or origin.failures))

    def _conditions(self, entry: UrlRecord) -> dict[str, str]:
        stored = self._job.pages.live_headers(entry.id) if entry.revisit else {}
        return {
            condition: stored[name].partition("\n")[0]
            for name, condition in _VALIDATORS.items()
            if name in stored
        }
