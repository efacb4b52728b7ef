"""Telling a redirect to a wall from one to a page's new place."""

from focuscrawl.analysis.page import Analysis
from focuscrawl.engine.checks import ScorePage, SiteChecks
from focuscrawl.engine.plan import Plan
from focuscrawl.engine.refusals import Refusals
from focuscrawl.extract.fingerprint import Fingerprint
from focuscrawl.job.canonical import is_edit, is_home
from focuscrawl.job.origins import Origin
from focuscrawl.job.store import Job
from focuscrawl.job.url_record import State, UrlRecord
from focuscrawl.job.walls import Wall
from focuscrawl.politeness.wall_signals import leads_back, wall_behind_redirect, wall_in_url
from focuscrawl.urls import key_of, site_of, split

_SAME_REDIRECTS = 3  # in a row, at which a canary is sent
_REMEMBERED = 2000


class RedirectWalls:
    def __init__(
        self, job: Job, plan: Plan, refusals: Refusals, checks: SiteChecks, score: ScorePage
    ) -> None:
        self._job, self._plan, self._score = job, plan, score
        self._refusals, self._checks = refusals, checks
        # By origin: where its latest redirects led, and from which URLs.
        self._runs: dict[int, tuple[str, list[int]]] = {}
        self._wall_places: set[str] = set()
        self._seed_detours: set[str] = set()

    def wall_ahead(
        self, origin: Origin, entry: UrlRecord, url: str, permanent: bool
    ) -> Wall | None:
        """For a redirect to `url`, before it is followed."""
        if key_of(url) == key_of(entry.url):
            return None
        target = self._job.frontier.find(url)
        wall = self._refusals.wall_at(target) if target else None
        named = None if wall_in_url(entry.url) else wall_in_url(url)
        # Old addresses may lead for good to one script, each with its own query.
        place = url if permanent else url.partition("?")[0]
        if not wall and self._joins_many(origin, entry, place):
            wall = named or Wall.REDIRECT
        if entry.revisit and not wall:
            # A stored page has moved only if the site says so for good, and not to a login.
            if not permanent or entry.id == origin.check_url or (named and leads_back(url)):
                wall = named or Wall.REDIRECT
        elif not (wall or permanent) and site_of(url) != origin.site:
            if not entry.depth:
                self._seed_detours.add(url)
            elif self._plan.options.scope != "web" and leads_back(url, entry.url):
                wall = named or Wall.REDIRECT  # it is out of scope, so it would never be seen
        return wall

    def gave_page(self, origin: Origin) -> None:
        """Without a redirect."""
        self._runs.pop(origin.id, None)

    def wall_reached(self, entry: UrlRecord, analysis: Analysis) -> Wall | None:
        """For a page that a redirect led to."""
        signs, document, url = analysis.signs, analysis.document, entry.url
        is_detour = url in self._seed_detours
        self._seed_detours.discard(url)
        is_known = url.partition("?")[0] in self._wall_places or url in self._wall_places
        is_named = signs.hint or wall_in_url(url) or leads_back(url)
        if not (signs.hashes or is_named or is_detour or is_known):
            return None
        if not (sources := self._refusals.diverted_to(entry)):
            return None
        wall = wall_behind_redirect(sources[0].url, url, signs, document.word_count)
        if not wall and (
            is_known or (is_detour and self._would_mislead_scope(sources[0], entry, analysis))
        ):
            wall = Wall.REDIRECT
        if not wall and entry.revisit and signs.hashes and not is_home(url):
            wall = self._notice_for_pages(sources, document.word_count, document.fingerprint)
        return wall

    def _joins_many(self, origin: Origin, entry: UrlRecord, place: str) -> bool:
        """Whether the canary too has gone where several URLs in a row went."""
        if place in self._wall_places:
            return True
        last, sources = self._runs.pop(origin.id, ("", []))
        sources = sources if last == place else []
        if entry.id == origin.check_url and len(sources) >= _SAME_REDIRECTS:
            self._wall_places.add(place)
            self._take_back(origin, sources)
            return True
        if entry.revisit or place == entry.url.partition("?")[0]:
            return False
        if is_home(place) and site_of(place) == origin.site:  # the usual end of a dead link
            return False
        if len(self._runs) >= _REMEMBERED:
            del self._runs[next(iter(self._runs))]
        self._runs[origin.id] = place, [*sources[-_REMEMBERED:], entry.id]
        if len(sources) + 1 == _SAME_REDIRECTS:
            targets = (self._job.frontier.get(source).target for source in sources)
            self._checks.send_canary(origin, list(filter(None, targets)))
        return False

    def _take_back(self, origin: Origin, source_ids: list[int]) -> None:
        job = self._job
        for source in job.frontier.get_many(source_ids):
            if source.state is not State.REDIRECTED:
                continue
            target = job.frontier.destination(source)
            if target.state is State.LEASED:
                continue  # it is judged when it arrives
            if target.hops:
                self._refusals.withdraw(origin, target)
                self._refusals.refuse(origin, target, Wall.REDIRECT)
                job.frontier.save([target])
            else:
                self._refusals.divert(origin, source, Wall.REDIRECT)

    def _would_mislead_scope(self, seed: UrlRecord, entry: UrlRecord, analysis: Analysis) -> bool:
        """A seed's temporary redirect to another site must look like the seed's new place."""
        _, _, path, query = split(key_of(entry.url))
        if self._plan.options.scope == "web" or (path, query) == split(key_of(seed.url))[2:]:
            return False
        if is_home(entry.url):
            return False
        return bool(query) or self._score(entry, analysis) < self._plan.topic.threshold

    def _notice_for_pages(
        self, sources: list[UrlRecord], words: int, fingerprint: Fingerprint
    ) -> Wall | None:
        """Whether stored pages have "moved" to a short text that is none of theirs."""
        old = list(filter(None, (self._job.pages.version(source.id) for source in sources)))
        if any(
            one.content_hash == fingerprint.content_hash or is_edit(one.sketch, fingerprint.sketch)
            for one in old
        ):
            return None
        is_notice = len(old) > 1 or any(2 * words < one.word_count for one in old)
        return Wall.SAME_TEXT if is_notice else None
