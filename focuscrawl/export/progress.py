"""Showing how far a long export is."""

from collections.abc import Callable

from focuscrawl.engine.monitor import WorkMonitor
from focuscrawl.job.pages.corpus import Selection, count_pages
from focuscrawl.job.store import Job


class ExportProgress:
    """Counts the selected pages as they are done. A quick export prints nothing."""

    def __init__(self, job: Job, selection: Selection, notify: Callable[[str], None]) -> None:
        self._monitor, self.notify = WorkMonitor(notify), notify
        self._done, self._total = 0, count_pages(job, selection)
        self.advance(0)

    def advance(self, pages: int = 1) -> None:
        """With 0, the line is still shown if it is due."""
        self._done += pages
        self._monitor.report("Exporting pages", self._done, self._total)
