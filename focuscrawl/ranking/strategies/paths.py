"""The latest pages fetched, each with the page that led to it: what path models learn from."""

import struct
from collections.abc import Mapping
from typing import Any

import numpy as np

from focuscrawl.topic.features import Array

# A page's layer is the number of links from it to a relevant page. The last holds all the rest.
LAYERS = 4
FAR = LAYERS - 1
STEP = struct.Struct("<qq?")  # a page's id, its parent's (0 for none), and whether it is relevant

_REMEMBERED = 5000


class CrawlPaths:
    def __init__(self, width: int) -> None:
        """Each page comes with `width` numbers of the strategy's own."""
        self._added = self._due_at = 0
        self._steps = np.zeros((_REMEMBERED, 3), np.int64)
        self._features = np.zeros((_REMEMBERED, width), np.uint16)

    @property
    def features(self) -> Array:
        return self._features[: self._added]

    def add(self, step: bytes, features: Any) -> bool:
        """Returns whether it is time to fit the model again: often at first, then less so."""
        row = self._added % _REMEMBERED
        self._steps[row], self._features[row] = STEP.unpack(step), features
        self._added += 1
        if self._added < self._due_at:
            return False
        self._due_at = self._added + min(2 + self._added // 40, 100)
        return True

    def graph(self) -> tuple[Array, Array]:
        """By row of `features`: each page's layer so far, and its parent's row or -1."""
        ids, parent_ids, relevant = self._steps[: self._added].T
        rows = {page: row for row, page in enumerate(ids.tolist())}
        parents = np.array([rows.get(page, -1) for page in parent_ids.tolist()], np.intp)
        children = np.flatnonzero(parents >= 0)
        return layers_of(relevant > 0, parents[children], children), parents

    def arrays(self) -> dict[str, Any]:
        steps = self._steps[: self._added]
        return {"clock": [self._added, self._due_at], "steps": steps, "notes": self.features}

    def restore(self, arrays: Mapping[str, Array]) -> None:
        self._added, self._due_at = arrays["clock"].tolist()
        self._steps[: self._added], self._features[: self._added] = arrays["steps"], arrays["notes"]


def layers_of(relevant: Array, sources: Array, targets: Array) -> Array:
    """Each page's layer, in a graph whose links run from `sources` to `targets`."""
    layers = np.where(relevant, 0, FAR)
    for layer in range(1, FAR):
        leading = sources[layers[targets] == layer - 1]
        layers[leading] = np.minimum(layers[leading], layer)
    return layers
