"""The guards of one run, as the engine calls them."""

from collections.abc import Callable

from focuscrawl.config.options import CrawlOptions
from focuscrawl.guards.checks import SiteChecks, names_probe
from focuscrawl.guards.missing import DeadLinks, MissingPages
from focuscrawl.guards.redirects import RedirectWalls
from focuscrawl.guards.refusals import Refusals
from focuscrawl.guards.signs import Answer
from focuscrawl.guards.walls import WallDetector
from focuscrawl.guards.waste import WasteLearner
from focuscrawl.job.frontier.origins import Origin
from focuscrawl.job.frontier.url_record import CONFIRMING, State, UrlRecord
from focuscrawl.job.pages.revisits import finish_url
from focuscrawl.job.pages.storage import Version
from focuscrawl.job.store import Job
from focuscrawl.politeness.hosts import HostPolicy


class Guards:
    """The caller saves the origin and the URL that it passes in."""

    def __init__(
        self,
        job: Job,
        options: CrawlOptions,
        hosts: HostPolicy,
        is_on_topic: Callable[[UrlRecord, Answer], bool],
    ) -> None:
        self._job, self._is_on_topic = job, is_on_topic
        self.checks = checks = SiteChecks(job, options)
        self.missing, self.dead_links = MissingPages(job, checks), DeadLinks(job)
        self.refusals, self.waste = Refusals(job, hosts, self.missing), WasteLearner(job)
        self.redirects = RedirectWalls(job, options.scope, self.refusals, checks, self.missing)
        self._walls = WallDetector(job, self.refusals, checks, is_on_topic)

    def intercept(
        self, origin: Origin, entry: UrlRecord, answer: Answer, twin: int | None, unchanged: bool
    ) -> bool:
        """True if the page must not be stored; its URL then has its next state."""
        if unchanged:
            return False
        if not entry.hops:
            self.redirects.gave_page(origin)
        elif wall := answer.signs.wall or self.redirects.wall_reached(
            entry, answer, lambda: self._is_on_topic(entry, answer)
        ):
            self.refusals.refuse(origin, entry, wall)
            return True
        elif entry.revisit:
            words, fingerprint = answer.document.word_count, answer.document.fingerprint
            found = Version("", words, fingerprint.content_hash, fingerprint.sketch, gone=0)
            is_unwanted = self.redirects.hold_unmoved(entry, found, entry.revisit)
            if is_unwanted and not self._job.pages.exists(entry.id):
                finish_url(self._job, entry, State.FAILED, "other pages were redirected to it")
                return True
        return self._walls.intercepts(origin, entry, answer, twin)

    def check_answered(
        self,
        origin: Origin,
        check: UrlRecord,
        status: int,
        location: str | None,
        answer: Answer | None,
    ) -> None:
        """For a probe or a canary."""
        is_confirming = check.revisit == CONFIRMING
        finish_url(self._job, check, State.PROBE)
        if names_probe(check.url):
            self._walls.probe_answered(origin, check, answer)
            return
        if location:
            self.redirects.canary_redirected(origin, location, permanent=status in (301, 308))
            # A home page that is asked for in place of a stored page may always have redirected.
            is_sound = check.url != self._job.frontier.get(check.parent or 0).url
        else:
            is_sound = (
                self._walls.canary_answered(origin, check, answer) if answer else status == 304
            )
        if is_sound and is_confirming:
            self.missing.site_is_sound(origin)
