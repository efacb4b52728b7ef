"""The strategies that ignore the topic."""

from collections.abc import Sequence

from focuscrawl.focus import Candidate
from focuscrawl.ranking.strategies.base import Fetched, Strategy, Targets


class BreadthFirst(Strategy):
    """URLs in their order of discovery."""

    prunes = False


class Backlinks(Strategy):
    """The URL with the most links to it goes first."""

    prunes = False

    def pool(self, fetched: Fetched, targets: Targets) -> None:
        for _, target in targets:
            _set_count(target, _count(target) + (not fetched.duplicate))

    def inherit(self, source: Candidate, target: Candidate) -> None:
        _set_count(target, _count(target) + _count(source))

    def priorities(self, candidates: Sequence[Candidate]) -> Sequence[float]:
        return [float(_count(one)) for one in candidates]

    def explain(self, candidate: Candidate) -> list[tuple[str, float]]:
        return [("links seen", _count(candidate))]


def _count(candidate: Candidate) -> int:
    return int.from_bytes(candidate.evidence, "little")


def _set_count(candidate: Candidate, count: int) -> None:
    candidate.evidence = min(count, 1_000_000).to_bytes(3, "little")
