"""Scoring a page by the words and phrases that a user gave."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from focuscrawl.text.stopwords import stop_words
from focuscrawl.topic.features import (
    BODY_LENGTH,
    OPENING_LENGTH,
    PageTerms,
    content_codes,
    single_codes,
    term_ids,
)

NO_MATCH = -3.5  # log-odds of a page with none of the keywords
_BEND = 4.0  # of the gain, beyond which more mentions add ever less
_SLOPE = 5.0
_PROMINENT = 2  # mentions that one in the title, or in the opening, adds
_APART = 0.25  # of a mention, for a phrase's words when they do not stand together
_USUAL_LENGTH = 300  # terms
_SHORTEST = 100  # terms; a mention in a shorter page counts no more than in a page this long
_READ = 24_000  # characters
_SOUGHT_SINGLY = 100  # phrases; of more, only those are sought whose first term the text has
_THEME = 4  # mentions in BODY_LENGTH characters, of a phrase that the rest of a page is about
_THEMES_SOUGHT, _PREFIX = 30, 4  # phrases, and the letters that each is first looked for by
_FEWEST, _MOST = 3, 8  # keywords that a page is measured against; no page has a long list's all


# Capitals, capitals inside a word, or signs that terms leave out: CORS, iOS, C++, .NET.
_ACRONYM = re.compile(r"[A-Z]{2,5}(?=s?$)|[a-z]{1,3}[A-Z]{2,}$|\w+(?:\+\+|#)$|\.[A-Za-z]+$")


class PhraseMatch(NamedTuple):
    strength: float  # the root of its mentions, in a page of usual length
    in_title: bool


class Weighting:
    """From the phrases that a page matches to its log-odds."""

    def __init__(self, weights: Mapping[str, float]) -> None:
        self._weights = weights
        self._slope = _SLOPE / math.sqrt(min(max(sum(weights.values()), _FEWEST), _MOST))

    def gain(self, strength: float) -> float:
        """Over NO_MATCH, for the weighted sum of the phrases' strengths."""
        bent = math.log1p(self._slope * strength / _BEND)
        return -NO_MATCH * bent / math.log1p(-NO_MATCH / _BEND)

    def gains(self, matches: Mapping[str, PhraseMatch]) -> dict[str, float]:
        """Each phrase's share of that."""
        parts = {one: self._weights[one] * match.strength for one, match in matches.items()}
        total = sum(parts.values())
        return {phrase: self.gain(total) * part / total for phrase, part in parts.items() if part}


class Keywords:
    """Weighted phrases, stemmed as they would be on a page in one language."""

    def __init__(self, weighted: Sequence[tuple[str, float]], language: str) -> None:
        self._language, phrases = language, list(dict(weighted))
        # Where all is in capitals, and not only short words, they mark no acronym.
        shouted = "".join(phrases).isupper() and re.search(r"[A-Z]{6}", " ".join(phrases))
        self._acronyms = {} if shouted else {one: _acronyms(one, language) for one in phrases}
        self._codes = term_ids(language).codes
        # By their first content term: the phrase, its codes, and those of its content terms.
        self._index: dict[bytes, list[tuple[str, bytes, list[bytes]]]] = {}
        for codes, phrase in {self._codes(one): one for one in phrases}.items():
            if content := content_codes(codes) or single_codes(codes):
                self._index.setdefault(content[0], []).append((phrase, codes, content))
        self._prefixes = {
            phrase: max(phrase.lower().split(), key=len)[:_PREFIX].encode(errors="replace")
            for phrase in phrases[:_THEMES_SOUGHT]
        }

    def mentions(self, text: str, codes: bytes) -> dict[str, float]:
        """How often each phrase occurs in a text, whose terms have these codes."""
        starts: Iterable[bytes] = self._index
        if len(self._index) > _SOUGHT_SINGLY:
            starts = sorted(self._index.keys() & single_codes(codes))
        found = {}
        for start in filter(codes.__contains__, starts):
            for phrase, together, content in self._index[start]:
                apart = min(map(codes.count, content))
                for acronym in self._acronyms.get(phrase, ()) if apart else ():
                    apart = min(apart, len(acronym.findall(text)))
                if apart:
                    whole = min(codes.count(together), apart)
                    found[phrase] = whole + _APART * (apart - whole)
        return found

    def matches(self, page: PageTerms) -> dict[str, PhraseMatch]:
        body = page.body_text
        found = defaultdict(float, self.mentions(body[:BODY_LENGTH], page.start))
        in_title = self.mentions(page.title_text, page.title)
        for prominent in (in_title, self.mentions(body[:OPENING_LENGTH], page.opening)):
            for phrase, times in prominent.items():
                found[phrase] += _PROMINENT * min(times, 1)
        found.update(self._late_themes(body[BODY_LENGTH:_READ], found))
        size = math.sqrt(max(page.length, _SHORTEST) / _USUAL_LENGTH)
        # Roots, because one word said over and over may be meant in another sense.
        return {
            phrase: PhraseMatch(math.sqrt(times / size), phrase in in_title)
            for phrase, times in found.items()
        }

    def _late_themes(self, rest: str, found: Mapping[str, float]) -> dict[str, float]:
        """For a long page that comes late to the point. The rest counts half, by its rate."""
        share = BODY_LENGTH / max(len(rest), BODY_LENGTH)
        lowered = rest.encode(errors="replace").lower()

        def is_theme(phrase: str, times: float) -> bool:
            return times * share >= max(_THEME, 2 * found.get(phrase, 0) + 2)

        # Stemming all of it would take several times as long as the page's other features.
        if not any(is_theme(one, lowered.count(start)) for one, start in self._prefixes.items()):
            return {}
        mentions = self.mentions(rest, self._codes(rest)).items()
        return {phrase: times * share / 2 for phrase, times in mentions if is_theme(phrase, times)}


def _acronyms(phrase: str, language: str) -> list[re.Pattern[str]]:
    """These count only where they are spelt out, as their stems match other words: AIDS, aid."""
    patterns = []
    for match in filter(None, map(_ACRONYM.match, phrase.split())):
        # WHO and IT differ from function words by their capitals alone.
        flags = 0 if match[0].lower() in stop_words(language) else re.IGNORECASE
        word = re.escape(match[0])
        start = r"(?<![A-Za-z])" if match[0][0].isalpha() else ""
        patterns.append(re.compile(rf"{start}{word}(?-i:s)?(?![A-Za-z])", flags))
    return patterns
