"""Limits on concurrency, retries and waiting."""

from dataclasses import dataclass

AGENT = "focuscrawl"
BYTES_IN_FLIGHT = 32 * 1024 * 1024  # of the bodies in memory, until their commit
ROBOTS_BYTES = 500 * 1024
ROBOTS_LIFETIME = 24 * 3600
ROBOTS_REDIRECTS = 5
# A host that takes this long to answer is then left alone for as long as it took.
SLOW_SECONDS = 2.0


@dataclass(frozen=True, slots=True)
class Policy:
    concurrency: int = 64
    per_host: int = 8  # with no delay; otherwise 1
    max_redirects: int = 10
    retries: int = 2  # of a URL, after its first try
    # The wait after each failure in a row; one failure more retires the host.
    backoff: tuple[float, ...] = (0.5, 1, 2, 4, 8, 16, 90, 300, 900)
    max_wait: float = 60  # the crawl stops if all that remains is a longer wait
    network_wait: float = 300  # how long to pause for a network that has gone away
