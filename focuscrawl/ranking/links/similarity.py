"""How near anchors lie to the topic among static word embeddings."""

from collections.abc import Sequence

import numpy as np

from focuscrawl.ranking.links.evidence import EVIDENCE
from focuscrawl.topic.features import Array, Floats
from focuscrawl.topic.model import TopicModel
from focuscrawl.topic.word_vectors import DIMENSIONS, unit, word_vectors

_CACHED = 20_000
_LONGEST = 100  # characters of an anchor
_PART = np.dtype([(name, EVIDENCE[name]) for name in ("cosine", "signs")])
# For each byte, its bits as the entries of a vector of length 1.
_SIGNS = (np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1) * 2.0 - 1).astype(
    np.float32
) / DIMENSIONS**0.5


class AnchorSimilarity:
    def __init__(self, topic: TopicModel) -> None:
        self._vectors = word_vectors()
        self._parts: dict[str, bytes] = {}
        on, off = (
            [one.opening for one in topic.samples if one.relevant == kind] for kind in (True, False)
        )
        phrases = dict(topic.weighted_keywords)
        words = np.array([*phrases.values()], np.float32) @ self._vectors.embed(list(phrases))
        self._direction = unit(unit(self._mean(on) - self._mean(off)) + unit(words))

    def read(self, anchors: Sequence[str]) -> list[bytes]:
        """The EMBEDDING_BYTES of each."""
        parts = self._parts
        if len(parts) > _CACHED:
            parts.clear()
        if new := [anchor for anchor in anchors if anchor not in parts]:
            vectors = self._vectors.embed([anchor[:_LONGEST] for anchor in new])
            rows = np.zeros(len(new), _PART)
            # Unlike a matrix product's, these sums do not depend on which anchors come together.
            rows["cosine"] = (vectors * self._direction).sum(axis=1)
            rows["signs"] = np.packbits(vectors > 0, axis=1)
            parts.update(zip(new, rows.view(f"V{_PART.itemsize}").tolist(), strict=True))
        return list(map(parts.__getitem__, anchors))

    def _mean(self, texts: Sequence[str]) -> Floats:
        mean: Floats = self._vectors.embed(texts).sum(axis=0) / max(len(texts), 1)
        return mean


def sign_vectors(signs: Array) -> Floats:
    """Rows of length 1 from packed signs."""
    return _SIGNS.take(signs, axis=0).reshape(len(signs), DIMENSIONS)
