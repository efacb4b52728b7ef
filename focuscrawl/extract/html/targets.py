"""From an href to the URL that it leads to."""

import re
from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import quote

from focuscrawl.urls import origin_of, resolve, route_in

# Most links are written just as a browser would send them, and need no URL parser.
_PLAIN = re.compile(
    r"(?P<origin>https?://(?:(?!xn--)[a-z0-9-]{1,63}\.){1,5}[a-z]{2,20})?"
    r"(?P<path>(?:/[\w~-][\w~.-]*+)++/?|/)",
    re.ASCII,
)
_CACHED_LENGTH = 300
_URL_LIKE = re.compile(
    r"(?:https?://|\.{0,2}/)\S+|[\w/.-]+\.(?:s?html?|php|aspx?|jsp|pdf)(?:[?#]\S*)?"
)
_GOES_TO = re.compile(
    r"""(?:location(?:\.href)?\s*=|window\.open\()\s*(["'])([^"'\s]+)\1(?!\s*\+)"""
)


class LinkResolver:
    """Turns the hrefs of one page into absolute http(s) URLs, as a browser would send them."""

    def __init__(self, base: str, max_length: int, charset: str = "utf-8") -> None:
        self.base = base
        self._origin = origin_of(base) if base else ""
        self._folder = base.partition("?")[0].rpartition("/")[0] + "/" if base else ""
        self._max_length = max_length
        self._charset = charset
        self.keeps_routes = False  # only in a rendered page does "#/guide" lead to another

    def absolute(self, href: str) -> str:
        """The URL, or "" if it is a place in this page, malformed, too long or not http(s)."""
        href = href.strip()
        if "#" in href:
            href, _, fragment = href.partition("#")
            href = href.strip() + (route_in(fragment) if self.keeps_routes else "")
        if not href or len(href) > self._max_length:
            return ""
        if plain := _PLAIN.fullmatch(href):
            url = href if plain["origin"] else self._origin + href
            if (plain["origin"] or self._origin) and len(url) <= self._max_length:
                return url
        if not href.isascii() and "?" in href and not self._charset.startswith(("utf", "x-")):
            href = _in_charset(href, self._charset)
        # The least of the base that matters, so that a site's pages share cache entries.
        if href.startswith(("http://", "https://")):
            base = ""
        elif href[0] == "/":
            base = self._origin
        else:
            base = self.base if href[0] in "?#" or ":" in href else self._folder
        small = len(href) + len(base) < _CACHED_LENGTH
        url = (_cached_resolve(href, base) if small else resolve(href, base)) or ""
        return url if len(url) <= self._max_length else ""


_cached_resolve = lru_cache(maxsize=30_000)(resolve)


def looks_like_url(value: str) -> bool:
    return _URL_LIKE.fullmatch(value[:2048]) is not None


def scripted_target(attributes: Mapping[str, str]) -> str:
    """Where a clickable row, card or button leads, or what a quotation cites."""
    if jump := _GOES_TO.search(attributes.get("onclick", "")[:2048]):
        return jump[2]
    href = attributes.get("data-href") or attributes.get("cite", "")
    return href if looks_like_url(href) else ""


def _in_charset(href: str, charset: str) -> str:
    """Browsers send a query in its page's charset, and old sites count on it."""
    path, _, query = href.partition("?")
    return f"{path}?{quote(query, '%&=+/;:,@?$!*()[]', charset, 'replace')}"
