"""The Scrapy scheduler in front of the job's frontier."""

import logging
from collections import deque
from typing import Self

from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler

from focuscrawl.crawl.meta import LEASE
from focuscrawl.crawl.run import Run, run_of

logger = logging.getLogger(__name__)


class FocusScheduler(BaseScheduler):
    """Serves the requests that the run has leased, which are all ready to go at once.

    The run alone decides when the crawl is over, so there is always something pending.
    """

    def __init__(self, run: Run) -> None:
        self._run = run
        self._leased: deque[Request] = deque()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(run_of(crawler))

    def open(self, spider: Spider) -> None:
        self._run.start()

    def has_pending_requests(self) -> bool:
        return True

    def enqueue_request(self, request: Request) -> bool:
        if LEASE not in request.meta:
            logger.warning("Dropped %s: only the frontier makes requests. Make it a seed.", request)
            return False
        self._leased.append(request)
        return True

    def next_request(self) -> Request | None:
        return self._leased.popleft() if self._leased else None

    def __len__(self) -> int:
        return len(self._leased)
