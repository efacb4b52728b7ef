"""What a fetched page does to the job: it is scored and stored, and its links are queued."""

from focuscrawl.analysis.page import Analysis
from focuscrawl.engine.checkpoint import ModelCheckpoint
from focuscrawl.engine.links import LinkQueuer
from focuscrawl.engine.rescoring.reextraction import reads_as_before
from focuscrawl.engine.site_rules.opt_outs import SiteOptOuts, with_opt_outs
from focuscrawl.engine.startup.plan import Plan
from focuscrawl.engine.tasks import PageResult
from focuscrawl.guards.guards import Guards
from focuscrawl.guards.signs import TINY
from focuscrawl.job.frontier.origins import Origin
from focuscrawl.job.frontier.url_record import State, UrlRecord
from focuscrawl.job.pages.duplicates import Grouping
from focuscrawl.job.pages.revisits import finish_url
from focuscrawl.job.pages.storage import AnalysedPage
from focuscrawl.job.store import Job
from focuscrawl.politeness.robots import RulesCache

_CLAIMS = 2


class PageRecorder:
    """Stores a page unless it is a wall. The caller saves the origin and the page's URL."""

    def __init__(
        self,
        job: Job,
        plan: Plan,
        checkpoint: ModelCheckpoint,
        queuer: LinkQueuer,
        guards: Guards,
    ) -> None:
        self._job, self._plan = job, plan
        self._checkpoint, self._queuer, self._guards = checkpoint, queuer, guards
        self._rules = RulesCache(job.origins)

    def record(self, origin: Origin, entry: UrlRecord, analysis: Analysis) -> PageResult | None:
        job, now = self._job, self._job.database.now()
        document = self._with_reservation(origin, analysis.document)
        page, identity = document.page, job.pages.identity(entry.id, document)
        revisit, known = bool(entry.revisit), identity.is_stored
        grouping = Grouping()
        if not (page.is_listing or page.noindex):
            grouping = job.pages.duplicates.grouping(identity)
        unchanged = known and (
            job.pages.is_unchanged(entry.id, document)
            or reads_as_before(job, entry.id, document, self._plan.limits)
        )
        twin = None if unchanged else grouping.similar
        if not page.is_listing and self._guards.intercept(origin, entry, analysis, twin, unchanged):
            return None
        if analysis.needs_scripts and self._plan.options.render == "off":
            job.counters.add("needs_javascript", int(not known))
        if revisit and job.pages.retire_moved(entry.id, now):
            if not known:
                job.counters.add("fetched", -1)  # it is the same document, at another address
            if grouping != Grouping():
                grouping = job.pages.duplicates.grouping(identity)
        finish_url(job, entry, State.LISTING if page.is_listing else State.FETCHED)
        self._queuer.widen_scope(entry)
        if revisit:
            job.frontier.flush()  # so that `stored` tells new links from old
        targets = self._queuer.targets(entry, analysis.targets)
        links = [target.id for _, target in targets]
        new_links = [one.url for _, one in targets if one.waiting and not one.stored]
        if known or (revisit and page.is_listing):
            targets = self._not_yet_counted(entry, targets, page.is_listing)
        # A changed page, or a tiny dead end, may yet turn out to be a wall.
        is_doubtful = known or bool(entry.depth and not links and document.word_count <= TINY)
        score, update = self._checkpoint.ranker.visit(
            entry,
            analysis.page_features,
            targets,
            duplicate=grouping.original is not None,
            learn=not is_doubtful,
        )
        self._checkpoint.record(update)
        job.frontier.save_later(target for _, target in targets)
        if page.note:
            job.counters.add(f"error:{page.note}")
        if page.is_listing:
            return None
        if unchanged:
            job.pages.mark_unchanged(entry.id, now)
            job.pages.update_response(entry.id, document, links)
            return None
        job.pages.store(
            entry.id,
            document,
            score=score,
            model=self._checkpoint.model_name,
            grouping=grouping,
            links=links,
            now=now,
        )
        if not known:
            origin.pages += 1
            waste = self._guards.waste
            for state in waste.learn_from_page(origin, entry, analysis, grouping, new_links):
                self._queuer.readmit(job.frontier.rejected(origin.id, state))
            # Several pages that name one URL as canonical may be versions of it.
            if identity.canonical and job.pages.duplicates.claims(identity.canonical) == _CLAIMS:
                self._queuer.add_canonical(entry, page.metadata.canonical_url)
        languages = self._plan.options.languages
        exported = (
            (score if document.word_count else 0) >= self._plan.threshold
            # A feed cannot take back the copy that this page displaces.
            and not (page.noindex or grouping.original or grouping.displaced)
            and (not languages or page.language in languages)
        )
        return PageResult(entry.id, entry.url, page.title, score, exported)

    def _with_reservation(self, origin: Origin, document: AnalysedPage) -> AnalysedPage:
        site = SiteOptOuts(self._rules.of(origin), origin.tdm_rules)
        return with_opt_outs(document, site.of(document.page.url))

    def _not_yet_counted(
        self, entry: UrlRecord, targets: list[tuple[int, UrlRecord]], is_listing: bool
    ) -> list[tuple[int, UrlRecord]]:
        """The links that a page had before have already been counted as evidence."""
        seen = (target.id for _, target in targets if target.stored)
        counted = set(seen if is_listing else self._job.pages.link_ids(entry.id))
        self._job.frontier.save(target for _, target in targets if target.id in counted)
        return [(index, target) for index, target in targets if target.id not in counted]
