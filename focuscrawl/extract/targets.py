"""From an href to a URL that is worth fetching."""

import re
from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import quote

from focuscrawl.urls import origin_of, resolve, route_in

_UNREADABLE = frozenset(
    # Images
    "ai avif bmp cr2 eps gif heic ico jfif jp2 jpe jpeg jpg pbm pcx pgm pict png ppm psd rgb svg "  # noqa: SIM905
    "svgz tga tif tiff webp xbm xcf xpm "
    # Archives and programs
    "7z apk arj bin bz2 cab class deb dll dmg exe gz hqx img ipa iso jar lha lzh lzma msi pkg rar "
    "rpm shar sit tar taz tbz tbz2 tgz torrent txz uu war whl xz z zip zst "
    # Sound and video
    "3gp aac aif aifc aiff asf au avi flac flv m3u m3u8 m4a m4v mid midi mkv mov mp2 mp3 mp4 mpe "
    "mpeg mpg oga ogg ogv opus qt ra ram rm snd swf wav webm wma wmv wrl "
    # Scripts, styles and fonts
    "css eot js mjs otf ttf wasm woff woff2 "
    # Office, print and data files
    "azw3 chm csv djvu doc docm docx dvi dwg epub ics json kmz mobi odg odp ods odt parquet pps "
    "ppsx ppt pptx ps rtf sqlite tsv vcf wpd xls xlsm xlsx".split()
)
# /wiki/Node.js is an article; /wiki/File:Fox.jpg and /wiki/images/fox.jpg are pictures.
_WIKI_TITLE = re.compile(r"/wiki/[^/:%]+(?:%(?!3A)[^/:%]*)*$", re.IGNORECASE)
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
        """The URL of any kind of file, or "" if it is malformed, too long or not http(s)."""
        return self._resolve(href)[0]

    def page(self, href: str) -> str:
        """The same, but "" too for a place in this page or a file that cannot be read."""
        url, readable = self._resolve(href)
        return url if readable else ""

    def _resolve(self, href: str) -> tuple[str, bool]:
        href = href.strip()
        if "#" in href:
            href, _, fragment = href.partition("#")
            href = href.strip() + (route_in(fragment) if self.keeps_routes else "")
        if not href or len(href) > self._max_length:
            return "", False
        if plain := _PLAIN.fullmatch(href):
            url = href if plain["origin"] else self._origin + href
            if (plain["origin"] or self._origin) and len(url) <= self._max_length:
                return url, not ("." in plain["path"] and is_unreadable_file(url))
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
        found = _cached_target(href, base) if small else _target(href, base)
        return found if len(found[0]) <= self._max_length else ("", False)


def _target(href: str, base: str) -> tuple[str, bool]:
    url = resolve(href, base) or ""
    return url, bool(url) and not is_unreadable_file(url)


_cached_target = lru_cache(maxsize=30_000)(_target)


def is_unreadable_file(url: str) -> bool:
    """Whether a resolved URL plainly names an image, archive or other file that we cannot read."""
    path = "/" + url.partition("#")[0].partition("?")[0].split("/", 3)[3].partition(";")[0]
    _, dot, extension = path.rpartition(".")
    return bool(dot) and extension.lower() in _UNREADABLE and not _WIKI_TITLE.search(path)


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
