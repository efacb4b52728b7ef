"""Other forms of a stored page's text. For PDF and plain text, they are just the text."""

import re
from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import replace

from focuscrawl.errors import missing_extra
from focuscrawl.extract.blocks import HEADINGS, Block, Box, PageBlocks, parse_blocks, tidy
from focuscrawl.extract.document import DEFAULT_LIMITS, NO_HEADERS, extract
from focuscrawl.extract.formats import open_source
from focuscrawl.extract.html import resolver_for
from focuscrawl.extract.maintext import join_blocks, main_blocks
from focuscrawl.extract.metadata import Declarations
from focuscrawl.extract.strings import clean
from focuscrawl.extract.targets import LinkResolver
from focuscrawl.records import Limits
from focuscrawl.urls import resolve

_MAX_PRECISE_BOXES = 10_000  # trafilatura's cost grows faster than a page's size
_MAX_INDENT = 8
_SPECIAL = re.compile(r"[\\`*\[\]<]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)")
_LINE_SYNTAX = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[#>+=~|-]))", re.MULTILINE)
_URL_ESCAPES = str.maketrans({"(": "%28", ")": "%29", "\\": "%5C", "|": "%7C"})


def markdown(url: str, body: bytes, headers: Mapping[str, str] = NO_HEADERS) -> str:
    """The main text with its headings, lists, tables, code and absolute links."""
    limits = _limits_for(body)
    source = open_source(url, body, headers.get("content-type", ""), limits)
    if source.format != "html":
        return extract(url, body, headers, limits).text
    parsed = parse_blocks(source.text, limits.max_nesting)
    declared = Declarations(headers, parsed)
    resolver = resolver_for(resolve(url) or "", declared, source.charset, limits)
    return _Markdown(parsed, resolver).render(main_blocks(parsed))


def precise_text(url: str, body: bytes, headers: Mapping[str, str] = NO_HEADERS) -> str:
    """The main text as trafilatura finds it, or the ordinary one where it finds none."""
    try:
        import trafilatura
    except ImportError:
        raise missing_extra("Precise text", "precise") from None
    limits = _limits_for(body)
    source = open_source(url, body, headers.get("content-type", ""), limits)
    if source.format != "html":
        return extract(url, body, headers, limits).text
    parsed = parse_blocks(source.text, limits.max_nesting)
    text = None
    if not parsed.notes and len(parsed.boxes) + len(parsed.anchors) < _MAX_PRECISE_BOXES:
        text = trafilatura.extract(source.text, include_comments=False, fast=True)
    return clean(text or "") or join_blocks(main_blocks(parsed))


def _limits_for(body: bytes) -> Limits:
    """A stored body has passed its own crawl's size limit, which may be above the default."""
    return replace(DEFAULT_LIMITS, max_bytes=max(DEFAULT_LIMITS.max_bytes, len(body)))


class _Markdown:
    def __init__(self, parsed: PageBlocks, resolver: LinkResolver) -> None:
        self._parts = parsed.parts
        self._anchors = [anchor for anchor in parsed.anchors if anchor.end > anchor.start]
        self._resolver = resolver
        self._markers: dict[Box, str] = {}  # of the list items begun so far
        self._counts: dict[Box | None, int] = {}  # items so far in each list

    def render(self, blocks: list[Block]) -> str:
        pieces: list[str] = []
        rows: dict[Box | None, list[str]] = {}
        last = None
        for block in blocks:
            if _is_data_cell(block.box):
                rows.setdefault(block.box.parent, []).append(self._inline(block))
                continue
            if rows:
                pieces += ["\n\n", _table(list(rows.values()))]
                rows, last = {}, None
            tight = last is not None and last.tag == block.box.tag == "li" and last is not block.box
            pieces += ["\n" if tight else "\n\n", self._block(block)]
            last = block.box
        if rows:
            pieces += ["\n\n", _table(list(rows.values()))]
        return "".join(pieces[1:])

    def _block(self, block: Block) -> str:
        if block.box.preformatted:
            fence = "`" * max([2, *map(len, re.findall("`+", block.text))]) + "`"
            text = f"{fence}\n{block.text}\n{fence}"
        elif block.box.tag in HEADINGS:
            text = "#" * int(block.box.tag[1]) + " " + " ".join(self._inline(block).split())
        else:
            text = _LINE_SYNTAX.sub(r"\1\\", self._inline(block))
            text = re.sub(r"(?<!\n)\n(?!\n)", "  \n", text)
        first, rest = self._margins(block.box)
        return first + text.replace("\n", "\n" + rest)

    def _margins(self, box: Box | None) -> tuple[str, str]:
        """What goes before a block's first line and its other lines: bullets, indents, quotes."""
        first = rest = inner = ""
        for _ in range(3 * _MAX_INDENT):
            if box is None:
                break
            if box.tag == "blockquote":
                first, rest = "> " + first, "> " + rest
            # Only a list within an item nests; an item within an item was left unclosed.
            elif box.tag == "li" and inner != "li":
                is_new = box not in self._markers
                if is_new:
                    number = self._counts[box.parent] = self._counts.get(box.parent, 0) + 1
                    ordered = box.parent is not None and box.parent.tag == "ol"
                    self._markers[box] = f"{number}. " if ordered else "- "
                indent = " " * len(self._markers[box])
                first, rest = (self._markers[box] if is_new else indent) + first, indent + rest
            inner, box = box.tag, box.parent
        return first, rest

    def _inline(self, block: Block) -> str:
        pieces = []
        done = block.start
        index = bisect_left(self._anchors, block.start + 1, key=lambda anchor: anchor.end)
        while index < len(self._anchors) and (anchor := self._anchors[index]).start < block.end:
            index += 1
            start, end = max(anchor.start, done), min(anchor.end, block.end)
            words, url = self._escaped(start, end), self._resolver.absolute(anchor.href)
            if url and words.strip():
                before, after = words.split(words.strip(), 1)
                link = f"[{' '.join(words.split())}]({url.translate(_URL_ESCAPES)})"
                lead = self._escaped(done, start) + before
                # "!" before a link would make it an image.
                pieces += [lead[:-1] + "\\!" if lead.endswith("!") else lead, link, after]
                done = end
        return tidy("".join(pieces) + self._escaped(done, block.end), preformatted=False)

    def _escaped(self, start: int, end: int) -> str:
        return _SPECIAL.sub(r"\\\g<0>", "".join(self._parts[start:end]))


def _is_data_cell(box: Box) -> bool:
    """A cell of a table of short values, as opposed to one that lays a page out."""
    row = box.parent
    if box.tag not in ("td", "th") or row is None:
        return False
    return box.last - box.first == 1 and 1 < row.last - row.first <= 30


def _table(rows: list[list[str]]) -> str:
    width = max(map(len, rows))
    lines = [
        [" ".join(cell.split()).replace("|", "\\|") for cell in row] + [""] * (width - len(row))
        for row in rows
    ]
    lines.insert(1, ["---"] * width)
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
