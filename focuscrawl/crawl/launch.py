"""Running one focused crawl to its end, in this process."""

import logging
from collections.abc import Mapping
from typing import Any

from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.settings import Settings

from focuscrawl.crawl.analyst_process import calm_the_collector
from focuscrawl.crawl.configuration import check_kinds
from focuscrawl.crawl.run import run_of
from focuscrawl.steering import stops

# These warn of single responses, which the job records and the summary counts.
_NOISY_LOGGERS = (
    "scrapy.core.downloader.handlers.http11",
    "scrapy.core.downloader.tls",
    "scrapy.downloadermiddlewares.httpcompression",
)


def standalone_process(overrides: Mapping[str, Any]) -> AsyncCrawlerProcess:
    """A process that ignores whatever Scrapy project the working folder is in."""
    settings = Settings({"BOT_NAME": "focuscrawl", "LOG_LEVEL": "WARNING", "LOG_VERSIONS": []})
    settings.setdict(dict(overrides), priority="cmdline")
    check_kinds(settings)
    return AsyncCrawlerProcess(settings)


def launch(process: AsyncCrawlerProcess, crawler: Crawler, given: Mapping[str, Any]) -> stops.Stop:
    """Raises what the spider raised while it was set up. A process can do this only once."""
    if crawler.settings["LOG_LEVEL"] == "WARNING":
        for name in _NOISY_LOGGERS:
            logging.getLogger(name).setLevel(logging.ERROR)
    calm_the_collector()
    task = process.crawl(crawler, **given)
    process.start()
    if not task.done() or task.cancelled():
        return stops.INTERRUPTED
    task.result()
    return run_of(crawler).stop or stops.INTERRUPTED
