"""Letting Ctrl-C through while the reactor is blocked."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from focuscrawl.errors import FocusCrawlError


@contextmanager
def interruptible() -> Iterator[None]:
    """Opening a job can take minutes, and Scrapy would act on the signal only afterwards."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    scrapys = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        raise FocusCrawlError("Interrupted before the first request. Nothing is lost.") from None
    finally:
        signal.signal(signal.SIGINT, scrapys)
