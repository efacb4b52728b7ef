"""What each answer to a request for robots.txt does to its origin."""

from focuscrawl.config.policy import ROBOTS_REDIRECTS
from focuscrawl.engine.links import LinkQueuer
from focuscrawl.engine.site_rules.opt_outs import SiteOptOuts, update_stored_pages
from focuscrawl.engine.site_rules.tdmrep import TdmrepReader
from focuscrawl.engine.startup.plan import Plan
from focuscrawl.extract.document import extract
from focuscrawl.extract.errors import Unreadable
from focuscrawl.guards.refusals import Refusals
from focuscrawl.guards.signs import FEW_LINKS, TINY, read_signs, wall_in_headers
from focuscrawl.job.frontier.leases import Lease
from focuscrawl.job.frontier.origins import Origin
from focuscrawl.job.frontier.reasons import Wall
from focuscrawl.job.frontier.url_record import State
from focuscrawl.job.store import Job
from focuscrawl.politeness.hosts import OVERLOAD, HostPolicy, is_transient
from focuscrawl.politeness.robots import Rules, RulesCache, read_rules
from focuscrawl.records import GONE_STATUSES, FetchResponse

_LARGEST_WALL = 30_000  # bytes; a larger page is not worth parsing in the main process


class RobotsHandler:
    """Stores an origin's rules. Only a robots.txt, or word that there is none, replaces them."""

    def __init__(
        self, job: Job, plan: Plan, queuer: LinkQueuer, hosts: HostPolicy, refusals: Refusals
    ) -> None:
        self._job, self._plan = job, plan
        self._queuer, self._hosts, self._refusals = queuer, hosts, refusals
        self.tdmrep = TdmrepReader(job, RulesCache(job.origins))

    def answered(
        self, lease: Lease, origin: Origin, response: FetchResponse, location: str | None
    ) -> None:
        if self.tdmrep.is_asked_by(lease, origin):
            self.tdmrep.answered(origin, response, location)
            return
        job, status = self._job, response.status
        is_success = 200 <= status < 300
        text = read_rules(response.body) if is_success else ""
        wall = None if text else _wall_in(lease.url, response)
        if wall or is_transient(status):
            reason = wall.description if wall else f"HTTP {status}"
            job.counters.add(f"error:robots.txt: {reason}")
            if (wall := wall or OVERLOAD.get(status)) and origin.best_url:
                self._refusals.note(origin, origin.best_url, wall)
            self.failed(lease, origin, reason)
            return
        if location and origin.rules_hops < ROBOTS_REDIRECTS:
            origin.rules_url, origin.rules_hops = location, origin.rules_hops + 1
            return
        stored = job.origins.rules(origin.id)
        if not (text or status in GONE_STATUSES or (status == 200 and _is_blank(response.body))):
            text = stored  # a refusal, or some page: on a first visit, there are no rules
        rules = Rules(text)
        if text != stored or not origin.rules_at:
            job.origins.store_rules(origin.id, text)
        if text != stored:
            self._queuer.readmit(job.frontier.rejected(origin.id, State.DISALLOWED))
            if origin.pages:
                old, new = (SiteOptOuts(one, origin.tdm_rules) for one in (Rules(stored), rules))
                update_stored_pages(job, origin.id, old, new)
        origin.rules_at, origin.rules_url, origin.rules_hops = job.database.now(), "", 0
        self.tdmrep.robots_read(origin, lease.url)
        origin.crawl_delay = rules.crawl_delay
        self._hosts.succeeded(origin)
        if origin.best_url and not self._plan.refresh:
            self._queuer.add_sitemaps(rules.sitemaps, like=job.frontier.get(origin.best_url))

    def failed(self, lease: Lease, origin: Origin, reason: str) -> None:
        origin.rules_url, origin.rules_hops = "", 0
        now = self._job.database.now()
        self._hosts.failed(origin, lease.leased_at, f"robots.txt: {reason}", now)


def _wall_in(url: str, response: FetchResponse) -> Wall | None:
    """One that hides the rules. RFC 9309 reads a plain 401 or 403 as having none."""
    wall = wall_in_headers(response.status, response.headers)
    if not wall and 200 <= response.status < 300 and len(response.body) <= _LARGEST_WALL:
        try:
            page = extract(url, response.body, response.headers)
        except Unreadable:
            return None
        # A suspicion is enough here: it only delays the origin, and its rules may be behind it.
        signs = read_signs(page, response.body, response.status, words := len(page.text.split()))
        is_bare = words <= TINY and len(page.links) <= FEW_LINKS
        wall = signs.wall or (signs.hint if is_bare else None)
    return wall if wall in (Wall.CHALLENGE, Wall.MAINTENANCE) else None


def _is_blank(body: bytes) -> bool:
    lines = body.decode("utf-8-sig", "replace").splitlines()
    return not any(line.partition("#")[0].strip() for line in lines)
