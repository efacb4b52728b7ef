"""One pass over HTML that notes its paragraphs, the boxes around them, and its links.

No tree is built: libxml2 tokenises, and `PageBlocks` takes its events. That keeps the cost linear
in the page's size, however its elements are nested.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from lxml import etree

from focuscrawl.extract.roles import CONTENT, HIDDEN, MENU, NOISE, TAG_ROLES, role_of
from focuscrawl.extract.strings import MAX_TEXT, TEXT_CUT, clean, one_line, unescape

MAX_TAGS = 80_000
LINE_BREAK = "\x1e"  # white space to `str.split`, and never in the markup
HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})

_CHUNK = 16_384
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r\f"))
_BLOCKS = HEADINGS | frozenset(
    "address article aside blockquote body button caption center dd details dialog dir "  # noqa: SIM905
    "div dl dt fieldset figcaption figure footer form header hgroup hr label legend li "
    "listing main menu nav noscript ol p plaintext pre search section summary table td th "
    "tr ul xmp".split()
)
_PREFORMATTED = frozenset({"pre", "xmp", "listing", "plaintext"})
_LISTS = frozenset({"ul", "ol", "dl", "dir", "menu"})
# Elements whose content is no part of the page's text.
_SILENT = frozenset(
    "audio canvas datalist iframe noembed rp rt script select style svg template textarea "  # noqa: SIM905
    "title video annotation annotation-xml".split()
)
_NOTED = frozenset({"a", "area", "base", "br", "frame", "html", "img", "link", "meta", "time"})
_SPECIAL = _SILENT | _NOTED
_NOFRAMES = re.compile(rb"<(/?)noframes?\b", re.IGNORECASE)
_ANY_TAG = re.compile(rb"(?:<[^<>]*>?)++")
_OPEN_TITLE = re.compile(rb"(<title[^<>]{0,200}>[^<\n]*)", re.IGNORECASE)

Attributes = Mapping[str, str]


@dataclass(slots=True, eq=False)
class Box:
    """A block element. It holds `PageBlocks.blocks[first:last]`."""

    tag: str
    parent: "Box | None"
    role: int
    within: int  # its role and those of all boxes around it
    first: int
    last: int = 0
    lists: int = 0  # how many lists it is in
    preformatted: bool = False


@dataclass(slots=True)
class Block:
    """A paragraph, heading, list item or cell, made from `PageBlocks.parts[start:end]`."""

    text: str
    box: Box
    linked: int  # characters inside links
    start: int
    end: int


@dataclass(slots=True)
class Anchor:
    """A link or frame, around `PageBlocks.parts[start:end]`."""

    href: str
    attributes: Attributes
    is_frame: bool
    box: Box
    block: int
    heading: str
    start: int
    end: int
    alt: str = ""


class PageBlocks:
    """A page's blocks, boxes and links, in document order, complete once `close()` is called.

    The methods without an underscore are lxml's target interface.
    """

    def __init__(self, max_nesting: int) -> None:
        self.parts: list[str] = []  # text as it came
        self.blocks: list[Block] = []
        self.boxes = [Box("", None, 0, 0, 0)]  # in the order they open
        self.anchors: list[Anchor] = []
        self.declarations: list[tuple[str, Attributes]] = []  # html, base, meta, link and time
        self.linked_data: list[str] = []
        self.title = ""
        self.notes: list[str] = []
        self.too_deep = False
        self.data = self.parts.append
        self._max_nesting = max_nesting
        self._open: list[Box | Anchor | tuple[str, int] | None] = []
        self._box = self.boxes[0]
        self._anchor: Anchor | None = None
        self._heading = ""
        self._silent = 0  # how many silent elements are open
        self._hidden: list[str] = []  # text of hidden inline elements
        self._room = MAX_TEXT
        self._block_start = self._link_start = self._linked = 0

    def start(self, tag: str, attributes: Attributes) -> None:
        opened: Box | Anchor | tuple[str, int] | None = None
        if self._silent:
            pass
        elif tag in _BLOCKS:
            opened = self._open_box(tag, attributes)
        elif tag in _SPECIAL:
            opened = self._open_special(tag, attributes)
        elif attributes and role_of(attributes) & HIDDEN:
            opened = ("hidden", len(self.parts))
        self._open.append(opened)
        if len(self._open) > self._max_nesting:
            self.too_deep = True

    def end(self, tag: str) -> None:
        opened = self._open.pop() if self._open else None
        if opened is None:
            return
        if isinstance(opened, Box):
            self._end_block()
            opened.last = len(self.blocks)
            self._box = opened.parent or opened
        elif isinstance(opened, Anchor):
            if opened is self._anchor:
                self._end_anchor()
        else:
            self._drop_text(*opened)

    def close(self) -> None:
        while self._open:
            self.end("")
        self._end_block()
        if not self.blocks:
            self.parts += self._hidden
            self._end_block()
        self.boxes[0].last = len(self.blocks)

    def _open_box(self, tag: str, attributes: Attributes) -> Box:
        self._end_block()
        role = TAG_ROLES.get(tag, 0)
        if attributes and tag != "body":
            role |= role_of(attributes)
        parent = self._box
        # A wrapper such as "page-with-menu" says nothing about the article in it.
        around = parent.within & ~(MENU | NOISE) if role & CONTENT else parent.within
        box = self._box = Box(tag, parent, role, role | around, len(self.blocks))
        box.lists = parent.lists + (tag in _LISTS)
        box.preformatted = parent.preformatted or tag in _PREFORMATTED
        self.boxes.append(box)
        return box

    def _open_special(self, tag: str, attributes: Attributes) -> Anchor | tuple[str, int] | None:
        if tag == "a":
            self._end_anchor()
            if "href" in attributes:
                self._anchor = self._add_anchor(attributes["href"], attributes)
                self._link_start = len(self.parts)
            return self._anchor
        if tag == "br":
            self.parts.append(LINE_BREAK)
        elif tag == "img":
            if self._anchor and not self._anchor.alt:
                self._anchor.alt = attributes.get("alt") or attributes.get("title", "")
        elif tag == "area":
            self._add_anchor(attributes.get("href", ""), attributes).alt = attributes.get("alt", "")
        elif tag in ("frame", "iframe"):
            frame = self._add_anchor(attributes.get("src", ""), attributes, is_frame=True)
            frame.alt = attributes.get("title") or attributes.get("name", "")
        elif tag in _NOTED and not (self._box.within & HIDDEN and "http-equiv" in attributes):
            self.declarations.append((tag, attributes))
        if tag not in _SILENT:
            return None
        self._silent += 1
        is_data = tag == "script" and "ld+json" in attributes.get("type", "").lower()
        return ("json" if is_data else tag, len(self.parts))

    def _add_anchor(self, href: str, attributes: Attributes, is_frame: bool = False) -> Anchor:
        here, block = len(self.parts), len(self.blocks)
        anchor = Anchor(href, attributes, is_frame, self._box, block, self._heading, here, here)
        self.anchors.append(anchor)
        return anchor

    def _end_anchor(self) -> None:
        if self._anchor:
            self._count_linked_text()
            self._anchor.end = len(self.parts)
            self._anchor = None

    def _count_linked_text(self) -> None:
        self._linked += len(" ".join("".join(self.parts[self._link_start :]).split()))
        self._link_start = len(self.parts)

    def _drop_text(self, kind: str, start: int) -> None:
        if kind == "hidden":
            # Blocks and links that were noted inside it refer to its text.
            if start < self._block_start or (self.anchors and self.anchors[-1].end > start):
                return
            self._hidden += self.parts[start:]
        else:
            self._silent -= 1
        if kind == "json":
            self.linked_data.append("".join(self.parts[start:]))
        elif kind == "title" and not self.title:
            self.title = "".join(self.parts[start:])
        del self.parts[start:]

    def _end_block(self) -> None:
        parts, start = self.parts, self._block_start
        if len(parts) == start:
            return
        raw = "".join(parts[start:])
        if self._anchor:
            self._count_linked_text()
        if not raw.isspace() and (text := self._tidy(raw)):
            linked = min(self._linked, len(text))
            self.blocks.append(Block(text, self._box, linked, start, len(parts)))
            if self._box.tag in HEADINGS:
                self._heading = text.partition("\n")[0][:120]
        parts.append(" ")
        self._block_start = self._link_start = len(parts)
        self._linked = 0

    def _tidy(self, raw: str) -> str:
        text = tidy(raw[: 2 * self._room], self._box.preformatted)
        if len(text) > self._room or len(raw) > 2 * self._room:
            text = text[: self._room]
            if TEXT_CUT not in self.notes:
                self.notes.append(TEXT_CUT)
        self._room -= len(text)
        return text


def tidy(raw: str, preformatted: bool) -> str:
    """A block's text as a browser lays it out."""
    if preformatted:
        return clean(raw.replace(LINE_BREAK, "\n")).strip("\n").rstrip()
    if LINE_BREAK not in raw:
        return one_line(raw)
    return re.sub("\n{3,}", "\n\n", "\n".join(map(one_line, raw.split(LINE_BREAK)))).strip()


def parse_blocks(html: str, max_nesting: int) -> PageBlocks:
    markup = _repair(html.encode(errors="replace").translate(None, _CONTROLS))
    parsed = PageBlocks(max_nesting)
    start = tags = 0
    while start < len(markup) and tags <= MAX_TAGS:
        # A new parser starts at the top level, so what follows too deep a nest is still read.
        parser = etree.HTMLParser(target=parsed, encoding="utf-8", huge_tree=True)
        parsed.too_deep = False
        while start < len(markup) and tags <= MAX_TAGS and not parsed.too_deep:
            end = markup.find(b"<", start + _CHUNK)
            chunk = markup[start:end] if end > 0 else markup[start:]
            parser.feed(chunk)
            start += len(chunk)
            tags += chunk.count(b"<")
        parser.close()
        if parsed.too_deep and (note := f"nested deeper than {max_nesting}") not in parsed.notes:
            parsed.notes.append(note)
    if start < len(markup):
        parsed.notes.append(f"cut after {MAX_TAGS:,} tags")
        if not parsed.blocks:
            # The text may lie at the bottom of an absurd nest.
            rest = _ANY_TAG.sub(b" ", markup[start : start + 4 * MAX_TEXT])
            parsed.data(unescape(rest[:MAX_TEXT].decode(errors="ignore")))
            parsed.close()
    return parsed


def _repair(markup: bytes) -> bytes:
    """Mend what old browsers forgave, and what would now hide the rest of a page."""
    lower = markup.lower()
    unclosed = lower.find(b"<!--", max(0, lower.rfind(b"-->")))
    if unclosed >= 0 and lower.find(b"</script", unclosed) < 0:
        markup = markup[:unclosed] + markup[unclosed:].replace(b"<!--", b"<! ")
    if b"</title" not in lower:
        markup = _OPEN_TITLE.sub(rb"\1</title>", markup, count=5)
    if b"<noframe" in lower:
        markup = _NOFRAMES.sub(rb"<\1div", markup, count=10)
    return markup
