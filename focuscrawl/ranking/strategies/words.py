"""The words of a topic and of a text, by their terms."""

from functools import lru_cache
from typing import NamedTuple

from focuscrawl.text.analyser import stop_terms, terms, tokens
from focuscrawl.topic.model import TopicModel

_MODEL_WORDS = 30
_MOST_KEYWORDS = 200  # a taxonomy can give many more; the nearest come first


class TopicWord(NamedTuple):
    spelling: str
    weight: float  # above 0, and at most 1


class TopicWords:
    """The keywords and the model's strongest words. Each word of a phrase stands alone."""

    def __init__(self, topic: TopicModel) -> None:
        count = min(len(topic.weighted_keywords), _MOST_KEYWORDS) + _MODEL_WORDS
        self._phrases = [pair for pair in topic.strongest_terms(count) if pair[1] > 0]
        self.in_language = lru_cache(16)(self._by_term)

    def _by_term(self, language: str) -> dict[str, TopicWord]:
        """The strongest first."""
        found: dict[str, TopicWord] = {}
        for phrase, weight in self._phrases:
            for term, spelling in spelled_terms(phrase, language).items():
                found.setdefault(term, TopicWord(spelling, weight / self._phrases[0][1]))
        return found


def content_terms(text: str, language: str) -> list[str]:
    stops = stop_terms(language)
    return [term for term in terms(text, language) if term not in stops]


def spelled_terms(text: str, language: str) -> dict[str, str]:
    """For each content term, the word that first gave it."""
    stops = stop_terms(language)
    words: dict[str, str] = {}
    for term, start, end in tokens(text, language):
        if term not in words and term not in stops:
            words[term] = text[start:end].lower()
    return words
