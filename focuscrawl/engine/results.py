"""What each result does to the job."""

from dataclasses import replace

from focuscrawl.analysis.page import Analysis
from focuscrawl.config.proxies import ProxyChooser
from focuscrawl.engine.checkpoint import ModelCheckpoint
from focuscrawl.engine.links import LinkQueuer, usual_sitemap
from focuscrawl.engine.site_rules.opt_outs import with_opt_outs
from focuscrawl.engine.site_rules.robots import RobotsHandler
from focuscrawl.engine.startup.access import is_cookie_check
from focuscrawl.engine.startup.plan import Plan
from focuscrawl.engine.tasks import FetchResult, PageResult
from focuscrawl.engine.visits import PageRecorder
from focuscrawl.extract.formats.sniffing import EMPTY
from focuscrawl.guards.guards import Guards
from focuscrawl.guards.redirects import TEMPORARY
from focuscrawl.guards.signs import Answer, wall_in_headers
from focuscrawl.guards.url_shapes import file_trait
from focuscrawl.job.frontier.leases import Lease
from focuscrawl.job.frontier.origins import Origin
from focuscrawl.job.frontier.url_record import CONFIRMING, SITEMAP, State, UrlRecord
from focuscrawl.job.frontier.walls import WALL_OF_REASON, Wall
from focuscrawl.job.pages.revisits import finish_url
from focuscrawl.job.store import Job
from focuscrawl.politeness.hosts import OVERLOAD, HostPolicy, is_transient
from focuscrawl.records import Fault, FetchFailure, FetchResponse, Limits
from focuscrawl.urls import host_of, resolve

_REDIRECTS = (301, 302, 303, 307, 308)
_PERMANENT = (301, 308)
_GONE = (404, 410)
_AWAITED = (State.WAITING, State.PRUNED, State.LEASED, State.DEFERRED)
_CLOSED_IN_PART = (Wall.LOGIN.reason, Wall.FORBIDDEN.reason)  # as a site's tools often are


class ResultHandler:
    """Applies one fetch's result to the job, inside the step's transaction.

    It ends the lease, moves the URL to its next state and sets its host's next request time.
    A page goes on to `PageRecorder`, and a wall to `Refusals`. A result whose lease has already
    ended changes nothing.
    """

    def __init__(
        self,
        job: Job,
        plan: Plan,
        checkpoint: ModelCheckpoint,
        queuer: LinkQueuer,
        hosts: HostPolicy,
    ) -> None:
        self._job, self._plan, self._queuer, self._hosts = job, plan, queuer, hosts
        self._checkpoint = checkpoint
        self._guards = guards = Guards(job, plan.options, hosts, self._is_on_topic)
        self._refusals, self._waste = guards.refusals, guards.waste
        self._robots = RobotsHandler(job, plan, queuer, hosts, self._refusals)
        self._pages = PageRecorder(job, plan, checkpoint, queuer, guards)
        self._gave_407: set[int] = set()

    def handle(self, result: FetchResult, finished: float) -> PageResult | None:
        """`finished` is when the download ended, by the job's clock."""
        job, lease, outcome = self._job, result.lease, result.outcome
        if not job.leases.end(lease):
            return None
        origin = job.origins.get(lease.origin)
        entry = job.frontier.get(lease.entry) if lease.entry else None
        response, stored = None, None
        self._refusals.leased_at = lease.leased_at
        self._guards.checks.is_paused = result.archived is not None
        if isinstance(outcome, FetchResponse) and outcome.status == 407:
            outcome = self._proxy_refusal(origin, lease.url)
        if isinstance(outcome, FetchFailure):
            self._failure(lease, origin, entry, outcome)
        elif entry and result.archived:
            stored = self._archived_response(result, origin, entry, outcome)
        else:
            response = outcome
            self._hosts.responded(origin)
            if entry is None:
                location = _location(response, lease.url, self._plan.limits)
                self._robots.answered(lease, origin, response, location)
            elif entry.is_probe:
                self._probe_response(result, origin, entry, response)
            elif isinstance(result.analysis, Analysis) and self._robots.tdmrep.must_precede(origin):
                entry.become(State.WAITING)
            else:
                stored = self._response(result, origin, entry, response)
                if entry.state is State.BLOCKED and entry.reason.endswith(_CLOSED_IN_PART):
                    self._waste.refused(origin, entry.url)
        if not result.archived:
            self._hosts.delay_next_request(origin, finished, response)
        job.origins.save(origin)
        if host_of(lease.url) != origin.host:
            # robots.txt redirected there, and that host's delay applies too.
            asked = job.origins.get(job.origins.id_of(lease.url))
            self._hosts.delay_next_request(asked, finished, response)
            job.origins.save(asked)
        if entry:
            job.frontier.save([entry])
        return stored

    def _is_on_topic(self, entry: UrlRecord, answer: Answer) -> bool:
        """With nothing learned and no link ranked."""
        assert isinstance(answer, Analysis)
        score = self._checkpoint.ranker.visit(entry, answer.page_features, [], learn=False).score
        return score >= self._plan.topic.threshold

    def _archived_response(
        self, result: FetchResult, origin: Origin, entry: UrlRecord, response: FetchResponse
    ) -> PageResult | None:
        """It says nothing about how the host is now."""
        job, analysis, archived = self._job, result.analysis, result.archived
        assert archived
        if wall := wall_in_headers(response.status, response.headers):
            self._dead(entry, wall.reason)
            return None
        if archived.opt_out and isinstance(analysis, Analysis):
            analysis = replace(
                analysis, document=with_opt_outs(analysis.document, archived.opt_out)
            )
        stored = self._answer(origin, entry, response, analysis)
        if stored:
            job.pages.backdate(entry.id, archived.fetched_at)
            job.counters.add("reused")
        return stored

    def _failure(
        self, lease: Lease, origin: Origin, entry: UrlRecord | None, failure: FetchFailure
    ) -> None:
        fault, reason = failure
        now = self._job.database.now()
        is_tdmrep = self._robots.tdmrep.is_asked_by(lease, origin)
        if fault is not Fault.CANCELLED and not is_tdmrep:
            self._job.counters.add(f"error:{reason}")
        unheard = fault in (Fault.SILENCE, Fault.CONNECTION, Fault.PROXY)
        if entry:
            entry.become(State.WAITING)
        if fault is Fault.CANCELLED or (unheard and self._hosts.is_outage(origin, failure, now)):
            return
        if is_tdmrep:
            self._robots.tdmrep.failed(origin, reason)
        elif fault is Fault.FORBIDDEN:
            origin.rules_url, origin.rules_hops = "", 0
            origin.retire(reason)
        elif fault is Fault.CONNECTION:
            self._hosts.failed(origin, lease.leased_at, reason, now)
        elif entry is None:
            self._robots.failed(lease, origin, reason)
        elif fault is Fault.BODY or entry.is_probe:
            self._dead(entry, reason, counted=False)
            if entry.state is State.DEAD:
                self._waste.gave_no_page(origin, entry.url, is_file=True)
        else:
            self._try_later(lease, origin, entry, reason)

    def _proxy_refusal(self, origin: Origin, url: str) -> FetchFailure:
        """A 407 is our proxy's, unless there is none or it has let others through since."""
        is_doubted = origin.id in self._gave_407 and not self._hosts.network.outage
        self._gave_407.add(origin.id)
        proxy = ProxyChooser().choose(url) or ""
        if url.startswith("http:") and proxy.startswith("http") and not is_doubted:
            return FetchFailure(Fault.PROXY, "the proxy refused our password: HTTP 407")
        return FetchFailure(Fault.RESPONSE, "HTTP 407")

    def _probe_response(
        self, result: FetchResult, origin: Origin, entry: UrlRecord, response: FetchResponse
    ) -> None:
        if response.status in OVERLOAD:
            now = self._job.database.now()
            self._hosts.failed(origin, result.lease.leased_at, f"HTTP {response.status}", now)
        analysis = result.analysis if isinstance(result.analysis, Analysis) else None
        location = _location(response, entry.url, self._plan.limits)
        self._guards.check_answered(origin, entry, response.status, location, analysis)

    def _response(
        self, result: FetchResult, origin: Origin, entry: UrlRecord, response: FetchResponse
    ) -> PageResult | None:
        job, lease, analysis, status = self._job, result.lease, result.analysis, response.status
        job.counters.add(f"status:{status}")
        was, is_revisit = self._refusals.lift(origin, entry), entry.revisit
        wall = wall_in_headers(status, response.headers)
        is_last_try = entry.attempts >= self._plan.policy.retries
        if not wall and status in OVERLOAD and is_last_try and self._refusals.diverted_to(entry):
            wall = OVERLOAD[status]
        if entry.anchor == SITEMAP and _is_missing_sitemap(entry, status, analysis):
            self._dead(entry, "no sitemap here", counted=False)
        elif wall:
            self._refusals.refuse(origin, entry, wall)
        elif is_transient(status):
            if status in OVERLOAD:
                self._refusals.note(origin, entry.id, OVERLOAD[status])
            self._try_later(lease, origin, entry, f"HTTP {status}", overloaded=status in OVERLOAD)
        elif analysis == EMPTY:  # as from a server in trouble
            self._try_later(lease, origin, entry, "an empty response")
        else:
            self._hosts.succeeded(origin)
            stored = self._answer(origin, entry, response, analysis)
            if status in _GONE and not is_revisit:
                self._guards.dead_links.found_dead(origin, entry, was)
            elif entry.state in (State.FETCHED, State.LISTING) and not entry.reason:
                self._guards.dead_links.found_page(origin, None if is_revisit else was)
            return stored
        return None

    def _answer(
        self,
        origin: Origin,
        entry: UrlRecord,
        response: FetchResponse,
        analysis: Analysis | str | None,
    ) -> PageResult | None:
        job, status, stored = self._job, response.status, None
        refresh = analysis.document.page.redirect if isinstance(analysis, Analysis) else ""
        if status in _REDIRECTS:
            url = _location(response, entry.url, self._plan.limits)
            if url and is_cookie_check(job, entry, url, response):
                self._follow(entry, url, permanent=False, ask_again=True)
            else:
                self._redirect(origin, entry, url, permanent=status in _PERMANENT)
        elif isinstance(analysis, Analysis):
            if refresh and refresh != entry.url and analysis.signs.wall is not Wall.CHALLENGE:
                self._redirect(origin, entry, refresh, permanent=False)
            else:
                stored = self._pages.record(origin, entry, analysis)
        elif analysis:
            self._dead(entry, analysis)
            is_json = "json" in response.headers.get("content-type", "")
            if is_json and entry.state is State.DEAD and not file_trait(entry.url):
                entry.become(State.FAILED, analysis)  # it may be an error in place of the page
        elif status == 304 and entry.revisit:
            job.pages.mark_unchanged(entry.id, job.database.now())
            job.pages.retire_moved(entry.id, job.database.now())
            finish_url(job, entry, State.FETCHED)
        elif status in _GONE and entry.revisit:
            self._guards.missing.not_found(entry, f"HTTP {status}")
        else:
            self._dead(entry, f"HTTP {status}", counted=False)
        if entry.state is State.FETCHED and not entry.reason:
            self._hosts.gave_page(origin)
        elif entry.state in (State.DEAD, State.FAILED):
            self._waste.gave_no_page(origin, entry.url, is_file=isinstance(analysis, str))
        return stored

    def _dead(self, entry: UrlRecord, reason: str, counted: bool = True) -> None:
        if counted:
            self._job.counters.add(f"error:{reason}")
        if entry.revisit:
            finish_url(self._job, entry, State.FAILED, reason)
        else:
            entry.become(State.DEAD, reason)

    def _try_later(
        self, lease: Lease, origin: Origin, entry: UrlRecord, reason: str, overloaded: bool = False
    ) -> None:
        now = self._job.database.now()
        policy = self._plan.policy
        # One broken URL that fails again says nothing new about its host.
        if overloaded or not entry.attempts:
            self._hosts.failed(origin, lease.leased_at, reason, now)
        entry.attempts += 1
        if entry.attempts > policy.retries:
            finish_url(self._job, entry, State.FAILED, reason)
        else:
            entry.retry_at = now + policy.backoff[min(entry.attempts, len(policy.backoff) - 1)]
            entry.become(State.DEFERRED, reason)

    def _redirect(self, origin: Origin, entry: UrlRecord, url: str | None, permanent: bool) -> None:
        if url is None:
            self._dead(entry, "redirect to an unusable URL")
        elif url == entry.url:
            self._dead(entry, "redirect loop")
        elif entry.hops >= self._plan.policy.max_redirects:
            self._dead(entry, "too many redirects")
        elif wall := self._guards.redirects.wall_ahead(origin, entry, url, permanent):
            self._refusals.divert(origin, entry, wall)
        else:
            known, is_new = self._job.frontier.find(url), not entry.revisit
            was_wall = known is not None and known.reason in WALL_OF_REASON
            if self._follow(entry, url, permanent, was_wall).state is State.FETCHED and is_new:
                self._waste.wasted(origin, entry.url, paths=False)

    def _follow(self, entry: UrlRecord, url: str, permanent: bool, ask_again: bool) -> UrlRecord:
        """A revisited page's record stands until the page is seen at its new place."""
        job, revisit = self._job, entry.revisit
        if revisit:
            entry.revisit, entry.priority = 0, 0.0
        target = self._queuer.redirect(entry, url, ask_again=ask_again or bool(revisit))
        if entry.state is State.REDIRECTED and not permanent:
            entry.reason = TEMPORARY
        if not revisit:
            return target
        if target.state is State.FAILED and revisit == CONFIRMING:
            target.url, target.hops = url, entry.hops + 1
            target.become(State.WAITING)
        is_awaited = target.state in _AWAITED
        if is_awaited:
            target.revisit = max(target.revisit, revisit)
        job.frontier.save([entry, target])
        found = job.pages.version(target.id)
        if not is_awaited or (found and not found.gone):
            self._guards.redirects.hold_unmoved(target, found, revisit)
        if not is_awaited:
            job.pages.retire_moved(target.id, job.database.now())
        return target


def _is_missing_sitemap(entry: UrlRecord, status: int, analysis: Analysis | str | None) -> bool:
    """/sitemap.xml may be a guess, so neither a refusal nor a page there says anything."""
    is_page = isinstance(analysis, Analysis) and not analysis.document.page.is_listing
    return entry.url == usual_sitemap(entry.url) and (is_page or status in (401, 403))


def _location(response: FetchResponse, base: str, limits: Limits) -> str | None:
    location = response.headers.get("location", "").partition("\n")[0]
    url = resolve(location, base) if location and response.status in _REDIRECTS else None
    return url if url and len(url) <= limits.max_url_length else None
