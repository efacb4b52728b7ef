"""The proxy that the environment names for a URL."""

import re
from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_address, ip_network
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from focuscrawl.errors import FocusCrawlError
from focuscrawl.urls import host_of, name_and_port

_SCHEMES = ("http", "https", "socks", "socks4", "socks4a", "socks5", "socks5h")


class ProxyChooser:
    """Reads `http_proxy`, `https_proxy`, `all_proxy` and `no_proxy`, as curl does.

    It raises for a proxy that cannot be used, as going direct would expose the user.
    """

    def __init__(self) -> None:
        given = getproxies()
        names = {scheme: scheme if scheme in given else "all" for scheme in ("http", "https")}
        self._proxies = {
            scheme: _checked(name, given[name]) for scheme, name in names.items() if name in given
        }
        self._direct_ranges = []
        for entry in re.split(r"[,\s]+", given.get("no", "")):
            with suppress(ValueError):  # a name, which `proxy_bypass` matches
                self._direct_ranges.append(ip_network(re.sub(r"[\[\]]", "", entry), strict=False))
        self._is_direct = lru_cache(10_000)(self._is_exempt)  # as `proxy_bypass` is slow

    def choose(self, url: str) -> str | None:
        proxy = self._proxies.get(url.partition(":")[0])
        return proxy if proxy and not self._is_direct(host_of(url)) else None

    def _is_exempt(self, host: str) -> bool:
        name, _ = name_and_port(f"http://{host}/")
        with suppress(ValueError):
            if any(ip_address(name) in network for network in self._direct_ranges):
                return True
        return bool(proxy_bypass(host) or proxy_bypass(name))


def _checked(name: str, address: str) -> str:
    scheme, _, rest = address.strip().rpartition("://")
    proxy = f"{scheme.lower() or 'http'}://{rest}"
    with suppress(ValueError):
        parts = urlsplit(proxy)
        if parts.scheme in _SCHEMES and parts.hostname and parts.port != 0:
            return proxy
    # The value is not quoted: it may hold a password.
    raise FocusCrawlError(
        f"{name}_proxy (or {name.upper()}_PROXY) names no proxy that can be used, so nothing was"
        " sent. Write it as http://HOST:PORT or socks5h://HOST:PORT."
    )
