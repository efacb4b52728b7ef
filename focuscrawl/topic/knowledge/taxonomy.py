"""The part of a taxonomy around a topic: weighted concepts, and finding them in text."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from focuscrawl.errors import FocusCrawlError
from focuscrawl.records import Page
from focuscrawl.text.analyser import stop_terms, terms

INSIDE = 0.5  # the topic's concept and those below it weigh more than this; all others, less
MOST_PHRASES = 30_000
_TITLE_MENTIONS = 3  # what a mention in a page's title counts for
_OUTSIDE_SHARE = 0.3  # of a mention, when choosing a page's class
_CHARACTERS_READ = 20_000


class Concept(NamedTuple):
    title: str  # its class number, if any, and its name
    weight: float  # 1 for the topic's concept, falling with distance; 0 if unconnected
    labels: tuple[str, ...]


class _Index(NamedTuple):
    concepts: dict[tuple[str, ...], Concept]  # by a label's terms
    lengths: dict[str, list[int]]  # of the labels that start with a term, the longest first


class Taxonomy:
    def __init__(self, concepts: Iterable[Concept]) -> None:
        self.concepts = tuple(sorted(concepts, key=lambda concept: -concept.weight))
        self._index = lru_cache(8)(self._build_index)

    def __reduce__(self) -> tuple[type["Taxonomy"], tuple[tuple[Concept, ...]]]:
        return Taxonomy, (self.concepts,)

    @property
    def phrases(self) -> list[str]:
        """The labels of the topic's concept and those below it, the nearest first."""
        inside = (concept for concept in self.concepts if concept.weight > INSIDE)
        labels = dict.fromkeys(label for concept in inside for label in concept.labels)
        return list(labels)[:MOST_PHRASES]

    def matches(self, text_terms: Sequence[str], language: str) -> list[Concept]:
        """A concept for each mention in the output of `terms`; "sea lion" is not also "lion"."""
        concepts, lengths = self._index(language)
        found = []
        end = 0
        for start, term in enumerate(text_terms):
            if term in lengths and start >= end:
                for length in lengths[term]:
                    if concept := concepts.get(tuple(text_terms[start : start + length])):
                        found.append(concept)
                        end = start + length
                        break
        return found

    def best_class(self, page: Page) -> str:
        """The title of the concept that the page mentions most, or "" if it mentions none."""
        text = (page.text or page.full_text)[:_CHARACTERS_READ]
        counts = Counter(self.matches(terms(text, page.language), page.language))
        for concept in self.matches(terms(page.title, page.language), page.language):
            counts[concept] += _TITLE_MENTIONS

        def merit(concept: Concept) -> tuple[float, float]:
            if concept.weight > INSIDE:
                return counts[concept], -concept.weight  # a tie goes to the narrower class
            return counts[concept] * _OUTSIDE_SHARE, concept.weight

        return max(counts, key=merit).title if counts else ""

    def to_data(self) -> dict[str, Any]:
        return {"concepts": [[one.title, one.weight, list(one.labels)] for one in self.concepts]}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> "Taxonomy":
        try:
            return cls(
                Concept(str(title), float(weight), tuple(map(str, labels)))
                for title, weight, labels in data["concepts"]
            )
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise FocusCrawlError("The topic's taxonomy is damaged. Make it again.") from error

    def _build_index(self, language: str) -> _Index:
        stops = stop_terms(language)
        concepts: dict[tuple[str, ...], Concept] = {}
        for concept in self.concepts:
            for label in concept.labels:
                key = tuple(terms(label, language))
                if not stops.issuperset(key):
                    concepts.setdefault(key, concept)  # a shared label means the nearest concept
        lengths: dict[str, set[int]] = {}
        for key in concepts:
            lengths.setdefault(key[0], set()).add(len(key))
        return _Index(concepts, {term: sorted(found)[::-1] for term, found in lengths.items()})
