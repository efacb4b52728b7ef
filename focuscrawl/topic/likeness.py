"""A topic from on-topic pages alone: a page scores by how much it is like them."""

from collections.abc import Sequence

import numpy as np

from focuscrawl.topic.features import FEATURES, TERMS, Features, Floats

LIKENESS_BIAS = -5.0  # log-odds of a page that shares no word with the examples
_TYPICAL = 2.0  # log-odds of a page as like the examples as they are like each other
_USUAL_LIKENESS = 0.13  # between two pages of prose on one topic
_MOST_LIKENESS = 0.6  # beyond it the examples are near copies, which new pages will not be


def likeness_weights(examples: Sequence[Features]) -> Floats:
    """Weights for vectors without rarities, to go with LIKENESS_BIAS."""
    vectors = [one.vector() * one.is_content for one in examples]
    total = np.zeros(FEATURES, np.float32)
    for one, vector in zip(examples, vectors, strict=True):
        np.add.at(total, one.ids, vector)
    count = len(examples)
    among = sum(
        float(vector @ (total[one.ids] - vector))
        for one, vector in zip(examples, vectors, strict=True)
    )
    expected = float(np.mean([_expected_likeness(one) for one in examples]))
    likeness = min((among + 2 * expected) / (count * (count - 1) + 2), _MOST_LIKENESS)
    total *= (_TYPICAL - LIKENESS_BIAS) / likeness / count
    return total


def _expected_likeness(example: Features) -> float:
    """A guess from one page: the more it repeats its own words, the more others will share them."""
    counts = example.counts[example.is_content & (example.ids < TERMS)]
    repeated = float(counts[counts > 1].sum() / max(counts.sum(), 1))
    return max(_MOST_LIKENESS * repeated**3, _USUAL_LIKENESS)
