"""How near anchors lie to the topic, and to those that paid off, among static word embeddings."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from focuscrawl.ranking.links.evidence import EVIDENCE
from focuscrawl.topic.features import Array, Floats
from focuscrawl.topic.knowledge.word_vectors import DIMENSIONS, unit, word_vectors
from focuscrawl.topic.model import TopicModel

_CACHED = 20_000
_DOUBT = 3  # shortens a direction that rests on few outcomes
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


class EmbeddingOutcomes:
    """Rocchio's method: the direction from the anchors that failed to those that paid off."""

    def __init__(self) -> None:
        # The sum of the vectors, plain and weighted by outcome. A last column counts them.
        self._sums = np.zeros((2, DIMENSIONS + 1))

    def add(self, signs: Array, outcome: float) -> None:
        self._change(signs, 1, outcome)

    def amend(self, signs: Array, change: float) -> None:
        self._change(signs, 0, change)

    def lift(self, signs: Array) -> Floats:
        """For each row of packed signs, about its cosine with that direction."""
        plain, weighted = self._sums
        direction = (weighted - plain * (weighted[-1] / max(plain[-1], 1)))[:-1]
        direction /= math.sqrt(direction @ direction) + _DOUBT
        vectors = _SIGNS.take(signs, axis=0).reshape(len(signs), DIMENSIONS)
        lifts: Floats = (vectors @ direction.astype(np.float32)) * signs.any(axis=1)
        return lifts

    def arrays(self) -> dict[str, Any]:
        return {"embeddings": self._sums}

    def restore(self, arrays: Mapping[str, Any]) -> None:
        self._sums[:] = arrays["embeddings"]

    def _change(self, signs: Array, count: int, outcome: float) -> None:
        if signs.any():
            self._sums += np.outer((count, outcome), np.append(_SIGNS.take(signs, axis=0), 1))
