"""The blocks that are plainly main text, or plainly not.

Losing content is worse than keeping a menu, so most of these rules keep.
"""

import re

from focuscrawl.extract.html import roles
from focuscrawl.extract.html.blocks import Block, Box
from focuscrawl.extract.maintext.block_features import ArticleBody, has_cue, is_sentence
from focuscrawl.extract.maintext.regions import AROUND, ARTICLE, BOILERPLATE, LANDMARKS, Regions

_NEVER_CONTENT = roles.NAV | roles.DIALOG | roles.UNSEEN | roles.NAMED_COMMENTS
# Prose outweighs all other boilerplate roles.
_STRONG = BOILERPLATE & ~(roles.NAMED_BOILERPLATE | roles.HIDDEN) | roles.NAMED_CAPTION
_ENTRIES = frozenset({"li", "td", "th", "dd", "dt"})

_NUMBERED = re.compile(r"[^\W\d]{1,12}\.?\s?\d{1,2}(?:[.-]\d{1,2})?[.:)]\s")  # "Figure 2: "

_MOSTLY_LINKS = 0.6  # of a block's characters
_INDEX_PAGE = 0.4  # of a page's characters, in such blocks
_PARAGRAPH = 15  # characters of prose
_LONG = 180  # characters
_NEAR = 20  # blocks
_LEAD_BLOCKS = 5


class BlockRules:
    def __init__(self, regions: Regions, article: ArticleBody) -> None:
        self._regions, self._article = regions, article
        box, found = regions.article, regions.roles
        first = regions.headline if regions.is_thread and regions.headline >= 0 else box.first
        box = regions.boxes[0] if regions.is_manual else box
        while regions.is_technical and box.first > regions.headline >= 0:
            box = box.parent
        unmarked = [n for n in range(min(first, box.first), box.last) if not found[n] & BOILERPLATE]
        self._own = set([n for n in unmarked if found[n] & roles.MAIN] or unmarked)
        size, linked = regions.size.each, regions.linked.each
        links = sum([size[n] for n in self._own if linked[n] > _MOSTLY_LINKS * size[n]])
        # A few lines of links in an article lead elsewhere; many of them are what the page is for.
        self._is_index = links > _INDEX_PAGE * sum(map(size.__getitem__, self._own))
        self._keeps_lines = (
            regions.is_thread or regions.is_technical or regions.weighted.total < ARTICLE
        )

    def paragraphs(self) -> list[bool]:
        """Which blocks are the body's own, beside most of its prose. They need no verdict."""
        article, own = self._article, self._own
        start, end, usual = article.start, article.end, article.usual_parent
        return [
            block.box.parent is usual
            and start <= block.number <= end
            and block.number in own
            and block.linked <= _MOSTLY_LINKS * len(block.text)
            for block in self._regions.blocks
        ]

    def verdict(self, block: Block) -> bool | None:
        """Whether it is content; None if that is not plain."""
        regions, number = self._regions, block.number
        role = regions.roles[number]
        if role & _NEVER_CONTENT or (block.box.preformatted and _is_line_numbers(block)):
            return False
        is_link = block.linked > _MOSTLY_LINKS * len(block.text)
        inside = regions.article.first <= number < regions.article.last
        is_named = (
            number == regions.headline or number in regions.disclosed or block.box.preformatted
        )
        if not (inside or is_named or number in self._own) and (
            is_link or (role & AROUND and number > self._article.end)
        ):
            return False
        if (number in self._own and self._is_kept(block, is_link)) or number == regions.headline:
            return True
        if block.box.preformatted and (inside or not role & BOILERPLATE):
            return True
        if number in regions.disclosed and not role & _STRONG & ~roles.CONTROL:
            return True if inside or role & roles.MAIN else None
        if inside and role & roles.NAMED_CAPTION and _NUMBERED.match(block.text):
            return True  # the text refers to it
        if inside and role & roles.QUOTE and not role & _STRONG and not is_link:
            return True
        if role & roles.NAMED_LEAD and self._follows_the_headline(block, role) and not block.linked:
            return True
        if block.linked == len(block.text) and number > self._article.end and not self._is_index:
            return False
        if regions.prose.each[number]:
            return self._is_the_authors_prose(block, role, inside) or None
        # A short line needs no model if it is marked and out of place, or far from the text.
        if role & BOILERPLATE & ~roles.HEADER:
            return None if inside and not is_link else False
        is_near = (
            min(regions.headline, self._article.start) - _NEAR < number < self._article.end + _NEAR
        )
        return None if inside or is_near or role & LANDMARKS else False

    def _is_kept(self, block: Block, is_link: bool) -> bool:
        """For a block in the article's box, with no role against it."""
        article, text = self._article, block.text
        in_body = article.start <= block.number <= article.end
        if self._is_index or (in_body and len(text) > _LONG and block.linked < 0.75 * len(text)):
            return True
        if is_link or self._keeps_lines:
            return not is_link
        if block.number > self._regions.headline and self._is_a_value(block):
            return True
        if in_body:
            return article.is_typical(block) or not self._regions.has_picture(
                article.unit(block.box)
            )
        closes = block.number > article.end and not block.linked and block.box.tag == "p"
        if article.is_typical(block) and (closes or is_sentence(text)):
            return not has_cue(text)
        if block.number < article.end:
            return False
        regions, unit = self._regions, article.unit(block.box)
        if block.box.tag in _ENTRIES:
            return regions.link_share(unit) < 0.3 and not regions.has_picture(unit)
        return not block.linked and self._is_plain(unit) and is_sentence(text) and not has_cue(text)

    def _is_a_value(self, block: Block) -> bool:
        """Whether it is in a table with a header cell, as a table of data is."""
        box = block.box
        for _ in range(5):
            if box.tag == "table":
                inner = self._regions.boxes[box.number + 1 : min(box.after, box.number + 12)]
                return any(cell.tag == "th" for cell in inner) and not self._regions.has_field(box)
            box = box.parent
        return False

    def _is_the_authors_prose(self, block: Block, role: int, inside: bool) -> bool:
        """A paragraph, whatever its box is named, and also outside the article's box."""
        regions, article, number = self._regions, self._article, block.number
        is_whole = is_sentence(block.text) or len(block.text) > _LONG
        if regions.prose.each[number] < _PARAGRAPH or not is_whole or number < regions.headline:
            return False
        unit = article.unit(block.box)
        if self._follows_the_headline(block, role):
            return unit.first <= regions.headline or not regions.has_picture(unit)
        is_long = regions.prose.each[number] > 2 * _PARAGRAPH and len(block.text) > _LONG
        if is_long and not role & BOILERPLATE and (inside or article.is_typical(block)):
            is_text = not (regions.has_picture(unit) or regions.has_field(unit))
            if is_text and regions.link_share(unit) < 0.4 and not has_cue(block.text):
                return True
        if not self._is_plain(unit):
            return False
        if role & _STRONG:  # a note beside the text
            return role & _STRONG == roles.ASIDE and bool(role & LANDMARKS) and number < article.end
        if role & roles.HIDDEN:
            return article.start <= number <= article.end
        if inside or unit.parent is regions.article.parent:
            return bool(role & LANDMARKS or role & BOILERPLATE == 0 or number < article.end)
        around = unit.parent
        shares_a_box = around.first <= regions.headline and around.tag != "body"
        return shares_a_box and not role & BOILERPLATE and regions.link_share(around) < 0.2

    def _follows_the_headline(self, block: Block, role: int) -> bool:
        headline = self._regions.headline
        is_near = 0 <= headline < block.number < min(self._article.start, headline + _LEAD_BLOCKS)
        return is_near and not role & BOILERPLATE & ~roles.HEADER

    def _is_plain(self, box: Box) -> bool:
        """Whether it has nothing of a teaser, a caption or a form."""
        regions = self._regions
        return regions.link_share(box) < 0.2 and not (
            regions.has_field(box) or regions.has_picture(box)
        )


def _is_line_numbers(block: Block) -> bool:
    """Highlighters put them in a cell beside the code."""
    box = block.box.parent
    if "td" not in (box.tag, box.parent.tag) or not block.text.lstrip().startswith("1"):
        return False
    numbers = block.text.split()
    return len(numbers) > 1 and numbers == [str(number + 1) for number in range(len(numbers))]
