"""The chance that a link leads to a relevant page: logistic regression over named features."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from focuscrawl.topic.features import Floats, sigmoid


class Feature(NamedTuple):
    name: str
    source: str  # which of `Topic.link_weights` scales it
    weight: float  # before the crawl has learned anything


# The weights began as a fit over the tasks in benchmarks/harvest_tasks.toml, and were then rounded
# and adjusted by replays. `python -m benchmarks.harvest_parts` shows what each source adds.
FEATURES = (
    Feature("usual odds", "", -3.0),
    Feature("anchor words", "anchor", 0.7),
    Feature("anchor words in relevant titles", "anchor", 3.5),
    Feature("anchor words in relevant pages", "anchor", 1.2),
    Feature("anchor words are common", "anchor", -0.9),
    Feature("links with these anchor words", "anchor", 0.5),
    Feature("anchor's meaning", "anchor", 1.45),
    Feature("anchor's meaning in relevant pages", "anchor", 1.8),
    Feature("links to things of this kind", "anchor", 4.6),
    Feature("anchor's meaning is unknown", "anchor", 0.8),
    Feature("links with anchors that look alike", "anchor", 2.3),
    Feature("anchor by the encoder", "anchor", 1.2),
    Feature("words around the link", "context", 0.4),
    Feature("heading words", "context", 0.5),
    Feature("heading words in relevant pages", "context", 0.7),
    Feature("place on the page", "context", 0.0),  # left to the crawl to learn
    Feature("parent's title", "title", 0.1),
    Feature("URL words", "url", 0.7),
    Feature("links from on-topic examples", "url", 0.66),
    Feature("links from off-topic examples", "url", -0.62),
    Feature("pages on this host", "url", 0.3),
    Feature("pages in this folder", "url", 0.5),
    Feature("URLs of this shape", "url", 1.1),
    Feature("URLs of this depth and type", "url", 2.8),
    Feature("URLs with this name", "url", 2.0),
    Feature("host is well covered", "url", -1.4),
    Feature("below its parent's folder", "url", -0.5),
    Feature("parents' scores", "parent", 0.45),
    Feature("relevant parents with few links", "parent", 1.1),
    Feature("parents with few links", "parent", -0.9),
    Feature("siblings, on average", "parent", 1.6),
    Feature("siblings, over all parents", "parent", 0.8),
    Feature("neighbours in the same list", "parent", 3.7),
    Feature("no sibling tried yet", "parent", -0.6),
    Feature("off-topic pages on the way", "parent", -0.1),
)
PRIOR = np.array([feature.weight for feature in FEATURES])

_MEMORY = 1000  # outcomes
# A crawl sees only the links that it liked, labelled by its own judge, so it is slow to overrule
# the prior: as slow as if that rested on so many outcomes.
_PRIOR_OUTCOMES = 1000
_BIAS_PENALTY = 0.3


class LinkModel:
    def __init__(self, multipliers: Mapping[str, float]) -> None:
        self._scale = np.array([multipliers.get(feature.source, 1.0) for feature in FEATURES])
        self._weights = PRIOR.copy()
        self._rows = np.zeros((_MEMORY, len(FEATURES)), np.float32)
        self._outcomes = np.zeros(_MEMORY, np.float32)
        self.count = 0

    @property
    def weights(self) -> Floats:
        weights: Floats = self._weights * self._scale
        return weights

    def remember(self, row: Floats, outcome: float) -> None:
        place = self.count % _MEMORY
        self._rows[place], self._outcomes[place] = row, outcome
        self.count += 1

    def refit(self) -> None:
        """Two damped Newton steps from the present weights."""
        rows, outcomes = self._rows[: self.count] * self._scale, self._outcomes[: self.count]
        penalty = _PRIOR_OUTCOMES * np.maximum(rows.var(axis=0), 0.02)
        penalty[0] = _BIAS_PENALTY
        for _ in range(2):
            chances = sigmoid(rows @ self._weights)
            curvature = (rows.T * (chances * (1 - chances) + 0.02)) @ rows + np.diag(penalty)
            slope = rows.T @ (outcomes - chances) - penalty * (self._weights - PRIOR)
            self._weights = self._weights + np.linalg.solve(curvature, slope)

    def arrays(self) -> dict[str, Any]:
        return {
            "weights": self._weights,
            "rows": self._rows[: self.count],
            "outcomes": self._outcomes[: self.count],
            "count": self.count,
        }

    def restore(self, arrays: Mapping[str, Any]) -> None:
        self._weights, self.count = arrays["weights"], int(arrays["count"])
        self._rows[: self.count], self._outcomes[: self.count] = arrays["rows"], arrays["outcomes"]
