"""Which of a page's blocks are its main text."""

from collections.abc import Iterable

from focuscrawl.extract.outline import Block, Outline
from focuscrawl.extract.roles import COMMENTS, HIDDEN, MENU, NOISE


def visible_blocks(outline: Outline) -> list[Block]:
    return [block for block in outline.blocks if not block.box.within & HIDDEN] or outline.blocks


def main_blocks(outline: Outline) -> list[Block]:
    kept = [b for b in outline.blocks if not b.box.within & (MENU | NOISE | COMMENTS | HIDDEN)]
    return kept or visible_blocks(outline)


def join_blocks(blocks: Iterable[Block]) -> str:
    """A blank line between paragraphs, a line for each list item or row, a tab between cells."""
    pieces: list[str] = []
    last = None
    for block in blocks:
        box = block.box
        if last is None:
            pass
        elif box.tag in ("td", "th") and last.tag in ("td", "th") and box is not last:
            pieces.append("\t" if box.parent is last.parent else "\n")
        else:
            pieces.append("\n" if box.tag == last.tag == "li" else "\n\n")
        pieces.append(block.text)
        last = box
    return "".join(pieces)
