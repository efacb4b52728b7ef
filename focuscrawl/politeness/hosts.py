"""How each result changes a host's standing: its next request, backing off, retirement."""

import re
from datetime import UTC
from email.utils import parsedate_to_datetime

from focuscrawl.config.policy import SLOW_SECONDS, Policy
from focuscrawl.job.leases import Lease
from focuscrawl.job.origins import Origin, Origins
from focuscrawl.politeness.outage import NetworkWatch
from focuscrawl.records import Failure, Fault, FetchResponse

# A host that has never answered is more likely a dead link than a server in trouble.
_TRIES_OF_A_SILENT_HOST = 3
_SECONDS_BETWEEN_PROBES_OF_A_HOST = 10
_LONGEST_WAIT = 365 * 86400


def is_passing(status: int) -> bool:
    """Whether the same request may succeed later."""
    return status in (408, 429) or status >= 500


def retry_after(response: FetchResponse, now: float) -> float:
    """The seconds that Retry-After asks for. A date is read against the server's own clock."""
    value = response.headers.get("retry-after", "").partition("\n")[0].strip()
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
    def __init__(self, origins: Origins, policy: Policy, delay: float) -> None:
        self._origins, self._policy, self._delay = origins, policy, delay
        self.network = NetworkWatch()

    def delay_next_request(
        self, origin: Origin, finished: float, response: FetchResponse | None = None
    ) -> None:
        """Owe the host its gap. Counted from a response's end, it holds between requests."""
        gap = max(self._delay, origin.crawl_delay, self._origins.pace(origin.host).crawl_delay)
        if response:
            origin.slow = int(response.latency >= SLOW_SECONDS)
            gap = max(gap, origin.slow * response.latency, retry_after(response, finished))
        if gap:
            origin.quiet_until = max(origin.quiet_until, finished + gap)
            origin.snooze(origin.quiet_until)

    def heard_from(self, origin: Origin) -> None:
        origin.answered = 1
        self.network.heard_from(origin)

    def succeeded(self, origin: Origin) -> None:
        origin.failures, origin.reason = 0, ""

    def failed(self, origin: Origin, lease: Lease, reason: str, now: float) -> None:
        # Requests that were in flight together fail together, and count once.
        if lease.leased_at >= origin.failed_at or not origin.failures:
            origin.failures += 1
            origin.failed_at = now
        origin.reason = reason
        waits = self._policy.backoff
        if origin.failures > len(waits) or (
            not origin.answered and origin.failures >= _TRIES_OF_A_SILENT_HOST
        ):
            origin.retire(reason)
        else:
            origin.snooze(now + waits[origin.failures - 1])

    def blames_the_network(self, origin: Origin, failure: Failure, now: float) -> bool:
        """For a request that got nothing back. If so, neither its host nor its URL pays."""
        ours = failure.fault is Fault.PROXY
        if self.network.missed(origin, failure.reason, now, ours):
            self._origins.reset_failures(failed_since=self.network.silent_since)
        if self.network.outage and not ours:
            # Let the next probe try another host, in case this one really is gone.
            origin.snooze(now + _SECONDS_BETWEEN_PROBES_OF_A_HOST)
        return self.network.outage is not None
