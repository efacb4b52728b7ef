"""Scrapy's middlewares for compression and proxies, adapted to a long crawl."""

from typing import Any

from scrapy import Request
from scrapy.downloadermiddlewares.httpcompression import HttpCompressionMiddleware
from scrapy.downloadermiddlewares.httpproxy import HttpProxyMiddleware
from scrapy.http import Response

from focuscrawl.meta import LEASE, REFUSAL, is_robots
from focuscrawl.urls import host_of

_CACHED_HOSTS = 10_000


class CompressionMiddleware(HttpCompressionMiddleware):
    """A body that cannot be decompressed costs its URL, and is not held against the host."""

    def process_response(self, request: Request, response: Response, spider: Any = None) -> Any:
        try:
            return super().process_response(request, response)
        except Exception as error:
            if is_robots(request) and response.status < 300:
                raise
            too_large = "DOWNLOAD_MAXSIZE" in str(error)
            request.meta[REFUSAL] = (
                "body too large after decompression (DOWNLOAD_MAXSIZE)"
                if too_large
                else "body cannot be decompressed"
            )
            return response.replace(body=b"")


class ProxyMiddleware(HttpProxyMiddleware):
    """Scrapy's, but it reads the whole environment for `no_proxy` once a host, not a request."""

    def __init__(self, auth_encoding: str | None = "latin-1") -> None:
        super().__init__(auth_encoding)
        self._choices: dict[tuple[str, str], tuple[bytes | None, str | None]] = {}

    def process_request(self, request: Request, spider: Any = None) -> None:
        if "proxy" in request.meta or LEASE not in request.meta:
            super().process_request(request)
            return
        key = (request.url.partition(":")[0], host_of(request.url))
        if key in self._choices:
            credentials, proxy = self._choices[key]
            self._set_proxy_and_creds(request, proxy, credentials, key[0] if proxy else None)
            return
        super().process_request(request)
        if len(self._choices) >= _CACHED_HOSTS:
            self._choices.clear()
        self._choices[key] = self.proxies[key[0]] if request.meta.get("proxy") else (None, None)
