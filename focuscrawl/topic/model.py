"""A topic: keywords, a linear model over TF-IDF terms, or both."""

import hashlib
import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

from focuscrawl.errors import FocusCrawlError
from focuscrawl.records import Page
from focuscrawl.text.analyser import stop_terms, terms
from focuscrawl.text.language import identify
from focuscrawl.topic.features import body_of, page_counts, plain_term, sigmoid, spellings
from focuscrawl.topic.keywords import NO_MATCH, match_log_odds, mentions

LINK_EVIDENCE = ("anchor", "context", "title", "url", "parent")
_KEYWORD_SHARE = 0.5  # of the keywords' log-odds, on top of a trained model


@dataclass(frozen=True)
class Topic:
    name: str
    threshold: float = 0.5
    keywords: tuple[str, ...] = ()
    weights: Mapping[str, float] = field(default_factory=dict)  # by feature
    rarity: Mapping[str, float] = field(default_factory=dict)  # inverse document frequencies
    unseen_rarity: float = 1.0
    bias: float = 0.0
    words: Mapping[str, str] = field(default_factory=dict)  # readable forms of the strongest terms
    # Some training pages as (relevant, feature counts), so that a crawl can go on training.
    examples: tuple[tuple[bool, Mapping[str, int]], ...] = ()
    link_weights: Mapping[str, float] = field(default_factory=dict)  # by LINK_EVIDENCE; default 1
    taxonomy: Any = None

    @cached_property
    def fingerprint(self) -> str:
        """A short, stable hash of all that decides a page's score."""
        parts = [sorted(self.keywords), sorted(self.weights.items()), self.bias, self.taxonomy]
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]

    def score_page(self, page: Page) -> float:
        """The chance, from 0 to 1, that the page is on the topic."""
        return sigmoid(self.log_odds(page, page_counts(page)))

    def score_text(self, text: str, language: str | None = None) -> float:
        return self.score_page(Page("", text=text, language=language or identify(text)))

    def log_odds(self, page: Page, counts: Mapping[str, int]) -> float:
        """The score as log-odds, for a caller that has the `page_counts` already."""
        if not self.weights:
            return self.keyword_log_odds(page, counts)
        trained = self.bias + sum(self._contributions(counts).values())
        return trained + _KEYWORD_SHARE * (self.keyword_log_odds(page, counts) - NO_MATCH)

    def keyword_log_odds(self, page: Page, counts: Mapping[str, int]) -> float:
        found = mentions(self.keywords, page, counts)
        return match_log_odds(found, len(self.keywords), sum(counts.values()))

    def explain(self, page: Page, count: int = 10) -> list[tuple[str, float]]:
        """The words that move the page's log-odds most, either way, the strongest first."""
        counts = page_counts(page)
        words = spellings(f"{page.title}\n{body_of(page)}", page.language)
        stops = stop_terms(page.language)
        moved: dict[str, float] = {}
        for term, amount in _by_term(self._contributions(counts)).items():
            if term in words and term not in stops:
                moved[words[term]] = amount
        found = mentions(self.keywords, page, counts)
        gain = self.keyword_log_odds(page, counts) - NO_MATCH
        gain *= _KEYWORD_SHARE if self.weights else 1
        for phrase, times in found.items():
            moved[phrase] = moved.get(phrase, 0) + gain * times / sum(found.values())
        return sorted(moved.items(), key=lambda pair: -abs(pair[1]))[:count]

    def strongest_terms(self, count: int = 10) -> list[tuple[str, float]]:
        """Up to `count` words for the topic and as many against it, by falling weight."""
        weights = _by_term(self.weights)
        named = {word: weights[term] for term, word in self.words.items() if term in weights}
        named |= dict.fromkeys(self.keywords, max([1.0, *named.values()]))
        ranked = sorted(named.items(), key=lambda pair: -pair[1])
        against = [pair for pair in ranked if pair[1] < 0]
        return [pair for pair in ranked if pair[1] > 0][:count] + against[::-1][:count][::-1]

    def with_keywords(self, phrases: Iterable[str]) -> "Topic":
        return replace(self, keywords=_clean([*self.keywords, *phrases]))

    def to_data(self) -> dict[str, Any]:
        """The topic in built-in types alone."""
        data = {part.name: getattr(self, part.name) for part in fields(self)}
        data |= {name: dict(data[name]) for name in ("weights", "rarity", "words", "link_weights")}
        examples = [[relevant, dict(counts)] for relevant, counts in self.examples]
        return data | {"keywords": list(self.keywords), "examples": examples}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> "Topic":
        try:
            json.dumps(data["taxonomy"])
            return cls(
                name=str(data["name"]),
                threshold=_number(data["threshold"]),
                keywords=tuple(map(str, data["keywords"])),
                weights=_numbers(data["weights"]),
                rarity=_numbers(data["rarity"]),
                unseen_rarity=_number(data["unseen_rarity"]),
                bias=_number(data["bias"]),
                words={str(term): str(word) for term, word in data["words"].items()},
                examples=tuple(
                    (bool(relevant), {str(term): max(int(n), 1) for term, n in counts.items()})
                    for relevant, counts in data["examples"]
                ),
                link_weights=_numbers(data["link_weights"]),
                taxonomy=data["taxonomy"],
            )
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
            raise FocusCrawlError("The topic model is damaged. Train it again.") from error

    def _contributions(self, counts: Mapping[str, int]) -> dict[str, float]:
        weights = self.weights
        vector = unit_vector(counts, self.rarity, self.unseen_rarity)
        return {term: value * weights[term] for term, value in vector.items() if term in weights}


def keyword_topic(phrases: Iterable[str]) -> Topic:
    keywords = _clean(phrases)
    if not keywords:
        raise FocusCrawlError('The keywords hold no word. Give some, such as "bird, song thrush".')
    return Topic(name=", ".join(keywords), keywords=keywords)


def unit_vector(
    counts: Mapping[str, int], rarity: Mapping[str, float], unseen_rarity: float
) -> dict[str, float]:
    """Sublinear TF-IDF, of length 1. Unknown terms count towards the length."""
    vector = {
        term: (1 + math.log(count)) * rarity.get(term, unseen_rarity)
        for term, count in counts.items()
    }
    length = math.hypot(*vector.values()) or 1.0
    return {term: value / length for term, value in vector.items()}


def _by_term(amounts: Mapping[str, float]) -> dict[str, float]:
    totals: dict[str, float] = {}
    for feature, amount in amounts.items():
        term = plain_term(feature)
        totals[term] = totals.get(term, 0.0) + amount
    return totals


def _clean(phrases: Iterable[str]) -> tuple[str, ...]:
    tidy = (" ".join(phrase.split()) for phrase in phrases)
    return tuple(dict.fromkeys(phrase for phrase in tidy if terms(phrase, "und")))


def _number(value: Any) -> float:
    if not math.isfinite(value):
        raise ValueError(f"not a finite number: {value}")
    return float(value)


def _numbers(values: Mapping[Any, Any]) -> dict[str, float]:
    return {str(name): _number(value) for name, value in values.items()}
