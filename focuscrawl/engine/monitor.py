"""Progress and the time limit, for work on a job that is not fetching."""

import math
import time
from collections.abc import Callable

from focuscrawl.errors import FocusCrawlError

_FIRST_LINE_SECONDS, _LINE_SECONDS = 1.0, 5.0


class WorkMonitor:
    """Work reports to it between batches. Quick work prints nothing.

    `deadline` is by `time.monotonic`.
    """

    def __init__(
        self, notify: Callable[[str], None] = lambda line: None, deadline: float = math.inf
    ) -> None:
        self.notify, self._deadline = notify, deadline
        self._doing, self._line_at = "", 0.0

    @property
    def is_overdue(self) -> bool:
        return time.monotonic() >= self._deadline

    def report(self, doing: str, done: int, total: int) -> None:
        now = time.monotonic()
        if doing != self._doing:
            self._line_at = now + _FIRST_LINE_SECONDS
        elif now >= self._line_at and done < total:
            self._line_at = now + _LINE_SECONDS
            self.notify(f"{doing}: {done:,} of {total:,}.")
        self._doing = doing


class ReadingTimer:
    """Takes the progress lines of large input files. `--max-time` counts from the first."""

    def __init__(self, notify: Callable[[str], None], max_time: float | None) -> None:
        self._notify, self._max_time = notify, max_time
        self.since: float | None = None

    def __call__(self, line: str) -> None:
        self._notify(line)
        if self.since is None:
            self.since = time.monotonic()
        elif self._max_time and time.monotonic() - self.since > self._max_time:
            raise FocusCrawlError(
                "The time limit was reached while the input was read, and nothing was fetched."
                " Give a longer --max-time."
            )
