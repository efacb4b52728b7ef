"""Which of a page's blocks are its main text: rules settle most, and a linear model the rest."""

import json
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from itertools import compress
from operator import mul

from focuscrawl.extract.html import roles
from focuscrawl.extract.html.blocks import Block, PageBlocks
from focuscrawl.extract.maintext.block_features import ArticleBody, Features
from focuscrawl.extract.maintext.block_rules import BlockRules
from focuscrawl.extract.maintext.regions import BOILERPLATE, Regions, Sums

WEIGHTS = files(__package__) / "main_text_weights.json"  # from benchmarks/fit_main_text.py

_GROUPS = frozenset({"ul", "ol", "dl", "tr", "table", "blockquote"})
_LABEL = 60  # characters

Judge = Callable[[Block, Features], bool]


def visible_blocks(parsed: PageBlocks) -> list[Block]:
    """All but hidden blocks, unless the page keeps its whole text hidden until a script runs."""
    unseen = roles.HIDDEN | roles.UNSEEN
    return [block for block in parsed.blocks if not block.box.within & unseen] or parsed.blocks


def linear_judge(weights: Features) -> Judge:
    def judge(block: Block, features: Features) -> bool:
        return bool(sum(map(mul, map(weights.__getitem__, features), features.values())) > 0)

    return judge


@cache
def _fitted_judge() -> Judge:
    return linear_judge(json.loads(WEIGHTS.read_text(encoding="utf-8")))


def main_blocks(parsed: PageBlocks, regions: Regions, judge: Judge | None = None) -> list[Block]:
    """Never empty, if the page has any text."""
    blocks = parsed.blocks
    if len(blocks) < 2:
        return blocks
    article, judge = ArticleBody(regions), judge or _fitted_judge()
    rules = BlockRules(regions, article)
    keep = rules.paragraphs()
    for block in [block for block in blocks if not keep[block.number]]:
        verdict = rules.verdict(block)
        keep[block.number] = judge(block, article.features(block)) if verdict is None else verdict
    _keep_groups_whole(regions, keep)
    _match_headings(regions, keep)
    return _without_hidden_copies(list(compress(blocks, keep))) or visible_blocks(parsed)


def _keep_groups_whole(regions: Regions, keep: list[bool]) -> None:
    """An item or row that is a bare link, or very short, belongs with the others."""
    if not (groups := [box for box in regions.boxes if box.tag in _GROUPS]):
        return
    kept = Sums(list(map(mul, keep, regions.size.each)))
    for box in groups:
        part, whole = kept.of(box), regions.size.of(box)
        if part + 1 < whole <= min(2 * part, 0.8 * kept.total):
            for number in range(box.first, box.last):
                keep[number] |= not regions.roles[number] & BOILERPLATE


def _match_headings(regions: Regions, keep: list[bool]) -> None:
    """A heading or label stays with the text under it, and goes with links that are dropped."""
    found = regions.roles
    for block in regions.blocks[-2::-1]:
        is_label = block.box.heading or block.box.tag in ("summary", "dt") or block.text[-1] == ":"
        if is_label and block.number != regions.headline:
            number = block.number
            if keep[number + 1]:
                extra = found[number] & ~found[number + 1] & BOILERPLATE & ~roles.HEADER
                keep[number] |= not extra and number > regions.headline and not block.linked
            elif len(block.text) < _LABEL and not any(keep[number + 1 : number + 6]):
                # A manual's chapter opens with its table of contents.
                keep[number] &= regions.is_manual and block.box.heading > 0


def _without_hidden_copies(blocks: list[Block]) -> list[Block]:
    """Pages often hold a text twice, for wide screens and for narrow ones."""
    hidden = [b for b in blocks if b.box.within & roles.HIDDEN and len(b.text) >= _LABEL]
    if not hidden:
        return blocks
    shown = {block.text for block in blocks if not block.box.within & roles.HIDDEN}
    copies = {block for block in hidden if block.text in shown}
    return [block for block in blocks if block not in copies]
