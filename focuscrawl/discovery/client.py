"""Asking a search engine for JSON: one request at a time, bounded in size and time."""

import json
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from http.client import HTTPException
from threading import Thread
from typing import Any
from urllib.parse import urlencode

from focuscrawl import __version__
from focuscrawl.errors import FocusCrawlError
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
        # Built by hand, so that it follows no redirect and knows no other scheme.
        self._opener = urllib.request.OpenerDirector()
        self._opener.add_handler(urllib.request.ProxyHandler())
        self._opener.add_handler(urllib.request.HTTPHandler())
        self._opener.add_handler(urllib.request.HTTPSHandler())
        self._opener.add_handler(urllib.request.UnknownHandler())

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
        # A socket's timeout starts again with each byte; only a thread bounds the whole request.
        outcome: Future[Reply] = Future()
        Thread(target=self._download, args=(url, outcome), daemon=True).start()
        try:
            return outcome.result(self._timeout)
        except TimeoutError:
            raise EngineError(f"no full answer within {self._timeout:g} seconds.") from None
        except (OSError, HTTPException, ValueError) as error:
            cause = error.reason if isinstance(error, urllib.error.URLError) else error
            raise EngineError(
                f"cannot reach it ({cause}). Check the address and your proxy settings."
            ) from error
        finally:
            self._answered_at[name] = time.monotonic()

    def _download(self, url: str, outcome: Future[Reply]) -> None:
        headers = {"User-Agent": self._agent, "Accept": "application/json"}
        try:
            request = urllib.request.Request(url, headers=headers)
            with self._opener.open(request, timeout=self._timeout) as response:
                body = response.read(MAX_REPLY_BYTES + 1)
            if len(body) > MAX_REPLY_BYTES:
                raise EngineError(f"its reply is larger than {MAX_REPLY_BYTES >> 20} MiB.")
            wait = _seconds(response.headers.get("Retry-After", ""))
            location = response.headers.get("Location", "")
            outcome.set_result(Reply(response.status, _json_object(body), wait, location))
        except Exception as error:
            outcome.set_exception(error)


def _json_object(body: bytes) -> dict[str, Any] | None:
    try:
        data = json.loads(body)
    except (ValueError, RecursionError):
        return None
    return data if isinstance(data, dict) else None


def _seconds(retry_after: str) -> float:
    if retry_after.strip().isdecimal():
        return float(retry_after)
    moment = parsedate_tz(retry_after)
    try:
        return max(mktime_tz(moment) - time.time(), 0.0) if moment else 0.0
    except (ValueError, OverflowError):
        return 0.0
