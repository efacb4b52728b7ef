"""Recognising a revisited page that has been cut down to a teaser."""

from typing import NamedTuple

from focuscrawl.guards.signs import WORD
from focuscrawl.guards.wording import wall_named_in
from focuscrawl.job.frontier.reasons import Wall
from focuscrawl.job.frontier.url_record import digest

_KEPT_AT_MOST = 0.8  # of its words
_OPENING, _ENDING, _LONGEST_NOTICE = 8, 3, 40  # words
_CUT = digest("cut short")


class Teaser(NamedTuple):
    key: int  # shared by the pages that were cut in the same way
    has_notice: bool  # it ends in words of its own, after less than half of the old text
    says_why: bool


def may_be_teaser(old_words: int, new_words: int) -> bool:
    return new_words < _KEPT_AT_MOST * old_words


def read_teaser(old_text: str, new_text: str) -> Teaser | None:
    old, new = WORD.findall(old_text.lower()), WORD.findall(new_text.lower())
    ending = " ".join([word for word in new if word.isalpha()][-_ENDING:])
    is_new_ending = ending not in " ".join(word for word in old if word.isalpha())
    says_why = is_new_ending and _asks_to_pay(new) and not _asks_to_pay(old)
    pairs = enumerate(zip(old, new, strict=False))
    kept = next((at for at, (one, other) in pairs if one != other), len(new))
    if kept >= _OPENING and len(new) - kept <= _LONGEST_NOTICE:
        return Teaser(_CUT, is_new_ending and 2 * kept < len(old), says_why)
    return Teaser(digest(ending), False, says_why) if is_new_ending else None


def _asks_to_pay(words: list[str]) -> bool:
    return wall_named_in(" ".join(words[-_LONGEST_NOTICE:])) in (Wall.TEASER, Wall.LOGIN)
