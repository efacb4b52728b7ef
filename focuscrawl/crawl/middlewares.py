"""The downloader middlewares that hand each response to the job."""

import time
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.httpcompression import HttpCompressionMiddleware
from scrapy.downloadermiddlewares.httpproxy import HttpProxyMiddleware
from scrapy.http import Response

from focuscrawl.crawl.failures import classify
from focuscrawl.crawl.meta import LEASE, RECORD, REFUSAL, VERDICT, is_robots
from focuscrawl.crawl.run import Run, run_of
from focuscrawl.job.pages import StoredResponse
from focuscrawl.records import Verdict
from focuscrawl.steering.analysis import Analysis
from focuscrawl.steering.results import Answer, Result
from focuscrawl.urls import host_of

_NO_DOCUMENT = (204, 205)
_CACHED_HOSTS = 10_000


class RelevanceMiddleware:
    """Judges each page, and passes a response on only when the job has stored it.

    It sets `focus_verdict` in the request's meta, and `focus_record` for a relevant page.
    It must come below 590, where bodies are decompressed.
    """

    def __init__(self, run: Run) -> None:
        self._run = run

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(run_of(crawler))

    async def process_response(self, request: Request, response: Response) -> Response:
        lease = request.meta.get(LEASE)
        if lease is None or not self._run.downloaded(lease):
            return response
        finished_at = time.time()
        headers = _plain_headers(response)
        analysis: Analysis | str | None = None
        if lease.entry and 200 <= response.status < 300 and response.status not in _NO_DOCUMENT:
            analysis = request.meta.get(REFUSAL) or await self._run.analysts.analyse(
                StoredResponse(lease.url, response.body, headers, response.status)
            )
        latency = request.meta.get("download_latency", 0.0)
        body = response.body if is_robots(request) else b""
        answer = Answer(response.status, headers, latency, body, analysis)
        find, record = await self._run.report(Result(lease, answer, finished_at))
        if find:
            request.meta[VERDICT] = Verdict(find.score, find.exported)
            request.meta[RECORD] = record
        return response

    async def process_exception(self, request: Request, exception: Exception) -> None:
        await report_failure(self._run, request, exception)


async def report_failure(run: Run, request: Request, exception: BaseException) -> None:
    lease = request.meta.get(LEASE)
    if lease is not None and run.downloaded(lease):
        failure = classify(
            exception, bool(request.meta.get("proxy")), "download_latency" in request.meta
        )
        await run.report(Result(lease, failure, time.time()))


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


def _plain_headers(response: Response) -> dict[str, str]:
    return {
        name.decode("latin-1").lower(): _text(b"\n".join(values))
        for name, values in response.headers.items()
        if values and name != b"Set-Cookie"
    }


def _text(value: bytes) -> str:
    try:
        return value.decode()
    except UnicodeDecodeError:
        # Escaped as in a URL, so that a Location in a legacy charset is sent back as it came.
        return "".join(chr(byte) if byte < 128 else f"%{byte:02X}" for byte in value)
