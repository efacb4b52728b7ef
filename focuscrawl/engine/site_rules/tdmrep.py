"""Asking for an origin's tdmrep.json: once a day, after robots.txt and before its next page.

The protocol wants it read first, and so no record is ever without it, however the crawl ends.
"""

from focuscrawl.config.policy import ROBOTS_LIFETIME, ROBOTS_REDIRECTS
from focuscrawl.engine.site_rules.opt_outs import SiteOptOuts, update_stored_pages
from focuscrawl.job.frontier.leases import Lease
from focuscrawl.job.frontier.origins import Origin
from focuscrawl.job.store import Job
from focuscrawl.politeness.hosts import is_transient
from focuscrawl.politeness.robots import RulesCache
from focuscrawl.politeness.tdmrep import TDMREP_PATH, read_reservations
from focuscrawl.records import GONE_STATUSES, FetchResponse
from focuscrawl.urls import host_of, origin_of, split


class TdmrepReader:
    """`Origin.tdm_url` is what is still to be asked for. No failure there closes the origin."""

    def __init__(self, job: Job, rules: RulesCache) -> None:
        self._job, self._rules = job, rules

    def robots_read(self, origin: Origin, found_at: str) -> None:
        """An origin that sent us on to its https or www twin will hardly give a page."""
        has_moved = origin_of(found_at) != origin.name and _bare(found_at) == _bare(origin.name)
        if origin.rules_at - origin.tdm_at >= ROBOTS_LIFETIME and (origin.pages or not has_moved):
            origin.tdm_url = origin.name + TDMREP_PATH

    def must_precede(self, origin: Origin) -> bool:
        """For a page that has come: whether it must be fetched again, after the file."""
        if not origin.tdm_at:
            origin.tdm_url = origin.tdm_url or origin.name + TDMREP_PATH
        return not origin.tdm_at

    def next_request(self, origin: Origin, now: float) -> tuple[Origin, str] | None:
        """The URL to ask for before the origin's next page, and the origin to lease it for."""
        if not origin.tdm_url:
            return None
        origins = self._job.origins
        holder = origins.get(origins.id_of(origin.tdm_url))  # another one, after a redirect
        if now - holder.rules_at < ROBOTS_LIFETIME:
            if self._rules.of(holder).allows(origin.tdm_url):
                return origin, origin.tdm_url
        elif not (holder.failures or holder.state == "retired"):
            return holder, holder.robots_url
        self._finish(origin, origin.tdm_rules)
        origins.save(origin)
        return None

    def is_asked_by(self, lease: Lease, origin: Origin) -> bool:
        return lease.entry is None and lease.url == origin.tdm_url != origin.rules_url

    def answered(self, origin: Origin, response: FetchResponse, location: str | None) -> None:
        status = response.status
        found = read_reservations(response.body) if 200 <= status < 300 else None
        if is_transient(status):
            self.failed(origin, f"HTTP {status}")
        elif location and _may_be_the_file(location) and origin.rules_hops < ROBOTS_REDIRECTS:
            origin.tdm_url, origin.rules_hops = location, origin.rules_hops + 1
        elif found is not None or status in GONE_STATUSES:
            self._finish(origin, found or "")
        else:  # a refusal, or the page that a site shows for any URL
            if b'"tdm-reservation":' in response.body:
                self._job.counters.add("error:tdmrep.json: not valid JSON")
            self._finish(origin, origin.tdm_rules)

    def failed(self, origin: Origin, reason: str) -> None:
        """It gets one more try, which uses up its redirects but one."""
        if origin.rules_hops < ROBOTS_REDIRECTS - 1:
            origin.rules_hops = ROBOTS_REDIRECTS - 1
        else:
            self._job.counters.add(f"error:tdmrep.json: {reason}")
            self._finish(origin, origin.tdm_rules)

    def _finish(self, origin: Origin, tdm_rules: str) -> None:
        # The first time, also for what an earlier release did not read in robots.txt.
        if origin.pages and (tdm_rules != origin.tdm_rules or not origin.tdm_at):
            robots = self._rules.of(origin)
            old, new = SiteOptOuts(robots, origin.tdm_rules), SiteOptOuts(robots, tdm_rules)
            update_stored_pages(self._job, origin.id, old, new)
        origin.tdm_rules, origin.tdm_url, origin.rules_hops = tdm_rules, "", 0
        origin.tdm_at = origin.rules_at or self._job.database.now()  # both fall due together


def _bare(url: str) -> str:
    return host_of(url).removeprefix("www.")


def _may_be_the_file(url: str) -> bool:
    """Many sites send every unknown URL to their home page or a login."""
    path = split(url)[2].lower()
    return "tdm" in path or path.endswith(".json")
