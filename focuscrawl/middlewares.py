"""The downloader middleware that has each page and its links scored."""

import time
from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response

from focuscrawl.analysis.page import Analysis
from focuscrawl.analysis.pool import AnalysisPool
from focuscrawl.download.failures import classify
from focuscrawl.engine.tasks import FetchResult
from focuscrawl.items import scrapy_response
from focuscrawl.job.pages import StoredResponse
from focuscrawl.meta import ARCHIVED, HAS_COOKIES, LEASE, PAGE, RECORD, REFUSAL, VERDICT, is_robots
from focuscrawl.records import FetchResponse, Verdict
from focuscrawl.scheduler import FocusScheduler

_NO_DOCUMENT = (204, 205)


class RelevanceMiddleware:
    """Has each response analysed in another process, and reports it to the scheduler.

    A response goes on to the spider only once the job has stored it, with `focus_verdict` in its
    request's meta, and `focus_record` if it is relevant. Its place must be below 590, where
    bodies are decompressed.
    """

    def __init__(self, crawler: Crawler) -> None:
        self._scheduler = FocusScheduler.from_crawler(crawler)
        self._settings = crawler.settings
        self._pool: AnalysisPool | None = None
        crawler.signals.connect(self._open, signals.spider_opened)
        crawler.signals.connect(self._close, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _open(self) -> None:
        plan = self._scheduler.plan
        self._pool = AnalysisPool(
            (plan.topic, plan.focus, plan.limits),
            self._settings.getint("FOCUS_ANALYSTS"),
            self._settings.getfloat("FOCUS_ANALYSIS_TIMEOUT"),
            self._scheduler.fail,
        )

    async def _close(self) -> None:
        if self._pool:
            await self._pool.close()

    def process_request(self, request: Request) -> Response | None:
        archived = request.meta.get(ARCHIVED)
        return scrapy_response(archived.response, request) if archived else None

    async def process_response(self, request: Request, response: Response) -> Response:
        lease = request.meta.get(LEASE)
        if lease is None or not self._scheduler.end_download(lease):
            return response
        finished_at = time.time()
        headers = _plain_headers(response)
        analysis: Analysis | str | None = None
        if lease.entry and 200 <= response.status < 300 and response.status not in _NO_DOCUMENT:
            assert self._pool
            analysis = request.meta.get(REFUSAL) or await self._pool.analyse(
                StoredResponse(lease.url, response.body, headers, response.status)
            )
        latency = request.meta.get("download_latency", 0.0)
        body = response.body if is_robots(request) else b""
        has_cookies = request.meta.get(HAS_COOKIES, False)
        fetched = FetchResponse(response.status, headers, latency, body, has_cookies)
        result = FetchResult(lease, fetched, finished_at, analysis, request.meta.get(ARCHIVED))
        if page := await self._scheduler.report(result):
            request.meta[VERDICT] = Verdict(page.score, page.exported)
            request.meta[RECORD], request.meta[PAGE] = page.record, page
        return response

    async def process_exception(self, request: Request, exception: Exception) -> None:
        await report_failure(self._scheduler, request, exception)


async def report_failure(
    scheduler: FocusScheduler, request: Request, exception: BaseException
) -> None:
    lease = request.meta.get(LEASE)
    if lease is not None and scheduler.end_download(lease):
        meta = request.meta
        failure = classify(exception, bool(meta.get("proxy")), "download_latency" in meta)
        await scheduler.report(FetchResult(lease, failure, time.time()))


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
