"""When each host may be asked again: delays, back-off, retirement and network outages."""

import re
from collections import OrderedDict
from datetime import UTC
from email.utils import parsedate_to_datetime

from focuscrawl.config.policy import SLOW_SECONDS, Policy
from focuscrawl.job.frontier.origins import Origin, Origins
from focuscrawl.job.frontier.reasons import Wall
from focuscrawl.job.frontier.walls import REFUSALS_IN_A_ROW
from focuscrawl.records import Fault, FetchFailure, FetchResponse

OVERLOAD = {429: Wall.RATE_LIMIT, 503: Wall.MAINTENANCE}

# A host that has never answered is more likely a dead link than a server in trouble.
_TRIES_OF_A_SILENT_HOST = 3
_SECONDS_BETWEEN_PROBES_OF_A_HOST = 10
_LONGEST_WAIT = 365 * 86400
_HOSTS_FOR_AN_OUTAGE = 3
_REMEMBERED_ORIGINS = 1000


def is_transient(status: int) -> bool:
    """Whether the same request may succeed later."""
    return status in (408, 429) or status >= 500


def retry_after(response: FetchResponse, now: float) -> float:
    """The seconds that Retry-After asks for. A date is read against the server's own clock."""
    value = response.headers.get("retry-after", "").partition("\n")[0].strip()
    if not value:
        return 0.0
    if re.fullmatch(r"\d+(\.\d+)?", value):
        return min(float(value), _LONGEST_WAIT)
    if (until := _http_date(value)) is None:
        return 0.0
    server_now = _http_date(response.headers.get("date", "")) or now
    return min(max(until - server_now, until - now, 0.0), _LONGEST_WAIT)


def _http_date(text: str) -> float | None:
    try:
        moment = parsedate_to_datetime(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None


class HostPolicy:
    """Snoozes and retires origins by their results. The caller saves the origins it passes in."""

    def __init__(self, origins: Origins, policy: Policy, delay: float) -> None:
        self._origins, self._policy, self._delay = origins, policy, delay
        self.network = OutageDetector()

    def delay_next_request(
        self, origin: Origin, finished: float, response: FetchResponse | None = None
    ) -> None:
        """Snooze the origin for its delay, counted from the end of the response."""
        gap = max(self._delay, origin.crawl_delay, self._origins.timing(origin.host).crawl_delay)
        if response:
            origin.slow = int(response.latency >= SLOW_SECONDS)
            gap = max(gap, origin.slow * response.latency, retry_after(response, finished))
        if gap:
            origin.quiet_until = max(origin.quiet_until, finished + gap)
            origin.snooze(origin.quiet_until)

    def responded(self, origin: Origin) -> None:
        origin.answered = 1
        self.network.responded(origin)

    def succeeded(self, origin: Origin) -> None:
        if origin.refusals < REFUSALS_IN_A_ROW:
            origin.failures, origin.reason = 0, ""

    def gave_page(self, origin: Origin) -> None:
        """Only this ends a run of refusals: a wall may let redirects and 404s through."""
        if origin.refusals >= REFUSALS_IN_A_ROW:
            origin.rules_at = 0  # the wall may have hidden robots.txt too
        origin.refusals = 0
        self.succeeded(origin)

    def refused(self, origin: Origin, leased_at: float, wall: Wall, now: float) -> None:
        origin.refusals += 1
        if origin.refusals >= REFUSALS_IN_A_ROW:
            # A 403 or a login may guard one section, so more URLs are tried before giving up.
            steps = 1 if wall in (Wall.FORBIDDEN, Wall.FIREWALL, Wall.LOGIN) else 2
            self.failed(origin, leased_at, wall.description, now, steps)

    def failed(
        self, origin: Origin, leased_at: float, reason: str, now: float, steps: int = 1
    ) -> None:
        # Requests that were in flight together fail together, and count once.
        if leased_at >= origin.failed_at or not origin.failures:
            origin.failures += steps if origin.failures else 1
            origin.failed_at = now
        origin.reason = reason
        waits = self._policy.backoff
        if origin.failures > len(waits) or (
            not origin.answered and origin.failures >= _TRIES_OF_A_SILENT_HOST
        ):
            origin.retire(reason)
        else:
            origin.snooze(now + waits[origin.failures - 1])

    def is_outage(self, origin: Origin, failure: FetchFailure, now: float) -> bool:
        """Note an unanswered request. In an outage it counts against neither host nor URL."""
        ours = failure.fault is Fault.PROXY
        if self.network.missed(origin, failure.reason, now, ours):
            self._origins.reset_failures(failed_since=self.network.silent_since)
        if self.network.outage and not ours:
            # Let the next probe try another host, in case this one really is gone.
            origin.snooze(now + _SECONDS_BETWEEN_PROBES_OF_A_HOST)
        return self.network.outage is not None


class OutageDetector:
    """If hosts that answered in this run fall silent together, the fault is probably ours."""

    def __init__(self) -> None:
        self._answered: OrderedDict[int, None] = OrderedDict()
        self._silent: dict[int, str] = {}
        self._probes = 0
        self.ever_answered = False
        self.silent_since = 0.0
        self.outage: tuple[float, str] | None = None  # since when, and the cause

    def responded(self, origin: Origin) -> None:
        if self.outage:
            # They may be gone for good, and must not raise the alarm again.
            for silent in self._silent:
                self._answered.pop(silent, None)
        self._answered[origin.id] = None
        self._answered.move_to_end(origin.id)
        if len(self._answered) > _REMEMBERED_ORIGINS:
            self._answered.popitem(last=False)
        self._silent.clear()
        self.ever_answered, self.silent_since, self.outage = True, 0.0, None

    def missed(self, origin: Origin, cause: str, now: float, ours: bool) -> bool:
        """Note a request that got nothing back. True if that begins an outage."""
        self.silent_since = self.silent_since or now
        if origin.id in self._answered:
            self._silent[origin.id] = origin.host
        if self.outage or not (ours or len(set(self._silent.values())) >= _HOSTS_FOR_AN_OUTAGE):
            return False
        self.outage = (now, cause)
        return True

    def next_witness(self) -> int | None:
        """An origin that answered before, to ask again; every other time, None for any URL."""
        self._probes += 1
        if self._probes % 2 == 0 or not self._answered:
            return None
        unasked = (known for known in reversed(self._answered) if known not in self._silent)
        return next(unasked, list(self._answered)[self._probes // 2 % len(self._answered)])
