"""How far a page is about something that the user does not want."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from focuscrawl.text.analyser import stop_terms, terms
from focuscrawl.topic.features import PageTerms
from focuscrawl.topic.keywords import in_a_row

_IN_TITLE, _IN_OPENING = 5.0, 1.0  # mentions that one there adds
_APART = 0.5  # of a mention, for some of a phrase's words, or all but not together
_PASSING, _ABOUT = 2.5, 6.5  # mentions, in a page of usual length
_USUAL_LENGTH = 400  # terms
_RIVALRY = 0.25  # of a mention, that each of the topic's most used word takes off


class _Exclusion(NamedTuple):
    together: str
    own: list[str]  # its content terms that the topic does not have


class Exclusions:
    """Unwanted phrases, stemmed as they would be on a page in one language."""

    def __init__(self, phrases: Sequence[str], wanted: Sequence[str], language: str) -> None:
        self._language = language
        stops = stop_terms(language)
        self._wanted = set(terms(" ".join(wanted), language)) - stops
        self._phrases: dict[str, _Exclusion] = {}
        for phrase in phrases:
            parts = terms(phrase, language)
            own = [part for part in parts if part not in stops and part not in self._wanted]
            # All the topic's own words can only be unwanted as a phrase that it does not have.
            if own or (len(parts) > 1 and not _is_among(parts, wanted, language)):
                self._phrases[phrase] = _Exclusion(in_a_row(parts), own)

    @property
    def phrases(self) -> list[str]:
        """Those that can count against a page."""
        return list(self._phrases)

    @property
    def own_terms(self) -> list[list[str]]:
        return [phrase.own for phrase in self._phrases.values() if phrase.own]

    def share(self, page: PageTerms) -> float:
        """From 0, for a page that at most mentions them, to 1 for a page about one."""
        title, opening, start = page.title, page.opening, page.start
        size = math.sqrt(max(len(start) / _USUAL_LENGTH, 0.5))
        counted = zip(*map(self._mentions, (title, opening, start)), strict=True)
        most = max(
            (_IN_TITLE * min(a, 1) + _IN_OPENING * min(b, 1) + c / size for a, b, c in counted),
            default=0.0,
        )
        if most > _PASSING:
            counts = Counter(start)
            rival = max((counts[term] for term in self._wanted), default=0)
            most -= min(_RIVALRY * rival / size, most / 3)
        return min(max((most - _PASSING) / (_ABOUT - _PASSING), 0.0), 1.0)

    def _mentions(self, text_terms: list[str]) -> list[float]:
        counts, running = Counter(text_terms), in_a_row(text_terms)
        found = []
        for together, own in self._phrases.values():
            whole = running.count(together)
            apart = sum(math.sqrt(counts[term] - whole) for term in own) / len(own) if own else 0
            found.append(whole + _APART * apart**2)
        return found


exclusions_in = lru_cache(maxsize=64)(Exclusions)


def _is_among(parts: list[str], phrases: Sequence[str], language: str) -> bool:
    return any(in_a_row(parts) in in_a_row(terms(one, language)) for one in phrases)
