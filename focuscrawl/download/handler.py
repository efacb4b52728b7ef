"""Scrapy's HTTP/1.1 handler, made to connect only to addresses that have been checked.

It builds on private parts of Scrapy and Twisted, which is why their versions are pinned.
"""

import asyncio
from ipaddress import ip_address
from typing import Any

from scrapy import Request, signals
from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler, _ScrapyAgent
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Headers, Response
from scrapy.utils._download_handlers import wrap_twisted_exceptions
from twisted.internet.address import IPv4Address, IPv6Address
from twisted.internet.interfaces import IReactorPluggableNameResolver
from twisted.web.client import Agent
from zope.interface import implementer

from focuscrawl.config.policy import ROBOTS_BYTES
from focuscrawl.download.addresses import (
    DnsCache,
    PrivateAddressError,
    is_plainly_private,
    is_public,
)
from focuscrawl.download.connections import BoundedPool
from focuscrawl.download.tls import VerifyingPolicy
from focuscrawl.meta import MAY_BE_PRIVATE, REFUSAL, abort_downloads, is_robots
from focuscrawl.urls import name_and_port

# Each piece of a body costs CPU however small it is; 10 MiB in full packets is 7,000.
_MOST_PIECES = 20_000
_MEDIA = (b"image/", b"audio/", b"video/", b"font/")


class AbortedError(Exception):
    """The crawl is stopping, and will not wait for this download."""


class GuardedHandler(HTTP11DownloadHandler):
    def __init__(self, crawler: Crawler) -> None:
        from twisted.internet import reactor

        super().__init__(crawler)
        self._pool = BoundedPool(reactor)
        self._pool.maxPersistentPerHost = crawler.settings.getint("CONCURRENT_REQUESTS")
        if crawler.settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"):
            self._contextFactory: Any = VerifyingPolicy(self._contextFactory)
        cached = crawler.settings.getbool("DNSCACHE_ENABLED")
        self._resolver = DnsCache(crawler.settings.getint("DNSCACHE_SIZE") if cached else 0)
        self._timeout = crawler.settings.getfloat("DOWNLOAD_TIMEOUT")
        self._received: dict[Request, list[int]] = {}
        self._tasks: set[asyncio.Task[Any]] = set()
        crawler.signals.connect(self._check_headers, signals.headers_received)
        crawler.signals.connect(self._check_bytes, signals.bytes_received)
        crawler.signals.connect(self._abort, abort_downloads)

    async def download_request(self, request: Request) -> Response:
        task = asyncio.current_task()
        assert task
        self._tasks.add(task)
        self._received[request] = [0, 0]
        try:
            return await self._download(request)
        except asyncio.CancelledError:
            if task in self._tasks:
                raise
            task.uncancel()
            raise AbortedError from None
        finally:
            self._tasks.discard(task)
            del self._received[request]

    async def _download(self, request: Request) -> Response:
        request.meta.setdefault("download_timeout", self._timeout)
        agent = _PinnedAgent(
            contextFactory=self._contextFactory,
            bindAddress=self._bind_address,
            pool=self._pool,
            # A long robots.txt is cut short instead of refused.
            maxsize=0 if is_robots(request) else self._default_maxsize,
            fail_on_dataloss=self._fail_on_dataloss,
            crawler=self._crawler,
        )
        agent.addresses = await self._checked_addresses(request)
        with wrap_twisted_exceptions():
            return await agent.download_request(request).asFuture(asyncio.get_running_loop())

    async def _checked_addresses(self, request: Request) -> list[str]:
        name, _ = name_and_port(request.url)
        guarded = not request.meta.get(MAY_BE_PRIVATE)
        if guarded and is_plainly_private(name):
            raise PrivateAddressError(name)
        if request.meta.get("proxy"):
            return []
        addresses = await self._resolver.addresses(name, self._timeout)
        if guarded and not all(is_public(ip_address(address)) for address in addresses):
            raise PrivateAddressError(name)
        return addresses

    def _check_headers(self, headers: Headers, request: Request) -> None:
        kind = (headers.get(b"Content-Type") or b"").lower()
        if request in self._received and kind.startswith(_MEDIA) and not is_robots(request):
            request.meta[REFUSAL] = "not a document: an image, sound, video or font"
            raise StopDownload(fail=False)

    def _check_bytes(self, data: bytes, request: Request) -> None:
        if (received := self._received.get(request)) is None:
            return
        received[0] += 1
        received[1] += len(data)
        if received[0] > _MOST_PIECES:
            raise StopDownload(fail=True)
        if received[1] > ROBOTS_BYTES and is_robots(request):
            raise StopDownload(fail=False)

    def _abort(self) -> None:
        while self._tasks:
            self._tasks.pop().cancel()

    async def close(self) -> None:
        self._resolver.close()
        await super().close()


class _PinnedAgent(_ScrapyAgent):
    addresses: list[str]

    def _get_agent(self, request: Request, timeout: float) -> Agent:
        agent = super()._get_agent(request, timeout)
        if self.addresses:
            # A second look-up could give another answer than the one that was checked.
            factory = agent._endpointFactory
            factory._reactor = _PinnedReactor(factory._reactor, self.addresses)
        return agent


@implementer(IReactorPluggableNameResolver)
class _PinnedReactor:
    """The reactor, but every name resolves to the given addresses."""

    def __init__(self, reactor: Any, addresses: list[str]) -> None:
        self._reactor, self._addresses = reactor, addresses
        self.nameResolver = self

    def __getattr__(self, name: str) -> Any:
        return getattr(self._reactor, name)

    def resolveHostName(self, receiver: Any, hostName: str, portNumber: int = 0) -> None:
        for address in self._addresses:
            kind = IPv6Address if ":" in address else IPv4Address
            receiver.addressResolved(kind("TCP", address, portNumber))
        receiver.resolutionComplete()
