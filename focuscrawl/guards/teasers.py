"""Recognising a revisited page that has been cut down to a teaser."""

from typing import NamedTuple

from focuscrawl.guards.signs import WORD
from focuscrawl.guards.wording import asks_to_pay
from focuscrawl.job.frontier.url_record import digest

_OPENING, _ENDING = 8, 3  # words
_LEAST_LOST = 0.25  # of the old text, unless a notice says why
_CUT = digest("cut short")


class Teaser(NamedTuple):
    key: int  # shared by the pages that were cut in the same way
    has_notice: bool  # it ends in words that the old text lacks
    says_why: bool
    is_mostly_cut: bool  # it is the old text's opening, and under half of it


def read_teaser(old_text: str, new_text: str) -> Teaser | None:
    old, new = WORD.findall(old_text.lower()), WORD.findall(new_text.lower())
    pairs = enumerate(zip(old, new, strict=False))
    kept = next((at for at, (one, other) in pairs if one != other), min(len(old), len(new)))
    # An edit in the middle has the rest of the text behind it.
    rest = set(zip(old[kept:], old[kept + 1 :], old[kept + 2 :], strict=False))
    lost = len(rest.difference(zip(new, new[1:], new[2:], strict=False)))
    ending = _letters(new[-4 * _ENDING :])[-_ENDING:]
    has_notice = f" {' '.join(ending)} " not in f" {' '.join(_letters(old))} "
    is_shorter, keeps_opening = len(new) < (1 - _LEAST_LOST) * len(old), kept >= _OPENING
    says_why = lost >= _OPENING and asks_to_pay(new_text) and not asks_to_pay(old_text)
    is_cut = lost >= _LEAST_LOST * len(old) and (is_shorter or (keeps_opening and has_notice))
    if not (
        new
        and (says_why or is_cut)
        and (keeps_opening or (is_shorter and (has_notice or says_why)))
    ):
        return None
    key = digest(" ".join(ending)) if has_notice else _CUT
    return Teaser(key, has_notice, says_why, keeps_opening and is_shorter and 2 * kept < len(old))


def _letters(words: list[str]) -> list[str]:
    return [word for word in words if word.isalpha()]
