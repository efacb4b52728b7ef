"""Which URLs a crawl may follow."""

import re
from collections import defaultdict
from collections.abc import Iterable

from focuscrawl.config.options import CrawlOptions
from focuscrawl.urls import key_of, resolve, site_of, split

_TOP_NAME = re.compile(r"/[^/.]+")


class Scope:
    def __init__(
        self, options: CrawlOptions, seeds: Iterable[str], directories: Iterable[str] = ()
    ) -> None:
        """`directories` are the URLs that `learn_directory` has accepted."""
        self._kind = options.scope
        self._max_depth = options.max_depth
        self._allow = [re.compile(pattern) for pattern in options.allow]
        self._deny = [re.compile(pattern) for pattern in options.deny]
        self._sites: set[str] = set()
        # By host: each seed's path, with the directory that the seed stands for.
        self._directories: defaultdict[str, dict[str, str]] = defaultdict(dict)
        self._known_directories = set(map(_place, directories))
        for url in seeds:
            self.include(url)

    def include(self, seed: str) -> None:
        if self._kind == "site":
            self._sites.add(site_of(seed))
        elif self._kind == "directory":
            host, path = place = _place(seed)
            parent = _place(resolve("./", seed) or seed)[1]
            if parent == path:
                self._known_directories.add(place)
            self._directories[host][path] = path if place in self._known_directories else parent

    def learn_directory(self, seed: str, leads_to: Iterable[str], redirects: bool) -> bool:
        """Whether its redirect or its links newly show that a seed such as /docs is a directory.

        As a page it would stand for the directory that it lies in, and /docs for its whole host.
        """
        if self._kind != "directory" or (place := _place(seed)) in self._known_directories:
            return False
        host, path = place
        is_top_name = _TOP_NAME.fullmatch(split(seed)[2]) is not None
        if not (redirects or is_top_name):
            return False  # /docs/intro may link to /docs/intro/more, and still belong to /docs/
        for url in leads_to:
            other_host, other_path = _place(url)
            is_inside = other_host == host and split(url)[2].startswith(f"{split(seed)[2]}/")
            if is_inside or (redirects and is_top_name and (other_host, other_path) != place):
                self._known_directories.add(place)
                if path in self._directories.get(host, ()):
                    self._directories[host][path] = path
                return True
        return False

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
            if not path.startswith(tuple(self._directories.get(host, {}).values())):
                return "it is in none of the seeds' directories"
        if self._max_depth is not None and depth > self._max_depth:
            return "it is deeper than --max-depth"
        return None


def _place(url: str) -> tuple[str, str]:
    _, host, path, _ = split(key_of(url))
    return host.removeprefix("www."), f"{path}/"
