"""Keeping walls out of the job: by their own signs, and by how a site's answers compare."""

from focuscrawl.analysis.page import Analysis
from focuscrawl.analysis.scripts import ScriptNeed
from focuscrawl.engine.checks import ScorePage, SiteChecks, echoes_probe, lowered_text
from focuscrawl.engine.known_walls import KnownWalls
from focuscrawl.engine.plan import Plan
from focuscrawl.engine.redirect_walls import RedirectWalls
from focuscrawl.engine.refusals import Refusals
from focuscrawl.extract.fingerprint import near_duplicates
from focuscrawl.job.canonical import is_edit, is_home
from focuscrawl.job.origins import Origin
from focuscrawl.job.store import Job
from focuscrawl.job.url_record import State, UrlRecord, digest
from focuscrawl.job.walls import Suspect, Wall
from focuscrawl.politeness.url_shapes import families
from focuscrawl.politeness.wall_signals import (
    BRIEF,
    SHORT,
    TextHashes,
    repeats_own_name,
    text_hashes,
)
from focuscrawl.politeness.wall_wording import wall_named_in
from focuscrawl.urls import key_of, split

_SAME_BRIEF_PAGES, _SAME_LONGER_PAGES = 3, 4  # with one text, at which their site is checked
_LEAST_WORDS = 3  # a page with fewer may be a frameset, or wait for JavaScript
_REMEMBERED_TEXTS, _REMEMBERED_ORIGINS = 100_000, 2000


class WallDetector:
    """Decides whether an answer with a good status is the page that was asked for.

    Wording alone condemns only the barest pages. A doubtful one is held back for a probe, and
    pages that turn out to be a wall after they were stored are taken back. A new page whose
    text this run has not seen costs no read of the job.
    """

    def __init__(
        self, job: Job, plan: Plan, refusals: Refusals, checks: SiteChecks, score: ScorePage
    ) -> None:
        self._job, self._walls, self._plan, self._score = job, job.walls, plan, score
        self._refusals, self._checks = refusals, checks
        self.redirects = RedirectWalls(job, plan, refusals, self._checks, score)
        self._known = KnownWalls(job, refusals, self._checks)
        self._texts_seen: set[int] = set()
        self._with_longer_pages: set[tuple[int, str]] = set()  # families, with their origins
        self._held: set[int] = set()
        self._runs: dict[int, tuple[int, int]] = {}  # by origin: its latest text, how many in a row

    def intercepts(
        self, origin: Origin, entry: UrlRecord, analysis: Analysis, original: int | None
    ) -> bool:
        """True if the page must not be stored; its URL then has its next state.

        `original` is a stored page with the same text.
        """
        signs, document = analysis.signs, analysis.document
        stored = self._job.pages.version(entry.id) if entry.revisit else None
        if stored and stored.content_hash == document.fingerprint.content_hash:
            return False
        wall = signs.wall or self._known.match(origin, entry, analysis)
        if not entry.depth and document.page.noindex and document.word_count <= BRIEF:
            wall = wall or signs.hint
        if entry.hops:
            wall = wall or self.redirects.wall_reached(entry, analysis)
        else:
            self.redirects.gave_page(origin)
        was, was_sketch, shrunk = None, b"", False
        if stored and not is_edit(stored.sketch, document.fingerprint.sketch):
            is_short = stored.word_count <= SHORT
            old_text = self._job.pages.text(entry.id) if is_short else ""
            was, was_sketch = digest(stored.content_hash), stored.sketch
            if is_short:
                was = text_hashes(entry.url, stored.title, old_text).exact
            shrunk = 2 * document.word_count < stored.word_count
            is_new_wording = signs.hint is not wall_named_in(f"{stored.title} {old_text}")
            if is_new_wording and (shrunk or stored.title != document.page.title):
                wall = wall or signs.hint
        if wall is Wall.SOFT_404 and entry.id == origin.check_url and not signs.hint:
            wall = self._refusals.soft_404s_were_a_wall(origin)
        if wall:
            if entry.id == origin.check_url and signs.hashes and wall is not Wall.SOFT_404:
                same = self._walls.suspects(origin.id, signs.hashes.numberless, numberless=True)
                self._known.confirm(origin, wall, analysis, [o for o in same if o.id != entry.id])
            self._refusals.refuse(origin, entry, wall)
            return True
        if stored or entry.id in self._held:
            self._held.discard(entry.id)
            self._walls.remove_suspect(entry.id)
        is_odd = self._is_oddly_brief(origin, entry, document.word_count)
        is_frame = _is_blank(analysis) and not _is_dead_end(entry.url, analysis)
        if was is None and (is_frame or not (original or signs.hashes)):
            self._runs.pop(origin.id, None)
            return False
        text, numberless = signs.hashes or (original or entry.id, 0)
        if twin := original and self._walls.suspect(original):
            text = twin.text
        elif numberless and (shrunk or (is_odd and was is None)):
            text = numberless  # a notice may give a place in a queue, or the number asked for
        links = _link_hash(entry.url, analysis)
        suspect = Suspect(entry.id, origin.id, text, numberless, links, was, was_sketch, stored=1)
        return self._compare(origin, entry, analysis, suspect, shrunk, original)

    def _is_oddly_brief(self, origin: Origin, entry: UrlRecord, words: int) -> bool:
        family = origin.id, families(entry.url)[0]
        if words <= BRIEF:
            return family in self._with_longer_pages
        if len(self._with_longer_pages) >= _REMEMBERED_TEXTS:
            self._with_longer_pages.clear()
        self._with_longer_pages.add(family)
        return False

    def _compare(
        self,
        origin: Origin,
        entry: UrlRecord,
        analysis: Analysis,
        suspect: Suspect,
        shrunk: bool,
        original: int | None,
    ) -> bool:
        signs, words = analysis.signs, analysis.document.word_count
        others = self._others_like(suspect, bool(original), signs.hashes if shrunk else None)
        alike = sum(one.links == suspect.links for one in others)
        wall, taken = None, others
        if suspect.was is not None and entry.id == origin.check_url and others:
            wall, taken = signs.hint or Wall.SAME_TEXT, self._known.with_first(suspect.text, others)
        elif _replace_several_pages(suspect, others, is_long=not signs.hashes):
            wall, taken = signs.hint or Wall.SAME_TEXT, [o for o in others if o.was is not None]
        elif alike + 1 >= _SAME_BRIEF_PAGES and words <= BRIEF:
            wall = signs.hint
        if wall:
            self._known.confirm(origin, wall, analysis, taken)
            self._refusals.refuse(origin, entry, wall)
            return True
        is_urgent = bool(signs.hint or shrunk or (alike and not original and signs.echoes_url))
        if self._is_doubtful(origin, entry, analysis, suspect, is_urgent) and (
            self._checks.probe_beside(origin, entry, is_urgent)
        ):
            self._walls.add_suspect(suspect._replace(stored=0))
            self._held.add(entry.id)
            entry.become(State.WAITING)
            return True
        self._walls.add_suspect(suspect)
        enough = _SAME_BRIEF_PAGES if words <= BRIEF else _SAME_LONGER_PAGES
        run, copies = self._count_run(suspect), alike + 1 + (not signs.hashes)
        is_worth_a_probe = not _is_blank(analysis) and (
            copies >= enough or (copies > 1 and self._differs_by_echo(entry, analysis, original))
        )
        if is_worth_a_probe and self._checks.probe_for_copies(origin, entry):
            return False
        if run in (enough, 3 * enough) and alike:
            self._checks.send_canary(origin, [entry.id, suspect.text, *(o.id for o in others)])
        return False

    def _differs_by_echo(self, entry: UrlRecord, analysis: Analysis, original: int | None) -> bool:
        """Whether pages with one text, apart from their URLs' words, are not simply copies."""
        if original is None:
            return repeats_own_name(lowered_text(analysis), entry.url)
        stored = self._job.pages.version(original)
        if not stored or stored.content_hash == analysis.document.fingerprint.content_hash:
            return False
        other_url = self._job.frontier.get(original).url
        return repeats_own_name(lowered_text(analysis), entry.url, other_url)

    def _others_like(
        self, suspect: Suspect, is_copy: bool, also: TextHashes | None
    ) -> list[Suspect]:
        if len(self._texts_seen) >= _REMEMBERED_TEXTS:
            self._texts_seen.clear()
        key = suspect.text ^ suspect.origin
        is_new = key not in self._texts_seen and not is_copy and suspect.was is None
        self._texts_seen.add(key)
        if is_new:
            return []
        texts = dict.fromkeys([suspect.text, *(also or ())])
        found = (one for text in texts for one in self._walls.suspects(suspect.origin, text))
        return [one for one in found if one.id != suspect.id]

    def _is_doubtful(
        self, origin: Origin, entry: UrlRecord, analysis: Analysis, suspect: Suspect, urgent: bool
    ) -> bool:
        """Whether the page should wait for a probe."""
        signs, document = analysis.signs, analysis.document
        if not signs.hashes or entry.id == origin.check_url:
            return False
        if suspect.was is not None:
            return urgent or signs.echoes_url
        if document.page.noindex or _is_blank(analysis):  # it gives no text anyway
            return False
        if urgent or (not entry.depth and self._is_mere_notice(entry, analysis)):
            return True
        return signs.echoes_url and self._score(entry, analysis) >= self._plan.threshold

    def _is_mere_notice(self, entry: UrlRecord, analysis: Analysis) -> bool:
        """Brief, off the topic, and leading nowhere on its site: nobody's choice of a seed."""
        return (
            analysis.document.word_count <= BRIEF
            and analysis.script_need is not ScriptNeed.LIKELY
            and _is_dead_end(entry.url, analysis)
            and self._score(entry, analysis) < self._plan.topic.threshold
        )

    def _count_run(self, suspect: Suspect) -> int:
        text, run = self._runs.pop(suspect.origin, (0, 0))
        if len(self._runs) >= _REMEMBERED_ORIGINS:
            del self._runs[next(iter(self._runs))]
        self._runs[suspect.origin] = suspect.text, run + 1 if text == suspect.text else 1
        return self._runs[suspect.origin][1]

    def probe_answered(self, origin: Origin, probe: UrlRecord, analysis: Analysis | None) -> None:
        """Pages that read like the answer to a URL which cannot exist are no pages."""
        if analysis and not analysis.document.page.is_listing:
            matched = self._read_like(origin, probe, analysis)
            if wall := self._wall_shown_by(origin, probe, analysis, matched):
                self._known.confirm(origin, wall, analysis, matched)
                return
        # A wall may stand before real pages alone.
        cause = self._walls.suspect(probe.parent) if probe.parent else None
        text, run = self._runs.get(origin.id, (0, 0))
        if cause and cause.stored and text == cause.text and run >= _SAME_BRIEF_PAGES:
            same = self._walls.suspects(origin.id, cause.text)
            self._checks.send_canary(origin, [text, *(one.id for one in same)])

    def _read_like(self, origin: Origin, probe: UrlRecord, analysis: Analysis) -> list[Suspect]:
        pages, hashes = self._job.pages, analysis.signs.hashes
        matched = self._walls.suspects(origin.id, hashes.numberless, True) if hashes else []
        original = pages.duplicates.grouping(pages.identity(probe.id, analysis.document)).original
        if original and self._job.frontier.get(original).origin == origin.id:
            first = self._walls.suspect(original)
            text = first.text if first else original
            matched += self._known.with_first(text, self._walls.suspects(origin.id, text))
        return list({one.id: one for one in matched}.values())

    def _wall_shown_by(
        self, origin: Origin, probe: UrlRecord, analysis: Analysis, matched: list[Suspect]
    ) -> Wall | None:
        signs = analysis.signs
        if named := signs.wall or (signs.hashes and signs.hint):
            return named
        if any(one.was is not None for one in matched):
            return Wall.SAME_TEXT
        entries = [self._job.frontier.get(one.id) for one in matched]
        # Many a site answers every unknown URL with its home page, or its section's.
        starts = [
            entry
            for entry in entries
            if not entry.depth or is_home(entry.url) or _is_under(probe.url, entry.url)
        ]
        is_echo = echoes_probe(analysis)
        if starts and not is_echo:
            is_everywhere = len(matched) >= _SAME_BRIEF_PAGES and _is_dead_end(probe.url, analysis)
            if not (is_everywhere or self._is_mere_notice(starts[0], analysis)):
                return None
        elif len(matched) < 2 - is_echo:
            return None
        has_sound_page = self._checks.send_canary(origin, [one.id for one in matched])
        return Wall.SOFT_404 if has_sound_page else Wall.SAME_TEXT


def _link_hash(url: str, analysis: Analysis) -> int:
    """Of where a page leads, apart from the links that it makes of its own URL."""
    name = split(url)[2].rstrip("/").rpartition("/")[2]
    links = (link.partition("?")[0].rstrip("/") for link, _, _ in analysis.targets[:50])
    return digest(" ".join(link for link in links if not link.endswith((f"/{name}", f":{name}"))))


def _is_under(url: str, section: str) -> bool:
    return url.startswith((f"{key_of(section)}/", f"{key_of(section)}?"))


def _is_blank(analysis: Analysis) -> bool:
    return analysis.document.word_count < _LEAST_WORDS and not analysis.signs.hint


def _is_dead_end(url: str, analysis: Analysis) -> bool:
    host = split(url)[1]
    return all(split(link)[1] != host or link == url for link, _, _ in analysis.targets)


def _replace_several_pages(suspect: Suspect, others: list[Suspect], is_long: bool) -> bool:
    """Whether pages that differed now have one text, other than that of a page which stands."""
    changed = [one for one in others if one.was is not None]
    if suspect.was is None or (is_long and not any(one.id == suspect.text for one in changed)):
        return False
    return any(
        one.was != suspect.was and not near_duplicates(one.was_sketch, suspect.was_sketch)
        for one in changed
    )
