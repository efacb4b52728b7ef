"""The texts that have proved to be an origin's walls, and taking back pages that had them."""

from functools import lru_cache

from focuscrawl.analysis.page import Analysis
from focuscrawl.engine.checks import SiteChecks
from focuscrawl.engine.refusals import Refusals
from focuscrawl.extract.fingerprint import near_duplicates
from focuscrawl.job.canonical import is_home
from focuscrawl.job.origins import Origin
from focuscrawl.job.store import Job
from focuscrawl.job.url_record import State, UrlRecord, digest
from focuscrawl.job.walls import Suspect, Wall, WallText
from focuscrawl.politeness.wall_signals import BRIEF

_REMEMBERED_ORIGINS = 2000


class KnownWalls:
    def __init__(self, job: Job, refusals: Refusals, checks: SiteChecks) -> None:
        self._job, self._walls, self._refusals, self._checks = job, job.walls, refusals, checks
        # `Origin.walled` rises whenever its wall texts change.
        self._wall_texts = lru_cache(_REMEMBERED_ORIGINS)(
            lambda origin_id, _walled: job.walls.texts(origin_id)
        )

    def match(self, origin: Origin, entry: UrlRecord, analysis: Analysis) -> Wall | None:
        signs, document = analysis.signs, analysis.document
        for known in self._wall_texts(origin.id, origin.walled) if origin.walled else ():
            if (
                known.text in (signs.hashes or ())
                or near_duplicates(known.sketch, document.fingerprint.sketch)
                or (known.wall is signs.hint is Wall.SOFT_404 and document.word_count <= BRIEF)
            ):
                is_fallback = (
                    known.wall is Wall.SOFT_404
                    and not (signs.hint or entry.revisit)
                    and (is_home(entry.url) or self._checks.has_probed_under(entry.url))
                )
                return None if is_fallback else known.wall
        return None

    def confirm(
        self, origin: Origin, wall: Wall, analysis: Analysis, suspects: list[Suspect]
    ) -> None:
        hashes, sketch = analysis.signs.hashes, analysis.document.fingerprint.sketch
        text = hashes.numberless if hashes else digest(sketch.hex())
        origin.walled += 1
        self._walls.add_text(origin.id, WallText(wall, text, sketch))
        for suspect in reversed(suspects):  # copies before their original
            self._take_back(origin, suspect, wall)

    def _take_back(self, origin: Origin, suspect: Suspect, wall: Wall) -> None:
        job, entry = self._job, self._job.frontier.get(suspect.id)
        self._walls.remove_suspect(suspect.id)
        if suspect.stored and suspect.was is not None:
            job.pages.restore_previous(entry.id, job.database.now(), self._refusals.run_started)
        elif suspect.stored:
            self._refusals.withdraw(origin, entry)
        if entry.state is not State.LEASED:
            self._refusals.refuse(origin, entry, wall)
            job.frontier.save([entry])

    def with_first(self, text: int, copies: list[Suspect]) -> list[Suspect]:
        """The first page with a long text was no suspect; the text is known by its id."""
        if not copies or any(one.id == text for one in copies) or not self._job.pages.exists(text):
            return copies
        return [copies[0]._replace(id=text, was=None, stored=1), *copies]
