"""A few bytes that tell whether a page says anything its neighbours did not."""

import re
import struct
from collections.abc import Iterable
from itertools import filterfalse
from typing import NamedTuple
from urllib.parse import unquote, unquote_plus
from zlib import crc32

from focuscrawl.politeness.url_shapes import calendar_year, families
from focuscrawl.records import Page
from focuscrawl.urls import split

# After an origin's first so many pages, one routine page in so many is learned from.
ROUTINE_PAGES = 8
SAMPLED_LINKS = 300

_HEAD = struct.Struct("<IIB")
_WORD_SAMPLE = 6
_LINK_SAMPLE = 4
_LINKS_TRIED = 16
_WINDOW = 1200  # characters read at each end of a long text
_NOTICE_LENGTH = 600

_NOT_LETTERS = bytes(code for code in range(128) if not chr(code).isalpha())
_LETTERS_ONLY = bytes.maketrans(_NOT_LETTERS, b" " * len(_NOT_LETTERS))
_PIECE = re.compile(r"[^\W_]+")
_NOTHING_HERE = re.compile(
    r"not (?:be )?found|(?:n.t|not) (?:find|exist)|no (?:results|such|matches)|nothing (?:was )?f"
    r"|nicht gefunden|introuvable|no encontrad|não encontrad|non trovat|bulunamad|δεν? βρέθηκ"
    r"|не найден|یافت نشد|پیدا نشد|غير موجود|不存在|未找到|見つかりません"
)
# Other languages' calendars are recognised too, once their months have come round.
_DATE_NAMES = """
    january february march april may june july august september october november december
    jan feb mar apr jun jul aug sep sept oct nov dec st nd rd th
    monday tuesday wednesday thursday friday saturday sunday mon tue wed thu fri sat sun
    montag dienstag mittwoch donnerstag freitag samstag sonntag
    lundi mardi mercredi jeudi vendredi samedi dimanche
    lunes martes miércoles jueves viernes sábado domingo
    pazartesi salı çarşamba perşembe cuma cumartesi pazar
    δευτέρα τρίτη τετάρτη πέμπτη παρασκευή σάββατο κυριακή
    понедельник вторник среда четверг пятница суббота воскресенье
"""
_DATE_WORDS = frozenset(_DATE_NAMES.encode().split())


class Signature(NamedTuple):
    text: int  # a hash of the text, less any echo of the URL
    wording: int  # a hash of its words, less numbers and the names of days and months
    words: tuple[int, ...]  # a sample that pages with the same words share
    links: tuple[int, ...]  # the same, of links that lead to other kinds of page


def page_signature(page: Page) -> bytes:
    """Empty for a page that is no evidence either way, such as a frameset or a sitemap."""
    text = page.text or page.full_text
    if page.is_listing or not text:
        return b""
    length = len(text)
    if length > 2 * _WINDOW:
        text = f"{text[:_WINDOW]} {text[-_WINDOW:]}"
    whole = _without_echo(f"{page.title}\n{text}".lower(), page.url).encode(errors="replace")
    words = list(filterfalse(_DATE_WORDS.__contains__, whole.translate(_LETTERS_ONLY).split()))
    distinct = set(words)
    middle = 0
    if length > 2 * _WINDOW:
        middle = crc32(page.text[_WINDOW:-_WINDOW][:20_000].encode(errors="replace"))
    sample = _sample(distinct, _WORD_SAMPLE) + _link_sample(page)
    head = _HEAD.pack(
        crc32(whole, middle), crc32(b" ".join(words), middle), min(len(distinct), _WORD_SAMPLE)
    )
    return head + struct.pack(f"<{len(sample)}H", *sample)


def read_signature(data: bytes) -> Signature:
    text, wording, word_count = _HEAD.unpack_from(data)
    sample = struct.unpack_from(f"<{(len(data) - _HEAD.size) // 2}H", data, _HEAD.size)
    return Signature(text, wording, sample[:word_count], sample[word_count:])


def _without_echo(text: str, url: str) -> str:
    if not url:
        return text
    _, _, path, query = split(url.lower())
    for echo in (query if "=" in query else "", path if len(path) > 1 else ""):
        if echo:
            text = text.replace(echo, "").replace(unquote(echo), "")
    if len(text) < _NOTICE_LENGTH and _NOTHING_HERE.search(text):
        # An honest page repeats its URL's words too, so only a notice loses them.
        echoed = set(_PIECE.findall(unquote_plus(f"{path} {query}")))
        words = (word for word in _PIECE.findall(text) if word not in echoed)
        return " ".join(word for word in words if not any(map(str.isdigit, word)))
    return text


def _link_sample(page: Page) -> list[int]:
    """Links to dates and to the page's own family are how a trap goes on, so they are left out."""
    own = families(page.url)[0] if page.url else ""
    urls = [link.url.encode(errors="replace") for link in page.links[:SAMPLED_LINKS]]
    sample: list[int] = []
    for link in sorted(urls, key=crc32)[:_LINKS_TRIED]:
        url = link.decode()
        if _family(url) != own and calendar_year(url) is None and not _refines(url, page.url):
            sample.append(crc32(link) & 0xFFFF)
            if len(sample) == _LINK_SAMPLE:
                break
    return sample


def _family(url: str) -> str:
    """Plain names in one folder are of one family, which spares most links the patterns."""
    folder, _, name = split(url)[2].rpartition("/")
    is_plain = name.replace("_", "").replace("-", "").isalpha() and "?" not in url
    return families(f"http://host{folder}/name" if is_plain else url)[0]


def _refines(link: str, url: str) -> bool:
    """Whether a link is the same page with more choices made."""
    return "&" in link and link.partition("?")[0] == url.partition("?")[0]


def _sample(items: Iterable[bytes], count: int) -> list[int]:
    return [code & 0xFFFF for code in sorted(map(crc32, items))[:count]]
