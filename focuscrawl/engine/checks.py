"""The two extra requests that tell a wall from a page.

A probe asks for a URL that cannot exist. A canary asks again for a page that is known to be sound.
Both are leased like any URL, ahead of their origin's others, and neither counts as a page.
"""

import re
from collections import defaultdict
from collections.abc import Callable

from focuscrawl.analysis.page import Analysis
from focuscrawl.config.options import CrawlOptions
from focuscrawl.config.scope import Scope
from focuscrawl.job.origins import Origin
from focuscrawl.job.packing import decompress
from focuscrawl.job.store import Job
from focuscrawl.job.url_record import PROBE, State, UrlRecord, key_number
from focuscrawl.politeness.robots import Rules
from focuscrawl.politeness.url_shapes import families, shapes
from focuscrawl.urls import split

_NAME = "focuscrawlprobe"  # so that a site's owner can tell what it was
_NUMBER = "1987654321"
_MOST_PROBES, _MOST_CANARIES = 4, 2  # of an origin in a run
_PAGES_PER_EXTRA_CANARY = 100
_REMEMBERED_ORIGINS = 10_000
_PAGES_OF_A_VARIED_FAMILY = 3
_ENDING = re.compile(r"\.[a-z]{2,5}$|/$")
_VALUE = re.compile(r"=([^&]+)")

# A page's score, with nothing learned from it.
ScorePage = Callable[[UrlRecord, Analysis], float]


class SiteChecks:
    """Each method says whether a check is now under way."""

    def __init__(self, job: Job, options: CrawlOptions) -> None:
        self._job, self._scope = job, Scope(options, ())
        self._may_leave_folder = options.scope != "directory"
        self.is_paused = False  # while the result in hand is from an archive
        self._probed: defaultdict[int, set[str]] = defaultdict(set)
        self._canaries: defaultdict[int, int] = defaultdict(int)

    def probe_beside(self, origin: Origin, entry: UrlRecord, urgent: bool) -> bool:
        """A URL like this one, under another name. Without urgency, only the first is asked."""
        if self._is_checking(origin):
            return self._job.frontier.get(origin.check_url or 0).is_probe
        if self._probed.get(origin.id) and not (urgent or origin.walled):
            return False
        _, _, path, query = split(entry.url)
        if "=" in query:
            query = _VALUE.sub(lambda value: f"={_NUMBER if value[1].isdigit() else _NAME}", query)
            return self._probe(origin, entry, f"{path}?{query}")
        (folder, _, last), ending = path.rstrip("/").rpartition("/"), _ENDING.search(path[1:])
        # A number in the path may name the page, and the last segment be mere decoration.
        folder = re.sub(r"(?<=/)\d+(?=/|$)", _NUMBER, folder)
        name = _NUMBER if last.partition(".")[0].isdigit() else _NAME
        return self._probe(origin, entry, f"{folder}/{name}{ending[0] if ending else ''}")

    def probe_for_copies(self, origin: Origin, entry: UrlRecord) -> bool:
        """A URL like these may be one more alias of a real page, unless their like have varied."""
        if self._is_checking(origin):
            return False
        family = self._job.shapes.of(origin)[shapes(entry.url)[0]]
        if family.useful >= _PAGES_OF_A_VARIED_FAMILY:
            return self.probe_beside(origin, entry, urgent=True)
        return self._may_leave_folder and self._probe(origin, entry, f"/{_NAME}")

    def has_probed_under(self, url: str) -> bool:
        return "?" not in url and bool(self._job.frontier.find(f"{url.rstrip('/')}/{_NAME}"))

    def send_canary(self, origin: Origin, unlike: list[int]) -> bool:
        if self.is_paused or self._is_checking(origin):
            return False
        if self._canaries[origin.id] >= _MOST_CANARIES + origin.pages // _PAGES_PER_EXTRA_CANARY:
            return True  # the earlier ones have found the site sound
        if (page_id := self._job.walls.last_sound_page(origin, unlike)) is None:
            return False
        self._canaries[origin.id] += 1
        self._send(origin, self._job.frontier.get(page_id))
        return True

    def _probe(self, origin: Origin, like: UrlRecord, target: str) -> bool:
        job, url = self._job, origin.name + target
        if self.is_paused:
            return False
        if len(self._probed) > _REMEMBERED_ORIGINS:
            self._probed.clear()
        probed, family = self._probed[origin.id], families(url)[0]
        if family in probed or len(probed) >= _MOST_PROBES:
            return False
        probed.add(family)
        if self._scope.mismatch(url) or not Rules(job.origins.rules(origin.id)).allows(url):
            return False
        probe = job.frontier.find(url) or job.frontier.create(url, key_number(url), like.depth + 1)
        probe.parent, probe.anchor = like.id, PROBE
        self._send(origin, probe)
        return True

    def _send(self, origin: Origin, entry: UrlRecord) -> None:
        entry.revisit, entry.attempts, entry.hops = 1, 0, 0
        entry.become(State.WAITING)
        self._job.frontier.save([entry])
        origin.check_url = entry.id

    def _is_checking(self, origin: Origin) -> bool:
        if origin.check_url is None:
            return False
        return self._job.frontier.get(origin.check_url).state in (State.WAITING, State.LEASED)


def echoes_probe(analysis: Analysis) -> bool:
    text = lowered_text(analysis)
    return _NAME in text or _NUMBER in text


def lowered_text(analysis: Analysis) -> str:
    document = analysis.document
    return f"{document.page.title} {decompress(document.packed_text).decode()}".lower()
