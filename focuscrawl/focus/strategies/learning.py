"""The default strategy."""

import struct
from collections.abc import Sequence

from focuscrawl.focus.interface import Candidate
from focuscrawl.focus.strategies.base import Fetched, Strategy, Targets
from focuscrawl.records import Page

_EVIDENCE = struct.Struct("<ff")


class Learning(Strategy):
    def clues(self, page: Page) -> list[float]:
        return [self.topic.score_text(link.anchor, page.language) for link in page.links]

    def pool(self, fetched: Fetched, targets: Targets) -> None:
        for index, target in targets:
            anchor, parents = _evidence(target)
            target.evidence = _EVIDENCE.pack(
                max(anchor, fetched.clues[index]), parents + fetched.score
            )

    def priorities(self, candidates: Sequence[Candidate]) -> Sequence[float]:
        return [
            anchor + 0.5 * parents / (one.inlinks + 1)
            for one in candidates
            for anchor, parents in [_evidence(one)]
        ]

    def promising(self, candidates: Sequence[Candidate]) -> Sequence[bool]:
        return [_evidence(one)[0] >= self.topic.threshold for one in candidates]


def _evidence(candidate: Candidate) -> tuple[float, ...]:
    return _EVIDENCE.unpack(candidate.evidence) if candidate.evidence else (0.0, 0.0)
