"""What a fetched page does to the job: it is scored and stored, and its links are queued."""

from focuscrawl.analysis.page import Analysis
from focuscrawl.analysis.scripts import ScriptNeed
from focuscrawl.engine.checkpoint import ModelCheckpoint
from focuscrawl.engine.leasing import finish_url
from focuscrawl.engine.links import LinkQueuer
from focuscrawl.engine.opt_outs import SiteOptOuts, with_opt_outs
from focuscrawl.engine.plan import Plan
from focuscrawl.engine.reextraction import reads_as_before
from focuscrawl.engine.tasks import PageResult
from focuscrawl.engine.walls import WallDetector
from focuscrawl.engine.waste import LEAST_WASTED, WasteLearner
from focuscrawl.job.canonical import PageIdentity, may_be_version
from focuscrawl.job.duplicates import Grouping
from focuscrawl.job.origins import Origin
from focuscrawl.job.pages import AnalysedPage
from focuscrawl.job.store import Job
from focuscrawl.job.url_record import State, UrlRecord
from focuscrawl.politeness.robots import RulesCache
from focuscrawl.politeness.signature import ROUTINE_PAGES
from focuscrawl.politeness.traps import TrapDetector, has_stale_pages
from focuscrawl.politeness.url_shapes import calendar_year
from focuscrawl.politeness.wall_signals import TINY

_CLAIMS_FOR_A_FETCH = 2


def score_alone(checkpoint: ModelCheckpoint, entry: UrlRecord, analysis: Analysis) -> float:
    """A page's score, with nothing learned and no link ranked."""
    return checkpoint.ranker.visit(entry, analysis.page_features, [], learn=False).score


class PageRecorder:
    """Stores a page unless it is a wall. The caller saves the origin and the page's URL."""

    def __init__(
        self,
        job: Job,
        plan: Plan,
        checkpoint: ModelCheckpoint,
        queuer: LinkQueuer,
        walls: WallDetector,
    ) -> None:
        self._job, self._plan = job, plan
        self._checkpoint, self._queuer, self._walls = checkpoint, queuer, walls
        self._rules, self._waste = RulesCache(job.origins), WasteLearner(job)

    def record(self, origin: Origin, entry: UrlRecord, analysis: Analysis) -> PageResult | None:
        job, now = self._job, self._job.database.now()
        document = self._with_reservation(origin, analysis.document)
        page, identity = document.page, job.pages.identity(entry.id, document)
        revisit, known = bool(entry.revisit), identity.is_stored
        grouping = Grouping()
        if not (page.is_listing or page.noindex):
            grouping = job.pages.duplicates.grouping(identity)
        twin = grouping.original or next((one.id for one in grouping.displaced), None)
        unchanged = known and (
            job.pages.is_unchanged(entry.id, document)
            or reads_as_before(job, entry.id, document, self._plan.limits)
        )
        if not (page.is_listing or unchanged) and self._walls.intercepts(
            origin, entry, analysis, twin
        ):
            return None
        if analysis.script_need is ScriptNeed.LIKELY and self._plan.options.render == "off":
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
        new_links = []
        if grouping.original or page.noindex:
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
            is_sample = origin.pages <= ROUTINE_PAGES or not origin.pages % ROUTINE_PAGES
            if is_sample or not _is_routine(origin, entry.url, analysis, grouping):
                self._learn_about_site(origin, entry, analysis, grouping, new_links)
            self._follow_canonical(entry, identity, page.metadata.canonical_url, grouping)
        languages = self._plan.options.languages
        exported = (
            (score if document.word_count else 0) >= self._plan.threshold
            # A feed cannot take back the copy that this page displaces.
            and not (page.noindex or grouping.original or grouping.displaced)
            and (not languages or page.language in languages)
        )
        is_canary = entry.id == origin.check_url
        return None if is_canary else PageResult(entry.id, entry.url, page.title, score, exported)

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

    def _learn_about_site(
        self,
        origin: Origin,
        entry: UrlRecord,
        analysis: Analysis,
        grouping: Grouping,
        new_links: list[str],
    ) -> None:
        job, waste, original = self._job, self._waste, grouping.original
        traps = TrapDetector(origin.traps or b"")
        if traps.observe(entry.url, analysis.signature(), original is not None):
            self._queuer.readmit(job.frontier.rejected(origin.id, State.TRAP))
        origin.traps = traps.dump()
        if original:
            links = (url for url, _, _ in analysis.targets)
            waste.find_session_ids(origin, entry.url, job.frontier.get(original).url, links)
        gives_no_record = original or analysis.document.page.noindex
        if gives_no_record and not waste.leads_on(origin, entry.url, new_links):
            waste.wasted(origin, entry.url)
        elif waste.useful(origin, entry.url):
            self._queuer.readmit(job.frontier.rejected(origin.id, State.POSTPONED))
        for copy in grouping.displaced:
            if copy.url.startswith(f"{origin.name}/"):
                waste.wasted(origin, copy.url, was_useful=True)

    def _follow_canonical(
        self, entry: UrlRecord, identity: PageIdentity, url: str, grouping: Grouping
    ) -> None:
        """One page that names it has its text already; several are versions of it."""
        if (
            grouping.original is None
            and may_be_version(identity)
            and self._job.pages.duplicates.claims(identity.canonical) == _CLAIMS_FOR_A_FETCH
        ):
            self._queuer.add_canonical(entry, url)


def _is_routine(origin: Origin, url: str, analysis: Analysis, grouping: Grouping) -> bool:
    """A long new text at a plain URL, on an origin with no sign of a trap or of waste."""
    if grouping.original or grouping.displaced or analysis.document.page.noindex:
        return False
    if analysis.signs.hashes or "?" in url or origin.wasted >= LEAST_WASTED:
        return False
    return calendar_year(url) is None and not has_stale_pages(origin.traps or b"")
