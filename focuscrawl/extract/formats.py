"""Which format a body is in. Servers are often wrong about it, so the bytes count too."""

import re
import zlib
from typing import Literal, NamedTuple

from w3lib.encoding import html_to_unicode

from focuscrawl.extract.errors import Unreadable
from focuscrawl.records import Limits

MAX_SITEMAP = 50 * 1024 * 1024  # the protocol's own limit, after decompression

_HTML_TYPES = frozenset({"text/html", "application/xhtml+xml"})
_TEXT_TYPES = frozenset({"text/plain", "text/markdown", "text/x-markdown", "text/x-rst"})
# These say nothing about what is inside.
_VAGUE_TYPES = frozenset(
    {"", "*/*", "application/octet-stream", "binary/octet-stream", "application/unknown"}
    | {"application/gzip", "application/x-gzip", "application/download", "unknown/unknown"}
)
_WORTH_OPENING = _HTML_TYPES | _TEXT_TYPES | _VAGUE_TYPES | {"application/pdf"}
_MEDIA_TYPE = re.compile(r"[a-z]{1,20}/[a-z0-9.+-]{1,80}")
_BINARY_STARTS = (
    b"\x89PNG",
    b"\xff\xd8\xff",
    b"GIF87a",
    b"GIF89a",
    b"PK\x03\x04",
    b"%!PS",
    b"\x7fELF",
    b"\xd0\xcf\x11\xe0",
    b"{\\rtf",
    b"\x1f\x9d",
    b"\x1f\x8b",
)
_CONTROL = re.compile("[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_PROLOG = r"(?:\s|<\?[^>]*>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\]\s*)?>)*+"
_ROOT = re.compile(_PROLOG + r"<(?:[\w.-]+:)?([\w.-]+)", re.DOTALL | re.IGNORECASE)
_SITEMAP_ROOTS = frozenset({"urlset", "sitemapindex", "rss", "feed", "rdf"})
_HTML_TAG = re.compile(
    r"<(?:!doctype html|html|head|body|title|meta|frameset|script|div|table|h[1-6]|p|br|ul|li|a)"
    r"(?:\s[^<>]*|/)?>",
    re.IGNORECASE,
)
_SNIFFED = 8192


class Source(NamedTuple):
    """A body, unpacked and decoded. The format "sitemap" stands for feeds too."""

    format: Literal["html", "text", "pdf", "sitemap"]
    text: str = ""  # empty for a PDF
    charset: str = "utf-8"


def open_source(url: str, body: bytes, content_type: str, limits: Limits) -> Source:
    content_type = content_type.rpartition("\n")[2]
    media_type = re.split("[;,]", content_type, maxsplit=1)[0].strip().lower()
    if len(body) > limits.max_bytes:
        raise Unreadable(f"larger than {limits.max_bytes:,} bytes")
    if not body or body.isspace():
        raise Unreadable("empty")
    if body[:1024].lstrip().startswith(b"%PDF-") or (
        media_type not in _HTML_TYPES | _TEXT_TYPES and b"%PDF-" in body[:1024]
    ):
        return Source("pdf")
    is_xml = media_type.endswith(("/xml", "+xml"))
    if not is_xml and media_type not in _WORTH_OPENING and _MEDIA_TYPE.fullmatch(media_type):
        raise Unreadable(f"unsupported type {media_type}")
    if body.startswith(b"\x1f\x8b"):
        body = _gunzip(body, limits)
    charset, text = html_to_unicode(content_type, body, url=url)
    head = text[:2048]
    if body.startswith(_BINARY_STARTS) or len(_CONTROL.findall(head)) > max(4, len(head) // 25):
        raise Unreadable("binary data")
    return Source(_format_of(text[:_SNIFFED], media_type, is_xml), text, charset)


def _gunzip(body: bytes, limits: Limits) -> bytes:
    """Only a sitemap may unpack to more than the body limit, and by a bounded factor."""
    try:
        head = zlib.decompressobj(wbits=31).decompress(body, _SNIFFED)
        limit = limits.max_bytes
        if _root(head.decode("utf-8-sig", "replace")) in _SITEMAP_ROOTS:
            limit = max(limit, min(5 * limit, MAX_SITEMAP))
        body = zlib.decompressobj(wbits=31).decompress(body, limit + 1)
    except zlib.error:
        raise Unreadable("broken gzip data") from None
    if len(body) > limit:
        raise Unreadable(f"larger than {limit:,} bytes when decompressed")
    return body


def _root(head: str) -> str:
    match = _ROOT.match(head)
    return match[1].lower() if match else ""


def _format_of(head: str, media_type: str, is_xml: bool) -> Literal["html", "text", "sitemap"]:
    root = _root(head)
    if root in _SITEMAP_ROOTS:
        return "sitemap"
    if media_type in _HTML_TYPES or root == "html":
        return "html"
    if is_xml:
        raise Unreadable("XML that is no sitemap or feed")
    if media_type in _TEXT_TYPES:
        return "text"
    if len(_HTML_TAG.findall(head)) >= (1 if root else 3):
        return "html"
    if media_type == "application/pdf":
        raise Unreadable("broken PDF")
    return "text"
