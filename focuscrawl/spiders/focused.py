"""The spider behind both `scrapy crawl focused` and `focuscrawl crawl`."""

from collections.abc import AsyncIterator, Iterable
from functools import partial
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object
from twisted.python.failure import Failure

from focuscrawl.crawl import configuration
from focuscrawl.crawl.interrupts import interruptible
from focuscrawl.crawl.meta import RECORD
from focuscrawl.crawl.middlewares import report_failure
from focuscrawl.crawl.run import Run
from focuscrawl.steering.helm import Helm
from focuscrawl.steering.options import OPTIONS, parse_options
from focuscrawl.steering.plan import prepare


class FocusedSpider(Spider):
    """Crawls for a topic. Subclass it and override `parse_relevant` to yield your own items.

    Each option of `focuscrawl crawl` is a spider argument, and may be a class attribute too.
    """

    name = "focused"
    run: Run
    _refresh: str | None = None
    _wants_items = True  # building them takes time, and `-o` reads the job instead

    def parse_relevant(self, response: Response, record: dict[str, Any]) -> Iterable[Any]:
        """Called once for each relevant page, after the job has stored it."""
        yield record

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        configuration.install(settings)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        # A subclass declares an argument of its own by having an attribute of that name.
        own = {
            name: kwargs.pop(name)
            for name in list(kwargs)
            if name not in OPTIONS and (name.startswith("_") or hasattr(cls, name))
        }
        spider = super().from_crawler(crawler, *args, **own)
        with interruptible():
            spider._open_job(spider._given_options() | kwargs)
        return spider

    def _given_options(self) -> dict[str, Any]:
        given = {name: getattr(self, name) for name in OPTIONS if hasattr(self, name)}
        if self.start_urls:
            given.setdefault("seeds", self.start_urls)
        if self.settings.getpriority("DOWNLOAD_DELAY"):
            given.setdefault("delay", self.settings["DOWNLOAD_DELAY"])
        return given

    def _open_job(self, given: dict[str, Any]) -> None:
        settings = self.settings
        policy, limits = configuration.read(settings)
        self._reporter = load_object(configuration.REPORTER)(self.crawler, parse_options(given))
        job, plan = prepare(given, policy, limits, self._refresh, self._reporter.tell)
        try:
            helm = Helm(job, plan, self._reporter.tell)
        except BaseException:
            job.close()
            raise
        configuration.apply_options(settings, plan.options, policy)
        request = partial(Request, callback=self._stored, errback=self._failed, dont_filter=True)
        self.run = Run(self.crawler, helm, request, self._wants_items)

    async def start(self) -> AsyncIterator[Any]:
        """Nothing: the seeds are in the frontier."""
        return
        yield

    def _stored(self, response: Response) -> Iterable[Any] | None:
        record = response.meta.get(RECORD)
        return self.parse_relevant(response, record) if record else None

    async def _failed(self, failure: Failure) -> None:
        assert failure.value
        await report_failure(self.run, failure.request, failure.value)  # type: ignore[attr-defined]
