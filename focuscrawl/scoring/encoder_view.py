"""Scores pages and anchors by a sentence encoder's similarity to the topic."""

from collections.abc import Sequence

import numpy as np

from focuscrawl.records import Page
from focuscrawl.topic.encoder import Encoder
from focuscrawl.topic.features import Floats, opening_of
from focuscrawl.topic.model import TopicModel

_TOKENS = 64
_EXAMPLES = 40  # of each kind; every worker encodes them as it starts
_SPAN = 7.0  # log-odds from a typical off-topic page to a typical example
# Cosines with a list of keywords: typical of pages off their topic, and on it.
_OFF_TOPIC_COSINE, _ON_TOPIC_COSINE = 0.05, 0.4
# The cut, on the line from off-topic (0) to on-topic (1). A crawl's near misses lie past half-way.
_CUT_WITH_EXAMPLES, _CUT_OTHERWISE = 0.8, 0.65
_CACHED_ANCHORS = 50_000


class EncoderView:
    """Measures texts along the line from off-topic to on-topic."""

    def __init__(self, topic: TopicModel, name: str) -> None:
        self._encoder = Encoder(name, _TOKENS)
        self._anchors: dict[str, float] = {}
        on, off = _examples(topic, relevant=True), _examples(topic, relevant=False)
        self.knows_topic = _why_unused(self._encoder, topic) is None
        self._cut = _CUT_WITH_EXAMPLES if on else _CUT_OTHERWISE
        self._low, self._high = _OFF_TOPIC_COSINE, _ON_TOPIC_COSINE
        if on and off:
            above, below = self._encoder.encode(on), self._encoder.encode(off)
            self._line = _unit(above.mean(axis=0) - below.mean(axis=0))
            self._low, high = float((below @ self._line).mean()), float((above @ self._line).mean())
            # Examples lie further along their own line than new pages will.
            self._high = self._low + max(high - self._low, 0.01) * len(on) / (len(on) + 3)
        else:
            self._line = _unit(self._encoder.encode(_topic_texts(topic)).mean(axis=0))

    def page_log_odds(self, page: Page) -> float:
        (place,) = self._places([opening_of(page)])
        return _SPAN * (place - self._cut)

    def anchor_scores(self, anchors: Sequence[str]) -> list[float]:
        """About 0 for an anchor that is off the topic, and 1 for one plainly on it."""
        if len(self._anchors) > _CACHED_ANCHORS:
            self._anchors.clear()
        new = [anchor for anchor in dict.fromkeys(anchors) if anchor not in self._anchors]
        self._anchors.update(zip(new, self._places(new), strict=True))
        return [max(self._anchors[anchor], 0.0) for anchor in anchors]

    def _places(self, texts: Sequence[str]) -> list[float]:
        along = self._encoder.encode(texts) @ self._line
        # Rounded, because the last digits depend on which texts were encoded together.
        places: list[float] = ((along - self._low) / (self._high - self._low)).round(2).tolist()
        return places


def encoder_notice(topic: TopicModel, name: str) -> str:
    """Loads the encoder, so it fails, or downloads, before each worker loads its own."""
    reason = _why_unused(Encoder(name, _TOKENS), topic)
    return f"Encoder: not in use. {reason}" if reason else f"Encoder: in use, {name}"


def _why_unused(encoder: Encoder, topic: TopicModel) -> str | None:
    texts = _topic_texts(topic)
    if not any(texts):
        return "It needs keywords, or a model trained on examples."
    if 2 * sum(map(encoder.can_read, texts)) <= len(texts):
        return f"{encoder.name} cannot read the topic's script; choose a multilingual one."
    return None


def _topic_texts(topic: TopicModel) -> list[str]:
    return _examples(topic, relevant=True) or [", ".join(dict(topic.weighted_keywords))]


def _examples(topic: TopicModel, relevant: bool) -> list[str]:
    return [sample.opening for sample in topic.samples if sample.relevant == relevant][:_EXAMPLES]


def _unit(vector: Floats) -> Floats:
    return vector / max(float(np.linalg.norm(vector)), 1e-9)
