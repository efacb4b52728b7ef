"""What the job's tables need of a database. Both back ends run the same SQL."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from focuscrawl.errors import FocusCrawlError

Row = tuple[Any, ...]
JOB_TIMEOUT = 120.0  # seconds for an answer from a job's server, which may be frozen


class DatabaseAwayError(FocusCrawlError):
    """The connection is lost. The transaction may be tried again; it reconnects."""


class ConflictError(DatabaseAwayError):
    """Another worker got in the way. The transaction is undone, and may be tried again."""


class Database(Protocol):
    """Statements mark parameters with `?`, and take a list as `column = ANY(?)`."""

    name: str  # safe to show: it holds no password
    types: dict[str, str]  # its words for the placeholders in `schema`
    shared: bool  # whether several workers may crawl it at once
    next_seq: str  # an expression for the `seq` of a new page
    timeout: float | None  # seconds to wait for a server's answer; None for as long as it takes

    def query(self, sql: str, *parameters: Any) -> list[Row]: ...

    def execute(self, sql: str, *parameters: Any) -> None:
        """In a transaction it may be sent only with the next query, or with the commit."""

    def changed(self, sql: str, *parameters: Any) -> int:
        """Execute it now, and return the number of rows changed."""

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None: ...

    def transaction(self) -> AbstractContextManager[None]:
        """All or nothing, and one writer at a time."""

    def now(self) -> float:
        """Seconds since 1970 on a clock that all workers share."""

    def committed_time(self) -> float:
        """A time before which every change to the job can already be read."""

    def claim(self) -> bool:
        """Become a crawler of this job. False if it admits only one, and has it."""

    def is_claimed(self) -> bool: ...

    def close(self) -> None: ...
