"""Which URLs a topic's example pages link to: in-links that a crawl has before it starts."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from focuscrawl.records import Page
from focuscrawl.topic.features import hashed
from focuscrawl.urls import key_of

CITATION = np.dtype([("url", "<u4"), ("on", "<f2"), ("off", "<f2")])
_MOST_URLS = 20_000
# Counts from more examples than these are scaled down, so that they mean the same in any model.
_USUAL_ON, _USUAL_OFF = 20, 100


def pack_citations(on_topic: Sequence[Page], off_topic: Sequence[Page]) -> bytes:
    on, off = _shares(on_topic, _USUAL_ON), _shares(off_topic, _USUAL_OFF)
    urls = sorted(on | off, key=lambda url: (-5 * on[url] - off[url], url))[:_MOST_URLS]
    rows = [(url, math.log1p(on[url]), math.log1p(off[url])) for url in urls]
    return np.array(rows, CITATION).tobytes()


class Citations:
    def __init__(self, packed: bytes) -> None:
        self._counts = {url: (on, off) for url, on, off in np.frombuffer(packed, CITATION).tolist()}

    def of(self, url: str) -> tuple[float, float]:
        """Log counts of the on-topic and off-topic examples that link to the URL."""
        return self._counts.get(_number(url), (0.0, 0.0)) if self._counts else (0.0, 0.0)


def _shares(pages: Sequence[Page], usual: int) -> defaultdict[int, float]:
    counts = Counter(_number(link.url) for page in pages for link in page.links)
    scale = usual / max(len(pages), usual)
    return defaultdict(float, {url: count * scale for url, count in counts.items()})


def _number(url: str) -> int:
    return hashed(key_of(url), 1 << 32)
