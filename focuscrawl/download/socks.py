"""Connections through a SOCKS proxy, such as Tor or `ssh -D`."""

from base64 import b64decode
from typing import Any
from urllib.parse import unquote, urlsplit

from aiohttp.connector import Connection
from aiohttp_socks import ProxyConnectionError, ProxyConnector, ProxyError, ProxyType

from focuscrawl.download.connections import LenientConnector, SocketBudget
from focuscrawl.download.failures import PROXY_REFUSED, PROXY_UNREACHABLE, FetchError
from focuscrawl.records import Fault, FetchFailure

_REJECTED = FetchFailure(Fault.PROXY, "the proxy does not speak SOCKS, or wants another password")


class SocksConnector(LenientConnector, ProxyConnector):
    """The proxy looks names up, also for socks5://, or DNS would show where the user goes."""

    def __init__(self, budget: SocketBudget, proxy: str, authorization: str | None) -> None:
        """Scrapy moves the proxy's password from its URL to `authorization`."""
        parts = urlsplit(proxy)
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        if authorization:
            user, _, password = (
                b64decode(authorization.split()[-1]).decode("latin-1").partition(":")
            )
        super().__init__(
            budget,
            host=parts.hostname,
            port=parts.port or 1080,
            proxy_type=ProxyType.SOCKS4 if "4" in parts.scheme else ProxyType.SOCKS5,
            username=user,
            password=password,
            rdns=parts.scheme != "socks4",  # which has no place for a name
            keepalive_timeout=60,
        )

    async def connect(self, *arguments: Any, **options: Any) -> Connection:
        try:
            return await super().connect(*arguments, **options)
        except ProxyConnectionError as error:
            raise FetchError(PROXY_UNREACHABLE) from error
        except ProxyError as error:  # It has a code if the proxy tried to reach the site.
            raise FetchError(PROXY_REFUSED if error.error_code else _REJECTED) from error
