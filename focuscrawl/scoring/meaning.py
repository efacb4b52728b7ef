"""How near a page's start lies to a topic in words, among static word embeddings.

It tells the pages that use a description's words in its sense from those that only use them.
"""

import numpy as np

from focuscrawl.records import Page
from focuscrawl.text.scripts import script_of
from focuscrawl.topic.features import body_of
from focuscrawl.topic.knowledge.word_vectors import unit, word_vectors
from focuscrawl.topic.model import TopicModel

_READ = 550  # characters
_NEUTRAL = 0.2  # the cosine of a page that the embeddings say nothing for or against
_SLOPE = 7.0  # from a cosine to log-odds
_MOST_PHRASES = 50


class Meaning:
    """The embeddings are of English, and add nothing to a trained model."""

    def __init__(self, topic: TopicModel) -> None:
        phrases = dict(topic.weighted_keywords[:_MOST_PHRASES])
        is_english = topic.language in ("en", "und") and all(
            script_of(letter) == "LATIN" for letter in "".join(phrases) if letter.isalpha()
        )
        self._direction = None
        if phrases and is_english and not topic.table:
            weights = np.array([*phrases.values()], np.float32)
            self._direction = unit(weights @ word_vectors().embed(list(phrases)))

    def log_odds(self, page: Page) -> float:
        """To add to the topic's own."""
        if self._direction is None or page.language != "en":
            return 0.0
        text = " ".join(f"{page.title[:100]} {body_of(page)[:_READ]}".split())
        (vector,) = word_vectors().embed([text])
        return _SLOPE * (float(vector @ self._direction) - _NEUTRAL)
