"""Scoring a page by the words and phrases that a user gave."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache

from focuscrawl.records import Page
from focuscrawl.text.analyser import stop_terms, terms
from focuscrawl.topic.features import BODY_LENGTH, OPENING_LENGTH, body_of

NO_MATCH = -3.5  # log-odds of a page with none of the keywords
_FULL_MATCH = 5.0
_SLOPE = 5.0
_PROMINENT = 2  # mentions that one in the title, or in the opening, adds
_APART = 0.25  # of a mention, for a phrase's words when they do not stand together
_USUAL_LENGTH = 300  # terms
_SHORTEST = 100  # terms; a mention in a shorter page counts no more than in a page this long
_READ = 50_000  # characters
_FEWEST, _MOST = 3, 8  # keywords that a page is measured against; no page has a long list's all


class Keywords:
    """Phrases, stemmed as they would be on a page in one language."""

    def __init__(self, phrases: Sequence[str], language: str) -> None:
        self._language = language
        self._expected = min(max(len(phrases), _FEWEST), _MOST)
        stops = stop_terms(language)
        # By their first content term: the phrase, its terms in a row, and its content terms.
        self._index: dict[str, list[tuple[str, str, list[str]]]] = {}
        for parts, phrase in {tuple(terms(one, language)): one for one in phrases}.items():
            if content := [part for part in parts if part not in stops] or list(parts):
                self._index.setdefault(content[0], []).append((phrase, _in_a_row(parts), content))

    def mentions(self, text_terms: Sequence[str]) -> dict[str, float]:
        """How often each phrase occurs in the output of `terms`."""
        starts = self._index.keys() & text_terms
        if not starts:
            return {}
        counts, running = Counter(text_terms), _in_a_row(text_terms)
        found = {}
        for start in sorted(starts):
            for phrase, together, content in self._index[start]:
                if apart := min(counts[part] for part in content):
                    whole = running.count(together)
                    found[phrase] = whole + _APART * (apart - whole)
        return found

    def gains(self, page: Page) -> dict[str, float]:
        """What each phrase adds to the page's log-odds, from NO_MATCH."""
        body = body_of(page)
        start = terms(body[:BODY_LENGTH], self._language)
        found = defaultdict(float, self.mentions(start))
        for text in (page.title, body):
            for phrase, times in self.mentions(
                terms(text[:OPENING_LENGTH], self._language)
            ).items():
                found[phrase] += _PROMINENT * min(times, 1)
        if len(body) > BODY_LENGTH:
            # The rest of a long page counts by its rate, for pages that come late to the point.
            rest = body[BODY_LENGTH:_READ]
            share = 0.5 * BODY_LENGTH / max(len(rest), BODY_LENGTH)
            for phrase, times in self.mentions(terms(rest, self._language)).items():
                found[phrase] = max(found[phrase], times * share if times * share > 1 else 0)
        # Roots, because one word said over and over may be meant in another sense.
        size = math.sqrt(self._expected * math.sqrt(max(len(start), _SHORTEST) / _USUAL_LENGTH))
        gains = {
            phrase: _SLOPE * math.sqrt(times) / size for phrase, times in found.items() if times
        }
        excess = max(sum(gains.values()) / (_FULL_MATCH - NO_MATCH), 1)
        return {phrase: gain / excess for phrase, gain in gains.items()}


keywords_in = lru_cache(maxsize=64)(Keywords)


def _in_a_row(text_terms: Sequence[str]) -> str:
    return f" {'  '.join(text_terms)} "
