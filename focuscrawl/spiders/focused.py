"""The spider behind both `scrapy crawl focused` and `focuscrawl crawl`."""

from collections.abc import AsyncIterator, Iterable
from functools import partial
from typing import Any, Self

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings
from twisted.python.failure import Failure

from focuscrawl import addon
from focuscrawl.config.options import OPTIONS
from focuscrawl.engine.stops import INTERRUPTED
from focuscrawl.meta import RECORD
from focuscrawl.middlewares import report_failure
from focuscrawl.runner import JobRunner
from focuscrawl.scheduler import FocusScheduler


class FocusedSpider(Spider):
    """Crawls for a topic. Subclass it and override `parse_relevant` to yield your own items.

    Each option of `focuscrawl crawl` is a spider argument, and may be a class attribute too.
    """

    name = "focused"
    focus_scheduler: FocusScheduler
    _refresh: str | None = None
    _wants_items = True

    def parse_relevant(self, response: Response, record: dict[str, Any]) -> Iterable[Any]:
        """Called once for each relevant page, after the job has stored it."""
        yield record

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        addon.install(settings)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        # A subclass declares an argument of its own by having an attribute of that name.
        own = {
            name: kwargs.pop(name)
            for name in list(kwargs)
            if name not in OPTIONS and (name.startswith("_") or hasattr(cls, name))
        }
        spider = super().from_crawler(crawler, *args, **own)
        spider._open_job(spider._declared_options() | kwargs)
        return spider

    def _declared_options(self) -> dict[str, Any]:
        raw_options = {name: getattr(self, name) for name in OPTIONS if hasattr(self, name)}
        if self.start_urls:
            raw_options.setdefault("seeds", self.start_urls)
        if self.settings.getpriority("DOWNLOAD_DELAY"):
            raw_options.setdefault("delay", self.settings["DOWNLOAD_DELAY"])
        return raw_options

    def _open_job(self, raw_options: dict[str, Any]) -> None:
        self._runner = JobRunner(self.crawler, raw_options, self._refresh, self._wants_items)
        request = partial(Request, callback=self._stored, errback=self._failed, dont_filter=True)
        self.focus_scheduler = FocusScheduler(self.crawler, self._runner.engine, request)
        self.crawler.signals.connect(self._close_job, signals.spider_closed)

    def _close_job(self) -> None:
        scheduler = self.focus_scheduler
        scheduler.stop = self._runner.close(scheduler.stop or INTERRUPTED)

    async def start(self) -> AsyncIterator[Any]:
        """Nothing: the seeds are in the frontier."""
        return
        yield

    def _stored(self, response: Response) -> Iterable[Any] | None:
        record = response.meta.get(RECORD)
        return self.parse_relevant(response, record) if record else None

    async def _failed(self, failure: Failure) -> None:
        assert failure.value
        await report_failure(self.focus_scheduler, failure.request, failure.value)  # type: ignore[attr-defined]
