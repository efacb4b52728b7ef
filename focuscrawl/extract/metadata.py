"""What a page declares about itself in meta tags, JSON-LD, link relations and headers."""

import json
import re
from collections import deque
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from focuscrawl.extract.blocks import Attributes, PageBlocks
from focuscrawl.extract.directives import AGENT, robot_rules
from focuscrawl.extract.strings import one_line, unescape
from focuscrawl.extract.targets import LinkResolver
from focuscrawl.records import Metadata

# Where each field may be declared, the most reliable place first.
_TITLE = ("og:title", "ld:headline", "twitter:title", "dc.title")
_DESCRIPTION = (
    "description",
    "og:description",
    "twitter:description",
    "dc.description",
    "dcterms.description",
    "dcterms.abstract",
    "ld:description",
)
_PUBLISHED = (
    "article:published_time",
    "ld:datePublished",
    "datepublished",
    "citation_publication_date",
    "citation_date",
    "dcterms.issued",
    "dc.date.issued",
    "dcterms.created",
    "dc.date",
    "dcterms.date",
    "pubdate",
    "publishdate",
    "date",
    "ld:dateCreated",
    "time",
)
_AUTHOR = (
    "author",
    "ld:author",
    "citation_author",
    "dc.creator",
    "dcterms.creator",
    "article:author",
    "ld:creator",
)
_LICENSE = ("license", "ld:license", "dcterms.license", "dc.rights", "dcterms.rights")
_LANGUAGE = ("lang", "content-language", "og:locale", "dc.language", "language")

_OPT_OUT_RULES = ("noai", "noimageai", "noml", "noarchive", "nocache")
_MAX_LINKED_DATA = 300_000  # characters
_LINKED_FIELDS = (
    "headline",
    "description",
    "datePublished",
    "dateCreated",
    "author",
    "creator",
    "license",
)
_NOT_THE_PAGE = re.compile("Organization|Person|WebSite|ImageObject|Comment|BreadcrumbList")
_HEADER_LINK = re.compile(r"<([^<>]*)>([^<]*)")
_PARAMETER = re.compile(r""";\s*(\w+)\s*=\s*("[^"]*"|[^\s;,]+)""")
_NUMERIC_DATE = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)")
_PARTIAL_DATE = re.compile(r"[12]\d{3}(?:-(?:0[1-9]|1[0-2]))?")
_WRITTEN_DATES = ("%B %d, %Y", "%b %d, %Y", "%d %B %Y", "%d %b %Y")


class Declarations:
    """Every value that a response declares, by its name in lower case."""

    def __init__(self, headers: Mapping[str, str], parsed: PageBlocks | None = None) -> None:
        self._values: dict[str, list[str]] = {}
        self.links: list[Attributes] = []  # <link> elements and Link headers
        if parsed:
            self._read_markup(parsed)
            self._read_linked_data(parsed.linked_data)
        self._read_headers(headers)
        self.rules = robot_rules([*self.all("robots"), *self.all(AGENT)])

    def add(self, name: str, value: str) -> None:
        if value and not value.isspace():
            self._values.setdefault(name, []).append(value)

    def all(self, *names: str) -> list[str]:
        return [value for name in names for value in self._values.get(name, ())]

    def first(self, *names: str) -> str:
        return next(iter(self.all(*names)), "")

    def title(self) -> str:
        return self.first(*_TITLE)

    def description(self) -> str:
        return one_line(self.first(*_DESCRIPTION), 1000)

    def language(self) -> str:
        return self.first(*_LANGUAGE)

    def metadata(self, resolver: LinkResolver) -> Metadata:
        dates = map(iso_date, self.all(*_PUBLISHED)[:20])
        authors = [name for name in self.all(*_AUTHOR) if not name.startswith(("http:", "https:"))]
        if len(cited := self.all("citation_author")) > 1:
            authors = ["; ".join(cited)]
        return Metadata(
            description=self.description(),
            published=next(filter(None, dates), ""),
            author=one_line(authors[0], 300) if authors else "",
            canonical_url=resolver.absolute(self.first("rel:canonical", "og:url")),
            license=resolver.absolute(self.first("rel:license"))
            or one_line(self.first(*_LICENSE), 300),
            opt_out=self._opt_out(),
        )

    def _opt_out(self) -> tuple[str, ...]:
        signals = [rule for rule in _OPT_OUT_RULES if rule in self.rules]
        if "1" in map(str.strip, self.all("tdm-reservation")):
            signals.append("tdm-reservation")
        usage = ",".join(self.all("content-usage", "content-signal")).lower().replace(" ", "")
        if re.search(r"\b(?:train-ai|ai-train)=no?\b", usage):
            signals.append("no-ai-training")
        return tuple(signals)

    def _read_markup(self, parsed: PageBlocks) -> None:
        for tag, attributes in parsed.declarations:
            get = attributes.get
            if tag == "meta":
                for key in ("name", "property", "itemprop", "http-equiv"):
                    name = get(key, "").strip().lower()
                    if name and (name != "refresh" or key == "http-equiv"):
                        self.add("robots" if name == "x-robots-tag" else name, get("content", ""))
            elif tag == "link":
                self._add_link(attributes)
            elif tag == "base":
                self.add("<base>", get("href", ""))
            elif tag == "html":
                self.add("lang", get("lang") or get("xml:lang", ""))
        for _, attributes in parsed.times:
            get = attributes.get
            if (
                "pubdate" in attributes
                or "publish" in (get("itemprop") or get("class", "")).lower()
            ):
                self.add("time", get("datetime", ""))
        for anchor in parsed.anchors:
            if "license" in anchor.attributes.get("rel", "").lower():
                self.add("rel:license", anchor.href)

    def _read_headers(self, headers: Mapping[str, str]) -> None:
        for line in headers.get("x-robots-tag", "").split("\n"):
            self.add("robots", line)
        for name in ("content-language", "refresh", "content-usage", "content-signal"):
            self.add(name, headers.get(name, ""))
        self.add("tdm-reservation", headers.get("tdm-reservation", "").partition("\n")[0])
        for href, rest in _HEADER_LINK.findall(headers.get("link", "")[:20_000]):
            pairs = _PARAMETER.findall(rest)
            self._add_link(
                {name.lower(): value.strip("\"'") for name, value in pairs} | {"href": href}
            )

    def _add_link(self, attributes: Attributes) -> None:
        self.links.append(attributes)
        for relation in attributes.get("rel", "")[:100].lower().split():
            self.add(f"rel:{relation}", attributes.get("href", ""))

    def _read_linked_data(self, scripts: Iterable[str]) -> None:
        things = _things_in(scripts)
        names = {str(thing["@id"]): thing.get("name") for thing in things if "@id" in thing}
        # An article says more than the "WebPage" around it.
        for thing in sorted(things, key=lambda thing: "headline" not in thing):
            self.add("ld:type", str(thing.get("@type", ""))[:100].strip("[]'"))
            if not _NOT_THE_PAGE.search(str(thing.get("@type"))):
                for field in _LINKED_FIELDS:
                    self.add(f"ld:{field}", _linked_value(thing.get(field), names))


def _things_in(scripts: Iterable[str]) -> list[dict[str, Any]]:
    waiting: deque[Any] = deque()
    room = _MAX_LINKED_DATA
    for script in scripts:
        if len(script) < room:
            room -= max(len(script), 1000)
            try:
                waiting.append(json.loads(script, strict=False))
            except (ValueError, RecursionError):
                continue
    things: list[dict[str, Any]] = []
    while waiting and len(things) < 100:
        item = waiting.popleft()
        if isinstance(item, list):
            waiting.extend(item)
        elif isinstance(item, dict):
            things.append(
                {key: item[key] for key in item if key[:1] != "@" or _is_plain(item[key])}
            )
            waiting.extend([item.get("@graph"), item.get("mainEntity")])
    return things


def _is_plain(value: Any) -> bool:
    items = value if isinstance(value, list) else [value]
    return all(isinstance(item, str) for item in items)


def _linked_value(value: Any, names: Mapping[str, Any]) -> str:
    found = []
    for item in value[:20] if isinstance(value, list) else [value]:
        if isinstance(item, dict):
            reference = item.get("@id")
            named = names.get(reference) if isinstance(reference, str) else None
            item = item.get("name") or named or item.get("@value") or item.get("url")
        if isinstance(item, str):
            found.append(unescape(item[:2000]))
    return "; ".join(found)


def iso_date(text: str) -> str:
    """A date in ISO 8601, as exact as it was given; "" if it is no date or an ambiguous one."""
    text = one_line(text, 60)
    if _PARTIAL_DATE.fullmatch(text):
        return text
    readers = [date.fromisoformat, datetime.fromisoformat, _numeric_date, parsedate_to_datetime]
    for read in [*readers, _written_date]:
        try:
            moment = read(text)
        except (ValueError, OverflowError):
            continue
        if isinstance(moment, datetime):
            moment = moment.replace(microsecond=0)
        return moment.isoformat() if 1000 < moment.year < 2200 else ""
    return ""


def _numeric_date(text: str) -> date:
    if parts := _NUMERIC_DATE.match(text):
        return date(*map(int, parts.groups()))
    raise ValueError(text)


def _written_date(text: str) -> date:
    for form in _WRITTEN_DATES:
        try:
            return datetime.strptime(text, form).date()
        except ValueError:
            continue
    raise ValueError(text)
