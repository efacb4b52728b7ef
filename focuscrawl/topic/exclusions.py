"""How far a page is about something that the user does not want."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from focuscrawl.text.analyser import stop_terms, terms
from focuscrawl.topic.features import CODE_SIZE, PageTerms, content_codes, term_ids

_IN_TITLE, _IN_OPENING = 5.0, 1.0  # mentions that one there adds
_APART = 0.5  # of a mention, for some of a phrase's words, or all but not together
_PASSING, _ABOUT = 2.5, 6.5  # mentions, in a page of usual length
_USUAL_LENGTH = 400  # terms
_RIVALRY = 0.25  # of a mention, that each of the topic's most used word takes off


class _Exclusion(NamedTuple):
    together: bytes  # the codes of its terms
    own: list[bytes]  # those of its content terms that the topic does not have


class Exclusions:
    """Unwanted phrases, stemmed as they would be on a page in one language."""

    def __init__(self, phrases: Sequence[str], wanted: Sequence[str], language: str) -> None:
        self._language, codes = language, term_ids(language).codes
        asked_for = list(map(codes, wanted))
        self._wanted = set(content_codes(b"".join(asked_for)))
        self._wanted_words = " ".join(wanted)
        self._phrases: dict[str, _Exclusion] = {}
        for phrase in phrases:
            together = codes(phrase)
            own = [code for code in content_codes(together) if code not in self._wanted]
            # All the topic's own words can only be unwanted as a phrase that it does not have.
            if own or (len(together) > CODE_SIZE and not any(together in one for one in asked_for)):
                self._phrases[phrase] = _Exclusion(together, own)

    @property
    def phrases(self) -> list[str]:
        """Those that can count against a page."""
        return list(self._phrases)

    @property
    def own_terms(self) -> list[list[str]]:
        """For each phrase that has any, the content terms that the topic lacks."""
        others = stop_terms(self._language).union(terms(self._wanted_words, self._language))
        each = (terms(phrase, self._language) for phrase in self._phrases)
        return [own for found in each if (own := [term for term in found if term not in others])]

    def share(self, page: PageTerms) -> float:
        """From 0, for a page that at most mentions them, to 1 for a page about one."""
        title, opening, start = page.title, page.opening, page.start
        size = math.sqrt(max(page.length / _USUAL_LENGTH, 0.5))
        counted = zip(*map(self._mentions, (title, opening, start)), strict=True)
        most = max(
            (_IN_TITLE * min(a, 1) + _IN_OPENING * min(b, 1) + c / size for a, b, c in counted),
            default=0.0,
        )
        if most > _PASSING:
            rival = max(map(start.count, self._wanted), default=0)
            most -= min(_RIVALRY * rival / size, most / 3)
        return min(max((most - _PASSING) / (_ABOUT - _PASSING), 0.0), 1.0)

    def _mentions(self, codes: bytes) -> list[float]:
        found = []
        for together, own in self._phrases.values():
            whole = codes.count(together)
            roots = [math.sqrt(max(codes.count(code) - whole, 0)) for code in own]
            found.append(whole + _APART * (sum(roots) / max(len(own), 1)) ** 2)
        return found


exclusions_in = lru_cache(maxsize=64)(Exclusions)
