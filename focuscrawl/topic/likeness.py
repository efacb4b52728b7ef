"""A topic from on-topic pages alone: a page scores by how much it is like them."""

from collections.abc import Sequence

import numpy as np

from focuscrawl.topic.features import FEATURES, Features, Floats

LIKENESS_BIAS = -5.0  # log-odds of a page that shares no word with the examples
_TYPICAL = 2.0  # log-odds of a page as like the examples as they are like each other
# A few examples may be near copies, or unlike by chance, so their likeness is drawn to this.
_USUAL_LIKENESS = 0.1
_MOST_LIKENESS = 0.3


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
    likeness = min((among + 2 * _USUAL_LIKENESS) / (count * (count - 1) + 2), _MOST_LIKENESS)
    total *= (_TYPICAL - LIKENESS_BIAS) / likeness / count
    return total
