"""The work on a page that needs nothing from the rest of the crawl, so that it can run apart."""

from typing import Any, NamedTuple

from focuscrawl.focus.interface import FocusOptions, Reading
from focuscrawl.focus.judge import Judge
from focuscrawl.focus.languages import link_hint
from focuscrawl.focus.strategies.registry import strategy_named
from focuscrawl.records import Page
from focuscrawl.topic.model import Topic
from focuscrawl.topic.taxonomy import Taxonomy


class Clues(NamedTuple):
    links: Any  # the strategy's own
    language_hints: list[int]  # by link; empty when every language is wanted


class PageReader:
    def __init__(self, topic: Topic, options: FocusOptions) -> None:
        self._languages = options.languages
        self._taxonomy = Taxonomy.from_data(topic.taxonomy) if topic.taxonomy else None
        self._judge = Judge(topic, options)
        self._strategy = strategy_named(options.strategy)(topic, options, self._judge)

    def read(self, page: Page) -> Reading:
        hints = [link_hint(link, self._languages) for link in page.links] if self._languages else []
        clues = Clues(self._strategy.clues(page), hints)
        features = b"" if page.is_listing else self._judge.read(page)
        category = self._taxonomy.best_class(page) if self._taxonomy else ""
        return Reading(features, clues, page.language, page.is_listing, category)
