"""Learning, site by site, which URLs are not worth a fetch."""

from collections import defaultdict
from collections.abc import Iterable

from focuscrawl.job.origins import Origin
from focuscrawl.job.shapes import ShapeCount
from focuscrawl.job.store import Job
from focuscrawl.job.url_record import State, UrlRecord, digest
from focuscrawl.politeness.url_shapes import shapes, tokens, without_tokens

# The wasted fetches that condemn a trait. A folder holds pages of many kinds, so it takes more.
_LEAST_WASTED, _LEAST_WASTED_PATHS = 3, 6
_WASTED_PER_USEFUL = 5
_SAMPLED = 8  # one in so many URLs of a wasteful path is still tried, then ever fewer
_LINKS_CHECKED = 20
_PAGES_FOR_A_SESSION = 3
_RECENT_PAGES, _ALL_PAGES = 2000, 2**40


class WasteLearner:
    """Counts useful and wasted fetches for each trait of a URL, and finds session ids.

    The caller saves the origins that it passes in.
    """

    def __init__(self, job: Job) -> None:
        self._job, self._shapes = job, job.shapes

    def useful(self, origin: Origin, url: str) -> bool:
        """True if this clears a trait, so that the origin's postponed URLs deserve another look."""
        traits = _traits(origin, url)
        self._shapes.add(list(traits), useful=1, wasted=0)
        if origin.wasted < _LEAST_WASTED:
            return False
        cleared = False
        for key, (useful, wasted) in self._shapes.counts(list(traits)).items():
            if _excess(traits[key], ShapeCount(useful - 1, wasted)) >= 0:
                # Halved, so that a long bad run does not take as long to live down.
                self._shapes.add([key], useful=0, wasted=-(wasted // 2))
                cleared |= _excess(traits[key], ShapeCount(useful, wasted - wasted // 2)) < 0
        return cleared

    def wasted(
        self, origin: Origin, url: str, paths: bool = True, was_useful: bool = False
    ) -> None:
        """Without `paths` only parameters and namespaces count: any folder has dead links."""
        keys = [key for key, trait in _traits(origin, url).items() if paths or trait[0] != "/"]
        if keys:
            origin.wasted += 1
            self._shapes.add(keys, useful=-int(was_useful), wasted=1)

    def leads_on(self, origin: Origin, url: str, new_links: list[str]) -> bool:
        """Whether a page that gives no record is a hub: it has new links that may give one."""
        own = _traits(origin, url)
        links = [_traits(origin, link) for link in new_links if link.startswith(f"{origin.name}/")]
        links = links[:_LINKS_CHECKED]
        counts = self._shapes.counts([key for traits in links for key in traits]) if links else {}

        def is_sound(key: int) -> bool:
            useful, wasted = counts.get(key, ShapeCount())
            return useful >= wasted + (key in own)

        return any(all(map(is_sound, traits)) for traits in links)

    def verdict(self, origin: Origin, url: str) -> str | None:
        """Why the URL should wait until nothing else is left, or None."""
        if origin.wasted < _LEAST_WASTED:
            return None
        traits = _traits(origin, url)
        for key, count in sorted(self._shapes.counts(list(traits)).items()):
            trait, excess = traits[key], _excess(traits[key], count)
            if excess >= 0 and (trait[0] != "/" or digest(url) % (_SAMPLED << min(excess, 30))):
                return f"URLs like {trait[:80]} have given no new page on this host"
        return None

    def is_repeat(self, origin: Origin, entry: UrlRecord) -> bool:
        """Whether another URL, alike but for its session id, stands for this one."""
        if not origin.session_ids or not tokens(entry.url):
            return False
        key = digest(without_tokens(entry.url, origin.session_ids.split()))
        first = self._job.frontier.get(self._shapes.claim(key, entry.id))
        return first is not entry and first.state not in (State.DISALLOWED, State.OUT_OF_SCOPE)

    def find_session_ids(
        self, origin: Origin, url: str, original: str, links: Iterable[str]
    ) -> None:
        """For a stored duplicate. A long token may name a document, so one pair proves little."""
        theirs, known = tokens(original), set(origin.session_ids.split())
        names = {name for name, value in tokens(url).items() if theirs.get(name) != value}
        if names <= known or without_tokens(url, names) != without_tokens(original, names):
            return
        texts: defaultdict[str, list[int]] = defaultdict(list)
        for _, page_url, text in self._shapes.page_urls(origin.id, _RECENT_PAGES):
            if names <= tokens(page_url).keys():
                texts[without_tokens(page_url, names)].append(text)
        repeats = [len(found) - len(set(found)) for found in texts.values()]
        differing = sum(len(set(found)) > 1 for found in texts.values())
        carriers = {without_tokens(link, names) for link in links if names <= tokens(link).keys()}
        on_many_pages = sum(map(bool, repeats)) >= _PAGES_FOR_A_SESSION + differing
        on_many_links = len(carriers) >= _PAGES_FOR_A_SESSION and sum(repeats) > 1 and not differing
        if on_many_pages or on_many_links:
            origin.session_ids = " ".join(sorted(known | names))
            for page_id, page_url, _ in self._shapes.page_urls(origin.id, _ALL_PAGES):
                self._shapes.claim(digest(without_tokens(page_url, known | names)), page_id)


def _traits(origin: Origin, url: str) -> dict[int, str]:
    if origin.session_ids:
        url = without_tokens(url, origin.session_ids.split())
    return {digest(f"{origin.id} {trait}"): trait for trait in shapes(url)}


def _excess(trait: str, count: ShapeCount) -> int:
    """How far the waste is past what condemns the trait; negative while it is sound."""
    least = _LEAST_WASTED_PATHS if trait[0] == "/" else _LEAST_WASTED
    return count.wasted - max(least, _WASTED_PER_USEFUL * count.useful)
