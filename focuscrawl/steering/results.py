"""What can come of a lease."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from focuscrawl.job.leases import Lease
from focuscrawl.steering.analysis import Analysis


class Fault(Enum):
    """Whose fault it is that there is no response, which decides who pays."""

    BODY = auto()  # too large, not a document: the URL is dead
    RESPONSE = auto()  # it broke off or timed out: both the URL and its host may do better
    SILENCE = auto()  # it timed out before it began: as above, unless the network is away
    CONNECTION = auto()  # the host, or the way to it: the URL is not to blame
    FORBIDDEN = auto()  # a private address, a bad certificate: no retry would help the host
    PROXY = auto()  # our own way out is closed
    CANCELLED = auto()  # the crawl is stopping


class Failure(NamedTuple):
    fault: Fault
    reason: str  # short and free of URLs, as the summary counts errors by it


@dataclass(frozen=True, slots=True)
class Answer:
    status: int
    headers: dict[str, str] = field(default_factory=dict)
    latency: float = 0.0
    body: bytes = b""  # of robots.txt only
    analysis: Analysis | str | None = None  # of a successful page, or why there is none


class Result(NamedTuple):
    lease: Lease
    outcome: Answer | Failure
    finished_at: float  # when the download ended, by this machine's clock


class Order(NamedTuple):
    """A lease, with the extra headers to send."""

    lease: Lease
    headers: dict[str, str]


class Find(NamedTuple):
    """A page that was stored."""

    page_id: int
    url: str
    title: str
    score: float
    exported: bool
