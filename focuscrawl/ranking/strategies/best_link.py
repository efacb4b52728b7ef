"""What the strategies share that score each link once and rank a URL by its best link."""

import struct
from collections.abc import Iterable, Mapping, Sequence
from operator import mul
from typing import ClassVar

from focuscrawl.focus import Candidate
from focuscrawl.ranking.strategies.base import Fetched, Strategy, Targets


class BestLink(Strategy):
    """A link's priority is a weighted sum of a few measures, which are its target's evidence."""

    weights: ClassVar[Mapping[str, float]]  # by the measure's name

    def measure(self, fetched: Fetched, indexes: Sequence[int]) -> Iterable[Sequence[float]]:
        """The measures of each of these links, in the order of `weights`."""
        raise NotImplementedError

    def pool(self, fetched: Fetched, targets: Targets) -> None:
        measured = self.measure(fetched, [index for index, _ in targets])
        for (_, target), measures in zip(targets, measured, strict=True):
            if not target.evidence or self._total(measures) > self._total(self.measures(target)):
                target.evidence = struct.pack(f"<{len(measures)}f", *measures)

    def priorities(self, candidates: Sequence[Candidate]) -> Sequence[float]:
        return [self._total(self.measures(one)) for one in candidates]

    def explain(self, candidate: Candidate) -> list[tuple[str, float]]:
        parts = map(mul, self.weights.values(), self.measures(candidate))
        return list(zip(self.weights, parts, strict=True))

    def measures(self, candidate: Candidate) -> Sequence[float]:
        if not candidate.evidence:
            return [0.0] * len(self.weights)
        return struct.unpack(f"<{len(self.weights)}f", candidate.evidence)

    def _total(self, measures: Sequence[float]) -> float:
        return float(sum(map(mul, self.weights.values(), measures)))
