"""Scrapy's middlewares for compression and proxies, adapted to a long crawl."""

from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.httpcompression import HttpCompressionMiddleware
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from focuscrawl.config.proxies import ProxyChooser
from focuscrawl.meta import REFUSAL, is_robots


class CompressionMiddleware(HttpCompressionMiddleware):
    """A body that cannot be decompressed costs its URL, and is not held against the host."""

    def process_response(self, request: Request, response: Response, spider: Any = None) -> Any:
        try:
            return super().process_response(request, response)
        except Exception as error:
            if isinstance(error, MemoryError) or (is_robots(request) and response.status < 300):
                raise
            too_large = "DOWNLOAD_MAXSIZE" in str(error)
            request.meta[REFUSAL] = (
                "body too large after decompression (DOWNLOAD_MAXSIZE)"
                if too_large
                else "body cannot be decompressed"
            )
            return response.replace(body=b"")


class ProxyMiddleware:
    """Chooses the proxy as curl does, and leaves its password to Scrapy's own middleware."""

    def __init__(self) -> None:
        self._chooser = ProxyChooser()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawler.settings.getbool("HTTPPROXY_ENABLED"):
            raise NotConfigured
        return cls()

    def process_request(self, request: Request) -> None:
        request.meta.setdefault("proxy", self._chooser.choose(request.url))
