"""`scrapy crawl`, with short messages for mistakes and an exit status that tells of failure."""

import argparse

from scrapy.commands import crawl
from scrapy.crawler import AsyncCrawlerProcess

from focuscrawl.console.terminal import warn
from focuscrawl.errors import FocusCrawlError


class Command(crawl.Command):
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
            self.exitcode = int(launch(process, self._create_crawler(args[0]), opts.spargs).failed)
        except FocusCrawlError as error:
            warn(f"focuscrawl: {error}")
            self.exitcode = 1
