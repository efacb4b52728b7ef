"""When a page's canonical link is believed, and which of two copies is preferred."""

import math
import re
from typing import NamedTuple
from urllib.parse import unquote_plus

from focuscrawl.extract.fingerprint import Fingerprint, resemblance
from focuscrawl.ranking.languages import url_hint
from focuscrawl.urls import key_of, resolve, split

_ALIKE = 0.3  # the share of word runs that a version has in common with its article
_EDITED = 0.6
_HOME = re.compile(r"(?:/[a-z]{2}(?:[-_]\w{2,4})?)?(?:/(?:index|default|home)(?:\.\w+)?)?/?", re.I)
_PAGINATION = re.compile(r"[?&/_-](?:page|paged|pg|seite|pagina|part|start|offset)[=/_-]?\d+", re.I)
_PAGE_OR_POST = re.compile(r"[?&]p=\d+")
# A site's front may also be a folder or a script: /blog/, /docs/index.html, /start.php.
_FRONT = re.compile(r"/(?:[^\W\d_]+/|(?:index|default|home|main)\.\w+|\w+\.(?:php|aspx?|jsp|cgi))$")
_VERSION_WORD = re.compile(r"(?:old(?:id)?|rev(?:id|isions?)?|ver|versions?|snapshot|print|amp)\d*")
_WORD = re.compile(r"[^\W_]+")


class PageIdentity(NamedTuple):
    """What decides whether a page is a copy of another."""

    id: int
    seq: float  # its place in the order of fetching; infinite until it is stored
    url: str
    title: str
    language: str
    canonical: str  # the key of the other URL that it names as canonical, if any
    fingerprint: Fingerprint

    @property
    def is_stored(self) -> bool:
        return self.seq < math.inf


def canonical_key(url: str, declared: str) -> str:
    canonical = resolve(declared) if declared and declared != url else None
    return key_of(canonical) if canonical and key_of(canonical) != key_of(url) else ""


def is_home(url: str) -> bool:
    _, _, path, query = split(url)
    return not query and _HOME.fullmatch(path) is not None


def may_be_version(page: PageIdentity) -> bool:
    """Templates often name the home page, or a list's first page, as every page's canonical."""
    if not page.canonical or is_home(page.canonical):
        return False
    urls = key_of(page.url), page.canonical
    patterns = (
        [_PAGINATION, _PAGE_OR_POST] if split(urls[0])[2] == split(urls[1])[2] else [_PAGINATION]
    )
    return all(pattern.findall(urls[0]) == pattern.findall(urls[1]) for pattern in patterns)


def is_edit(old_sketch: bytes, new_sketch: bytes) -> bool:
    """Whether a page has kept most of its text."""
    comparable = bool(old_sketch) and len(old_sketch) == len(new_sketch)
    return comparable and resemblance(old_sketch, new_sketch) >= _EDITED


def shares_text(page: PageIdentity, other: PageIdentity) -> bool:
    one, two = page.fingerprint.sketch, other.fingerprint.sketch
    return bool(one) and len(one) == len(two) and resemblance(one, two) >= _ALIKE


def shares_name(page: PageIdentity, article: PageIdentity) -> bool:
    """A rewritten version says so in its URL, or still has its article's title.

    Any page of a site, or of a section, may have the title of its front too.
    """
    if any(map(_VERSION_WORD.fullmatch, _words(page.url) - _words(article.url))):
        return True
    if "?" not in article.url and _FRONT.search(article.url):
        return False
    folder, path = (split(key_of(one.url))[2] for one in (article, page))
    if path.startswith(f"{folder}/") and not any(map(str.isdigit, path.removeprefix(folder))):
        return False
    title = _words(article.title)
    return bool(title) and title <= _words(page.title)


def is_preferred(page: PageIdentity, other: PageIdentity) -> bool:
    """Of two with one text: the canonical URL, then one that suits the language, then the first."""

    def merit(one: PageIdentity, rival: PageIdentity) -> tuple[bool, int, float]:
        suits = url_hint(one.url, [one.language]) if one.language != "und" else 0
        return rival.canonical == key_of(one.url), suits, -one.seq

    return merit(page, other) > merit(other, page)


def _words(text: str) -> set[str]:
    return set(_WORD.findall(unquote_plus(text).lower()))
