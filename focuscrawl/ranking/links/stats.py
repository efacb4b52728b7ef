"""How the links that a crawl has followed turned out, and what that says about waiting ones."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from focuscrawl.ranking.links.anchors import KIND_IDS
from focuscrawl.ranking.links.evidence import GROUP_IDS, Evidence
from focuscrawl.ranking.links.similarity import sign_vectors
from focuscrawl.ranking.outcome_counts import OutcomeCounts
from focuscrawl.topic.features import OPENING, TERMS, TITLE, Floats, Ids
from focuscrawl.topic.word_vectors import DIMENSIONS

_FADE_EVERY = 5000  # pages
_RATE = 0.3
_FEW_PAGES = 10  # from one host; beyond them, other hosts gain on it


class LinkStats:
    """Counts outcomes by anchor, URL and parent, and turns the counts into `LinkModel`'s rows."""

    def __init__(self) -> None:
        self.groups = OutcomeCounts(GROUP_IDS)  # hosts, folders, URL shapes, parents, their lists
        self.anchors = OutcomeCounts(TERMS)
        self.kinds = OutcomeCounts(KIND_IDS)  # WordNet's senses and hypernyms, or anchors' shapes
        self._direction = np.zeros(DIMENSIONS, np.float32)  # from an anchor's embedding to its lift

    def add_phrase(self, link: Evidence, outcome: float, weight: float = 1.0) -> None:
        self.anchors.add(link["terms"], outcome, weight)
        self.kinds.add(link["kinds"], outcome, weight)

    def add(self, link: Evidence, outcome: float) -> None:
        self.add_phrase(link, outcome)
        # One step of least mean squares.
        (vector,) = sign_vectors(link["signs"])
        self._direction += _RATE * (outcome - self.groups.usual - vector @ self._direction) * vector
        self.groups.add(np.hstack([link["url_groups"], link["blocks"], link["parents"]]), outcome)
        if self.groups.weight >= 2 * _FADE_EVERY:
            self.groups.fade()

    def amend(self, link: Evidence, change: float) -> None:
        """Move the outcome that was added for this link."""
        self.anchors.amend(link["terms"], change)
        self.kinds.amend(link["kinds"], change)
        self.groups.amend(np.hstack([link["url_groups"], link["blocks"], link["parents"]]), change)

    def features(self, evidence: Evidence, tunnels: Ids, pages: OutcomeCounts) -> Floats:
        """A row for each URL, in the order of `model.FEATURES`. `pages` counts page terms."""
        terms, gloss, kinds = evidence["terms"], evidence["gloss"], evidence["kinds"]
        blocks, parents = evidence["blocks"], evidence["parents"]
        links = evidence["links"].astype(np.float32)
        term_count = _count(terms)
        means, phrase, url = evidence["means"].T, evidence["phrase"].T, evidence["url"].T
        context, heading, heading_lift, position, below, title, odds, focus, narrowness = means
        commonness = np.log((pages.weights(terms) + 1) / (pages.weight + 1)) * (terms > 0)
        siblings = self.groups.lift(parents, 2).sum(axis=1)
        kindred = self.kinds.lift(kinds, 2).sum(axis=1) / _count(kinds)
        is_unknown = kinds[:, 0] == 0
        columns = [
            np.ones(len(evidence)),
            phrase[0],
            pages.lift(terms + TITLE, 1).sum(axis=1) / term_count,
            pages.lift(terms, 3).sum(axis=1) / term_count,
            commonness.sum(axis=1) / term_count / 5,
            self.anchors.lift(terms, 2).sum(axis=1) / term_count,
            phrase[1],
            pages.lift(gloss + OPENING, 10).sum(axis=1) / np.sqrt(_count(gloss)),
            kindred * ~is_unknown,
            is_unknown,
            kindred * is_unknown,
            *phrase[2:4],
            sign_vectors(evidence["signs"]) @ self._direction,
            phrase[4],
            *(context, heading, heading_lift, position, title),
            *url[:3],
            *self.groups.lift(evidence["url_groups"], 2).T,
            np.log(np.maximum(self.groups.weights(evidence["url_groups"][:, 0]) / _FEW_PAGES, 1)),
            *(below, odds, focus, narrowness),
            np.log1p(links),
            np.log1p(links * np.maximum(focus, 0) / np.maximum(narrowness, 0.01)),
            siblings / _count(parents),
            siblings,
            self.groups.lift(blocks, 2).sum(axis=1) / _count(blocks),
            1 / (1 + self.groups.weights(parents[:, 0])),
            np.minimum(tunnels, 3),
        ]
        return np.array(columns, np.float32).T

    def arrays(self) -> dict[str, Any]:
        return (
            self.groups.arrays("groups")
            | self.anchors.arrays("anchors")
            | self.kinds.arrays("kinds")
            | {"direction": self._direction}
        )

    def restore(self, arrays: Mapping[str, Any]) -> None:
        self.groups.restore("groups", arrays)
        self.anchors.restore("anchors", arrays)
        self.kinds.restore("kinds", arrays)
        self._direction = arrays["direction"]


def _count(ids: Ids) -> Ids:
    counts: Ids = np.maximum((ids > 0).sum(axis=1), 1)
    return counts
