"""One page in the browser, from the response already fetched to the document its scripts make."""

import asyncio
from contextlib import suppress
from importlib.resources import files
from typing import Any

from playwright.async_api import BrowserContext, Error, Page, Route
from scrapy.http import HtmlResponse, Response

from focuscrawl.analysis.timeouts import awake_timeout
from focuscrawl.download.failures import TOO_LARGE, FetchError
from focuscrawl.render.resources import PageResources
from focuscrawl.urls import key_of, resolve

_SNAPSHOT = files(__package__).joinpath("snapshot.js").read_text(encoding="utf-8")
_POLL_SECONDS = 0.05
_QUIET_POLLS = 2
_RESTLESS_POLLS = 30  # for a page that stays empty, or never stops changing
_SKIPPED_SECONDS = 5  # of the page's clock, so that its timers need not be waited for
_EMPTY_CHARACTERS = 150
_FETCHED_KINDS = ("script", "xhr", "fetch")
_BROWSER_HEADERS = (
    "user-agent",
    "referer",
    "cookie",
    "host",
    "accept-encoding",
    "content-length",
    "sec-",
)
# The body is handed over whole and decoded.
_DROPPED_HEADERS = (
    b"content-length",
    b"content-encoding",
    b"transfer-encoding",
    b"refresh",
)


class Tab:
    """Answers every request of a fresh browser context, and waits until its page has settled."""

    def __init__(self, response: Response, resources: PageResources) -> None:
        self._response, self._resources = response, resources
        self._loads = self._answered = 0
        self._unanswered: set[str] = set()
        self._pending: set[asyncio.Task[Any]] = set()
        self._moved_to: str | None = None
        self._page: Page | None = None
        self._is_closed = self._has_shown_text = False

    async def render(self, context: BrowserContext, seconds: float, most_bytes: int) -> Response:
        """The document, or a script's redirect. Loading may take two thirds of `seconds`."""
        try:
            await context.add_init_script(_SNAPSHOT)
            await context.route("**/*", self._answer)
            await context.clock.install()
            page = self._page = await context.new_page()
            await self._watch_requests(page)
            await page.goto(self._response.url, wait_until="commit", timeout=0)
            try:
                async with awake_timeout(seconds * 2 / 3):
                    await self._settle(page)
            except TimeoutError:
                if self._pending:
                    self._resources.note_timeout()
            if self._moved_to:
                return Response(self._response.url, 302, {"Location": self._moved_to})
            html = await page.evaluate("most => __focuscrawl.html(most)", most_bytes)
        finally:
            self._is_closed = True
            for task in self._pending:
                task.cancel()
        body = f"<!doctype html>{html}".encode()
        if len(body) > most_bytes:
            raise FetchError(TOO_LARGE)
        # The validators are the shell's: it can stay the same while the page changes.
        headers = self._headers(self._response, b"etag", b"last-modified", b"set-cookie")
        headers["Content-Type"] = "text/html; charset=utf-8"
        return HtmlResponse(self._response.url, self._response.status, headers, body)

    async def _watch_requests(self, page: Page) -> None:
        """The page reports a request at once, while a busy browser is slow to hand it over."""
        session, unanswered = await page.context.new_cdp_session(page), self._unanswered
        session.on("Network.requestWillBeSent", lambda event: unanswered.add(event["requestId"]))
        for name in ("Network.responseReceived", "Network.loadingFailed"):
            session.on(name, lambda event: unanswered.discard(event["requestId"]))
        await session.send("Network.enable")

    async def _settle(self, page: Page) -> None:
        """Until no request is open, the timers have run and the document has stopped changing."""
        before, quiet, idle, skipped = None, 0, 0, 0
        while not self._moved_to:
            answered = self._answered
            await asyncio.sleep(_POLL_SECONDS)
            try:
                changes, is_loading, length = await page.evaluate("__focuscrawl.state()")
            except Error as error:
                if "context was destroyed" not in error.message:  # as by a reload
                    raise
                continue
            idle = 0 if is_loading or self._pending or answered != self._answered else idle + 1
            quiet = quiet + 1 if idle and changes == before and not self._unanswered else 0
            before = changes
            if not idle or (self._unanswered and idle < _RESTLESS_POLLS):
                continue
            if skipped < _SKIPPED_SECONDS:
                self._has_shown_text = skipped > 0 and length > _EMPTY_CHARACTERS
                skipped, quiet = skipped + 1, 0
                with suppress(Error):  # thrown by one of the page's timers
                    await page.clock.fast_forward(1000)
            elif idle >= _RESTLESS_POLLS or (quiet >= _QUIET_POLLS and length > _EMPTY_CHARACTERS):
                return

    async def _answer(self, route: Route) -> None:
        request = route.request
        with suppress(Error):  # The page may have gone meanwhile.
            if request.resource_type == "stylesheet":
                # Styles change no text, but some applications wait for them.
                await route.fulfill(content_type="text/css", body="")
            elif response := await self._response_for(route):
                headers = self._headers(response)
                await route.fulfill(status=response.status, headers=headers, body=response.body)
            else:
                await route.abort("aborted")

    async def _response_for(self, route: Route) -> Response | None:
        request, url = route.request, resolve(route.request.url)
        if url is None or self._is_closed or not self._page:
            return None
        if request.is_navigation_request():
            if request.frame is not self._page.main_frame:
                return None
            self._loads += 1
            is_elsewhere = key_of(url.partition("#")[0]) != key_of(
                self._response.url.partition("#")[0]
            )
            # A page that leaves after showing its text for a while is still that page.
            if (
                self._loads > 1
                and is_elsewhere
                and request.method == "GET"
                and not self._has_shown_text
            ):
                self._moved_to = url
            return self._response if self._loads == 1 else None
        if request.resource_type not in _FETCHED_KINDS or request.method not in ("GET", "POST"):
            return None
        headers = {k: v for k, v in request.headers.items() if not k.startswith(_BROWSER_HEADERS)}
        body, is_script = request.post_data_buffer or b"", request.resource_type == "script"
        task = asyncio.create_task(
            self._resources.fetch(url, request.method, headers, body, is_script)
        )
        self._pending.add(task)
        await asyncio.wait([task])
        self._pending.discard(task)
        response = None if task.cancelled() else task.result()
        self._answered += response is not None
        return response if response and not 300 <= response.status < 400 else None

    @staticmethod
    def _headers(response: Response, *dropped: bytes) -> dict[str, str]:
        return {
            name.decode("latin-1"): (b"\n" if name == b"Set-Cookie" else b", ")
            .join(values)
            .decode(errors="replace")
            for name, values in response.headers.items()
            if name.lower() not in (*_DROPPED_HEADERS, *dropped)
        }
