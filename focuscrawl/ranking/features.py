"""The work on a page that needs nothing from the rest of the crawl, so that it can run apart."""

from typing import Any, NamedTuple

from focuscrawl.ranking.interface import FocusOptions, PageFeatures
from focuscrawl.ranking.languages import link_hint
from focuscrawl.ranking.scorer import PageScorer
from focuscrawl.ranking.strategies.registry import strategy_named
from focuscrawl.records import Page
from focuscrawl.topic.model import TopicModel
from focuscrawl.topic.taxonomy import Taxonomy


class PageLinks(NamedTuple):
    links: Any  # the strategy's own
    language_hints: list[int]  # by link; empty when every language is wanted


class FeatureExtractor:
    """Turns a page into `PageFeatures`. It never learns, so any process gives the same result."""

    def __init__(self, topic: TopicModel, options: FocusOptions) -> None:
        self._languages = options.languages
        self._taxonomy = Taxonomy.from_data(topic.taxonomy) if topic.taxonomy else None
        self._scorer = PageScorer(topic, options)
        self._strategy = strategy_named(options.strategy)(topic, options, self._scorer)

    def read(self, page: Page) -> PageFeatures:
        hints = [link_hint(link, self._languages) for link in page.links] if self._languages else []
        link_features = PageLinks(self._strategy.link_features(page), hints)
        features = b"" if page.is_listing else self._scorer.read(page)
        category = self._taxonomy.best_class(page) if self._taxonomy else ""
        return PageFeatures(features, link_features, page.language, page.is_listing, category)
