"""Learning which parts of an origin's URLs make no difference to its pages.

Such a part is a session id, or a number as in "?add-to-cart=7". A word, as in "?lang=da", is none:
it may choose a version that only some pages have.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from focuscrawl.guards.traps import is_sampled
from focuscrawl.job.frontier.origins import Origin
from focuscrawl.job.frontier.shapes import ShapeCount
from focuscrawl.job.frontier.url_record import State, UrlRecord, digest
from focuscrawl.job.store import Job
from focuscrawl.urls import key_of, split

_PAGES_AS_PROOF = 3
_COPIES_AS_PROOF = 8  # of a single page
_EAGER_SEARCHES = 16  # each reads many pages, so later ones come only as their number doubles
_RECENT_PAGES, _ALL_PAGES = 2000, 2**40
_SAMPLES = "alias"  # the trait under which those that bore the verdict out are counted
_SEPARATOR = re.compile("[&;]")
_TOKEN = re.compile(r"(?!\d{4}-\d\d-)(?=.*\d)[\w.,%-]{8,}|[A-Za-z]{16,}")
_PATH_PARAMETER = re.compile(r";([^=/;]+)=([^/;]*)")
_PATH_TOKEN = re.compile(r"(?:\(S\(|[^=]*=)?[0-9A-Za-z]{16,}\)*")


class Aliases:
    """The caller saves the origins that it passes in."""

    def __init__(self, job: Job) -> None:
        self._job, self._shapes = job, job.shapes
        self._searches = Counter[int]()  # by origin

    def verdict(self, origin: Origin, entry: UrlRecord) -> str | None:
        first = self._stand_in(origin, entry)
        if not first or is_sampled(entry.url, 2 * self._shapes.of(origin)[_SAMPLES].wasted):
            return None
        names = ", ".join(sorted(_parts(entry.url).keys() & origin.session_ids.split()))
        return (
            f"it is a known page's URL but for {names}, which has made no difference on this host"
        )

    def test(self, origin: Origin, entry: UrlRecord, is_copy: bool) -> bool:
        """For a page that was fetched as a sample. True if it proves the verdict wrong."""
        first = self._stand_in(origin, entry)
        if not (first and self._job.pages.exists(first.id)):
            return False
        counts = self._shapes.of(origin)
        if is_copy:
            counts.update(origin, [(_SAMPLES, ShapeCount(0, counts[_SAMPLES].wasted + 1))])
        else:
            names = set(origin.session_ids.split()) - _differences(entry.url, first.url)
            origin.session_ids = " ".join(sorted(names))
        return not is_copy

    def learn(self, origin: Origin, url: str, original: str, links: Iterable[str]) -> None:
        """From a stored copy. A token or a number may name a page, so one pair proves little."""
        names, known = _differences(url, original), set(origin.session_ids.split())
        if names <= known or without(url, names) != without(original, names):
            return
        ours, theirs = _parts(url), _parts(original)
        is_token = any(_TOKEN.fullmatch(one.get(n, "")) for one in (ours, theirs) for n in names)
        if not (is_token or all(n not in theirs and ours[n].isdigit() for n in names - known)):
            return
        self._searches[origin.id] += 1
        if (count := self._searches[origin.id]) > _EAGER_SEARCHES and count.bit_count() > 1:
            return
        if self._is_proved(origin, names, links if is_token else ()):
            origin.session_ids = " ".join(sorted(known | names))
            for page_id, page_url, _ in self._shapes.page_urls(origin.id, _ALL_PAGES):
                self._shapes.claim(digest(without(page_url, known | names)), page_id)

    def without_session_ids(self, origin: Origin, url: str) -> str:
        """A number stays, so that it and not the page's other traits takes the blame."""
        parts = _parts(url) if origin.session_ids else {}
        names = [name for name in origin.session_ids.split() if len(parts.get(name, "")) >= 8]
        return without(url, names) if names else url

    def _is_proved(self, origin: Origin, names: set[str], links: Iterable[str]) -> bool:
        texts: defaultdict[str, list[int]] = defaultdict(list)
        values = set()
        for _, url, text in self._shapes.page_urls(origin.id, _RECENT_PAGES):
            texts[without(url, names)].append(text)
            values.add(tuple(map(_parts(url).get, sorted(names))))
        repeats = [len(found) - len(set(found)) for found in texts.values()]
        differing = sum(len(set(found)) > 1 for found in texts.values())
        carriers = {without(link, names) for link in links if names <= _parts(link).keys()}
        if len(values) <= _PAGES_AS_PROOF - bool(carriers):  # "?page=1" says nothing of "?page=2"
            return False
        if differing:  # a page may change between two fetches, but a number then has a meaning
            return bool(carriers) and sum(map(bool, repeats)) >= _PAGES_AS_PROOF + differing
        copies = 2 if len(carriers) >= _PAGES_AS_PROOF else _COPIES_AS_PROOF
        return sum(map(bool, repeats)) >= _PAGES_AS_PROOF or sum(repeats) >= copies

    def _stand_in(self, origin: Origin, entry: UrlRecord) -> UrlRecord | None:
        """Another URL that is alike but for the ignored parts, and came first."""
        names = origin.session_ids.split()
        if not names or _parts(entry.url).keys().isdisjoint(names):
            return None
        frontier, bare = self._job.frontier, without(entry.url, names)
        first = frontier.find(bare)
        if not first or first.state is not State.FETCHED:
            first = frontier.get(self._shapes.claim(digest(bare), entry.id))
        is_closed = first.state in (State.DISALLOWED, State.OUT_OF_SCOPE)
        return None if first is entry or is_closed else first


def _differences(url: str, other: str) -> set[str]:
    return {name for name, _ in _parts(url).items() ^ _parts(other).items()}


def _split_parameters(url: str) -> tuple[str, list[str], list[str]]:
    """Its origin, segments and parameters, with those of the path, as in "/a;id=1"."""
    scheme, host, path, query = split(url)
    pairs = _SEPARATOR.split(query) + ["=".join(pair) for pair in _PATH_PARAMETER.findall(path)]
    return f"{scheme}://{host}", _PATH_PARAMETER.sub("", path).split("/"), pairs


def _parts(url: str) -> dict[str, str]:
    """Its parameters by name, and its long segments by "/" and their number."""
    _, segments, pairs = _split_parameters(url)
    found = {f"/{at}": part for at, part in enumerate(segments) if _PATH_TOKEN.fullmatch(part)}
    return found | dict(pair.partition("=")[::2] for pair in pairs if pair)


def without(url: str, names: Collection[str]) -> str:
    """A name for the URL, whatever these parts are. It is compared, never fetched."""
    origin, segments, pairs = _split_parameters(url)
    names = _parts(url).keys() & names
    path = "/".join(part for at, part in enumerate(segments) if f"/{at}" not in names)
    query = "&".join(pair for pair in pairs if pair.partition("=")[0] not in names)
    return key_of(f"{origin}{path}?{query}")
