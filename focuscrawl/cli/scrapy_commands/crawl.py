"""`scrapy crawl`, with short messages for mistakes and an exit status that tells of failure."""

import argparse

from scrapy.commands import crawl
from scrapy.crawler import AsyncCrawlerProcess

from focuscrawl.config.options import check_repeats
from focuscrawl.console.terminal import warn
from focuscrawl.errors import FocusCrawlError


class Command(crawl.Command):
    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        self._pairs = [pair.partition("=")[::2] for pair in opts.spargs]
        super().process_options(args, opts)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from focuscrawl.runner import launch
        from focuscrawl.spiders.focused import FocusedSpider

        process = self.crawler_process
        if not (
            isinstance(process, AsyncCrawlerProcess)
            and len(args) == 1
            and args[0] in process.spider_loader.list()
            and issubclass(process.spider_loader.load(args[0]), FocusedSpider)
        ):
            super().run(args, opts)
            return
        try:
            check_repeats(self._pairs, warn)
            crawler = process.create_crawler(args[0])
            self.exitcode = int(launch(process, crawler, opts.spargs).failed)
            if any(name.startswith("feedexport/failed") for name in crawler.stats.get_stats()):
                raise FocusCrawlError(
                    "Scrapy could not store the feed. `focuscrawl export` writes the job's pages."
                )
        except FocusCrawlError as error:
            warn(f"focuscrawl: {error}")
            self.exitcode = 1
