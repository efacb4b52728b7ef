"""Bringing the user to the review page. This module is quick to import; the server is not."""

import os
import sys
import threading
import webbrowser
from collections.abc import Callable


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
