"""Bounds on the connections that are kept open, and on the headers that they may carry."""

from typing import Any

from scrapy.core.downloader.handlers import http11
from twisted.web.client import HTTPConnectionPool

_IDLE_CONNECTIONS = 256
_HEADER_BYTES = 256 * 1024


class _Parser(http11._LenientHTTPClientParser):
    """Twisted refuses a line of 16 KiB, which real sites send, yet takes any number of lines."""

    MAX_LENGTH = _HEADER_BYTES
    _received = 0

    def lineReceived(self, line: bytes) -> None:
        self._received += len(line) + 1
        if self._received > _HEADER_BYTES:
            raise ValueError("the response's headers are too long")
        super().lineReceived(line)


class _Protocol(http11._LenientHTTP11ClientProtocol):
    def request(self, request: Any) -> Any:
        response = super().request(request)
        # As Scrapy does it: Twisted has no other way to choose the parser.
        self._parser.__class__ = _Parser  # type: ignore[assignment]
        return response


class _Factory(http11._LenientHTTP11ClientFactory):
    def buildProtocol(self, addr: Any) -> _Protocol:
        return _Protocol(self._quiescentCallback)


class BoundedPool(HTTPConnectionPool):
    """Twisted keeps an idle connection to every host for minutes, until sockets run out."""

    _factory = _Factory

    def _putConnection(self, key: Any, connection: Any) -> None:
        super()._putConnection(key, connection)
        if key in self._connections:
            self._connections[key] = self._connections.pop(key)
        while len(self._timeouts) > _IDLE_CONNECTIONS or len(self._connections) > _IDLE_CONNECTIONS:
            for idle in self._connections.pop(next(iter(self._connections))):
                self._timeouts.pop(idle).cancel()
                idle.transport.loseConnection()
