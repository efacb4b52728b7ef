"""Text without markup as a `Page`: a text file, or what was read from a PDF."""

import re
from collections.abc import Iterable

from focuscrawl.extract.html.links import links_in_text, with_declared
from focuscrawl.extract.html.targets import LinkResolver
from focuscrawl.extract.metadata.dates import date_in_url
from focuscrawl.extract.metadata.declarations import Declarations
from focuscrawl.extract.strings import MAX_TEXT, TEXT_CUT, clean, one_line
from focuscrawl.records import Limits, Link, Page
from focuscrawl.text.language import identify

_LINE_END = re.compile("\r\n?|[\f\v\x85]")


def text_page(
    url: str, text: str, declared: Declarations, limits: Limits, marked: Iterable[Link] = ()
) -> Page:
    notes = [TEXT_CUT] if len(text) > MAX_TEXT else []
    text = clean(_LINE_END.sub("\n", text[:MAX_TEXT])).strip()
    resolver = LinkResolver(url, limits.max_url_length)
    links: list[Link] = []
    complete = True
    if "nofollow" not in declared.rules:
        links, complete = links_in_text(text, resolver, limits.max_links, marked)
        links = with_declared(links, declared.links, resolver, limits.max_links)
    if not complete:
        notes.append(f"more than {limits.max_links} links")
    first_lines = (line for line in text[:2000].split("\n") if any(map(str.isalpha, line)))
    return Page(
        url=url,
        title=one_line(declared.title() or next(first_lines, ""), 150),
        text=text,
        full_text=text,
        language=identify(text, declared.language()),
        content_type="text/plain",
        links=tuple(links),
        metadata=declared.metadata(resolver, declared.published() or date_in_url(url)),
        noindex="noindex" in declared.rules,
        note="; ".join(notes),
    )
