"""The loop between Scrapy and the helm: results go in, requests come out."""

import asyncio
import logging
import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from scrapy import Request, signals
from scrapy.crawler import Crawler

from focuscrawl.crawl.analysts import Analysts
from focuscrawl.crawl.meta import LEASE, MAY_BE_PRIVATE, abort_downloads, run_ended, turn_taken
from focuscrawl.errors import FocusCrawlError
from focuscrawl.job.corpus import get_pages
from focuscrawl.job.database import DatabaseAwayError
from focuscrawl.job.leases import Lease
from focuscrawl.steering import stops
from focuscrawl.steering.helm import Helm, Turn
from focuscrawl.steering.results import Find, Order, Result
from focuscrawl.steering.stops import Stop
from focuscrawl.urls import name_and_port

logger = logging.getLogger(__name__)
T = TypeVar("T")
Stored = tuple[Find | None, dict[str, Any] | None]

_STALLED_SECONDS = 1.0
# When the crawl stops, downloads get this long before they are given back.
_GRACE_SECONDS = 1.5
_RECONNECT_SECONDS = 1.0
# With this much in flight, results are left to gather: a turn has a fixed cost.
_BUSY_LEASES = 16
_BATCHING_SECONDS_A_LEASE = 0.0008


class Run:
    def __init__(
        self, crawler: Crawler, helm: Helm, make_request: Callable[..., Request], records: bool
    ) -> None:
        self.helm = helm
        self.stop: Stop | None = None
        self._crawler, self._make_request, self._wants_records = crawler, make_request, records
        self._options = helm.plan.options
        self._seed_endpoints = {name_and_port(url) for url in helm.job.seeds().values()}
        self._seed_endpoints |= {name_and_port(url) for url in helm.plan.seeds}
        # SQLite answers faster than a thread could be handed the question.
        self._thread = ThreadPoolExecutor(1, "job") if helm.job.database.shared else None
        self._held: set[int] = set()
        self._downloading: dict[int, float] = {}
        self._results: list[tuple[Result, asyncio.Future[Stored]]] = []
        self._news = asyncio.Event()
        self._broken = False
        self._tasks: list[asyncio.Task[None]] = []
        crawler.signals.connect(self._close, signals.spider_closed)

    def start(self) -> None:
        settings = self._crawler.settings
        self.analysts = Analysts(
            self.helm.plan,
            max(settings.getint("FOCUS_ANALYSTS"), 1),
            settings.getfloat("FOCUS_ANALYSIS_TIMEOUT"),
            self._fail,
        )
        self._tasks.append(asyncio.create_task(self._loop()))

    def downloaded(self, lease: Lease) -> bool:
        """Note that a download has ended. True the first time: its result is then owed."""
        return self._downloading.pop(lease.id, None) is not None

    async def report(self, result: Result) -> Stored:
        """Returns when the result is stored, with the page's record if it is relevant."""
        if self._broken:
            return None, None
        future: asyncio.Future[Stored] = asyncio.get_running_loop().create_future()
        self._results.append((result, future))
        self._news.set()
        return await future

    async def _loop(self) -> None:
        engine = self._crawler.engine
        while not engine.running:
            await asyncio.sleep(0.005)
        if self.stop:  # It came before the engine could be closed.
            self._close_spider(self.stop)
        max_time = self._options.max_time
        deadline = time.monotonic() + (math.inf if max_time is None else max_time)
        try:
            while not self._broken:
                if time.monotonic() >= deadline:
                    self._begin_stop(stops.MAX_TIME)
                elif not engine.running:
                    self._begin_stop(stops.INTERRUPTED)
                turn = await self._take_turn()
                if turn.stop:
                    self._begin_stop(turn.stop)
                if len(self._held) > _BUSY_LEASES:
                    await asyncio.sleep(min(len(self._held) * _BATCHING_SECONDS_A_LEASE, 0.1))
                pause = turn.pause if self.stop else min(turn.pause, deadline - time.monotonic())
                with suppress(TimeoutError):
                    async with asyncio.timeout(min(max(pause, 0.001), 0.25)):
                        await self._news.wait()
        except Exception as error:
            self._fail(error)

    async def _take_turn(self) -> Turn:
        self._news.clear()
        batch = list(self._results)
        if self._options.repeatable is not None and not self.stop:
            batch = batch if len(batch) == len(self._held) else []
            batch.sort(key=lambda pair: pair[0].lease.id)
        overdue = time.monotonic() - _STALLED_SECONDS
        stalled = sum(started < overdue for started in self._downloading.values())
        results = [result for result, _ in batch]
        turn = await self.call(lambda: self.helm.turn(results, stalled, bool(self.stop)))
        wanted = [find.page_id for find in turn.finds.values() if find.exported]
        records = await self.call(lambda: self._records(wanted)) if self._wants_records else {}
        del self._results[: len(batch)]
        for result, future in batch:
            self._held.discard(result.lease.id)
            find = turn.finds.get(result.lease.id)
            if not future.done():
                future.set_result((find, records.get(find.page_id) if find else None))
        for order in turn.orders if not self.stop else ():
            self._send(order)
        self._crawler.signals.send_catch_log(turn_taken, turn=turn)
        return turn

    def _records(self, page_ids: list[int]) -> dict[int, dict[str, Any]]:
        pages = get_pages(self.helm.job, page_ids) if page_ids else []
        return {page.id: page.record() for page in pages}

    def _send(self, order: Order) -> None:
        lease = order.lease
        self._held.add(lease.id)
        self._downloading[lease.id] = time.monotonic()
        trusted = self._options.allow_private or name_and_port(lease.url) in self._seed_endpoints
        meta = {
            LEASE: lease,
            MAY_BE_PRIVATE: trusted,
            "verbatim_url": True,
            # The frontier has timed the host, so Scrapy needs no queue for it.
            "download_slot": "focus",
        }
        self._crawler.engine.crawl(self._make_request(lease.url, headers=order.headers, meta=meta))

    async def call(self, work: Callable[[], T]) -> T:
        """Do work on the job without blocking the reactor, riding out a database restart."""
        if self._thread is None:
            return work()
        loop = asyncio.get_running_loop()
        lost_at: float | None = None
        while True:
            try:
                if lost_at is not None:
                    await loop.run_in_executor(self._thread, self.helm.recover, set(self._held))
                return await loop.run_in_executor(self._thread, work)
            except DatabaseAwayError as error:
                if lost_at is None:
                    lost_at = time.monotonic()
                    logger.warning("%s Waiting for it to come back.", error)
                waited = time.monotonic() - lost_at
                if waited > self.helm.plan.policy.network_wait or not self._crawler.crawling:
                    raise
                await asyncio.sleep(_RECONNECT_SECONDS)

    def _begin_stop(self, stop: Stop) -> None:
        if self.stop is None:
            self.stop = stop
            asyncio.get_running_loop().call_later(
                _GRACE_SECONDS, self._crawler.signals.send_catch_log, abort_downloads
            )
            if self._crawler.engine.running:
                self._close_spider(stop)

    def _close_spider(self, stop: Stop) -> None:
        closing = self._crawler.engine.close_spider_async(reason=stop.reason)
        self._tasks.append(asyncio.create_task(closing))

    def _fail(self, error: Exception) -> None:
        """Store nothing more. The job is as its last turn left it, and the next run goes on."""
        if not isinstance(error, FocusCrawlError):
            logger.error("The crawl met a fault in focuscrawl itself.", exc_info=error)
        stop = Stop("error", str(error) or type(error).__name__, failed=True)
        self._broken = True
        self._begin_stop(stop)
        self.stop = stop
        for _, future in self._results:
            if not future.done():
                future.set_result((None, None))

    async def _close(self, reason: str) -> None:
        other = Stop(reason, f"Scrapy closed the spider ({reason})")
        self.stop = self.stop or (stops.INTERRUPTED if reason == "shutdown" else other)
        for task in self._tasks[:1]:
            task.cancel()
            await self.analysts.close()
        try:
            if not self._broken:
                stop = self.stop
                await self.call(lambda: self.helm.finish(stop))
        except Exception as error:
            self._fail(error)
        await self._crawler.signals.send_catch_log_async(run_ended)
        self.helm.job.close()
        if self._thread:
            self._thread.shutdown()


def run_of(crawler: Crawler) -> Run:
    run: Run = crawler.spider.run  # type: ignore[union-attr]
    return run
