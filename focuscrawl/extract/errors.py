"""The error for a response that holds no document."""

from focuscrawl.errors import FocusCrawlError


class Unreadable(FocusCrawlError):
    """Its reason is a short phrase, such as "encrypted PDF", fit to be counted in a summary."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason
