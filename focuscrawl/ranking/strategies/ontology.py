"""Links ranked by the concepts that they name, and how near those lie to the topic's."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

from focuscrawl.focus import Candidate, FocusOptions
from focuscrawl.ranking.strategies.base import Fetched, check_needs
from focuscrawl.ranking.strategies.best_link import BestLink
from focuscrawl.records import Page
from focuscrawl.text.analyser import terms
from focuscrawl.topic.knowledge.taxonomy import INSIDE, Taxonomy
from focuscrawl.topic.model import TopicModel

if TYPE_CHECKING:
    from focuscrawl.scoring.scorer import PageScorer


class Ontology(BestLink):
    # The parent's score only orders links that name nothing.
    weights: ClassVar[Mapping[str, float]] = {"anchor": 1.0, "context": 0.5, "parent": 0.01}

    def __init__(self, topic: TopicModel, options: FocusOptions, scorer: "PageScorer") -> None:
        super().__init__(topic, options, scorer)
        check_needs(topic, options)
        self._taxonomy = Taxonomy.from_data(topic.taxonomy)

    def link_features(self, page: Page) -> list[tuple[float, float]]:
        """The weight of the anchor's nearest concept, and of all those around it, up to 1."""
        return [
            (
                max(self._weights(link.anchor, page.language), default=0.0),
                math.tanh(sum(self._weights(f"{link.heading}\n{link.context}", page.language)) / 2),
            )
            for link in page.links
        ]

    def measure(self, fetched: Fetched, indexes: Sequence[int]) -> Iterable[Sequence[float]]:
        return [(*fetched.link_features[index], fetched.score) for index in indexes]

    def promising(self, candidates: Sequence[Candidate]) -> Sequence[bool]:
        return [self.measures(one)[0] > INSIDE for one in candidates]

    def _weights(self, text: str, language: str) -> list[float]:
        """Of each concept that the text names, once."""
        found = self._taxonomy.matches(terms(text, language), language)
        return [concept.weight for concept in dict.fromkeys(found)]
