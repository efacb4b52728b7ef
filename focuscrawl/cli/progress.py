"""Showing how a crawl is going: a live display on a terminal, elsewhere a line now and then."""

import time
from collections import deque
from typing import TYPE_CHECKING, TextIO

from focuscrawl.cli.terminal import printable
from focuscrawl.steering.helm import Turn
from focuscrawl.steering.results import Find

if TYPE_CHECKING:
    from rich.live import Live

_LINE_SECONDS = 10.0
_LIVE_SECONDS = 0.25
_SPEED_SAMPLES = 40
_FINDS_SHOWN = 5


class Progress:
    def __init__(self, stream: TextIO, max_pages: int | None) -> None:
        self._stream, self._max_pages = stream, max_pages
        self._live = _live_display(stream) if stream.isatty() else None
        self._interval = _LIVE_SECONDS if self._live else _LINE_SECONDS
        self._shown_at = time.monotonic()
        self._samples = deque([(self._shown_at, 0)], maxlen=_SPEED_SAMPLES if self._live else 2)
        self._recent: deque[Find] = deque(maxlen=_FINDS_SHOWN)
        self._pages = self._relevant = 0

    def update(self, turn: Turn) -> None:
        self._pages += len(turn.finds)
        for find in turn.finds.values():
            if find.exported:
                self._relevant += 1
                self._recent.appendleft(find)
        now = time.monotonic()
        if now - self._shown_at < self._interval:
            return
        self._shown_at = now
        self._samples.append((now, self._pages))
        if self._live:
            self._draw(self._live, self._headline(turn))
        else:
            print(self._headline(turn), file=self._stream, flush=True)

    def close(self) -> None:
        if self._live:
            self._live.stop()

    def _headline(self, turn: Turn) -> str:
        (first_at, first), (last_at, last) = self._samples[0], self._samples[-1]
        limit = "" if self._max_pages is None else f" of {self._max_pages:,}"
        return (
            f"{turn.totals['fetched']:,}{limit} pages"
            f" | {self._relevant:,} relevant this run"
            f" | harvest {self._relevant / max(self._pages, 1):.0%}"
            f" | {(last - first) / (last_at - first_at):.1f} pages/s"
            f" | {turn.totals['state:waiting']:,} waiting"
        )

    def _draw(self, live: "Live", headline: str) -> None:
        from rich.console import Group
        from rich.text import Text

        finds = [
            Text.assemble(
                (f"  {find.score:.2f} ", "green"),
                " ".join(printable(find.title).split())[:50],
                (f" {find.url}", "dim"),
                no_wrap=True,
                overflow="ellipsis",
            )
            for find in self._recent
        ]
        live.start()
        live.update(Group(Text(headline, style="bold"), *finds), refresh=True)


def _live_display(stream: TextIO) -> "Live | None":
    from rich.console import Console
    from rich.live import Live

    console = Console(file=stream)
    if console.is_dumb_terminal:
        return None
    return Live(console=console, auto_refresh=False, transient=True)
