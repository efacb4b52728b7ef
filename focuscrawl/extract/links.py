"""A page's links, each with the words that say where it leads."""

import re
from itertools import accumulate, islice
from typing import Literal

from focuscrawl.extract.blocks import Anchor, PageBlocks
from focuscrawl.extract.roles import MENU
from focuscrawl.extract.strings import one_line
from focuscrawl.extract.targets import LinkResolver
from focuscrawl.records import Link
from focuscrawl.text.language import language_code

MAX_ANCHOR = 200  # characters
WINDOW = 80  # characters of context on each side of a link

_TRIES_PER_LINK = 10  # malformed and repeated links cost time too
_BARE_URL = re.compile(r"https?://[^\s<>\"]+")
_REGION_RANK = {"text": 0, "list": 1, "frame": 2, "menu": 3}


def links_of(parsed: PageBlocks, resolver: LinkResolver, limit: int) -> tuple[list[Link], bool]:
    """The links that may be followed, each URL once, and whether that is all of them."""
    text = "".join(parsed.parts)
    offsets = [0, *accumulate(map(len, parsed.parts))]
    links: dict[str, Link] = {}
    for anchor in islice(parsed.anchors, limit * _TRIES_PER_LINK):
        attributes = anchor.attributes
        if "rel" in attributes and "nofollow" in re.split(r"[\s,;]+", attributes["rel"].lower()):
            continue
        url = resolver.page(anchor.href)
        if not url:
            continue
        known = links.get(url)
        if known is None and len(links) >= limit:
            return list(links.values()), False
        start, end = offsets[anchor.start], offsets[anchor.end]
        link = Link(
            url,
            one_line(text[start:end], MAX_ANCHOR) or _label(anchor),
            _context(text, start, end),
            anchor.heading,
            start / (len(text) or 1),
            _region(anchor, parsed),
            language_code(attributes["hreflang"]) if "hreflang" in attributes else "",
        )
        links[url] = _merge(known, link) if known else link
    return list(links.values()), len(parsed.anchors) <= limit * _TRIES_PER_LINK


def links_in_text(text: str, resolver: LinkResolver, limit: int) -> tuple[list[Link], bool]:
    """The same for URLs that are spelt out in plain text."""
    links: dict[str, Link] = {}
    for tries, match in enumerate(_BARE_URL.finditer(text)):
        href = match[0].rstrip(".,;:!?'’”]}")
        url = resolver.page(href if "(" in href else href.rstrip(")"))
        if len(links) >= limit or tries >= limit * _TRIES_PER_LINK:
            return list(links.values()), False
        if url and url not in links:
            context = _context(text, *match.span())
            links[url] = Link(url, context=context, position=match.start() / len(text))
    return list(links.values()), True


def _label(anchor: Anchor) -> str:
    attributes = anchor.attributes
    label = anchor.alt or attributes.get("aria-label") or attributes.get("title", "")
    return one_line(label, MAX_ANCHOR)


def _context(text: str, start: int, end: int) -> str:
    """Whole words on both sides. Indented markup needs a wider slice to fill the window."""
    before = text[max(0, start - WINDOW - 1) : start]
    after = text[end : end + WINDOW + 1]
    if "  " in before or "\t" in before:
        before = " ".join(text[max(0, start - 5 * WINDOW) : start].split())[-WINDOW - 1 :]
    if "  " in after or "\t" in after:
        after = " ".join(text[end : end + 5 * WINDOW].split())[: WINDOW + 1]
    # Drop a word that the window cuts, unless the script has no spaces to go by.
    if len(before) > WINDOW:
        before = before[before.find(" ", 0, 25) + 1 :]
    if len(after) > WINDOW and (space := after.rfind(" ", -25)) > 0:
        after = after[:space]
    return one_line(f"{before.rstrip()} {after.lstrip()}")


def _region(anchor: Anchor, parsed: PageBlocks) -> Literal["text", "list", "menu", "frame"]:
    if anchor.is_frame:
        return "frame"
    if anchor.box.within & MENU:
        return "menu"
    block = parsed.blocks[anchor.block] if anchor.block < len(parsed.blocks) else None
    if block is None or block.start > anchor.start or 2 * block.linked > len(block.text):
        return "list"
    return "list" if anchor.box.lists and len(block.text) < 200 else "text"


def _merge(first: Link, second: Link) -> Link:
    """Both anchors, in the surroundings of the link that stands in the better place."""
    anchor = first.anchor
    if f" {second.anchor.lower()} " not in f" {anchor.lower()} ":
        anchor = f"{anchor} {second.anchor}".strip()[:MAX_ANCHOR]
    best = second if _REGION_RANK[second.region] < _REGION_RANK[first.region] else first
    return best._replace(anchor=anchor, language=first.language or second.language)
