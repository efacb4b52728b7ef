"""One pass over HTML that notes its blocks of text, the boxes around them, and its links.

No tree is built: libxml2 tokenises, and a builder takes its events. That keeps the cost linear
in the page's size, however its elements are nested.
"""

import re

from lxml import etree

from focuscrawl.extract.html.blocks import PageBlocks
from focuscrawl.extract.html.builder import BlockBuilder, DetailedBuilder
from focuscrawl.extract.strings import MAX_TEXT, unescape

MAX_TAGS = 250_000

_CHUNK = 16_384
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r\f"))
_NOFRAMES = re.compile(rb"<(/?)noframes?\b", re.IGNORECASE)
_ANY_TAG = re.compile(rb"(?:<[^<>]*>?)++")
_OPEN_TITLE = re.compile(rb"(<title[^<>]{0,200}>[^<\n]*)", re.IGNORECASE)


def parse_blocks(html: str, max_nesting: int, *, detailed: bool = False) -> PageBlocks:
    """`detailed` also notes ids and spans, which a crawl has no use for."""
    markup = _repair(html.encode(errors="replace").translate(None, _CONTROLS))
    builder = (DetailedBuilder if detailed else BlockBuilder)(max_nesting)
    notes = builder.page.notes
    start = tags = 0
    while start < len(markup) and tags <= MAX_TAGS:
        # A new parser starts at the top level, so what follows too deep a nest is still read.
        parser = etree.HTMLParser(target=builder, encoding="utf-8", huge_tree=True)
        builder.too_deep = False
        while start < len(markup) and tags <= MAX_TAGS and not builder.too_deep:
            end = markup.find(b"<", start + _CHUNK)
            chunk = markup[start:end] if end > 0 else markup[start:]
            parser.feed(chunk)
            start += len(chunk)
            tags += chunk.count(b"<")
        parser.close()
        if builder.too_deep and (note := f"nested deeper than {max_nesting}") not in notes:
            notes.append(note)
    if start < len(markup):
        notes.append(f"cut after {MAX_TAGS:,} tags")
        if not builder.page.blocks:
            # The text may lie at the bottom of an absurd nest.
            rest = _ANY_TAG.sub(b" ", markup[start : start + 4 * MAX_TEXT])
            builder.data(unescape(rest[:MAX_TEXT].decode(errors="ignore")))
            builder.close()
    return builder.release()


def _repair(markup: bytes) -> bytes:
    """Mend what old browsers forgave, and what would now hide the rest of a page."""
    unclosed = markup.find(b"<!--", max(0, markup.rfind(b"-->")))
    if unclosed >= 0 and b"</script" not in markup[unclosed:].lower():
        markup = markup[:unclosed] + markup[unclosed:].replace(b"<!--", b"<! ")
    head = markup[:_CHUNK].lower()
    if b"</title" not in head and b"</title" not in markup and b"</title" not in markup.lower():
        markup = _OPEN_TITLE.sub(rb"\1</title>", markup, count=5)
    if b"<frame" in head or b"<noframe" in head:
        markup = _NOFRAMES.sub(rb"<\1div", markup, count=10)
    return markup
