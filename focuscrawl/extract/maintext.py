"""Which of a page's blocks are its main text.

Boxes that call themselves menus, banners or comments go first. If what is left is prose, it is
narrowed to the box that holds the most prose and the least else. A page of lists, tables or
short lines keeps all that is left.
"""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from operator import sub

from focuscrawl.extract import roles
from focuscrawl.extract.blocks import Block, Box, PageBlocks
from focuscrawl.extract.metadata import Declarations
from focuscrawl.extract.roles import MENU

COMMENTS = roles.NAMED_COMMENTS
HIDDEN = roles.HIDDEN | roles.UNSEEN
NOISE = roles.NAMED_BOILERPLATE & ~COMMENTS | roles.CONTROL | roles.DIALOG
_SHORT = 40  # characters that any block has before it counts as prose
_ARTICLE = 400  # characters of prose that make a page an article
_LINK_COST = 0.5  # of a linked character, against one of prose
_SCRAP_VALUE = 0.2  # of a character of a short line
_NEARLY_ALL = 0.85
_UNWANTED = MENU | NOISE | COMMENTS | HIDDEN
_CELLS = ("td", "th")
_NEVER_TEASERS = ("h1", *_CELLS)
_WRAPPERS = frozenset({"", "body", "main", "article", "section", "div", "td"})


def visible_blocks(parsed: PageBlocks) -> list[Block]:
    """All but hidden blocks, unless the page keeps its whole text hidden until a script runs."""
    return [block for block in parsed.blocks if not block.box.within & HIDDEN] or parsed.blocks


def main_blocks(parsed: PageBlocks, declared: Declarations) -> list[Block]:
    blocks = parsed.blocks
    prose = [max(0, _size(block) - 2 * block.linked - _SHORT) for block in blocks]
    wanted = _wanted(parsed, prose)
    prose = [amount * keep for amount, keep in zip(prose, wanted, strict=True)]
    box = _article_box(parsed, prose, wanted) if sum(prose) >= _ARTICLE else parsed.boxes[0]
    kept = [blocks[index] for index in range(box.first, box.last) if wanted[index]]
    # A few lines of links in an article lead elsewhere; many of them are what the page is for.
    unlinked = [b for b in kept if b.linked < 0.7 * len(b.text) or b.box.tag in _NEVER_TEASERS]
    if sum(prose) >= _ARTICLE and _length(unlinked) > 0.7 * _length(kept):
        return unlinked
    return kept or visible_blocks(parsed)


def _length(blocks: Iterable[Block]) -> int:
    return sum(len(block.text) for block in blocks)


def _size(block: Block) -> int:
    """Its length, with more weight for scripts that say more in a character."""
    text = block.text
    return len(text) if text.isascii() or text.count(" ", 0, 60) > 3 else 2 * len(text)


def _wanted(parsed: PageBlocks, prose: Sequence[int]) -> list[bool]:
    """For each block, whether it is outside every unwanted box."""
    wanted = [True] * len(prose)
    suspects = [box for box in parsed.boxes if box.role & _UNWANTED]
    if not suspects:
        return wanted
    # Comments may well be longer than their article, so they hardly count in finding it.
    weights = (
        amount / 20 if block.box.within & (COMMENTS | HIDDEN) else amount
        for amount, block in zip(prose, parsed.blocks, strict=True)
    )
    total = [0, *accumulate(weights)]
    done = 0
    for box in suspects:
        share = (total[box.last] - total[box.first]) / (total[-1] or 1)
        # Whatever its name, a box with most of the prose is no banner.
        if box.last > done and (share <= 0.5 or _is_plainly_aside(box, total)):
            wanted[box.first : box.last] = [False] * (box.last - box.first)
            done = box.last
    return wanted


def _is_plainly_aside(box: Box, total: Sequence[float]) -> bool:
    return (
        box.tag in ("footer", "nav", "noscript") and total[box.last] - total[box.first] < _ARTICLE
    )


def _article_box(parsed: PageBlocks, prose: Sequence[int], wanted: Sequence[bool]) -> Box:
    values = (
        amount + _SCRAP_VALUE * min(len(block.text) - block.linked, _SHORT) if keep else 0
        for amount, keep, block in zip(prose, wanted, parsed.blocks, strict=True)
    )
    costs = (
        _LINK_COST * block.linked if keep and not amount else 0
        for amount, keep, block in zip(prose, wanted, parsed.blocks, strict=True)
    )
    total = [0, *accumulate(map(sub, values, costs))]
    worth = {
        box: total[box.last] - total[box.first] for box in parsed.boxes if box.tag in _WRAPPERS
    }
    best = max(worth.values())
    if best < _ARTICLE:
        return parsed.boxes[0]
    good = (box for box in worth if worth[box] >= _NEARLY_ALL * best)
    return min(good, key=lambda box: box.last - box.first)
