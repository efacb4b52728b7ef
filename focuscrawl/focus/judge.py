"""Judging pages during a crawl."""

import struct
from collections.abc import Sequence

from focuscrawl.focus.interface import Candidate, FocusOptions, JudgedPage
from focuscrawl.records import Page
from focuscrawl.topic.model import Topic

_SCORE = struct.Struct("<d")


class Judge:
    def __init__(self, topic: Topic, options: FocusOptions) -> None:
        self._topic = topic

    def read(self, page: Page) -> bytes:
        return _SCORE.pack(self._topic.score_page(page))

    def score(self, source: Candidate, features: bytes) -> float:
        return float(_SCORE.unpack(features)[0])

    def lesson(self, source: Candidate, features: bytes) -> bytes:
        return b""

    def learn(self, lesson: bytes) -> None:
        pass

    def take_promoted(self) -> list[int]:
        return []

    def rejudge(self, pages: Sequence[JudgedPage]) -> list[float]:
        return [page.score for page in pages]

    def learned_topic(self) -> Topic:
        return self._topic

    def state(self) -> bytes:
        return b""

    def restore(self, state: bytes) -> None:
        pass
