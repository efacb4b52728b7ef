"""Bringing the user to the review page. This module is quick to import; the server is not."""

import os
import shlex
import sys
import threading
import webbrowser
from collections.abc import Callable

from focuscrawl.job.learning.labels import get_labels
from focuscrawl.job.store import Job

WORTHWHILE_ANSWERS = 25
_FEWEST_PAGES = 5


def invitation(job: Job) -> str | None:
    """For a crawl's summary, unless the user has answered enough or there is too little to ask."""
    fetched = job.counters.read()["fetched"]
    if fetched < _FEWEST_PAGES or len(get_labels(job)) >= min(WORTHWHILE_ANSWERS, fetched):
        return None
    count = "up to " * (fetched < WORTHWHILE_ANSWERS) + str(WORTHWHILE_ANSWERS)
    command = f"focuscrawl review {shlex.quote(job.name)}"
    return f"answer {count} questions for a more precise corpus: `{command}`"


def serve_in_background(location: str, notify: Callable[[str], None]) -> Callable[[], None]:
    """Serve the page from a thread, and open it. Returns the function that stops it."""
    from focuscrawl.review.server import ReviewServer

    server = ReviewServer(location)
    threading.Thread(target=server.serve, daemon=True).start()
    notify(f"Review is at {server.address}")
    open_browser(server.address)

    def stop() -> None:
        server.session.learner.learn()  # a label may have come too late for the crawl
        server.stop()

    return stop


def open_browser(address: str) -> None:
    # Without a desktop, `webbrowser` would start a text browser over the command's own output.
    if sys.platform != "linux" or any(map(os.getenv, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))):
        # Some browsers return only when they are closed.
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
