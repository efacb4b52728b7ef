"""Sitemaps, sitemap indexes, RSS and Atom as a page of links."""

import re
from collections.abc import Mapping
from xml.parsers import expat

from focuscrawl.extract.errors import Unreadable
from focuscrawl.extract.links import MAX_ANCHOR
from focuscrawl.extract.metadata import Declarations
from focuscrawl.extract.strings import one_line, unescape
from focuscrawl.extract.targets import LinkResolver
from focuscrawl.records import Limits, Link, Page
from focuscrawl.text.language import identify

MAX_ENTRIES = 50_000  # the sitemap protocol's limit

_MAX_EVENTS = 400_000  # elements and attributes; a full sitemap has 250,000 or so
_MAX_SUMMARY = 300
_CHUNK = 65_536
_ENTRIES = frozenset({"url", "sitemap", "item", "entry"})
_FIELDS = {
    **dict.fromkeys(["loc", "link", "atom:link"], "link"),
    **dict.fromkeys(["title", "news:title", "dc:title"], "title"),
    **dict.fromkeys(["description", "summary", "news:keywords", "dc:description"], "summary"),
    **dict.fromkeys(["content", "content:encoded"], "content"),
    **dict.fromkeys(["language", "dc:language"], "language"),
    "guid": "guid",
}
_ROOT = re.compile(r"<(?:[\w.-]{1,40}:)?(?:urlset|sitemapindex|rss|feed|rdf)[\s>/]", re.IGNORECASE)
# Any "&" but XML's own references: a bare one in a URL, an HTML entity, or one that a DTD declares.
_OTHER_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos);)")
_REFERENCE = re.compile(r"&#?\w{1,32};")
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r"))
_MARKUP = re.compile(r"<[a-zA-Z/!][^<>]*>?")


class _Full(Exception):
    """A limit was reached."""


class _Reader:
    """Collects the fields of each entry, and those of the sitemap or feed itself."""

    def __init__(self, max_nesting: int) -> None:
        self.own: dict[str, str] = {}
        self.entries: list[dict[str, str]] = []
        self.text: list[str] = []
        self.events = 0
        self._max_nesting = max_nesting
        self._prefix = ""
        self._fields = self.own
        self._depth = self._entry_depth = self._field_depth = 0

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        self.events += 1 + len(attributes) // 4
        if self._depth > self._max_nesting:
            raise _Full(f"nested deeper than {self._max_nesting}")
        if self.events > _MAX_EVENTS:
            raise _Full(f"cut after {_MAX_EVENTS:,} tags")
        if self._field_depth:
            return
        if self._depth == 1:
            self._prefix = name[: name.find(":") + 1]
            self.own["language"] = attributes.get("xml:lang", "")
        name = name.removeprefix(self._prefix)
        if name in _FIELDS:
            self._field_depth = self._depth
            self.text.clear()
            if "href" in attributes and attributes.get("rel", "alternate") == "alternate":
                self._fields.setdefault("link", attributes["href"])
        elif name in _ENTRIES and not self._entry_depth and (name != "url" or self._depth == 2):
            if len(self.entries) == MAX_ENTRIES:
                raise _Full(f"more than {MAX_ENTRIES:,} entries")
            self._entry_depth = self._depth
            self._fields = {"kind": name}
            self.entries.append(self._fields)

    def end(self, name: str) -> None:
        if self._depth == self._field_depth:
            self._field_depth = 0
            if value := "".join(self.text).strip():
                self._fields.setdefault(_FIELDS[name.removeprefix(self._prefix)], value[:4000])
        elif self._depth == self._entry_depth:
            self._entry_depth = 0
            self._fields = self.own
        self._depth -= 1


def sitemap_page(url: str, xml: str, headers: Mapping[str, str], limits: Limits) -> Page:
    reader = _Reader(limits.max_nesting)
    note = _parse(xml, reader)
    if note and not reader.entries:
        raise Unreadable(f"sitemap or feed: {note}")
    resolver = LinkResolver(url, limits.max_url_length)
    declared = Declarations(headers)
    links: dict[str, Link] = {}
    for index, entry in enumerate([] if "nofollow" in declared.rules else reader.entries):
        target = _target(entry, resolver)
        if target and target not in links:
            anchor = _plain(entry.get("title", ""), MAX_ANCHOR)
            summary = _plain(entry.get("summary") or entry.get("content", ""), _MAX_SUMMARY)
            links[target] = Link(
                target, anchor, summary, "", index / len(reader.entries), "listing"
            )
    title = _plain(reader.own.get("title", ""), MAX_ANCHOR)
    sample = " ".join(f"{link.anchor} {link.context}" for link in list(links.values())[:20])
    return Page(
        url=url,
        title=title,
        language=identify(f"{title} {sample}", reader.own.get("language", "")),
        content_type="application/xml",
        links=tuple(links.values()),
        is_listing=True,
        note=note,
    )


def _parse(xml: str, reader: _Reader) -> str:
    """Feed the reader, and say why if it ends early. Entries up to a fault are kept."""
    parser = expat.ParserCreate("utf-8")
    parser.buffer_text = True
    parser.StartElementHandler = reader.start
    parser.EndElementHandler = reader.end
    parser.CharacterDataHandler = reader.text.append
    # Starting at the root leaves out any DTD, so no entity is ever declared.
    root = _ROOT.search(xml)
    start = root.start() if root else 0
    try:
        while start < len(xml):
            end = start + _CHUNK
            if "&" in xml[end - 6 : end]:
                end = xml.rindex("&", end - 6, end)
            chunk, start, before = xml[start:end], end, parser.CurrentByteIndex
            reader.events += chunk.count("&") // 4
            chunk = _OTHER_AMPERSAND.sub("&amp;", chunk)
            parser.Parse(chunk.encode(errors="replace").translate(None, _CONTROLS), False)
            if reader.events > _MAX_EVENTS:
                raise _Full(f"cut after {_MAX_EVENTS:,} tags")
            if parser.CurrentByteIndex == before and len(chunk) > _CHUNK // 2:
                raise _Full("an endless tag or comment")
        parser.Parse(b"", True)
    except _Full as limit:
        return str(limit)
    except expat.ExpatError:
        return "broken XML"
    return ""


def _target(entry: dict[str, str], resolver: LinkResolver) -> str:
    guid = entry.get("guid", "")
    href = entry.get("link") or (guid if guid.startswith(("http://", "https://")) else "")
    if "&" in href:
        # Only whole references: "&copy=1" in a query is a parameter.
        href = _REFERENCE.sub(lambda reference: _whole(reference[0]), href)
    # A sitemap in an index may be a ".gz" file.
    return resolver.absolute(href) if entry["kind"] == "sitemap" else resolver.page(href)


def _whole(reference: str) -> str:
    character = unescape(reference)
    return character if len(character) == 1 else reference


def _plain(html: str, limit: int) -> str:
    return one_line(unescape(_MARKUP.sub(" ", html[: 4 * limit])), limit) if html else ""
