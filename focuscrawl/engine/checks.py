"""The two extra requests that tell a wall from a page.

A probe asks for a URL that cannot exist. A canary asks again for a page that is known to be sound.
Both are leased like any URL, ahead of their origin's others, and neither counts as a page.
"""

import re
from collections import defaultdict

from focuscrawl.analysis.page import Analysis
from focuscrawl.config.options import CrawlOptions
from focuscrawl.config.scope import Scope
from focuscrawl.job.origins import Origin
from focuscrawl.job.packing import decompress
from focuscrawl.job.store import Job
from focuscrawl.job.url_record import PROBE, State, UrlRecord, key_number
from focuscrawl.politeness.robots import Rules
from focuscrawl.politeness.url_shapes import families
from focuscrawl.urls import split

_NAME = "focuscrawlprobe"  # so that a site's owner can tell what it was
_NUMBER = "1987654321"
_MOST_PROBES, _MOST_CANARIES = 4, 2  # of an origin in a run
_PAGES_PER_EXTRA_CANARY = 100
_REMEMBERED_ORIGINS = 10_000
_ENDING = re.compile(r"\.[a-z]{2,5}$|/$")
_VALUE = re.compile(r"=([^&]+)")


class SiteChecks:
    """Each method says whether a check is now under way."""

    def __init__(self, job: Job, options: CrawlOptions) -> None:
        self._job, self._scope = job, Scope(options, ())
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
        folder, ending = path.rstrip("/").rpartition("/")[0], _ENDING.search(path[1:])
        # A number in the path may name the page, and the last segment be mere decoration.
        folder = re.sub(r"(?<=/)\d+(?=/|$)", _NUMBER, folder)
        return self._probe(origin, entry, f"{folder}/{_NAME}{ending[0] if ending else ''}")

    def probe_section(self, origin: Origin, entry: UrlRecord) -> bool:
        """In the top folder only: a deeper URL might be one more alias of a real page."""
        top, slash, _ = split(entry.url)[2].strip("/").partition("/")
        path = f"/{top}/{_NAME}" if slash else f"/{_NAME}"
        return not self._is_checking(origin) and self._probe(origin, entry, path)

    def send_canary(self, origin: Origin, unlike: list[int]) -> bool:
        if self._is_checking(origin):
            return False
        job, most = self._job, _MOST_CANARIES + origin.pages // _PAGES_PER_EXTRA_CANARY
        page_id = job.walls.last_sound_page(origin.id, unlike)
        if page_id is not None and self._canaries[origin.id] < most:
            self._canaries[origin.id] += 1
            self._send(origin, job.frontier.get(page_id))
        # Where there are too many, the earlier ones have found the site sound.
        return page_id is not None

    def _probe(self, origin: Origin, like: UrlRecord, target: str) -> bool:
        job, url = self._job, origin.name + target
        if len(self._probed) > _REMEMBERED_ORIGINS:
            self._probed.clear()
        probed, family = self._probed[origin.id], families(url)[0]
        if family in probed or len(probed) >= _MOST_PROBES:
            return False
        probed.add(family)
        if self._scope.denial(url) or not Rules(job.origins.rules(origin.id)).allows(url):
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
    document = analysis.document
    text = f"{document.page.title} {decompress(document.packed_text).decode()}".lower()
    return _NAME in text or _NUMBER in text
