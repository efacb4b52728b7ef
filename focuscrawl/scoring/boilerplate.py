"""What the online model must not take for the topic: a site's template, and a language."""

import json
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from focuscrawl.scoring.stored_features import StoredFeatures
from focuscrawl.topic.features import STOP_FLAG

_SAMPLES = (5, 20)  # a site's template is worked out when it has given so many pages
_IN_TEMPLATE = 0.8  # of those pages
_MOST_SITES = 2000
_FIRST_FINDS = 3


class Boilerplate:
    """A template's words come equally often on page after page; a topic's words do not.

    The topic's languages are those given, and those of the first finds.
    """

    def __init__(self, languages: Iterable[str]) -> None:
        self._languages, self._finds = {"und", *languages}, 0
        self._pages: dict[int, int] = {}  # by site, the oldest first
        self._templates: dict[int, NDArray[np.uint32]] = {}

    def count(self, page: StoredFeatures) -> bool:
        """True if its site is due for `fit`."""
        if page.prior > 0 and self._finds < _FIRST_FINDS:
            self._finds += 1
            self._languages.add(page.language)
        self._pages[page.site] = count = self._pages.pop(page.site, 0) + 1
        if len(self._pages) > _MOST_SITES:
            oldest = next(iter(self._pages))
            del self._pages[oldest]
            self._templates.pop(oldest, None)
        return count in _SAMPLES

    def fit(self, site: int, pages: list[bytes]) -> bool:
        """`pages` are the packed terms of the site's recent pages. True if its template changed."""
        if len(pages) < _SAMPLES[0]:
            return False
        codes, counts = np.unique(np.frombuffer(b"".join(pages), "<u4"), return_counts=True)
        template = codes[(counts >= _IN_TEMPLATE * len(pages)) & (codes & STOP_FLAG == 0)]
        changed = not np.array_equal(template, self._templates.get(site, []))
        self._templates[site] = template
        return changed

    def is_foreign(self, page: StoredFeatures) -> bool:
        return self._finds >= _FIRST_FINDS and page.language not in self._languages

    def outside_template(self, page: StoredFeatures) -> NDArray[np.bool_] | bool:
        """For each of the page's terms."""
        template = self._templates.get(page.site)
        if template is None or not len(template):
            return True
        codes = np.frombuffer(page.terms, "<u4")
        outside: NDArray[np.bool_] = (
            template.take(template.searchsorted(codes), mode="clip") != codes
        )
        return outside

    def state(self) -> bytes:
        templates = [(site, codes.tolist()) for site, codes in self._templates.items()]
        parts = [sorted(self._languages), self._finds, list(self._pages.items()), templates]
        return json.dumps(parts).encode()

    def restore(self, state: bytes) -> None:
        languages, self._finds, pages, templates = json.loads(state)
        self._languages, self._pages = set(languages), dict(pages)
        self._templates = {site: np.array(codes, "<u4") for site, codes in templates}
