"""Judging a page by the words and phrases that a user gave."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache

from focuscrawl.records import Page
from focuscrawl.text.analyser import stop_terms, terms
from focuscrawl.topic.features import OPENING, TITLE, body_of

NO_MATCH = -4.0  # log-odds of a page with none of the keywords
_FULL_MATCH = 5.0
_SHORTEST = 100  # terms; one mention in a shorter page counts no more than in a page this long
_PLAIN_RATE = 0.015  # mentions a term, at which a page is as likely on the topic as not


@lru_cache(maxsize=256)
def keyword_terms(phrases: tuple[str, ...], language: str) -> dict[str, tuple[str, ...]]:
    """Each phrase's terms, stemmed as they would be on a page in this language."""
    stemmed = {phrase: tuple(terms(phrase, language)) for phrase in phrases}
    return {phrase: found for phrase, found in stemmed.items() if found}


def mentions(phrases: tuple[str, ...], page: Page, counts: Mapping[str, int]) -> dict[str, float]:
    """How strongly the page mentions each phrase. The title and the opening count extra."""
    found: dict[str, float] = {}
    running_text = ""
    for phrase, parts in keyword_terms(phrases, page.language).items():
        count = float(_together(parts, counts))
        if not count:
            continue
        if len(parts) > 1:
            if not running_text:
                in_order = terms(f"{page.title}\n{body_of(page)}", page.language)
                running_text = f" {'  '.join(in_order)} "
            whole = running_text.count(f" {'  '.join(parts)} ")
            # The words of a phrase also count a little when they stand apart.
            stops = stop_terms(page.language)
            apart = _together([part for part in parts if part not in stops] or parts, counts)
            count = whole + 0.25 * (apart - whole)
            if not whole:
                found[phrase] = count
                continue
        found[phrase] = (
            count
            + 3 * bool(_together(parts, counts, TITLE))
            + 2 * bool(_together(parts, counts, OPENING))
        )
    return found


def match_log_odds(found: Mapping[str, float], keyword_count: int, length: int) -> float:
    """Log-odds of being on the topic, for a page of `length` terms with these mentions."""
    if not found:
        return NO_MATCH
    total = sum(found.values())
    # One word said over and over may be meant in another sense; several words seldom are.
    variety = sum(map(math.sqrt, found.values())) ** 2 / total
    breadth = math.sqrt(variety / min(keyword_count, 3))
    # A long page gains less from its length than it would lose by a plain rate.
    size = _SHORTEST * (max(length, _SHORTEST) / _SHORTEST) ** 0.75
    strength = total * breadth / size / _PLAIN_RATE
    return min(max(2.5 * math.log(strength / 1.5), NO_MATCH + strength), _FULL_MATCH)


def _together(parts: Sequence[str], counts: Mapping[str, int], field: str = "") -> int:
    return min(counts.get(field + part, 0) for part in parts)
