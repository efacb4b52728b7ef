"""Asking several engines several queries, and making one list of the answers."""

import ipaddress
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import islice

from focuscrawl.discovery.client import EngineError
from focuscrawl.discovery.engines import Engine, Hit, NoAnswerError
from focuscrawl.discovery.queries import follow_up_queries
from focuscrawl.records import Limits
from focuscrawl.urls import key_of, name_and_port, site_of

MAX_PAGES = 5
_LEAST_QUERIES = 4
_FUSION_DAMPING = 60  # reciprocal rank fusion's usual constant


class MetaSearch:
    """An engine that fails is reported and dropped. What it had already given is kept."""

    def __init__(self, engines: Sequence[Engine], report: Callable[[str], None]) -> None:
        self._engines = list(engines)
        self._report = report
        self.queries: list[str] = []
        self.failed = False

    def find(self, queries: Sequence[str], count: int) -> list[Hit]:
        rankings = self._ask_all(queries, count)
        if rankings and len(queries) < _LEAST_QUERIES:
            more = follow_up_queries(queries[0], fuse(rankings), _LEAST_QUERIES - len(queries))
            rankings += self._ask_all(more, count)
        return spread(fuse(rankings), count)

    def _ask_all(self, queries: Sequence[str], count: int) -> list[list[Hit]]:
        rankings = []
        for query in queries:
            if self._engines:
                self.queries.append(query)
                self._report(f"Searching for: {query}")
                rankings += [self._ask(engine, query, count) for engine in list(self._engines)]
        return [ranking for ranking in rankings if ranking]

    def _ask(self, engine: Engine, query: str, count: int) -> list[Hit]:
        found: dict[str, Hit] = {}
        try:
            for page in islice(engine.search(query), MAX_PAGES):
                before = len(found)
                for hit in page:
                    found.setdefault(key_of(hit.url), hit)
                # Some instances answer every page number with the first page.
                if len(found) == before or len(found) >= count:
                    break
        except EngineError as error:
            self._report(f"{engine.url}: {error}")
            self.failed = True
            if not isinstance(error, NoAnswerError):
                self._engines.remove(engine)
        return [hit for hit in found.values() if _is_usable(hit.url, engine.url)]


def fuse(rankings: Iterable[Sequence[Hit]]) -> list[Hit]:
    """Reciprocal rank fusion: a page that many lists agree on beats the top of a single one."""
    scores: defaultdict[str, float] = defaultdict(float)
    hits: dict[str, Hit] = {}
    for ranking in rankings:
        for rank, hit in enumerate(ranking, 1):
            key = key_of(hit.url)
            scores[key] += 1 / (_FUSION_DAMPING + rank)
            hits.setdefault(key, hit)
    return [hits[key] for key in sorted(scores, key=scores.__getitem__, reverse=True)]


def spread(ranking: Sequence[Hit], count: int) -> list[Hit]:
    """Every site's best page before any site's second, and so on."""
    taken: Counter[str] = Counter()
    turns = []
    for hit in ranking:
        site = site_of(hit.url)
        turns.append(taken[site])
        taken[site] += 1
    return [ranking[place] for place in sorted(range(len(turns)), key=turns.__getitem__)[:count]]


def _is_usable(url: str, engine_url: str) -> bool:
    """A private address from an outside engine is no result, and a crawl would refuse it."""
    if len(url) > Limits().max_url_length:
        return False
    return not _is_private(url) or _is_private(engine_url)


def _is_private(url: str) -> bool:
    name = name_and_port(url)[0].rstrip(".")
    try:
        address = ipaddress.ip_address(name)
    except ValueError:
        return "." not in name or name.endswith((".localhost", ".local", ".internal"))
    # Several forms of IPv6 address wrap a private IPv4 one, and no real result needs any.
    return address.version == 6 or not address.is_global
