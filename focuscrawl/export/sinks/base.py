"""What an export needs of a table or a search index."""

from typing import Any, NamedTuple, Protocol

from focuscrawl.errors import FocusCrawlError

# Each row says which job wrote it, for which page (its `seq`), and from what state of that page.
JOB, PAGE, VERSION = "focuscrawl_job", "focuscrawl_page", "focuscrawl_version"
TRACKING: dict[str, type] = {JOB: str, PAGE: int, VERSION: str}


class SinkUnavailable(FocusCrawlError):
    """The server is down or busy. The same call may be made again."""


class SinkRow(NamedTuple):
    key: str  # the URL or the chunk's id
    page: int
    version: str
    job: str


class ForeignRow(NamedTuple):
    """One that another job wrote."""

    row: SinkRow
    url: str
    model: str
    fetched_at: str  # as in a record


class Rejections(NamedTuple):
    foreign: set[str]  # keys whose rows something else wrote, and which were left alone
    refused: dict[str, str]  # the server's cause, by key


class Sink(Protocol):
    """Rows under a unique key. It changes only those of the given job and those that it is told
    to take over, and any call may be repeated without harm."""

    name: str  # safe to show and to store: it holds no password

    def fields(self) -> set[str]:
        """Those that it has now; none if it does not exist."""

    def prepare(self, columns: dict[str, type], key: str) -> None:
        """Create it or its missing fields, and fail if it could not take such rows."""

    def rows(self, job: str, after: int, last: int) -> list[SinkRow]:
        """The job's rows for the pages in this range."""

    def count_foreign(self, job: str) -> int:
        """The rows of other jobs."""

    def foreign_rows(self, job: str, urls: list[str]) -> list[ForeignRow]:
        """Other jobs' rows for these pages."""

    def apply(
        self, job: str, records: list[dict[str, Any]], deletions: list[SinkRow], inherited: set[str]
    ) -> Rejections:
        """Add or update the records, and delete those rows that are still as given.

        The rows under the `inherited` keys become this job's.
        """

    def close(self) -> None: ...
