"""Keeping walls out of the job: by their own signs, and by how a site's answers compare."""

from focuscrawl.analysis.page import Analysis
from focuscrawl.engine.checks import SiteChecks, echoes_probe
from focuscrawl.engine.refusals import Refusals
from focuscrawl.extract.fingerprint import near_duplicates, resemblance
from focuscrawl.job.canonical import is_home
from focuscrawl.job.origins import Origin
from focuscrawl.job.store import Job
from focuscrawl.job.url_record import State, UrlRecord, digest
from focuscrawl.job.walls import Suspect, Wall, WallText
from focuscrawl.politeness.wall_signals import BRIEF, SHORT, text_hashes, wall_behind_redirect
from focuscrawl.politeness.wall_wording import wall_named_in
from focuscrawl.urls import key_of

_SAME_SHORT_PAGES, _SAME_LONG_PAGES = 3, 5  # with one text, at which their site is checked
_SAME_REDIRECTS = 3
_EDITED = 0.6  # a page that keeps this share of its word runs has not been replaced
_LEAST_WORDS = 3  # a page with fewer may be a frameset, or wait for JavaScript


class WallDetector:
    """Decides whether an answer with a good status is the page that was asked for.

    Wording alone condemns only the barest pages. A doubtful one is held back for a probe, and
    pages that turn out to be a wall after they were stored are taken back.
    """

    def __init__(self, job: Job, refusals: Refusals, checks: SiteChecks) -> None:
        self._job, self._walls = job, job.walls
        self._refusals, self._checks = refusals, checks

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
        wall = signs.wall or self._known_wall(origin, entry, analysis)
        wall = wall or self._behind_redirect(origin, entry, analysis)
        was, was_sketch, shrunk = None, b"", False
        if stored and not _is_edit(stored.sketch, document.fingerprint.sketch):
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
            self._refusals.refuse(origin, entry, wall)
            return True
        if signs.hashes or original or stored:
            self._walls.remove_suspect(entry.id)
        if was is None and not (original or signs.hashes):
            return False
        is_blank = document.word_count < _LEAST_WORDS and not signs.hint
        if was is None and is_blank:
            return False
        text, numberless = signs.hashes or (original or entry.id, 0)
        links = digest(" ".join(url.partition("?")[0] for url, _, _ in analysis.targets[:50]))
        suspect = Suspect(entry.id, origin.id, text, numberless, links, was, was_sketch, stored=1)
        return self._compare(origin, entry, analysis, suspect, shrunk)

    def _compare(
        self, origin: Origin, entry: UrlRecord, analysis: Analysis, suspect: Suspect, shrunk: bool
    ) -> bool:
        signs = analysis.signs
        others = self._walls.suspects(origin.id, suspect.text)
        alike = [one for one in others if one.links == suspect.links]
        wall, taken = None, others
        if suspect.was is not None and entry.id == origin.check_url and others:
            wall = signs.hint or Wall.SAME_TEXT
            if not signs.hashes and not any(one.id == suspect.text for one in others):
                taken = [suspect._replace(id=suspect.text, was=None), *others]
        elif _replace_several_pages(suspect, others, is_long=not signs.hashes):
            wall, taken = signs.hint or Wall.SAME_TEXT, [o for o in others if o.was is not None]
        elif len(others) + 1 >= _SAME_SHORT_PAGES and analysis.document.word_count <= BRIEF:
            wall = signs.hint
        if wall:
            self._confirm(origin, wall, analysis, suspect.text, taken)
            self._refusals.refuse(origin, entry, wall)
            return True
        is_named = bool(signs.hint or shrunk)
        doubtful = signs.hashes and (is_named or signs.echoes_url) and entry.id != origin.check_url
        # A new page that gives no record is not worth a probe of its own.
        doubtful = doubtful and (suspect.was is not None or not analysis.document.page.noindex)
        if doubtful and self._checks.probe_beside(origin, entry, urgent=is_named):
            self._walls.add_suspect(suspect._replace(stored=0))
            entry.become(State.WAITING)
            return True
        self._walls.add_suspect(suspect)
        is_brief = analysis.document.word_count <= BRIEF
        if len(alike) + 1 == (_SAME_SHORT_PAGES if is_brief else _SAME_LONG_PAGES):
            unlike = [entry.id, suspect.text, *(one.id for one in others)]
            if not (is_brief and self._checks.probe_section(origin, entry)):
                self._checks.send_canary(origin, unlike)
        return False

    def probe_answered(self, origin: Origin, probe: UrlRecord, analysis: Analysis | None) -> None:
        """Pages that read like the answer to a URL which cannot exist are no pages."""
        signs = analysis.signs if analysis else None
        named = signs and (signs.wall or signs.hint)
        matched = []
        if analysis and signs and signs.hashes:
            matched = self._walls.suspects(origin.id, signs.hashes.numberless, numberless=True)
            urls = [self._job.frontier.get(one.id).url for one in matched]
            # Many a site answers every unknown URL with its home page, or its section's.
            is_fallback = any(
                is_home(url) or probe.url.startswith(f"{key_of(url)}/") for url in urls
            )
            is_proof = len(matched) > 1 or echoes_probe(analysis)
            replaced = any(one.was is not None for one in matched)
            if named or replaced or (matched and is_proof and not is_fallback):
                is_missing = not (named or replaced) and self._checks.send_canary(
                    origin, [one.id for one in matched]
                )
                wall = named or (Wall.SOFT_404 if is_missing else Wall.SAME_TEXT)
                self._confirm(origin, wall, analysis, signs.hashes.numberless, matched)
                return
        # A wall may stand before real pages alone.
        cause = self._walls.suspect(probe.parent) if probe.parent else None
        if cause and cause.stored:
            same = self._walls.suspects(origin.id, cause.text)
            self._checks.send_canary(origin, [one.id for one in same])

    def redirected(self, origin: Origin, entry: UrlRecord, target: UrlRecord) -> Wall | None:
        """For a temporary redirect to a known URL. A wall, if the canary has now joined many."""
        if target.state is not State.FETCHED or is_home(target.url):
            return None
        suspect = self._walls.suspect(target.id)
        sources = self._job.pages.redirects_to(target.id) if suspect else []
        if suspect and entry.id == origin.check_url and len(sources) >= _SAME_REDIRECTS:
            self._take_back(origin, suspect, Wall.REDIRECT)
            return Wall.REDIRECT
        if len(sources) == _SAME_REDIRECTS:
            self._checks.send_canary(origin, [target.id])
        return None

    def _behind_redirect(self, origin: Origin, entry: UrlRecord, analysis: Analysis) -> Wall | None:
        sources = self._refusals.diverted_to(entry) if entry.hops else []
        if not sources:
            return None
        signs, words = analysis.signs, analysis.document.word_count
        wall = wall_behind_redirect(sources[0].url, entry.url, signs, words)
        if not wall and signs.hashes and len(sources) >= _SAME_REDIRECTS and not is_home(entry.url):
            self._checks.send_canary(origin, [entry.id])
        return wall

    def _known_wall(self, origin: Origin, entry: UrlRecord, analysis: Analysis) -> Wall | None:
        signs, sketch = analysis.signs, analysis.document.fingerprint.sketch
        for known in self._walls.texts(origin.id) if origin.walled else ():
            if (
                known.text in (signs.hashes or ())
                or near_duplicates(known.sketch, sketch)
                or (known.wall is signs.hint is Wall.SOFT_404 and signs.hashes)
            ):
                return known.wall
        return None

    def _confirm(
        self, origin: Origin, wall: Wall, analysis: Analysis, text: int, suspects: list[Suspect]
    ) -> None:
        origin.walled = 1
        self._walls.add_text(origin.id, WallText(wall, text, analysis.document.fingerprint.sketch))
        for suspect in reversed(suspects):  # copies before their original
            self._take_back(origin, suspect, wall)

    def _take_back(self, origin: Origin, suspect: Suspect, wall: Wall) -> None:
        job, entry = self._job, self._job.frontier.get(suspect.id)
        self._walls.remove_suspect(suspect.id)
        if suspect.stored and suspect.was is not None:
            job.pages.restore_previous(entry.id, job.database.now(), self._refusals.run_started)
        elif suspect.stored and job.pages.withdraw(entry.id, job.database.now()):
            home = origin if entry.origin == origin.id else job.origins.get(entry.origin)
            home.pages -= 1
            job.origins.save(home)
        if entry.state is not State.LEASED:
            self._refusals.refuse(origin, entry, wall)
            job.frontier.save([entry])


def _is_edit(old: bytes, new: bytes) -> bool:
    return bool(old) and len(old) == len(new) and resemblance(old, new) >= _EDITED


def _replace_several_pages(suspect: Suspect, others: list[Suspect], is_long: bool) -> bool:
    """Whether pages that differed now have one text, other than that of a page which stands."""
    changed = [one for one in others if one.was is not None]
    if suspect.was is None or (is_long and not any(one.id == suspect.text for one in changed)):
        return False
    return any(
        one.was != suspect.was and not near_duplicates(one.was_sketch, suspect.was_sketch)
        for one in changed
    )
