"""aiohttp's connections, bounded in number and made to accept the responses that curl does."""

import asyncio
import re
import sys
from typing import Any
from weakref import WeakSet

from aiohttp import TCPConnector
from aiohttp.connector import Connection

from focuscrawl.download.failures import CONNECTION_LOST, FetchError
from focuscrawl.records import Fault, FetchFailure

HEADER_BYTES = 256 * 1024
_HEADERS_TOO_LARGE = FetchFailure(Fault.RESPONSE, "response headers too large (over 256 KiB)")
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_FIELD = re.compile(rb"\n([\w!#$%&'*+.^`|~-]+)[ \t]*:([^\r\n\0]*)")
_STATUS = re.compile(rb"\s*HTTP/(1\.0)?\S*\s+(\d{3})")


class SocketBudget:
    """Keeps connections, busy and idle, well under the process's limit on open files."""

    def __init__(self) -> None:
        spare = 4096
        if sys.platform != "win32":
            import resource

            limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
            spare = spare if limit == resource.RLIM_INFINITY else max(limit - 64, 4)
        self.busy = asyncio.Semaphore(spare // 2)
        self._most_idle = min(spare // 4, 256)
        self._idle: dict[asyncio.Transport, None] = {}

    def track(self, connection: Connection, transport: asyncio.Transport) -> None:
        self._idle.pop(transport, None)
        connection.add_callback(lambda: self._release(transport))

    def _release(self, transport: asyncio.Transport) -> None:
        self._idle[transport] = None
        if len(self._idle) > self._most_idle:
            del self._idle[oldest := next(iter(self._idle))]
            if not oldest.is_closing():
                oldest.abort()


class LenientConnector(TCPConnector):
    def __init__(self, budget: SocketBudget, **options: Any) -> None:
        super().__init__(limit=0, **options)
        self._budget, self._used = budget, WeakSet[asyncio.Transport]()

    async def connect(self, *arguments: Any, **options: Any) -> Connection:
        connection = await super().connect(*arguments, **options)
        if transport := connection.transport:
            transport.set_protocol(_HeadRepairer(connection.protocol, transport in self._used))
            self._used.add(transport)
            self._budget.track(connection, transport)
        return connection


class _HeadRepairer(asyncio.Protocol):
    """Stands before aiohttp's strict parser for one response, and hands it a well-formed head."""

    def __init__(self, parser: Any, reused: bool) -> None:
        self._parser, self._may_be_stale = parser, reused
        self._head: bytearray | None = bytearray()
        self._allowance = HEADER_BYTES
        self._body_left: int | None = None

    def data_received(self, data: bytes) -> None:
        self._may_be_stale = False
        while self._head is not None:
            searched = max(len(self._head) - 2, 0)
            self._head += data
            end = _END_OF_HEAD.search(self._head, searched)
            if (end.end() if end else len(self._head)) > self._allowance:
                self._parser.set_exception(FetchError(_HEADERS_TOO_LARGE))
                self._parser.abort()
                return
            if not end:
                return
            head, data = bytes(self._head[: end.start()]), bytes(self._head[end.end() :])
            self._allowance -= end.end()
            head, status, self._body_left = repair_head(head)
            self._head = bytearray() if 100 <= status < 200 else None
            if self._head is None:
                self._parser.data_received(head)
        if self._body_left is not None:
            if len(data) > self._body_left:
                self._parser.force_close()  # The excess would be read as the next response.
                data = data[: self._body_left]
            self._body_left -= len(data)
        if data:
            self._parser.data_received(data)

    def connection_lost(self, error: Exception | None) -> None:
        if self._head is not None and not self._may_be_stale:
            # aiohttp would ask again at once, which is polite only if the connection had expired.
            self._parser.set_exception(FetchError(CONNECTION_LOST))
        self._parser.connection_lost(error)


def repair_head(head: bytes) -> tuple[bytes, int, int | None]:
    """The head without malformed fields and with one framing; its status; the body's length."""
    start = _STATUS.match(head)
    if start is None:
        return b"not HTTP\r\n\r\n", 0, 0
    lines = [b"HTTP/%s %s" % (start[1] or b"1.1", start[2])]
    status, chunked = int(start[2]), False
    lengths: list[int] = []
    for name, value in _FIELD.findall(re.sub(rb"\r?\n[ \t]+", b" ", head)):
        if name.lower() == b"content-length":
            lengths += map(int, re.findall(rb"(?<![\d-])\d{1,18}", value))
        elif name.lower() == b"transfer-encoding":
            chunked |= b"chunked" in value.lower()
        else:
            lines.append(b"%s:%s" % (name, value))
    length = 0 if status in (204, 304) else None if chunked else max(lengths, default=None)
    if length is not None or chunked:
        lines.append(
            b"Transfer-Encoding: chunked" if length is None else b"Content-Length: %d" % length
        )
    return b"\r\n".join([*lines, b"", b""]), status, length
