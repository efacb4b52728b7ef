"""What each result does to the job."""

from dataclasses import replace
from functools import partial

from focuscrawl.analysis.page import Analysis
from focuscrawl.config.proxies import ProxyChooser
from focuscrawl.engine.access import is_cookie_check
from focuscrawl.engine.checkpoint import ModelCheckpoint
from focuscrawl.engine.checks import SiteChecks
from focuscrawl.engine.leasing import finish_url
from focuscrawl.engine.links import LinkQueuer, usual_sitemap
from focuscrawl.engine.opt_outs import with_opt_outs
from focuscrawl.engine.plan import Plan
from focuscrawl.engine.refusals import Refusals
from focuscrawl.engine.robots import RobotsHandler
from focuscrawl.engine.tasks import FetchResult, PageResult
from focuscrawl.engine.visits import PageRecorder, score_alone
from focuscrawl.engine.walls import WallDetector
from focuscrawl.engine.waste import WasteLearner
from focuscrawl.job.leases import Lease
from focuscrawl.job.origins import Origin
from focuscrawl.job.store import Job
from focuscrawl.job.url_record import SITEMAP, State, UrlRecord
from focuscrawl.job.walls import WALL_OF_REASON, Wall
from focuscrawl.politeness.hosts import OVERLOAD, HostPolicy, is_transient
from focuscrawl.politeness.wall_signals import wall_in_headers
from focuscrawl.records import Failure, Fault, FetchResponse, Limits
from focuscrawl.urls import host_of, resolve

_REDIRECTS = (301, 302, 303, 307, 308)
_PERMANENT = (301, 308)
_GONE = (404, 410)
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
        self._refusals, self._waste = Refusals(job, hosts), WasteLearner(job)
        self._checks, score = SiteChecks(job, plan.options), partial(score_alone, checkpoint)
        self._walls = WallDetector(job, plan, self._refusals, self._checks, score)
        self._robots = RobotsHandler(job, plan, queuer, hosts, self._refusals)
        self._pages = PageRecorder(job, plan, checkpoint, queuer, self._walls)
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
        self._checks.is_paused = result.archived is not None
        if isinstance(outcome, FetchResponse) and outcome.status == 407:
            outcome = self._proxy_refusal(origin, lease.url)
        if isinstance(outcome, Failure):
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
        self, lease: Lease, origin: Origin, entry: UrlRecord | None, failure: Failure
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
        else:
            self._try_later(lease, origin, entry, reason)

    def _proxy_refusal(self, origin: Origin, url: str) -> Failure:
        """A 407 is our proxy's, unless there is none or it has let others through since."""
        is_doubted = origin.id in self._gave_407 and not self._hosts.network.outage
        self._gave_407.add(origin.id)
        proxy = ProxyChooser().choose(url) or ""
        if url.startswith("http:") and proxy.startswith("http") and not is_doubted:
            return Failure(Fault.PROXY, "the proxy refused our password: HTTP 407")
        return Failure(Fault.RESPONSE, "HTTP 407")

    def _probe_response(
        self, result: FetchResult, origin: Origin, entry: UrlRecord, response: FetchResponse
    ) -> None:
        finish_url(self._job, entry, State.PROBE)
        if response.status in OVERLOAD:
            now = self._job.database.now()
            self._hosts.failed(origin, result.lease.leased_at, f"HTTP {response.status}", now)
        analysis = result.analysis if isinstance(result.analysis, Analysis) else None
        self._walls.probe_answered(origin, entry, analysis)

    def _response(
        self, result: FetchResult, origin: Origin, entry: UrlRecord, response: FetchResponse
    ) -> PageResult | None:
        job, lease, analysis, status = self._job, result.lease, result.analysis, response.status
        job.counters.add(f"status:{status}")
        self._refusals.lift(origin, entry)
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
        else:
            self._hosts.succeeded(origin)
            return self._answer(origin, entry, response, analysis)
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
                self._queuer.redirect(entry, url, ask_again=True)
            else:
                self._redirect(origin, entry, url, permanent=status in _PERMANENT)
        elif isinstance(analysis, Analysis):
            if refresh and refresh != entry.url and analysis.signs.wall is not Wall.CHALLENGE:
                self._redirect(origin, entry, refresh, permanent=False)
            else:
                stored = self._pages.record(origin, entry, analysis)
        elif analysis:
            self._dead(entry, analysis)
        elif status == 304 and entry.revisit:
            job.pages.mark_unchanged(entry.id, job.database.now())
            job.pages.retire_moved(entry.id, job.database.now())
            finish_url(job, entry, State.FETCHED)
        elif status in _GONE and entry.revisit:
            job.pages.mark_gone(entry.id, job.database.now())
            job.pages.retire_moved(entry.id, job.database.now())
            finish_url(job, entry, State.DEAD, f"HTTP {status}")
        else:
            self._dead(entry, f"HTTP {status}", counted=False)
        if entry.state is State.FETCHED and not entry.reason:
            self._hosts.gave_page(origin)
        elif entry.state is State.DEAD:
            self._waste.wasted(origin, entry.url, paths=False)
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
        elif wall := self._walls.redirects.wall_ahead(origin, entry, url, permanent):
            self._refusals.divert(origin, entry, wall)
        elif entry.revisit:
            self._follow_moved_page(entry, url)
        else:
            known = self._job.frontier.find(url)
            was_wall = known is not None and known.reason in WALL_OF_REASON
            if self._queuer.redirect(entry, url, ask_again=was_wall).state is State.FETCHED:
                self._waste.wasted(origin, entry.url, paths=False)

    def _follow_moved_page(self, entry: UrlRecord, url: str) -> None:
        """The old record stands until the page is seen at its new place."""
        entry.revisit, entry.priority = 0, 0.0
        target = self._queuer.redirect(entry, url, ask_again=True)
        if target.waiting:
            target.revisit = 1
            self._job.frontier.save([target])
        elif target.state is State.FETCHED:
            self._job.pages.mark_gone(entry.id, self._job.database.now())


def _is_missing_sitemap(entry: UrlRecord, status: int, analysis: Analysis | str | None) -> bool:
    """/sitemap.xml may be a guess, so neither a refusal nor a page there says anything."""
    is_page = isinstance(analysis, Analysis) and not analysis.document.page.is_listing
    return entry.url == usual_sitemap(entry.url) and (is_page or status in (401, 403))


def _location(response: FetchResponse, base: str, limits: Limits) -> str | None:
    location = response.headers.get("location", "").partition("\n")[0]
    url = resolve(location, base) if location and response.status in _REDIRECTS else None
    return url if url and len(url) <= limits.max_url_length else None
