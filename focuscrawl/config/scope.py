"""Which URLs a crawl may follow."""

import re
from collections import defaultdict
from collections.abc import Iterable

from focuscrawl.config.options import CrawlOptions
from focuscrawl.urls import key_of, resolve, site_of, split


class Scope:
    def __init__(self, options: CrawlOptions, seeds: Iterable[str]) -> None:
        self._kind = options.scope
        self._max_depth = options.max_depth
        self._allow = [re.compile(pattern) for pattern in options.allow]
        self._deny = [re.compile(pattern) for pattern in options.deny]
        self._sites: set[str] = set()
        self._directories: defaultdict[str, set[str]] = defaultdict(set)
        for url in seeds:
            self.include(url)

    def include(self, seed: str) -> None:
        if self._kind == "site":
            self._sites.add(site_of(seed))
        elif self._kind == "directory":
            host, path = _place(resolve("./", seed) or seed)
            self._directories[host].add(path)

    def denial(self, url: str) -> str | None:
        return "it matches --deny" if any(pattern.search(url) for pattern in self._deny) else None

    def mismatch(self, url: str) -> str | None:
        """Why --allow or --deny rules the URL out, if one does."""
        if self._allow and not any(pattern.search(url) for pattern in self._allow):
            return self.denial(url) or "it matches no --allow"
        return self.denial(url)

    def refusal(self, url: str, depth: int) -> str | None:
        """Why the URL is out of scope, if it is."""
        if (self._allow or self._deny) and (mismatch := self.mismatch(url)):
            return mismatch
        if self._kind == "site" and site_of(url) not in self._sites:
            return "it is on none of the seeds' sites"
        if self._kind == "directory":
            host, path = _place(url)
            if not path.startswith(tuple(self._directories.get(host, ()))):
                return "it is in none of the seeds' directories"
        if self._max_depth is not None and depth > self._max_depth:
            return "it is deeper than --max-depth"
        return None


def _place(url: str) -> tuple[str, str]:
    _, host, path, _ = split(key_of(url))
    return host.removeprefix("www."), f"{path}/"
