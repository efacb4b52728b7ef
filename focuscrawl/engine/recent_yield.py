"""The share of relevant pages among those fetched last, and the stop that `--min-yield` makes."""

from collections import deque

from focuscrawl.job.status.yields import RECENT_PAGES

_FINDS_TO_EXPECT = 5  # in a window at the wanted yield: fewer would be missed by chance
_WINDOW_RANGE = (50, 1000)


class RecentYield:
    """Over this run's pages alone, so that a resumed crawl gets a fair try."""

    def __init__(self, least: float | None) -> None:
        self._least = least or 0.0
        shortest, longest = _WINDOW_RANGE
        size = _FINDS_TO_EXPECT / least if least else RECENT_PAGES
        self.window = round(min(max(size, shortest), longest))
        self._verdicts: deque[bool] = deque()
        self._relevant = self._pages_under = 0

    def add(self, relevant: bool) -> None:
        self._verdicts.append(relevant)
        self._relevant += relevant
        if len(self._verdicts) > self.window:
            self._relevant -= self._verdicts.popleft()
        share = self.share
        self._pages_under = (
            self._pages_under + 1 if share is not None and share < self._least else 0
        )

    @property
    def share(self) -> float | None:
        """None until the window is full."""
        return self._relevant / self.window if len(self._verdicts) == self.window else None

    @property
    def stayed_under(self) -> bool:
        return self._pages_under >= self.window // 2
