"""Choosing the page whose label would teach most."""

from collections.abc import Collection

from focuscrawl.job.labels import TEACHER, get_labels
from focuscrawl.job.store import Job
from focuscrawl.review.label_corrector import LabelCorrector

_GROWTH = 1.25  # of a running job, at which its pages are read again


class UncertaintySampler:
    """The most uncertain page first, given all the answers so far."""

    def __init__(self) -> None:
        self._corrector: LabelCorrector | None = None
        self._fetched = 0

    def next(self, job: Job, skipped: Collection[int] = ()) -> int | None:
        return next(iter(self.choose(job, 1, skipped)), None)

    def choose(self, job: Job, count: int, skipped: Collection[int] = ()) -> list[int]:
        labels = get_labels(job, TEACHER) | get_labels(job)
        fetched = job.counters.read()["fetched"]
        settled = {*labels, *skipped}
        if not self._serves(labels, settled, fetched):
            self._corrector, self._fetched = LabelCorrector(job, settled), fetched
        assert self._corrector
        log_odds = self._corrector.log_odds(labels)
        doubts = [(abs(value), page) for page, value in log_odds.items() if page not in settled]
        return [page for _, page in sorted(doubts)[:count]]

    def _serves(self, labelled: Collection[int], settled: set[int], fetched: int) -> bool:
        if self._corrector is None or fetched > _GROWTH * self._fetched:
            return False
        pages = set(self._corrector.pages)
        return pages.issuperset(labelled) and not pages.issubset(settled)
