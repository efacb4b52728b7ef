"""Asking a search engine for JSON, one request at a time, with the crawl's HTTP client."""

import asyncio
import json
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from focuscrawl import __version__
from focuscrawl.errors import FocusCrawlError
from focuscrawl.politeness.hosts import retry_after
from focuscrawl.urls import name_and_port, resolve

MAX_REPLY_BYTES = 4 * 1024 * 1024
MAX_WAIT = 60.0
TIMEOUT = 30.0
TRIES = 4
_MAX_REDIRECTS = 3
_REDIRECTS = (301, 302, 303, 307, 308)
_BUSY = (429, 502, 503, 504)


class EngineError(FocusCrawlError):
    """One engine cannot be used; the others still may."""


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    data: dict[str, Any] | None  # None unless the body is a JSON object
    retry_after: float = 0.0
    location: str = ""


class Client:
    def __init__(
        self,
        contact: str | None = None,
        delay: float = 1.0,
        timeout: float = TIMEOUT,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        if contact and not (contact.isascii() and contact.isprintable()):
            raise FocusCrawlError("--contact takes an e-mail address or a URL, in plain ASCII.")
        self._agent = f"focuscrawl/{__version__}" + (f" (+{contact})" if contact else "")
        self._delay, self._timeout, self._sleep = delay, timeout, sleep
        self._answered_at: dict[str, float] = {}

    def get(
        self,
        url: str,
        parameters: Mapping[str, object],
        is_busy: Callable[[Reply], bool] = lambda reply: False,
    ) -> Reply:
        """Wait and ask again while the engine is busy. After the last try, give its reply."""
        url = f"{resolve(url)}?{urlencode(parameters)}"
        for attempt in range(1, TRIES):
            reply = self._follow(url)
            if reply.status not in _BUSY and not is_busy(reply):
                return reply
            if reply.retry_after > MAX_WAIT:
                raise EngineError(
                    f"it asks for a wait of {reply.retry_after:.0f} seconds. Try again after that."
                )
            self._sleep(max(reply.retry_after, 2.0**attempt))
        return self._follow(url)

    def _follow(self, url: str) -> Reply:
        for _ in range(_MAX_REDIRECTS + 1):
            reply = self._ask(url)
            target = resolve(reply.location, url) if reply.status in _REDIRECTS else None
            if target is None:
                return reply
            (name, port), (new_name, new_port) = name_and_port(url), name_and_port(target)
            # The user chose who hears the topic; a move to https is still that server.
            if new_name != name or new_port not in (port, 443):
                raise EngineError(
                    f"it redirects to {target.partition('?')[0]}. If you trust that, name it."
                )
            url = target
        raise EngineError("it redirects in a loop. Check the address.")

    def _ask(self, url: str) -> Reply:
        name, _ = name_and_port(url)
        if name in self._answered_at:
            wait = self._answered_at[name] + self._delay - time.monotonic()
            if wait > 0:
                self._sleep(wait)
        try:
            with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
                return runner.run(self._download(url))
        finally:
            self._answered_at[name] = time.monotonic()

    async def _download(self, url: str) -> Reply:
        # Here, because they load Scrapy, which `--help` should not wait for.
        from focuscrawl.download.client import get
        from focuscrawl.download.failures import FetchError

        headers = {"User-Agent": self._agent, "Accept": "application/json"}
        try:
            response = await get(url, headers, self._timeout, MAX_REPLY_BYTES)
        except FetchError as error:
            if str(error) == "timeout":
                raise EngineError(f"no full answer within {self._timeout:g} seconds.") from None
            raise EngineError(
                f"cannot reach it ({error}). Check the address and your proxy settings."
            ) from None
        if len(response.body) > MAX_REPLY_BYTES:
            raise EngineError(f"its reply is larger than {MAX_REPLY_BYTES >> 20} MiB.")
        wait, location = retry_after(response, time.time()), response.headers.get("location", "")
        return Reply(response.status, _json_object(response.body), wait, location)


def _json_object(body: bytes) -> dict[str, Any] | None:
    try:
        data = json.loads(body)
    except (ValueError, RecursionError):
        return None
    return data if isinstance(data, dict) else None
