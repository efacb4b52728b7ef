"""What each result does to the job."""

from focuscrawl.analysis.page import Analysis
from focuscrawl.config.policy import ROBOTS_REDIRECTS
from focuscrawl.engine.checkpoint import ModelCheckpoint, model_name
from focuscrawl.engine.leasing import finish_url
from focuscrawl.engine.links import LinkQueuer
from focuscrawl.engine.plan import Plan
from focuscrawl.engine.tasks import FetchResult, PageResult
from focuscrawl.job.leases import Lease
from focuscrawl.job.origins import Origin
from focuscrawl.job.store import Job
from focuscrawl.job.url_record import State, UrlRecord
from focuscrawl.politeness.hosts import HostPolicy, is_transient
from focuscrawl.politeness.robots import Rules, read_rules
from focuscrawl.politeness.traps import TrapDetector
from focuscrawl.records import Failure, Fault, FetchResponse, Limits
from focuscrawl.urls import host_of, key_of, resolve

_REDIRECTS = (301, 302, 303, 307, 308)
_PERMANENT = (301, 308)
_GONE = (404, 410)


class ResultHandler:
    """Applies one fetch's result to the job, inside the step's transaction.

    It ends the lease, moves the URL to its next state and sets its host's next request time.
    A page is also scored and stored, and its links are queued. A result whose lease has already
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
        self._job, self._plan, self._model = job, plan, model_name(plan.topic)
        self._checkpoint, self._queuer, self._hosts = checkpoint, queuer, hosts

    def handle(self, result: FetchResult, finished: float) -> PageResult | None:
        """`finished` is when the download ended, by the job's clock."""
        job, lease, outcome = self._job, result.lease, result.outcome
        if not job.leases.end(lease):
            return None
        origin = job.origins.get(lease.origin)
        entry = job.frontier.get(lease.entry) if lease.entry else None
        response, stored = None, None
        if isinstance(outcome, Failure):
            self._failure(lease, origin, entry, outcome)
        else:
            response = outcome
            self._hosts.responded(origin)
            if entry:
                stored = self._response(result, origin, entry, response)
            else:
                self._robots_response(lease, origin, response)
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

    def _failure(
        self, lease: Lease, origin: Origin, entry: UrlRecord | None, failure: Failure
    ) -> None:
        fault, reason = failure
        now = self._job.database.now()
        if fault is not Fault.CANCELLED:
            self._job.counters.add(f"error:{reason}")
        unheard = fault in (Fault.SILENCE, Fault.CONNECTION, Fault.PROXY)
        if entry:
            entry.become(State.WAITING)
        if fault is Fault.CANCELLED or (unheard and self._hosts.is_outage(origin, failure, now)):
            return
        if fault is Fault.FORBIDDEN:
            origin.rules_url, origin.rules_hops = "", 0
            origin.retire(reason)
        elif fault is Fault.CONNECTION:
            self._hosts.failed(origin, lease, reason, now)
        elif entry is None:
            self._rules_failed(lease, origin, reason)
        elif fault is Fault.BODY:
            self._dead(entry, reason, counted=False)
        else:
            self._try_later(lease, origin, entry, reason)

    def _robots_response(self, lease: Lease, origin: Origin, response: FetchResponse) -> None:
        job = self._job
        if is_transient(response.status):
            job.counters.add(f"error:robots.txt: HTTP {response.status}")
            self._rules_failed(lease, origin, f"HTTP {response.status}")
            return
        target = _location(response, lease.url, self._plan.limits)
        if target and origin.rules_hops < ROBOTS_REDIRECTS:
            origin.rules_url, origin.rules_hops = target, origin.rules_hops + 1
            return
        # A 4xx, or redirects that lead nowhere, mean that there are no rules.
        text = read_rules(response.body) if 200 <= response.status < 300 else ""
        rules = Rules(text)
        if text != job.origins.rules(origin.id):
            job.origins.store_rules(origin.id, text)
            self._requeue(origin, State.DISALLOWED)
        origin.rules_at, origin.rules_url, origin.rules_hops = job.database.now(), "", 0
        origin.crawl_delay = rules.crawl_delay
        self._hosts.succeeded(origin)
        if origin.best_url and not self._plan.refresh:
            self._queuer.add_sitemaps(rules.sitemaps, like=job.frontier.get(origin.best_url))

    def _requeue(self, origin: Origin, state: State) -> None:
        """Queue the rejected URLs; each is checked again when it is leased."""
        self._queuer.readmit(self._job.frontier.rejected(origin.id, state))

    def _rules_failed(self, lease: Lease, origin: Origin, reason: str) -> None:
        origin.rules_url, origin.rules_hops = "", 0
        self._hosts.failed(origin, lease, f"robots.txt: {reason}", self._job.database.now())

    def _response(
        self, result: FetchResult, origin: Origin, entry: UrlRecord, response: FetchResponse
    ) -> PageResult | None:
        job, lease, analysis, status = self._job, result.lease, result.analysis, response.status
        job.counters.add(f"status:{status}")
        if is_transient(status):
            self._try_later(lease, origin, entry, f"HTTP {status}", overloaded=status in (429, 503))
            return None
        self._hosts.succeeded(origin)
        if status in _REDIRECTS:
            url = _location(response, entry.url, self._plan.limits)
            self._redirect(entry, url, permanent=status in _PERMANENT)
        elif isinstance(analysis, Analysis):
            refresh = analysis.document.page.redirect
            if not refresh or refresh == entry.url:
                return self._visit(origin, entry, analysis)
            self._redirect(entry, refresh, permanent=False)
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
        return None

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
            self._hosts.failed(origin, lease, reason, now)
        entry.attempts += 1
        if entry.attempts > policy.retries:
            finish_url(self._job, entry, State.FAILED, reason)
        else:
            entry.retry_at = now + policy.backoff[min(entry.attempts, len(policy.backoff) - 1)]
            entry.become(State.DEFERRED, reason)

    def _redirect(self, entry: UrlRecord, url: str | None, permanent: bool) -> None:
        if url is None:
            self._dead(entry, "redirect to an unusable URL")
        elif url == entry.url:
            self._dead(entry, "redirect loop")
        elif entry.hops >= self._plan.policy.max_redirects:
            self._dead(entry, "too many redirects")
        elif not entry.revisit:
            self._queuer.redirect(entry, url)
        elif permanent or key_of(url) == key_of(entry.url):
            self._follow_moved_page(entry, url)
        else:
            # A maintenance page or a login wall is a passing error, not a new address.
            self._dead(entry, "temporary redirect")

    def _follow_moved_page(self, entry: UrlRecord, url: str) -> None:
        """The old record stands until the page is seen at its new place."""
        entry.revisit, entry.priority = 0, 0.0
        target = self._queuer.redirect(entry, url, ask_again=True)
        if target.waiting:
            target.revisit = 1
            self._job.frontier.save([target])
        elif target.state is State.FETCHED:
            self._job.pages.mark_gone(entry.id, self._job.database.now())

    def _visit(self, origin: Origin, entry: UrlRecord, analysis: Analysis) -> PageResult | None:
        job, document, now = self._job, analysis.document, self._job.database.now()
        page = document.page
        revisit, known = bool(entry.revisit), job.pages.exists(entry.id)
        if revisit and job.pages.retire_moved(entry.id, now) and not known:
            job.counters.add("fetched", -1)  # it is the same document, at another address
        original = None
        if not (page.is_listing or page.noindex):
            original = job.pages.find_original(entry.id, document.fingerprint)
        finish_url(job, entry, State.LISTING if page.is_listing else State.FETCHED)
        if revisit:
            job.frontier.flush()  # so that `stored` tells new links from old
        targets = self._queuer.targets(entry, analysis.targets)
        links = [target.id for _, target in targets]
        if known or (revisit and page.is_listing):
            # The links that it had before have already been counted as evidence.
            seen = (target.id for _, target in targets if target.stored)
            counted = set(seen if page.is_listing else job.pages.link_ids(entry.id))
            job.frontier.save(target for _, target in targets if target.id in counted)
            targets = [(index, target) for index, target in targets if target.id not in counted]
        score, update = self._checkpoint.ranker.visit(
            entry, analysis.page_features, targets, duplicate=original is not None
        )
        self._checkpoint.record(update)
        job.frontier.save_later(target for _, target in targets)
        if page.note:
            job.counters.add(f"error:{page.note}")
        if page.is_listing:
            return None
        if known and job.pages.is_unchanged(entry.id, document):
            job.pages.mark_unchanged(entry.id, now)
            job.pages.update_response(entry.id, document, links)
            return None
        job.pages.store(
            entry.id,
            document,
            score=score,
            model=self._model,
            duplicate_of=original,
            links=links,
            now=now,
        )
        if not known:
            origin.pages += 1
            traps = TrapDetector(origin.traps or b"")
            if traps.observe(entry.url, analysis.signature, original is not None):
                self._requeue(origin, State.TRAP)
            origin.traps = traps.dump()
        languages = self._plan.options.languages
        exported = (
            score >= self._plan.threshold
            and not (page.noindex or original)
            and (not languages or page.language in languages)
        )
        return PageResult(entry.id, entry.url, page.title, score, exported)


def _location(response: FetchResponse, base: str, limits: Limits) -> str | None:
    location = response.headers.get("location", "").partition("\n")[0]
    url = resolve(location, base) if location and response.status in _REDIRECTS else None
    return url if url and len(url) <= limits.max_url_length else None
