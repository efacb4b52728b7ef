"""What the job's tables need of a database. Both back ends run the same SQL."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from focuscrawl.errors import FocusCrawlError

Row = tuple[Any, ...]


class DatabaseAwayError(FocusCrawlError):
    """The connection is lost. The transaction may be tried again; it reconnects."""


class Database(Protocol):
    """Statements mark parameters with `?`, and take a list as `column = ANY(?)`."""

    name: str  # safe to show: it holds no password
    types: dict[str, str]  # its words for the placeholders in `schema`
    shared: bool  # whether several workers may crawl it at once

    def query(self, sql: str, *parameters: Any) -> list[Row]: ...

    def execute(self, sql: str, *parameters: Any) -> int:
        """Return the number of rows changed."""

    def changed(self, sql: str, *parameters: Any) -> int:
        """Execute it now, and return the number of rows changed."""

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None: ...

    def transaction(self) -> AbstractContextManager[None]:
        """All or nothing, and one writer at a time."""

    def now(self) -> float:
        """Seconds since 1970 on a clock that all workers share."""

    def claim(self) -> bool:
        """Become a crawler of this job. False if it admits only one, and has it."""

    def is_claimed(self) -> bool: ...

    def close(self) -> None: ...
