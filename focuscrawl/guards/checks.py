"""The two extra requests that tell a wall from a page.

A probe asks for a URL that cannot exist. A canary asks again for a page that was sound. Both are
leased like any URL, ahead of their origin's others. Neither counts as a page or changes one.
"""

import re
from collections import Counter

from focuscrawl.config.options import CrawlOptions
from focuscrawl.config.scope import Scope
from focuscrawl.guards.url_shapes import family
from focuscrawl.job.frontier.origins import Origin
from focuscrawl.job.frontier.url_record import Purpose, State, UrlRecord, digest, key_number
from focuscrawl.job.store import Job
from focuscrawl.politeness.robots import RulesCache
from focuscrawl.urls import split

_NAME = "focuscrawlprobe"  # so that a site's owner can tell what it was
_NUMBER = "1987654321"
_MOST_PROBES, _MOST_CANARIES = 4, 2  # of an origin in a run
_PAGES_PER_EXTRA_CANARY = 100
_REMEMBERED_ORIGINS = 10_000
_PAGES_OF_A_VARIED_FAMILY = 3
_ENDING = re.compile(r"\.[a-z]{2,5}$|/$")
_NUMBER_SEGMENT = re.compile(r"(?<=/)\d+(?=/|$)")
_VALUE, _NUMBER_VALUE = re.compile(r"=[^&]+"), re.compile(r"=\d+(?=&|$)")


def echoes_probe(text: str) -> bool:
    return _NAME in text.lower() or _NUMBER in text


class SiteChecks:
    """Chooses checks without writing, and sends them. An origin has one at a time."""

    def __init__(self, job: Job, options: CrawlOptions) -> None:
        self._job, self._scope = job, Scope(options, ())
        self.may_leave_folder = options.scope != "directory"
        self.is_paused = False  # while the result in hand is from an archive
        self._probed: dict[int, set[str]] = {}
        self._rules = RulesCache(job.origins)
        self._canaries = Counter[int]()

    def probe_beside(self, origin: Origin, entry: UrlRecord, urgent: bool) -> str | None:
        """A URL like this one, under another name. Without urgency, only the first is asked."""
        if check := self._under_way(origin):
            return check.url if check.purpose is Purpose.PROBE else None
        if self._probed.get(origin.id) and not (urgent or origin.walled):
            return None
        _, _, path, query = split(entry.url)
        if route := entry.url.partition("#")[2]:
            return self._unasked(origin, f"{path}#{route[0]}{_NAME}")
        # A number may name the page, and the rest be mere decoration.
        path = _NUMBER_SEGMENT.sub(_NUMBER, path)
        if "=" in query:
            numbered = _NUMBER_VALUE.sub(f"={_NUMBER}", query)
            query = numbered if numbered != query else _VALUE.sub(f"={_NAME}", query)
            return self._unasked(origin, f"{path}?{query}")
        (folder, _, last), ending = path.rstrip("/").rpartition("/"), _ENDING.search(path[1:])
        name = _NUMBER if last.partition(".")[0].isdigit() else _NAME
        return self._unasked(origin, f"{folder}/{name}{ending[0] if ending else ''}")

    def probe_for_copies(self, origin: Origin, entry: UrlRecord) -> str | None:
        """A URL like these may be one more alias of a real page, unless their like have varied."""
        if self._under_way(origin):
            return None
        if self._has_varied(origin, entry.url):
            return self.probe_beside(origin, entry, urgent=True)
        return self._unasked(origin, f"/{_NAME}") if self.may_leave_folder else None

    def cannot_exist(self, origin: Origin, probe: UrlRecord) -> bool:
        """Whether a probe's URL is surely no page's: an id that it kept may still name one."""
        _, _, path, query = split(probe.url)
        keeps_id = query or any(map(str.isdigit, path.replace(_NUMBER, "")))
        return not keeps_id or self._has_varied(
            origin, self._job.frontier.get(probe.parent or 0).url
        )

    def has_probed_under(self, url: str) -> bool:
        return "?" not in url and bool(self._job.frontier.find(f"{url.rstrip('/')}/{_NAME}"))

    def send_probe(self, origin: Origin, url: str, like: UrlRecord) -> None:
        if not self._under_way(origin):
            if len(self._probed) > _REMEMBERED_ORIGINS:
                self._probed.clear()
            self._probed.setdefault(origin.id, set()).add(family(url))
            self.send(origin, url, like, Purpose.PROBE)

    def send_canary(self, origin: Origin, unlike: list[int]) -> bool:
        """False if the origin has no sound page to ask for."""
        if self.is_paused or self._under_way(origin):
            return False
        if self._canaries[origin.id] >= _MOST_CANARIES + origin.pages // _PAGES_PER_EXTRA_CANARY:
            return True  # the earlier ones have found the site sound
        for page in self._job.frontier.get_many(self._job.walls.sound_pages(origin, unlike, 1)):
            self._canaries[origin.id] += 1
            self.send(origin, page.url, page, Purpose.CANARY)
            return True
        return False

    def send(self, origin: Origin, url: str, parent: UrlRecord, purpose: Purpose) -> None:
        frontier = self._job.frontier
        # A canary has an entry apart from its page's.
        key = key_number(url) if purpose is Purpose.PROBE else digest(f"canary {url}")
        check = frontier.find_keys([key]).get(key) or frontier.create(url, key, parent.depth)
        check.parent, check.attempts = parent.id, 0
        check.queue_for(purpose)
        frontier.save([check])
        origin.check_url = check.id

    def may_ask_for(self, origin: Origin, url: str) -> bool:
        return self._rules.of(origin).allows(url) and not self._scope.mismatch(url)

    def _unasked(self, origin: Origin, target: str) -> str | None:
        url, probed = origin.name + target, self._probed.get(origin.id, ())
        if self.is_paused or family(url) in probed or len(probed) >= _MOST_PROBES:
            return None
        return url if self.may_ask_for(origin, url) else None

    def _has_varied(self, origin: Origin, url: str) -> bool:
        return self._job.shapes.of(origin)[family(url)].useful >= _PAGES_OF_A_VARIED_FAMILY

    def _under_way(self, origin: Origin) -> UrlRecord | None:
        check = self._job.frontier.get(origin.check_url) if origin.check_url else None
        return check if check and check.state in (State.WAITING, State.LEASED) else None
