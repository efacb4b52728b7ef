"""Telling lists of links, which name every subject and treat none."""

import re

from focuscrawl.records import Page
from focuscrawl.topic.features import body_of
from focuscrawl.topic.model import TopicModel

_ASKED_FOR = re.compile(r"\b(?:glossar|site.?maps|link (?:lists|directories)|tables? of contents)")
_MANY_LINKS = 30
_READ = 3000  # characters
_MOSTLY_LINKS = 0.8  # the share of a page's words that its anchors hold too


def is_index(page: Page) -> bool:
    """By what it holds. A title says nothing: a glossary or an index may be the best of pages."""
    anchors = [link.anchor for link in page.links if link.region != "menu"]
    if len(anchors) < _MANY_LINKS:
        return False
    words, linked = body_of(page)[:_READ].split(), set(" ".join(anchors).split())
    return sum(map(linked.__contains__, words)) >= _MOSTLY_LINKS * len(words)


def wants_indexes(topic: TopicModel) -> bool:
    """Whether such pages are what the user asked for, in words or by example."""
    titles = [one.opening.partition("\n")[0] for one in topic.samples if one.relevant]
    named = sum(bool(_ASKED_FOR.search(title.lower())) for title in titles)
    return 3 * named > len(titles) or any(
        _ASKED_FOR.search(phrase.lower()) for phrase, _ in topic.weighted_keywords
    )
