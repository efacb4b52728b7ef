"""Deciding whether an answer with a good status is the page that was asked for."""

from collections.abc import Callable
from functools import lru_cache

from focuscrawl.extract.fingerprint import near_duplicates
from focuscrawl.guards.checks import SiteChecks, names_probe
from focuscrawl.guards.refusals import Refusals
from focuscrawl.guards.signs import (
    BRIEF,
    SHORT,
    TINY,
    Answer,
    repeats_own_name,
    text_hashes,
    text_of,
)
from focuscrawl.guards.teasers import may_be_teaser, read_teaser
from focuscrawl.guards.url_shapes import family
from focuscrawl.guards.wording import wall_named_in
from focuscrawl.job.frontier.origins import Origin
from focuscrawl.job.frontier.url_record import State, UrlRecord, digest
from focuscrawl.job.frontier.walls import SuspectPage, Wall, WallText
from focuscrawl.job.pages.storage import Version
from focuscrawl.job.store import Job
from focuscrawl.urls import is_home, key_of, split

_MANY_BRIEF, _MANY_LONGER = 3, 4  # pages with one text, at which their site is checked
_LEAST_WORDS = 3  # a page with fewer may be a frameset, or wait for JavaScript
_REMEMBERED = 100_000


class WallDetector:
    """A wall is proved by its markup, by one text in place of many, by a probe or by a canary.

    A doubtful page waits for a probe. Pages that turn out to be a wall after they were stored are
    taken back. A new page whose text this run has not seen costs no read of the job.
    """

    def __init__(
        self,
        job: Job,
        refusals: Refusals,
        checks: SiteChecks,
        is_on_topic: Callable[[UrlRecord, Answer], bool],
    ) -> None:
        self._job, self._walls, self._is_on_topic = job, job.walls, is_on_topic
        self._refusals, self._checks = refusals, checks
        # `Origin.walled` rises whenever its wall texts change.
        self._wall_texts = lru_cache(2000)(lambda origin_id, _walled: job.walls.texts(origin_id))
        self._seen: set[object] = set()  # suspects' keys, and families that have longer pages
        self._held: set[int] = set()
        self._runs: dict[int, tuple[int, int]] = {}  # by origin: its latest key, how many in a row

    def intercepts(
        self, origin: Origin, entry: UrlRecord, answer: Answer, twin: int | None
    ) -> bool:
        """True if the page must not be stored; its URL then has its next state.

        `twin` is a stored page with nearly the same text.
        """
        signs, document = answer.signs, answer.document
        old = self._job.pages.version(entry.id) if entry.revisit else None
        if old and old.content_hash == document.fingerprint.content_hash:
            return False
        wall = signs.wall or self._known(origin, entry, answer, old, twin)
        if not entry.depth and document.page.noindex and document.word_count <= BRIEF:
            wall = wall or signs.hint  # it would give no record anyway
        if not wall and (old or entry.id in self._held):
            self._held.discard(entry.id)
            self._walls.remove_suspect(entry.id)
        if wall:
            self._refusals.refuse(origin, entry, wall)
            return True
        if old and not old.gone:
            return self._intercepts_change(origin, entry, answer, twin, old)
        return self._intercepts_new(origin, entry, answer, twin)

    def _intercepts_new(
        self, origin: Origin, entry: UrlRecord, answer: Answer, twin: int | None
    ) -> bool:
        signs, words = answer.signs, answer.document.word_count
        if len(self._seen) + len(self._runs) >= _REMEMBERED:
            self._seen, self._runs = set(), {}
        if words > BRIEF:
            self._seen.add((origin.id, family(entry.url)))
        is_blank = words < _LEAST_WORDS and not signs.hint
        if not (twin or signs.hashes) or (is_blank and not _is_dead_end(entry.url, answer)):
            self._runs.pop(origin.id, None)
            return False
        # Among longer pages a brief one may be a notice, with a place in a queue.
        is_odd = words <= BRIEF and (origin.id, family(entry.url)) in self._seen
        suspect = self._suspect(origin, entry, answer, twin, by_wording=is_odd)
        is_first = not twin and (origin.id, suspect.key) not in self._seen
        self._seen.add((origin.id, suspect.key))
        others = [] if is_first else self._others(suspect)
        copies = 1 + (not signs.hashes) + sum(one.links == suspect.links for one in others)
        many = _MANY_BRIEF if words <= BRIEF else _MANY_LONGER
        if signs.hint and words <= BRIEF and copies >= many:
            taken = [one for one in others if one.links == suspect.links]
            return self._confirm(origin, signs.hint, answer, taken, entry)
        is_urgent = bool(signs.hint or (copies > 1 and not twin and signs.echoes_url))
        is_doubtful = bool(signs.hashes) and not (is_blank or answer.document.page.noindex)
        if (
            is_doubtful
            and (is_urgent or self._is_odd_for_its_topic(entry, answer))
            and self._hold_for_probe(origin, entry, suspect, is_urgent)
        ):
            return True
        self._walls.add_suspect(suspect)
        key, run = self._runs.get(origin.id, (0, 0))
        self._runs[origin.id] = suspect.key, (run := run + 1 if key == suspect.key else 1)
        is_alike = copies >= many or (copies > 1 and self._differs_by_echo(entry, answer, twin))
        is_probing = is_alike and not is_blank and self._checks.probe_for_copies(origin, entry)
        if not is_probing and run in (many, 3 * many) and copies > 1:
            self._checks.send_canary(origin, [entry.id, suspect.key, *(o.id for o in others)])
        return False

    def _intercepts_change(
        self, origin: Origin, entry: UrlRecord, answer: Answer, twin: int | None, old: Version
    ) -> bool:
        """Each revisit is a canary: pages that differed do not come to have one text by chance."""
        job, signs, document = self._job, answer.signs, answer.document
        is_shorter = may_be_teaser(old.word_count, document.word_count)
        if old.is_like(document.fingerprint) and not is_shorter:
            return False
        old_text = job.pages.text(entry.id)
        was = digest(old.content_hash)
        if old.word_count <= SHORT:
            was = text_hashes(entry.url, old.title, old_text).wording
        if signs.hashes and signs.hashes.wording == was:
            return False  # only its figures have changed
        has_shrunk = 2 * document.word_count < old.word_count
        hint, is_brief = signs.hint, document.word_count <= BRIEF
        if (
            hint
            and (has_shrunk or (is_brief and old.title != document.page.title))
            and hint is not wall_named_in(f"{old.title} {old_text}")
            and not job.pages.note_missing(entry.id, job.database.now())
        ):
            self._refusals.refuse(origin, entry, hint)
            return True
        suspect = self._suspect(origin, entry, answer, twin, by_wording=True)._replace(was=was)
        teaser = read_teaser(old_text, text_of(answer)) if is_shorter else None
        is_teaser = False
        if teaser and (teaser.says_why or old.title == document.page.title):
            suspect, is_teaser = suspect._replace(key=teaser.key), True
        changed = [one for one in self._others(suspect) if one.was is not None]
        if teaser and is_teaser:
            is_lone = teaser.has_notice and not job.pages.note_missing(entry.id, job.database.now())
            if changed or teaser.says_why or is_lone:
                self._take_back(origin, changed, Wall.TEASER)
                self._walls.add_suspect(suspect._replace(stored=0))
                self._refusals.refuse(origin, entry, Wall.TEASER)
                return True
        elif any(one.was != was for one in changed):
            return self._confirm(origin, signs.hint or Wall.SAME_TEXT, answer, changed, entry)
        is_doubtful = signs.hashes and (has_shrunk or signs.hint or signs.echoes_url)
        if is_doubtful and self._hold_for_probe(origin, entry, suspect, has_shrunk):
            return True
        self._walls.add_suspect(suspect)
        return False

    def probe_answered(self, origin: Origin, probe: UrlRecord, answer: Answer | None) -> None:
        """Pages that read like the answer to a URL which cannot exist are no pages."""
        if answer and not answer.document.page.is_listing:
            # One with more links than that has something of its own, as a category does.
            like = self._like(origin, probe, answer)
            like = [one for one in like if one.link_count <= len(answer.targets) + 1]
            if wall := self._wall_shown_by(origin, probe, answer, like):
                self._confirm(origin, wall, answer, like)
                return
        # A wall may stand before real pages alone.
        cause = self._walls.suspect(probe.parent or 0)
        key, run = self._runs.get(origin.id, (0, 0))
        if cause and cause.stored and key == cause.key and run >= _MANY_BRIEF:
            same = self._walls.suspects(origin.id, key=key)
            self._checks.send_canary(origin, [key, *(one.id for one in same)])

    def canary_answered(self, origin: Origin, canary: UrlRecord, answer: Answer) -> bool:
        """True if it is still sound. If it has turned into the suspects' text, that is a wall."""
        signs, old = answer.signs, self._job.pages.version(canary.parent or 0)
        if old and old.is_like(answer.document.fingerprint):
            return True
        wall = signs.wall or self._known(origin, canary, answer, None, None)
        if wall is Wall.SOFT_404:
            wall = self._refusals.reclassify_soft_404s_as_blocked(origin)
        like = [one for one in self._like(origin, canary, answer) if one.id != canary.parent]
        if like and old and self._job.frontier.get(canary.parent or 0).url == canary.url:
            wall = wall or signs.hint or Wall.SAME_TEXT
            self._confirm(origin, Wall.SAME_TEXT if wall is Wall.SOFT_404 else wall, answer, like)
        return not (wall or signs.hint)

    def _wall_shown_by(
        self, origin: Origin, probe: UrlRecord, answer: Answer, like: list[SuspectPage]
    ) -> Wall | None:
        signs, document = answer.signs, answer.document
        if signs.wall:
            return signs.wall
        is_echo = names_probe(f"{document.page.title} {text_of(answer)}")
        is_notice = is_echo or bool(signs.hint and document.word_count <= TINY)
        if not (is_notice or self._checks.cannot_exist(origin, probe)):
            return None
        entries = self._job.frontier.get_many(one.id for one in like)
        # Many a site answers every unknown URL with its home page, or its section's.
        for entry in () if is_notice or any(one.was is not None for one in like) else entries:
            is_start = not entry.depth or is_home(entry.url) or _is_under(probe.url, entry.url)
            is_everywhere = len(like) >= _MANY_BRIEF and _is_dead_end(probe.url, answer)
            if is_start and not (is_everywhere or self._is_mere_notice(entry, answer)):
                return None
        if not (is_notice or signs.hint or len(like) > 1 or any(not o.stored for o in like)):
            return None
        if signs.hint and signs.hint is not Wall.SOFT_404:
            return signs.hint
        has_sound_page = self._checks.send_canary(origin, [one.id for one in like])
        return Wall.SOFT_404 if has_sound_page or signs.hint else Wall.SAME_TEXT

    def _known(
        self,
        origin: Origin,
        entry: UrlRecord,
        answer: Answer,
        old: Version | None,
        twin: int | None,
    ) -> Wall | None:
        """The wall that its origin has proved this text to be."""
        signs, fingerprint = answer.signs, answer.document.fingerprint
        if not origin.walled or (old and old.is_like(fingerprint)):
            return None
        for known in self._wall_texts(origin.id, origin.walled):
            if known.text in (signs.hashes or ()) or near_duplicates(
                known.sketch, fingerprint.sketch
            ):
                is_start = is_home(entry.url) or self._checks.has_probed_under(entry.url)
                is_fallback = is_start and not (signs.hint or entry.revisit)
                is_page = known.wall is Wall.SOFT_404 and (
                    is_fallback or len(answer.targets) > known.link_count + 1
                )
                return None if is_page or (twin and not entry.revisit) else known.wall
        return None

    def _confirm(
        self,
        origin: Origin,
        wall: Wall,
        answer: Answer,
        suspects: list[SuspectPage],
        entry: UrlRecord | None = None,
    ) -> bool:
        hashes, sketch = answer.signs.hashes, answer.document.fingerprint.sketch
        text = digest(sketch.hex())
        if hashes:  # a page with figures of its own is no soft 404
            text = hashes.unnumbered if wall is Wall.SOFT_404 else hashes.wording
        origin.walled += 1
        self._walls.add_text(origin.id, WallText(wall, text, sketch, len(answer.targets)))
        self._take_back(origin, suspects, wall)
        if entry:
            self._refusals.refuse(origin, entry, wall)
        return True

    def _take_back(self, origin: Origin, suspects: list[SuspectPage], wall: Wall) -> None:
        for suspect in sorted(suspects, reverse=True):  # copies before their original
            entry = self._job.frontier.get(suspect.id)
            if suspect.stored or entry.state is State.WAITING:
                replaced = suspect.was is not None and bool(suspect.stored)
                self._refusals.take_back(origin, entry, wall, replaced)
            if wall is Wall.TEASER:  # to stand witness against the next one
                self._walls.add_suspect(suspect._replace(stored=0))

    def _suspect(
        self, origin: Origin, entry: UrlRecord, answer: Answer, twin: int | None, by_wording: bool
    ) -> SuspectPage:
        hashes = answer.signs.hashes
        if first := twin and self._walls.suspect(twin):
            key = first.key
        elif hashes:
            key = hashes.wording if by_wording else hashes.exact
        else:
            key = twin or entry.id
        text, links = hashes.unnumbered if hashes else 0, _link_hash(entry.url, answer)
        return SuspectPage(
            entry.id, origin.id, key, text, links, len(answer.targets), None, stored=1
        )

    def _others(self, suspect: SuspectPage) -> list[SuspectPage]:
        same = self._walls.suspects(suspect.origin, key=suspect.key)
        return [one for one in same if one.id != suspect.id]

    def _like(self, origin: Origin, check: UrlRecord, answer: Answer) -> list[SuspectPage]:
        """The suspects that read like the answer to a check."""
        job, hashes = self._job, answer.signs.hashes
        found = self._walls.suspects(origin.id, text=hashes.unnumbered) if hashes else []
        if hashes and not names_probe(check.url):
            found += self._walls.suspects(origin.id, key=hashes.wording)
        twin = job.pages.duplicates.grouping(job.pages.identity(check.id, answer.document)).similar
        if twin and not hashes and job.frontier.get(twin).origin == origin.id:
            key = known.key if (known := self._walls.suspect(twin)) else twin
            first = SuspectPage(
                key, origin.id, key, 0, 0, 0, None, 1
            )  # with a long text, it was none
            found += [first] * job.pages.exists(key) + self._walls.suspects(origin.id, key=key)
        return list({one.id: one for one in found}.values())

    def _hold_for_probe(
        self, origin: Origin, entry: UrlRecord, suspect: SuspectPage, urgent: bool
    ) -> bool:
        if not self._checks.probe_beside(origin, entry, urgent):
            return False
        self._walls.add_suspect(suspect._replace(stored=0))
        self._held.add(entry.id)
        entry.become(State.WAITING)
        return True

    def _is_odd_for_its_topic(self, entry: UrlRecord, answer: Answer) -> bool:
        """A seed that is a mere notice, or a page that may be on the topic only by its echo."""
        if not entry.depth and self._is_mere_notice(entry, answer):
            return True
        return answer.signs.echoes_url and self._is_on_topic(entry, answer)

    def _is_mere_notice(self, entry: UrlRecord, answer: Answer) -> bool:
        """Brief, off the topic, and leading nowhere on its site: nobody's choice of a seed."""
        is_brief = answer.document.word_count <= BRIEF and not answer.needs_scripts
        return is_brief and _is_dead_end(entry.url, answer) and not self._is_on_topic(entry, answer)

    def _differs_by_echo(self, entry: UrlRecord, answer: Answer, twin: int | None) -> bool:
        """Whether pages with one text, apart from their URLs' words, are not simply copies."""
        stored = self._job.pages.version(twin) if twin else None
        if stored and stored.content_hash == answer.document.fingerprint.content_hash:
            return False
        text = f"{answer.document.page.title} {text_of(answer)}"
        return repeats_own_name(text, entry.url, self._job.frontier.get(twin).url if twin else "")


def _link_hash(url: str, answer: Answer) -> int:
    """Of where a page leads, apart from the links that it makes of its own URL."""
    name = split(url)[2].rstrip("/").rpartition("/")[2]
    links = (link.partition("?")[0].rstrip("/") for link, _, _ in answer.targets[:50])
    return digest(" ".join(link for link in links if not link.endswith((f"/{name}", f":{name}"))))


def _is_under(url: str, section: str) -> bool:
    return url.startswith((f"{key_of(section)}/", f"{key_of(section)}?"))


def _is_dead_end(url: str, answer: Answer) -> bool:
    host = split(url)[1]
    return all(split(link)[1] != host or link == url for link, _, _ in answer.targets)
