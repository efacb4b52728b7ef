"""Learning which parts of an origin's URLs make no difference to its pages.

Such a part is a session id, or a number as in "?add-to-cart=7". A word, as in "?lang=da", is none:
it may choose a version that only some pages have.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from focuscrawl.guards.traps import is_sampled
from focuscrawl.guards.url_shapes import family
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
_NUMBER = re.compile(r"\d")
_SEPARATOR = re.compile("[&;]")
# Random, unlike a date or a version such as "sql-server-ver16".
_TOKEN = re.compile(r"(?!\d{8,9}$)[\da-fA-F]{8,}|[\w,%-]*[^\W_]{16}[\w.,%-]*|[\w,%-]{24,}")
_PATH_PARAMETER = re.compile(r";([^=/;]+)=([^/;]*)")
_PATH_TOKEN = re.compile(r"(?:\(S\(|[^=]*=)?[0-9A-Za-z]{16,}\)*")


class Aliases:
    """`Origin.session_ids` has the parts' names. A number's is followed by "@" and where it holds.

    The caller saves the origins that it passes in.
    """

    def __init__(self, job: Job) -> None:
        self._job, self._shapes = job, job.shapes
        self._searches, self._sightings = Counter[int](), Counter[int]()  # by origin
        self._meaningful: set[tuple[int, str]] = set()  # origins, and names

    def verdict(self, origin: Origin, entry: UrlRecord) -> str | None:
        first = self._stand_in(origin, entry)
        if not first or is_sampled(entry.url, 2 * self._shapes.of(origin)[_SAMPLES].wasted):
            return None
        names = ", ".join(sorted(set(_ignored(origin, entry.url).values())))
        return f"it is a known page's URL but for {names}, which has made no difference there"

    def test(self, origin: Origin, entry: UrlRecord, is_copy: bool, new_links: list[str]) -> bool:
        """For a page that was fetched as a sample. True if it proves the verdict wrong."""
        first = self._stand_in(origin, entry)
        if not (first and self._job.pages.exists(first.id)):
            return False
        counts, ignored = self._shapes.of(origin), _ignored(origin, entry.url)
        is_session = all(rule == name for rule, name in ignored.items())
        is_same = is_copy or (is_session and self._merge(entry.id, first.id))
        if is_same and not _lead_elsewhere(origin, new_links, ignored.values()):
            counts.update(origin, [(_SAMPLES, ShapeCount(0, counts[_SAMPLES].wasted + 1))])
            return False
        origin.session_ids = " ".join(sorted(set(origin.session_ids.split()) - ignored.keys()))
        return True

    def note_links(self, origin: Origin, url: str, twin: str, new_links: list[str]) -> None:
        """The pages of an index may have one text, and differ in where they lead."""
        names = {name for name, _ in _parts(url).items() ^ _parts(twin).items()}
        if _lead_elsewhere(origin, new_links, names):
            self._meaningful.update((origin.id, name) for name in names)

    def learn(
        self, origin: Origin, entry: UrlRecord, twin: UrlRecord, links: Iterable[str], is_copy: bool
    ) -> None:
        """From a page like its twin. A token or a number may name a page, so it takes several."""
        url, ours, theirs = entry.url, _parts(entry.url), _parts(twin.url)
        names = {name for name, _ in ours.items() ^ theirs.items()}
        new = names.difference(_ignored(origin, url).values(), origin.session_ids.split())
        if not new or without(url, names) != without(twin.url, names):
            return
        if any((origin.id, name) in self._meaningful for name in new):
            return
        values = [one[name] for one in (ours, theirs) for name in new if name in one]
        is_token = any(_TOKEN.fullmatch(one) or _PATH_TOKEN.fullmatch(one) for one in values)
        # A list of ids stands on one page, and a button with a product's number on each.
        is_button = theirs.keys().isdisjoint(new) or (
            entry.parent != twin.parent
            and family(self._job.frontier.get(entry.parent or entry.id).url) != family(url)
        )
        place = None
        if is_token and _has_fresh_token(url, links, new):
            self._sightings[origin.id] += 1
            place = "" if self._sightings[origin.id] > 1 else None
        elif is_copy and (is_token or (is_button and any(map(_NUMBER.search, values)))):
            place = self._proved_place(origin, url, names, is_token)
        if place is not None:
            rules = {*origin.session_ids.split(), *(name + place for name in new)}
            origin.session_ids = " ".join(sorted(rules))
            self._index_stored_pages(origin, merge=is_token)

    def without_session_ids(self, origin: Origin, url: str) -> str:
        """A number stays, so that it and not the page's other traits takes the blame."""
        names = [name for rule, name in _ignored(origin, url).items() if rule == name]
        return without(url, names) if names else url

    def _proved_place(
        self, origin: Origin, url: str, names: set[str], is_token: bool
    ) -> str | None:
        """Where these parts have made no difference: "" for anywhere, None if that is unproved."""
        self._searches[origin.id] += 1
        if (count := self._searches[origin.id]) > _EAGER_SEARCHES and count.bit_count() > 1:
            return None
        texts: defaultdict[str, list[int]] = defaultdict(list)
        pages_with: defaultdict[object, set[str]] = defaultdict(set)  # by the parts' values
        for _, page_url, text in self._shapes.page_urls(origin.id, _RECENT_PAGES):
            texts[bare := without(page_url, names)].append(text)
            if any(values := _values(page_url, names)):
                pages_with[values].add(bare)
        repeats = [len(found) - len(set(found)) for found in texts.values()]
        differing = sum(len(set(found)) > 1 for found in texts.values())
        # A number that recurs, as in "?page=2" or "?version=3", may matter on some other page.
        is_one_a_page = all(len(pages) == 1 for pages in pages_with.values())
        if not is_token and (differing or not is_one_a_page or len(pages_with) < _PAGES_AS_PROOF):
            return None
        # A page may change between two sessions.
        on_many_pages = sum(map(bool, repeats)) >= _PAGES_AS_PROOF + differing
        if not on_many_pages and (differing or sum(repeats) < _COPIES_AS_PROOF):
            return None
        return "" if is_token and on_many_pages else _places(url)[on_many_pages]

    def _index_stored_pages(self, origin: Origin, merge: bool) -> None:
        for page_id, url, _ in self._shapes.page_urls(origin.id, _ALL_PAGES):
            first = self._shapes.claim(
                digest(without(url, _ignored(origin, url).values())), page_id
            )
            if merge:
                self._merge(page_id, first)

    def _merge(self, page_id: int, first: int) -> bool:
        """If the two are nearly alike, one page has changed between them. False if they are not."""
        pages = self._job.pages
        one, other = pages.version(page_id), first != page_id and pages.version(first)
        if not (one and other and one.is_like(other)):
            return False
        pages.duplicates.merge(page_id, first, self._job.database.now())
        return True

    def _stand_in(self, origin: Origin, entry: UrlRecord) -> UrlRecord | None:
        """Another URL that is alike but for the ignored parts, and came first."""
        if not (ignored := _ignored(origin, entry.url)):
            return None
        frontier, bare = self._job.frontier, without(entry.url, ignored.values())
        first = frontier.find(bare)
        if not first or first.state is not State.FETCHED:
            first = frontier.get(self._shapes.claim(digest(bare), entry.id))
        is_closed = first.state in (State.DISALLOWED, State.OUT_OF_SCOPE)
        return None if first is entry or is_closed else first


def _lead_elsewhere(origin: Origin, links: list[str], names: Collection[str]) -> bool:
    """Whether any of these links stays on the origin, and is not new by those parts alone."""
    return any(
        one.startswith(f"{origin.name}/") and _parts(one).keys().isdisjoint(names) for one in links
    )


def _ignored(origin: Origin, url: str) -> dict[str, str]:
    """The rules that apply to the URL, each with the name of its part."""
    if not origin.session_ids:
        return {}
    rules, places = origin.session_ids.split(), ("", *_places(url))
    return {n + place: n for n in _parts(url) for place in places if n + place in rules}


def _places(url: str) -> tuple[str, str]:
    """For its parameters on this path, and on the others in its folder."""
    own = family(url)
    return f"@{own}", f"@{family(url.partition('?')[0])}?{own.partition('?')[2]}*"


def _has_fresh_token(url: str, links: Iterable[str], names: set[str]) -> bool:
    """Whether its links to several pages all carry one id, and that is not its own."""
    pages: defaultdict[object, set[str]] = defaultdict(set)
    for link in links:
        if names <= _parts(link).keys():
            pages[_values(link, names)].add(without(link, names))
    pages.pop(_values(url, names), None)
    return len(pages) == 1 and all(len(found) >= _PAGES_AS_PROOF for found in pages.values())


def _values(url: str, names: set[str]) -> tuple[str | None, ...]:
    return tuple(map(_parts(url).get, sorted(names)))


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
