"""Rendering the pages that need a browser, and deciding which version to keep."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from playwright.async_api import Browser
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from focuscrawl.analysis.page import Analysis
from focuscrawl.analysis.scripts import EMPTY_WORDS
from focuscrawl.analysis.timeouts import awake_timeout
from focuscrawl.download.failures import CANCELLED, FetchError
from focuscrawl.meta import abort_downloads
from focuscrawl.records import Fault, FetchFailure
from focuscrawl.render.choice import Template, adds_content
from focuscrawl.render.chromium import Chromium
from focuscrawl.render.installation import find_chromium
from focuscrawl.render.resources import PageResources, ResourceCache
from focuscrawl.render.tab import Tab

Analyse = Callable[[Response], Awaitable[Analysis | str]]

_TABS = min(max(os.cpu_count() or 1, 2), 6)
_HUNG = FetchFailure(Fault.BODY, "rendering took too long (FOCUS_RENDER_TIMEOUT)")
_CRASHED = FetchFailure(Fault.BODY, "the browser crashed on it")


class Renderer:
    """Replaces a fetched page with what a browser makes of it, where that gives more.

    The page is not fetched again. Whatever befalls the browser costs at most the page that caused
    it, and one that has text without its scripts keeps that.
    """

    def __init__(self, crawler: Crawler, always: bool) -> None:
        self._crawler, self._always = crawler, always
        self._chromium = Chromium(find_chromium(crawler.settings))
        self._timeout = crawler.settings.getfloat("FOCUS_RENDER_TIMEOUT")
        self._tabs, self._cache = asyncio.Semaphore(_TABS), ResourceCache()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._is_stopping = False
        crawler.signals.connect(self._abort, abort_downloads)

    async def improve(
        self,
        request: Request,
        response: Response,
        plain: Analysis,
        template: Template,
        analyse: Analyse,
    ) -> tuple[Response, Analysis | str | None]:
        """The response to keep, and its analysis. Raises `FetchError` if there is no page."""
        resources = PageResources(self._crawler, request, self._cache)
        is_route = "#" in response.url
        is_shell = is_route or plain.document.word_count <= EMPTY_WORDS
        try:
            rendered = await self._unless_stopped(response, resources)
        except FetchError as error:
            template.learn(helped=False)
            if is_shell or error.failure is CANCELLED:
                raise
            return response, _noted(plain, f"kept without its scripts: {error}")
        if rendered.status != response.status:  # A script has gone elsewhere.
            template.learn(helped=is_shell)
            return (rendered, None) if is_shell else (response, plain)
        analysis = await analyse(rendered)
        if isinstance(analysis, str):
            return response, analysis if is_shell else plain
        helped, words = adds_content(plain, analysis), analysis.document.word_count
        template.learn(helped)
        if (failure := resources.failure) and is_shell and words <= EMPTY_WORDS:
            # What is left is a menu or an error notice, and must not pass for the page.
            is_empty = not (helped or plain.targets)
            if failure.fault is Fault.RESPONSE or is_route or is_empty:
                raise FetchError(failure)
        # A script that hides the text, as a paywall's does, must not cost it.
        is_no_worse = words >= 0.9 * plain.document.word_count
        keeps = is_route or ((helped or self._always) and (is_shell or is_no_worse))
        return (rendered, analysis) if keeps else (response, plain)

    async def _unless_stopped(self, response: Response, resources: PageResources) -> Response:
        if not self._is_stopping:
            self._tasks.add(task := asyncio.create_task(self._render(response, resources)))
            await asyncio.wait([task])
            self._tasks.discard(task)
            if not task.cancelled():
                return task.result()
        raise FetchError(CANCELLED)

    async def _render(self, response: Response, resources: PageResources) -> Response:
        async with self._tabs:
            # Once more if the whole browser was lost, which another page may have caused.
            for _ in range(2):
                browser = await self._chromium.browser()
                try:
                    return await self._render_in(browser, Tab(response, resources))
                except FetchError:
                    raise
                except Exception as error:  # For a lost driver, Playwright raises a bare one.
                    failure = _HUNG if isinstance(error, TimeoutError) else _CRASHED
                    if await self._chromium.has_survived(browser):
                        break
        raise FetchError(failure)

    async def _render_in(self, browser: Browser, tab: Tab) -> Response:
        settings = self._crawler.settings
        async with (
            self._chromium.context(browser, settings["USER_AGENT"]) as context,
            awake_timeout(self._timeout),
        ):
            return await tab.render(context, self._timeout, settings.getint("DOWNLOAD_MAXSIZE"))

    def _abort(self) -> None:
        self._is_stopping = True
        for task in self._tasks:
            task.cancel()

    async def close(self) -> None:
        await self._chromium.close()


def _noted(analysis: Analysis, note: str) -> Analysis:
    document = analysis.document
    return replace(analysis, document=document._replace(page=replace(document.page, note=note)))
