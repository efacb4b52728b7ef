"""What a topic model sees of a page: its terms, with those of its title and opening apart."""

import math

from focuscrawl.records import Page
from focuscrawl.text.analyser import term_counts, tokens

# No term holds a colon, so these prefixes cannot clash with one.
TITLE = "t:"
OPENING = "o:"
_OPENING_LENGTH = 300  # characters
_TEXT_LENGTH = 60_000  # characters; a long page has shown its topic by then


def body_of(page: Page) -> str:
    return (page.text or page.full_text)[:_TEXT_LENGTH]


def page_counts(page: Page) -> dict[str, int]:
    body = body_of(page)
    counts = term_counts(f"{page.title}\n{body}", page.language)
    for prefix, text in ((TITLE, page.title), (OPENING, body)):
        for term, count in term_counts(text[:_OPENING_LENGTH], page.language).items():
            counts[prefix + term] = count
    return counts


def plain_term(feature: str) -> str:
    return feature.rpartition(":")[2]


def spellings(text: str, language: str) -> dict[str, str]:
    """For each term, the word that first gave it."""
    words: dict[str, str] = {}
    for term, start, end in tokens(text, language):
        if term not in words:
            words[term] = text[start:end].replace("İ", "i").lower()
    return words


def sigmoid(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)


def logit(chance: float) -> float:
    chance = min(max(chance, 1e-6), 1 - 1e-6)
    return math.log(chance / (1 - chance))
