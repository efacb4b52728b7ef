"""Learning, site by site, which URLs are not worth a fetch."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from focuscrawl.job.origins import Origin
from focuscrawl.job.shapes import ShapeCount
from focuscrawl.job.store import Job
from focuscrawl.job.url_record import State, UrlRecord, digest
from focuscrawl.politeness.url_shapes import shapes, tokens, without_tokens

# The wasted fetches that condemn a trait. A folder holds pages of many kinds, so it takes more.
LEAST_WASTED, _LEAST_WASTED_PATHS = 3, 6
_WASTED_PER_USEFUL = 5
_SAMPLED = 8  # one in so many URLs with a broad trait is still tried, then ever fewer
_LINKS_CHECKED = 20
_PAGES_FOR_A_SESSION = 3
_EAGER_SEARCHES = 16  # each reads many pages, so later ones come only as their number doubles
_RECENT_PAGES, _ALL_PAGES = 2000, 2**40


class WasteLearner:
    """Counts useful and wasted fetches for each trait of a URL, and finds session ids.

    The caller saves the origins that it passes in.
    """

    def __init__(self, job: Job) -> None:
        self._job, self._shapes = job, job.shapes
        self._searches = Counter[int]()  # for session ids, by origin

    def useful(self, origin: Origin, url: str) -> bool:
        """True if this clears a trait, so that the origin's postponed URLs deserve another look."""
        counts = self._shapes.of(origin, whole=origin.wasted >= LEAST_WASTED)
        changed, cleared = [], False
        traits = _traits(origin, url)
        # A parameter that names pages by itself is not to blame for the company that it keeps.
        traits += [f"&{trait[1:]}" for trait in traits if _is_lone_parameter(trait)]
        for trait in traits:
            old = counts[trait]
            new = ShapeCount(old.useful + 1, old.wasted)
            if old.wasted and _excess(trait, old) >= 0:
                # Halved, so that a long bad run does not take as long to live down.
                new = new._replace(wasted=old.wasted - old.wasted // 2)
                cleared |= _excess(trait, new) < 0
            changed.append((trait, new))
        counts.update(origin, changed)
        return cleared

    def wasted(
        self, origin: Origin, url: str, paths: bool = True, was_useful: bool = False
    ) -> None:
        """Without `paths` only parameters and namespaces count: any folder has dead links."""
        traits = [trait for trait in _traits(origin, url) if paths or not _is_path(trait)]
        if not traits:
            return
        counts = self._shapes.of(origin)
        seen = {trait: counts[trait] for trait in traits}
        if was_useful:
            seen = {trait: c._replace(useful=max(c.useful - 1, 0)) for trait, c in seen.items()}
        # Traits that have given pages are spared, if one that never has can explain the waste.
        is_explained = any(
            not count.useful and (count.wasted or not _may_be_unique(trait))
            for trait, count in seen.items()
        )
        origin.wasted += 1
        counts.update(
            origin,
            [
                (trait, ShapeCount(useful, wasted + (not (useful and is_explained))))
                for trait, (useful, wasted) in seen.items()
            ],
        )

    def refused(self, origin: Origin, url: str) -> None:
        """A wall before the whole site says nothing against a trait that has given pages."""
        counts = self._shapes.of(origin)
        traits = [t for t in _traits(origin, url) if t[0] != "/" and not counts[t].useful]
        if traits:
            origin.wasted += 1
            counts.update(origin, [(t, ShapeCount(0, counts[t].wasted + 1)) for t in traits])

    def leads_on(self, origin: Origin, url: str, new_links: list[str]) -> bool:
        """Whether a page that gives no record is a hub: it has new links that may give one."""
        counts, own = self._shapes.of(origin), _traits(origin, url)
        links = [link for link in new_links if link.startswith(f"{origin.name}/")]

        def is_sound(trait: str) -> bool:
            useful, wasted = counts[trait]
            return useful >= wasted + (trait in own)

        return any(all(map(is_sound, _traits(origin, link))) for link in links[:_LINKS_CHECKED])

    def verdict(self, origin: Origin, url: str) -> str | None:
        """Why the URL should wait until nothing else is left, or None."""
        if origin.wasted < LEAST_WASTED:
            return None
        counts = self._shapes.of(origin)
        for trait in _traits(origin, url):
            excess = _excess(trait, counts[trait])
            # A site's real pages may all have such a trait, so a few are still tried.
            is_broad = (trait[0] == "/" and "&" not in trait) or _is_lone_parameter(trait)
            if excess >= 0 and (not is_broad or digest(url) % (_SAMPLED << min(excess, 30))):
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
        self._searches[origin.id] += 1
        if (count := self._searches[origin.id]) > _EAGER_SEARCHES and count.bit_count() > 1:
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


def _traits(origin: Origin, url: str) -> list[str]:
    if origin.session_ids:
        url = without_tokens(url, origin.session_ids.split())
    return shapes(url)


def _is_path(trait: str) -> bool:
    return trait[0] == "/" and "?" not in trait


def _is_lone_parameter(trait: str) -> bool:
    return trait[0] == "?" and "=" not in trait


def _may_be_unique(trait: str) -> bool:
    """A value, a last segment or a family with a query may belong to one URL alone."""
    if trait[0] == "/":
        return trait.startswith("/**/") or "?" in trait
    return "=" in trait and not trait.endswith(":")


def _excess(trait: str, count: ShapeCount) -> int:
    """How far the waste is past what condemns the trait; negative while it is sound."""
    least = _LEAST_WASTED_PATHS if _is_path(trait) else LEAST_WASTED
    return count.wasted - max(least, _WASTED_PER_USEFUL * count.useful)
