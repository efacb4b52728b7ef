"""Keeping the examples of a large label file within memory."""

import heapq
import random
from collections.abc import Iterable
from dataclasses import replace

from focuscrawl.inputs.labels import LabelledRow
from focuscrawl.records import Page
from focuscrawl.topic.features import BODY_LENGTH

# For each label, in characters. Training takes about ten bytes for each that the model reads.
_ROOM = 40_000_000
_ROW_COST = 600
_KEPT_LENGTH = 4 * BODY_LENGTH


def sample_places(rows: Iterable[LabelledRow]) -> set[int]:
    """The places of all the rows if they fit, else of a random sample for each label."""
    chance = random.Random(0)
    kept: dict[bool, list[tuple[float, int, int]]] = {True: [], False: []}
    used = {True: 0, False: 0}
    for place, row in enumerate(rows):
        cost = _ROW_COST + min(len(row.text) or BODY_LENGTH, BODY_LENGTH)
        heapq.heappush(kept[row.label], (chance.random(), place, cost))
        used[row.label] += cost
        while used[row.label] > _ROOM:
            used[row.label] -= heapq.heappop(kept[row.label])[2]
    return {place for heap in kept.values() for _, place, _ in heap}


def trimmed(page: Page) -> Page:
    """Without the end of a long text, which training does not read."""
    return replace(page, text=page.text[:_KEPT_LENGTH], full_text=page.full_text[:_KEPT_LENGTH])
