"""The day of publication as a page shows it: by its headline, in its URL, or under its text."""

import re
from collections.abc import Iterable, Iterator

from focuscrawl.extract.html import roles
from focuscrawl.extract.html.blocks import Attributes, Block, PageBlocks
from focuscrawl.extract.maintext.block_features import is_sentence
from focuscrawl.extract.maintext.regions import LANDMARKS, Regions
from focuscrawl.extract.metadata.dates import date_in_url, dates_in, iso_date

# Blocks from the headline, the likeliest first.
_BY_THE_HEADLINE = (1, 0, 2, -1, 3, -2, 4, 5, 6, -3, 7, 8, -4, *range(9, 16))
_UNDER_THE_TEXT = range(-12, 5)  # blocks from the end of the article's box
_FIRST_PAGES = "1994"  # an earlier day is one that the text tells of
_OPENING = 900  # characters of prose that may lie between a headline and its date
_LINE = 140  # characters
_OTHERS = roles.NAV | roles.DIALOG | roles.NAMED_COMMENTS | roles.NAMED_RELATED | roles.NAMED_DIALOG
_OTHERS |= roles.ASIDE | roles.NAMED_SIDEBAR | roles.NAMED_CAPTION | roles.QUOTE
_SITE_WIDE = roles.HEADER | roles.FOOTER | roles.NAMED_FOOTER | roles.NAMED_MENU
_PUBLISHED = re.compile(
    r"publi[^e]|publié|опублик|posted|written|created|veröffentl|erstellt|geschrieben"
    r"|yayın|δημοσ|发布|انتشار",
    re.IGNORECASE,
)
_FIGURES = re.compile(r"\d\d[\d.]\d")
_EVENT = re.compile(
    r"\b(?:due|deadline|until|from|born|died|bis|ab|seit|since|frist)\b", re.IGNORECASE
)
_UPDATED = re.compile(
    r"updat|modif|edited|revis|aktuali|geändert|bearbeitet|actuali|atuali|à jour|aggiorn|обновл"
    r"|güncel|更新|retrieved|accessed|abgerufen",
    re.IGNORECASE,
)


def shown_date(parsed: PageBlocks, regions: Regions, urls: Iterable[str], language: str) -> str:
    """In ISO 8601, or "". The date of an update, a comment or another story does not count."""
    lines = _Datelines(parsed, regions, language)
    start = regions.headline
    if start < 0:
        start = next((n for n, prose in enumerate(regions.weighted.each) if prose > 40), 0) - 2
    end, prose = regions.article.last, regions.weighted.before
    reach = prose[max(0, start)] + _OPENING
    near = (start + offset for offset in _BY_THE_HEADLINE if 0 <= start + offset < len(prose))
    return (
        lines.first(number for number in near if prose[number] < reach)
        or next(filter(None, map(date_in_url, urls)), "")
        or lines.first(sorted(lines.marked), only_stated=True)
        or lines.first((end + offset for offset in _UNDER_THE_TEXT), only_alone=True)
    )


class _Datelines:
    def __init__(self, parsed: PageBlocks, regions: Regions, language: str) -> None:
        self._regions, self._language = regions, language
        self.marked: dict[int, list[Attributes]] = {}  # <time> and its like, by block
        for number, attributes in parsed.times[:500]:
            self.marked.setdefault(number, []).append(attributes)

    def first(
        self, numbers: Iterable[int], only_stated: bool = False, only_alone: bool = False
    ) -> str:
        """`only_alone` passes over several dates, which are a list of other things."""
        blocks = self._regions.blocks
        lines = [blocks[number] for number in numbers if 0 <= number < len(blocks)]
        dated = [b for b in lines if b.number in self.marked or _FIGURES.search(b.text, 0, _LINE)]
        own = (block for block in dated if self._is_own(block.number))
        found = (day for block in own for day in self._dates(block, only_stated))
        first = next(found, "")
        return "" if only_alone and any(day[:10] != first[:10] for day in found) else first

    def _is_own(self, number: int) -> bool:
        regions = self._regions
        role = regions.roles[number]
        is_site_wide = role & _SITE_WIDE and not role & LANDMARKS and number < regions.headline - 1
        return not (role & _OTHERS or is_site_wide)

    def _dates(self, block: Block, only_stated: bool) -> Iterator[str]:
        text = block.text
        for attributes in self.marked.get(block.number, ()):
            get = attributes.get
            names = f"{get('itemprop', '')} {get('property', '')} {get('class', '')}"
            is_stated = "pubdate" in attributes or _PUBLISHED.search(names)
            is_update = _UPDATED.search(names) or _is_update(text[:40])
            if is_stated or (
                "datetime" in attributes and not (only_stated or is_update or len(text) > _LINE)
            ):
                day = iso_date(
                    get("datetime") or get("content") or get("title", ""), self._language
                )
                if len(day) >= len("yyyy-mm-dd"):
                    yield day
        if only_stated or block.box.preformatted or (len(text) > _LINE and block.linked):
            return
        # A date in a sentence is that of an event, unless it opens a report or is said to be ours.
        is_prose = (
            len(text) > _LINE or (is_sentence(text) and len(text) > 30) or len(text.split()) > 14
        )
        is_title = block.number == self._regions.headline or block.linked == len(text) > 24
        for place, day in dates_in(text[: 45 if len(text) > _LINE else _LINE], self._language):
            before = text[max(0, place - 30) : place]
            is_event = (
                (is_prose and place) or day < _FIRST_PAGES or is_title or _EVENT.search(before)
            )
            if _PUBLISHED.search(before) or not (is_event or _is_update(before)):
                yield day


def _is_update(label: str) -> bool:
    return bool(_UPDATED.search(label)) and not _PUBLISHED.search(label)
