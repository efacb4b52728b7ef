"""The answers that may be walls, and the texts that have proved to be an origin's."""

from collections.abc import Sequence
from functools import lru_cache

from focuscrawl.extract.fingerprint import near_duplicates
from focuscrawl.guards.checks import SiteChecks
from focuscrawl.guards.refusals import Refusals
from focuscrawl.guards.signs import Answer
from focuscrawl.job.frontier.origins import Origin
from focuscrawl.job.frontier.reasons import Wall
from focuscrawl.job.frontier.url_record import Purpose, State, UrlRecord, digest
from focuscrawl.job.frontier.walls import SuspectPage, WallText
from focuscrawl.job.store import Job
from focuscrawl.urls import is_home, split

_REMEMBERED = 100_000


class Suspects:
    """A new page whose text this run has not seen costs no read of the job."""

    def __init__(self, job: Job, refusals: Refusals, checks: SiteChecks) -> None:
        self._job, self._walls, self._refusals, self._checks = job, job.walls, refusals, checks
        # `Origin.walled` rises whenever its wall texts change.
        self._wall_texts = lru_cache(2000)(lambda origin_id, _walled: job.walls.texts(origin_id))
        self._keys: set[tuple[int, int]] = set()  # with their origins

    def describe(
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
        return SuspectPage(entry.id, origin.id, key, text, links, len(answer.targets), None, 1)

    def add(self, suspect: SuspectPage) -> None:
        if len(self._keys) >= _REMEMBERED:
            self._keys.clear()
        self._keys.add((suspect.origin, suspect.key))
        self._walls.add_suspect(suspect)

    def others(self, suspect: SuspectPage, of_earlier_runs: bool) -> list[SuspectPage]:
        if not (of_earlier_runs or (suspect.origin, suspect.key) in self._keys):
            return []
        same = self._walls.suspects(suspect.origin, key=suspect.key)
        return [one for one in same if one.id != suspect.id]

    def retitled_alike(self, suspect: SuspectPage) -> list[SuspectPage]:
        """Those that had other titles than it had, and now have its title."""
        same = self._walls.suspects(suspect.origin, title=suspect.title) if suspect.title else []
        return [one for one in same if one.old_title != suspect.old_title]

    def like(self, origin: Origin, check: UrlRecord, answer: Answer) -> list[SuspectPage]:
        """Those that read like the answer to a check."""
        job, walls = self._job, self._walls
        if hashes := answer.signs.hashes:
            found = walls.suspects(origin.id, text=hashes.unnumbered)
            if check.purpose is not Purpose.PROBE:
                found += walls.suspects(origin.id, key=hashes.wording)
            return list({one.id: one for one in found}.values())
        twin = job.pages.duplicates.grouping(job.pages.identity(check.id, answer.document)).similar
        if not twin or job.frontier.get(twin).origin != origin.id:
            return []
        key = known.key if (known := walls.suspect(twin)) else twin
        found = walls.suspects(origin.id, key=key)
        if job.pages.exists(key) and all(one.id != key for one in found):
            found.append(SuspectPage(key, origin.id, key, 0, 0, 0, None, 1))  # the first was none
        return found

    def known_wall(self, origin: Origin, entry: UrlRecord, answer: Answer) -> Wall | None:
        signs, sketch = answer.signs, answer.document.fingerprint.sketch
        for known in self._wall_texts(origin.id, origin.walled) if origin.walled else ():
            if known.text in (signs.hashes or ()) or near_duplicates(known.sketch, sketch):
                # A home page, or a section's, may be what a site gives for unknown URLs.
                is_start = is_home(entry.url) or self._checks.has_probed_under(entry.url)
                is_fallback = is_start and not signs.hint and entry.purpose is Purpose.CRAWL
                is_page = is_fallback or len(answer.targets) > known.link_count + 1
                return None if known.wall is Wall.SOFT_404 and is_page else known.wall
        return None

    def confirm(
        self, origin: Origin, wall: Wall, answer: Answer, alike: Sequence[SuspectPage]
    ) -> None:
        """Take back the pages that were this wall, and know it from now on."""
        hashes, sketch = answer.signs.hashes, answer.document.fingerprint.sketch
        if wall is not Wall.TEASER:  # each has another text
            text = digest(sketch.hex())
            if hashes:  # a page with figures of its own is no soft 404
                text = hashes.unnumbered if wall is Wall.SOFT_404 else hashes.wording
            origin.walled += 1
            self._walls.add_text(origin.id, WallText(wall, text, sketch, len(answer.targets)))
        for suspect in sorted(alike, reverse=True):  # copies before their original
            entry = self._job.frontier.get(suspect.id)
            if suspect.was is None:
                self._walls.remove_suspect(suspect.id)
            else:  # it stays, as the next one may be like it and yet have another text
                self._walls.add_suspect(suspect._replace(stored=0))
            if suspect.stored or entry.state is State.WAITING:
                replaced = suspect.was is not None and bool(suspect.stored)
                self._refusals.take_back(origin, entry, wall, replaced)


def _link_hash(url: str, answer: Answer) -> int:
    """Of where a page leads, apart from the links that it makes of its own URL."""
    name = split(url)[2].rstrip("/").rpartition("/")[2]
    links = (link.partition("?")[0].rstrip("/") for link, _, _ in answer.targets[:50])
    return digest(" ".join(link for link in links if not link.endswith((f"/{name}", f":{name}"))))
