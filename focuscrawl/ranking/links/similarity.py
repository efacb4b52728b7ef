"""How near anchors lie to the topic among static word embeddings."""

from collections.abc import Sequence

import numpy as np

from focuscrawl.text.phrasing import parse_description
from focuscrawl.topic.features import Array, Floats
from focuscrawl.topic.model import TopicModel
from focuscrawl.topic.word_vectors import DIMENSIONS, unit, word_vectors

SIGN_BYTES = DIMENSIONS // 8
_CACHED = 20_000
_ROW = np.dtype([("cosine", "<f4"), ("signs", "u1", SIGN_BYTES)])


class AnchorSimilarity:
    def __init__(self, topic: TopicModel) -> None:
        self._vectors = word_vectors()
        self._rows: dict[str, bytes] = {}
        on, off = (
            [one.opening for one in topic.samples if one.relevant == kind] for kind in (True, False)
        )
        phrases = [*parse_description(topic.description).wanted, *topic.keywords]
        words = self._mean([", ".join(phrases)])
        self._direction = unit(unit(self._mean(on) - self._mean(off)) + words)

    def read(self, anchors: Sequence[str]) -> tuple[Floats, Array]:
        """Each anchor's cosine with the topic, and the signs of its vector as packed bits."""
        if len(self._rows) > _CACHED:
            self._rows.clear()
        if new := [anchor for anchor in dict.fromkeys(anchors) if anchor not in self._rows]:
            vectors = self._vectors.embed(new)
            rows = np.zeros(len(new), _ROW)
            # Rounded, because the last digits depend on which anchors were read together.
            rows["cosine"] = (vectors @ self._direction).round(2)
            rows["signs"] = np.packbits(vectors > 0, axis=1)
            self._rows.update(zip(new, (row.tobytes() for row in rows), strict=True))
        found = np.frombuffer(b"".join(map(self._rows.__getitem__, anchors)), _ROW)
        return found["cosine"], found["signs"]

    def _mean(self, texts: Sequence[str]) -> Floats:
        mean: Floats = self._vectors.embed(texts).sum(axis=0) / max(len(texts), 1)
        return mean


def sign_vectors(signs: Array) -> Floats:
    """Rows of length 1 from packed signs; zeros where there is no anchor."""
    bits = np.unpackbits(signs, axis=1).astype(np.float32)
    vectors: Floats = (2 * bits - 1) * (signs.any(axis=1) / np.float32(DIMENSIONS**0.5))[:, None]
    return vectors
